// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A scenario is ibnetdiscover text, with what that can't say in comments that start "# softib".
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "topology/lookup.hpp"
#include "topology/strict.hpp"
#include "topology/timing.hpp"
#include "topology/topology.hpp"

namespace softib::cli {

inline constexpr unsigned kScenarioVersion = 1;

// What a topology doesn't say. The module has a default for each that is 0.
struct HardwareDefaults {
  std::uint32_t mtu_bytes = 0;
  std::uint32_t data_vls = 0;
  std::uint32_t lft_size = 0;
  std::uint32_t mft_size = 0;
  std::uint32_t switch_p_keys = 0;
  PciOptions pci{};
  StrictOptions strict{};
  TimingOptions timing{};

  bool operator==(const HardwareDefaults&) const = default;
  // These, and where they are 0, others.
  [[nodiscard]] HardwareDefaults over(HardwareDefaults others) const;
};

struct HardwareOption {
  std::string_view name;
  std::uint32_t HardwareDefaults::*value;
  std::uint32_t least;
  std::uint32_t most;
  bool power_of_two;  // unless it is the most
};
inline constexpr std::array<HardwareOption, 5> kHardwareOptions{{
    {"--mtu", &HardwareDefaults::mtu_bytes, 256, 4096, true},
    {"--vls", &HardwareDefaults::data_vls, 1, 15, true},
    {"--lft-size", &HardwareDefaults::lft_size, 64, 49152, false},
    {"--mft-size", &HardwareDefaults::mft_size, 32, 16383, false},
    {"--switch-pkeys", &HardwareDefaults::switch_p_keys, 1, 128, false},
}};

// The options of "load". Pulls, faults and growth are in the Topology.
struct Scenario {
  HardwareDefaults defaults;
  PartialRate rate;
  std::optional<std::vector<Attachment>> attached;
};

// With each cable at its own rate, whether its link is up or not. Remote cables are left out.
std::string write_scenario(const Topology& live, const HardwareDefaults& defaults, Rate rate);

// Empty if the module would refuse it.
std::string usable_device_name(std::string_view name);
// Throws Error for a name that the module would refuse.
void check_device_name(std::string_view name);

// Whether only an attached CA has the counter.
bool needs_device(std::string_view counter);

}  // namespace softib::cli
