// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The library's calls to the host.
#pragma once

#include <pthread.h>

#include <array>
#include <cerrno>
#include <span>

#include "umad_protocol.hpp"

namespace softib::umad {

// Returns the negative of an errno, having set errno to it.
inline int fail(int error) {
  errno = error;
  return -error;
}

// The library has no unwinding of its own, so a thread may be cancelled only where it holds
// nothing.
class [[nodiscard]] Uncancellable {
 public:
  Uncancellable() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_); }
  Uncancellable(const Uncancellable&) = delete;
  Uncancellable& operator=(const Uncancellable&) = delete;
  ~Uncancellable() { pthread_setcancelstate(before_, nullptr); }

 private:
  int before_ = 0;
};

// These give null if the variable isn't set.
const char* host_directory();
const char* own_ca();

// Whether the program has asked the host for anything.
bool has_connected();

// A socket, or a negative errno. It tells the user why, once.
int connect_to_host();

// A call on a CA, or for null on the program's own.
native::Call call_on(native::Call::Kind kind, const char* ca_name, int number);

using Passed = std::array<int, native::kPassedCount>;

// The answer's value, or a negative errno.
int ask(int socket, const native::Call& call, std::span<std::byte> rest = {},
        Passed* passed = nullptr);

// Likewise, on a connection of its own.
int ask_once(const native::Call& call, std::span<std::byte> rest = {});

}  // namespace softib::umad
