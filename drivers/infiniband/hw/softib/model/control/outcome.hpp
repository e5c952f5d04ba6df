// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// How a command ends. Each of its steps says whether to go on, so that steps chain with &&.
#pragma once

#include "base/text.hpp"

namespace softib::control {

// Linux's negative errnos.
constexpr int kNotPermitted = -1;
constexpr int kNotFound = -2;
constexpr int kNoMemory = -12;
constexpr int kBusy = -16;
constexpr int kExists = -17;
constexpr int kNoDevice = -19;
constexpr int kInvalid = -22;
constexpr int kRange = -34;
constexpr int kProtocol = -71;
constexpr int kUnsupported = -95;
constexpr int kAddressFamily = -97;
constexpr int kStale = -116;

struct Outcome {
  // Takes the result of a C function that was given the error to fill.
  bool check(int result) {
    status = result;
    return result == 0;
  }

  template <typename... Parts>
  bool refuse(int code, const Parts&... parts) {
    return check(softib::refuse(error, code, parts...));
  }

  bool missing(const char* what) { return refuse(kInvalid, "the request lacks ", what); }
  bool no_memory() { return refuse(kNoMemory, "out of memory"); }

  softib_error* error = nullptr;
  int status = 0;
};

}  // namespace softib::control
