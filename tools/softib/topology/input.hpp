// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <cstddef>
#include <string>

namespace softib::cli {

inline constexpr std::size_t kMaxFileBytes = std::size_t{128} << 20U;

// The contents of a file, or of standard input for "-", unpacked if it is gzipped. Throws Error.
std::string read_input(const std::string& path);

// What to call the input in messages.
std::string input_name(const std::string& path);

// Undoes what editors and terminals do to a text. The result is UTF-8 or single bytes, with "\n"
// line ends and without byte-order marks, escape sequences, no-break spaces or typeset quotes.
std::string normalize_text(std::string bytes);

}  // namespace softib::cli
