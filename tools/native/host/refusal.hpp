// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Why the host won't do what it was asked.
#pragma once

#include <softib/fabric.h>

#include <cerrno>
#include <cstdio>
#include <new>
#include <stdexcept>
#include <string>
#include <system_error>

namespace softib::native {

struct Refusal : std::runtime_error {
  explicit Refusal(int errno_value, const std::string& cause = "")
      : std::runtime_error(cause), error(errno_value) {}

  int error;
};

// Gives 0 or a negative errno, as the model does, through which nothing may be thrown.
template <typename Action>
int attempt(softib_error* error, Action action) {
  const auto fail = [error](int errno_value, const char* cause) {
    if (error != nullptr) {
      std::snprintf(error->text, sizeof(error->text), "%s", cause);
    }
    return -errno_value;
  };
  try {
    action();
    return 0;
  } catch (const Refusal& refusal) {
    return fail(refusal.error, refusal.what());
  } catch (const std::system_error& failure) {
    return fail(failure.code().value(), failure.what());
  } catch (const std::bad_alloc&) {
    return fail(ENOMEM, "out of memory");
  }
}

// The other way: calls the model, and throws what it refuses.
template <typename Call>
void demand(Call call) {
  softib_error error{};
  if (const int status = call(&error); status != 0) {
    throw Refusal(-status, error.text);
  }
}

}  // namespace softib::native
