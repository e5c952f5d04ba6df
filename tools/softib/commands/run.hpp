// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The command that holds a fabric in an ordinary process for as long as another program runs.
#pragma once

#include "commands/subnet.hpp"
#include "host/process.hpp"

namespace softib::cli {

struct RunOptions {
  UpOptions up;
  Words command;  // none for a shell
};
// Exits with the command's status.
[[noreturn]] void run(const RunOptions& options);

}  // namespace softib::cli
