// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The program's end of an open port. Calls give 0, a number, or a negative errno that is in errno.
#pragma once

#include <pthread.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "umad/connection.hpp"

namespace softib::umad {

// Never freed, but used again once closed, as another thread may still be in a call.
class OpenPort {
 public:
  // Gives its id.
  static int open(const char* ca_name, int number);
  // Null unless it is open.
  static OpenPort* find(int id);

  int close();
  int add_agent(const mad::Registration& registration);
  int remove_agent(std::uint32_t agent);
  // From now on the id, as a descriptor, gets readable without delay.
  void make_pollable();

  // An envelope, and a message of that size after it.
  int send(const void* umad, std::size_t size);
  // Waits for a message, for ever if the time is negative, and takes it unless umad is null. A
  // cancellation point.
  int receive(void* umad, int* length, int timeout_ms);

 private:
  int attach(int socket, const Passed& passed, std::uint8_t number);
  void release();
  void wake_host(native::Channel::Host lively_enough);
  bool wait_for_room();
  [[nodiscard]] bool has_message() const;
  bool await_answer();
  int take(void* umad, int* length);
  bool take_slot(void* to, std::size_t size);
  void clear_bell();
  int sleep(int id, int timeout_ms);

  OpenPort* next_ = nullptr;
  std::atomic<bool> in_use_ = true;
  std::atomic<int> id_ = -1;
  int socket_ = -1;
  int doorbell_ = -1;
  std::uint8_t number_ = 0;
  native::Channel* shared_ = nullptr;
  std::atomic<bool> pollable_ = false;

  // The first also guards the socket and the agents. Closing takes both, in this order.
  pthread_mutex_t sending_ = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_t receiving_ = PTHREAD_MUTEX_INITIALIZER;
  std::array<std::optional<mad::Registration>, mad::kMaxAgents> agents_{};
};

}  // namespace softib::umad
