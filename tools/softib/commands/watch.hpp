// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The command that tells what happens in the fabric.
#pragma once

#include <cstdint>
#include <string>

namespace softib::cli {

struct WatchOptions {
  std::string place;        // empty for the whole fabric
  std::uint64_t count = 0;  // 0 for no limit
  bool json = false;
};
void run(const WatchOptions& options);

}  // namespace softib::cli
