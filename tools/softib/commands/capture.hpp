// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The command that records traffic.
#pragma once

#include <cstdint>
#include <string>

namespace softib::cli {

struct CaptureOptions {
  std::string port;
  std::string file;
  std::uint64_t count = 0;  // 0 for no limit
};
void run(const CaptureOptions& options);

}  // namespace softib::cli
