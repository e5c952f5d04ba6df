// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "topology/pci.hpp"

#include <softib/function.h>

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "error.hpp"
#include "text.hpp"

namespace softib::cli {
namespace {

static_assert(kMaxVfs == SOFTIB_MAX_VFS);

constexpr std::array<std::string_view, SOFTIB_MAX_PCI_GENERATION> kTransferRates{"2.5", "5",  "8",
                                                                                 "16",  "32", "64"};

}  // namespace

PciOptions PciOptions::over(const PciOptions& others) const {
  return {any() || others.any(), own_ids || others.own_ids, vfs != 0 ? vfs : others.vfs};
}

std::string PciOptions::options() const {
  return any() ? fmt::format("--pci{}{}", own_ids ? " --pci-ids" : "",
                             vfs != 0 ? fmt::format(" --vfs {}", vfs) : "")
               : "";
}

std::string PciLink::describe() const {
  return fmt::format("{} GT/s x{}", kTransferRates.at(generation - 1), width);
}

PciLink PciFault::trained(PciLink best) const {
  const auto least = [](unsigned own, unsigned most) {
    return most != 0 ? std::min(own, most) : own;
  };
  return {least(best.generation, limit.generation), least(best.width, limit.width)};
}

std::string PciFault::options() const {
  std::vector<std::string> words;
  if (limit.width != 0) {
    words.push_back(fmt::format("--width x{}", limit.width));
  }
  if (limit.generation != 0) {
    words.push_back(fmt::format("--gen {}", limit.generation));
  }
  if (fallen) {
    words.emplace_back("--fall-off");
  }
  return fmt::format("{}", fmt::join(words, " "));
}

PciFault PciFaultWords::parse() const {
  PciFault fault{{}, fall_off};
  if (width) {
    std::string digits = lower(trim(*width));
    if (digits.starts_with('x') || digits.ends_with('x')) {
      digits.erase(digits.find('x'), 1);
    }
    const std::uint64_t lanes = parse_unsigned(digits, 10).value_or(0);
    if (lanes > 16 || !std::has_single_bit(lanes)) {
      throw UsageError("--width takes x1, x2, x4, x8 or x16, not \"{}\"", printable(*width));
    }
    fault.limit.width = static_cast<unsigned>(lanes);
  }
  if (generation) {
    const std::uint64_t number = parse_unsigned(trim(*generation), 10).value_or(0);
    if (number == 0 || number > kTransferRates.size()) {
      throw UsageError("--gen takes a number from 1 to {}, not \"{}\"", kTransferRates.size(),
                       printable(*generation));
    }
    fault.limit.generation = static_cast<unsigned>(number);
  }
  return fault;
}

}  // namespace softib::cli
