// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Attached CAs as PCI functions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace softib::cli {

inline constexpr std::uint32_t kMaxVfs = 64;

struct PciOptions {
  bool enabled = false;
  bool own_ids = false;
  std::uint32_t vfs = 0;

  bool operator==(const PciOptions&) const = default;
  [[nodiscard]] bool any() const { return enabled || own_ids || vfs != 0; }
  // These, and where they say nothing, others. Each of them implies the first.
  [[nodiscard]] PciOptions over(const PciOptions& others) const;
  // "--pci --vfs 4", or "".
  [[nodiscard]] std::string options() const;
};

struct PciLink {
  unsigned generation = 0;
  unsigned width = 0;

  bool operator==(const PciLink&) const = default;
  // "16 GT/s x16".
  [[nodiscard]] std::string describe() const;
};

struct PciFault {
  PciLink limit;  // 0 for none
  bool fallen = false;

  bool operator==(const PciFault&) const = default;
  [[nodiscard]] bool any() const { return *this != PciFault{}; }
  [[nodiscard]] PciLink trained(PciLink best) const;
  // As "softib pci" takes it.
  [[nodiscard]] std::string options() const;
};

// A fault as it is typed.
struct PciFaultWords {
  std::optional<std::string> width;
  std::optional<std::string> generation;
  bool fall_off = false;

  // Throws UsageError.
  [[nodiscard]] PciFault parse() const;
};

struct PciFunction {
  std::string address;
  std::string device;  // the name that it gets when it is bound
  PciLink link;        // at best; 0 for a virtual function
};

}  // namespace softib::cli
