// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The rule for a device's name, which the command checks in files without a fabric at hand.
#pragma once

#include <softib/control.h>

#include <algorithm>
#include <softib/ascii.hpp>
#include <span>

namespace softib {

inline constexpr const char* kDeviceNameRule =
    "letters and digits, and after the first also '_', '-' and '.'";
inline constexpr unsigned kLongestDeviceName = SOFTIB_DEVICE_NAME_SIZE - 1;

constexpr bool has_device_name_length(std::span<const char> name) {
  return !name.empty() && name.size() <= kLongestDeviceName;
}

// A name becomes a directory, and ib_core takes it as a format.
constexpr bool is_device_name(std::span<const char> name) {
  const auto fits = [](char c) { return is_alphanumeric(c) || c == '_' || c == '-' || c == '.'; };
  return has_device_name_length(name) && is_alphanumeric(name.front()) &&
         std::all_of(name.begin(), name.end(), fits);
}

}  // namespace softib
