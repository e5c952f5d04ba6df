// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The commands that watch or probe traffic.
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

struct PingOptions {
  std::string from;
  std::string to;
  std::uint32_t count = 1;
  std::string timeout = "500ms";
  std::uint32_t attempts = 3;
};
void run(const PingOptions& options);

}  // namespace softib::cli
