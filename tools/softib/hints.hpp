// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <string>
#include <vector>

namespace softib::cli {

// In quotes, if a shell needs them.
std::string for_shell(const std::string& word);

// "; did you mean `softib link leaf1/6 down`?" for the arguments of a command line that has been
// refused, if they are a known slip; or "".
std::string command_meant(const std::vector<std::string>& arguments);

// Whether a word in a topology file's place is more likely a command.
bool looks_like_program(const std::string& word);

}  // namespace softib::cli
