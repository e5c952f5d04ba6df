// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Errors as values, and checks of the model's own invariants.
#pragma once

#include <softib/os.h>

namespace softib {

// A command's result. The values are Linux's negative errnos, as the C interfaces return them.
enum class [[nodiscard]] Error : int{
    kNone = 0,         kNotPermitted = -1, kNotFound = -2, kAgain = -11,   kNoMemory = -12,
    kBadAddress = -14, kBusy = -16,        kExists = -17,  kInvalid = -22, kUnsupported = -95,
};

constexpr bool failed(Error error) { return error != Error::kNone; }
constexpr int to_errno(Error error) { return static_cast<int>(error); }

}  // namespace softib

// Warns and carries on if an invariant is broken. Never for input, which gets an error.
#define SOFTIB_CHECK(condition) \
  (__builtin_expect(!!(condition), 1) ? void() : softib_os_warn(__FILE__, __LINE__, #condition))
