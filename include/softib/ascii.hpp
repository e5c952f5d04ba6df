// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Kinds of character, with no locale, as the kernel has none.
#pragma once

namespace softib {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

constexpr bool is_alphanumeric(char c) {
  return is_digit(c) || (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z');
}

}  // namespace softib
