// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace softib::cli {

// A failure to report to the user; the exit status is 1.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// A command line that makes no sense, whatever the fabric; the exit status is 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

inline std::string errno_text(int number) { return std::generic_category().message(number); }

}  // namespace softib::cli
