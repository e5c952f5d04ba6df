// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "umad/open_port.hpp"

#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <new>

namespace softib::umad {
namespace {

using native::Channel;
using native::Ring;
using native::Slot;
using Host = Channel::Host;

// A host that is at work answers within this, which is less than sleeping and being woken takes.
constexpr std::int64_t kAwaitNs = 100'000;
constexpr std::int64_t kMillisecondNs = 1'000'000;
constexpr int kPauseAfterLossMs = 50;

std::atomic<OpenPort*> first_port = nullptr;
std::atomic<bool> terminated = false;

class [[nodiscard]] Locked {
 public:
  explicit Locked(pthread_mutex_t& mutex) : mutex_(mutex) { pthread_mutex_lock(&mutex_); }
  ~Locked() { pthread_mutex_unlock(&mutex_); }

 private:
  const Uncancellable uncancellable_;
  pthread_mutex_t& mutex_;
};

std::int64_t monotonic_ns() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return std::int64_t{now.tv_sec} * 1'000'000'000 + now.tv_nsec;
}

}  // namespace

int OpenPort::open(const char* ca_name, int number) {
  const Uncancellable uncancellable;
  const int socket = connect_to_host();
  if (socket < 0) {
    return socket;
  }
  Passed passed{};
  const int chosen = ask(socket, call_on(native::Call::Kind::kOpen, ca_name, number), {}, &passed);
  if (chosen < 0) {
    ::close(socket);
    return chosen;
  }
  // The program may have closed an earlier port with close().
  if (OpenPort* stale = find(passed[native::kBell])) {
    stale->release();
  }

  OpenPort* port = first_port;
  while (port != nullptr && port->in_use_.exchange(true)) {
    port = port->next_;
  }
  if (void* memory = port == nullptr ? std::malloc(sizeof(OpenPort)) : nullptr) {
    port = new (memory) OpenPort;
    while (!first_port.compare_exchange_weak(port->next_, port)) {
    }
  }
  const int id = port != nullptr ? port->attach(socket, passed, chosen) : fail(ENOMEM);
  ::close(passed[native::kMemory]);
  if (id < 0) {
    for (const int fd : {socket, passed[native::kDoorbell], passed[native::kBell]}) {
      ::close(fd);
    }
    return fail(-id);
  }
  return id;
}

// The mapping outlasts a close, for those who are still in a call, and the next takes its place.
int OpenPort::attach(int socket, const Passed& passed, std::uint8_t number) {
  const bool complete = std::ranges::min(passed) >= 0;
  void* address =
      complete ? mmap(shared_, sizeof(Channel), PROT_READ | PROT_WRITE,
                      MAP_SHARED | (shared_ != nullptr ? MAP_FIXED : 0), passed[native::kMemory], 0)
               : MAP_FAILED;
  if (address == MAP_FAILED) {
    in_use_ = false;
    return fail(complete ? ENOMEM : EMFILE);
  }
  shared_ = static_cast<Channel*>(address);
  socket_ = socket;
  doorbell_ = passed[native::kDoorbell];
  number_ = number;
  pollable_ = false;
  agents_ = {};
  return id_ = passed[native::kBell];
}

OpenPort* OpenPort::find(int id) {
  OpenPort* port = id >= 0 ? first_port.load() : nullptr;
  while (port != nullptr && port->id_ != id) {
    port = port->next_;
  }
  return port;
}

void OpenPort::release() {
  const Locked sending(sending_);
  const Locked receiving(receiving_);
  if (id_.exchange(-1) >= 0) {
    ::close(socket_);
    ::close(doorbell_);
    in_use_ = false;
  }
}

// The host hears of it before any later call, so the methods are free for that.
int OpenPort::close() {
  const Uncancellable uncancellable;
  const int id = id_;
  release();
  ::close(id);
  return 0;
}

int OpenPort::add_agent(const mad::Registration& registration) {
  const Locked sending(sending_);
  const int agent = ask(socket_, {native::Call::Kind::kRegister, 0, {}, registration});
  if (agent >= 0) {
    agents_[agent] = registration;
  }
  return agent;
}

int OpenPort::remove_agent(std::uint32_t agent) {
  const Locked sending(sending_);
  if (agent >= agents_.size() || !agents_[agent]) {
    return -EINVAL;
  }
  agents_[agent].reset();
  return ask(socket_, {native::Call::Kind::kUnregister, agent, {}, {}});
}

void OpenPort::make_pollable() {
  const Locked receiving(receiving_);
  if (!pollable_.exchange(true)) {
    ++shared_->sleepers;
    wake_host(Host::kAwake);
  }
}

// Wakes the host unless it is in a state at least as lively as the one given.
void OpenPort::wake_host(Host lively_enough) {
  if (shared_->host < lively_enough && shared_->host.exchange(Host::kAwake) != Host::kAwake) {
    eventfd_write(doorbell_, 1);
  }
}

// False if the host has let go of the port.
bool OpenPort::wait_for_room() {
  const Ring& ring = shared_->to_host;
  const std::int64_t start_ns = monotonic_ns();
  while (ring.written - ring.read >= Ring::kSlots) {
    wake_host(Host::kAwake);
    pollfd end{id_, 0, 0};
    sched_yield();
    if (poll(&end, 1, monotonic_ns() - start_ns > kMillisecondNs ? 1 : 0) > 0) {
      return false;
    }
  }
  return true;
}

int OpenPort::send(const void* umad, std::size_t size) {
  const auto* bytes = static_cast<const std::uint8_t*>(umad);
  const std::size_t length = sizeof(mad::Envelope) + size;
  Slot first{};
  std::memcpy(&first, bytes, std::min(length, sizeof(first)));
  mad::Envelope& envelope = first.envelope;
  envelope.length = length;

  const Locked sending(sending_);
  if (envelope.agent >= agents_.size()) {
    return fail(EINVAL);
  }
  if (id_ < 0 || !agents_[envelope.agent] || shared_->removed != 0) {
    return fail(EIO);
  }
  if (const int error =
          mad::check_send(*agents_[envelope.agent], number_, envelope.address, first.mad, size)) {
    return fail(error);
  }
  Ring& ring = shared_->to_host;
  for (std::size_t done = 0; done < length; done += sizeof(Slot)) {
    if (ring.written - ring.read >= Ring::kSlots && !wait_for_room()) {
      return fail(EIO);
    }
    const void* part = done == 0 ? static_cast<const void*>(&first) : bytes + done;
    std::memcpy(&ring.at(ring.written), part, std::min(length - done, sizeof(Slot)));
    ++ring.written;
  }
  // A program that will ask for the answer wakes the host then, once for all that it has sent.
  const bool will_ask = envelope.timeout_ms != 0 && shared_->sleepers == 0;
  wake_host(will_ask ? Host::kDozing : Host::kAwake);
  return 0;
}

bool OpenPort::has_message() const {
  return shared_->to_program.written != shared_->to_program.read;
}

// Lets the host run, on this CPU or another, for as long as it is at work for this port.
bool OpenPort::await_answer() {
  if (shared_->to_host.written != shared_->to_host.read || shared_->backlog != 0) {
    wake_host(Host::kAwake);
  }
  if (shared_->host == Host::kAwake) {
    const std::int64_t end_ns = monotonic_ns() + kAwaitNs;
    while (!has_message() && shared_->host == Host::kAwake && monotonic_ns() < end_ns) {
      sched_yield();
    }
  }
  return has_message();
}

// The descriptor is readable only while there is a message.
void OpenPort::clear_bell() {
  char byte = 0;
  if (!has_message() && shared_->rung != 0 && read(id_, &byte, 1) == 1) {
    shared_->rung = 0;
    if (has_message() && shared_->sleepers != 0) {
      wake_host(Host::kAwake);
    }
  }
}

// 0 if a message may have come.
int OpenPort::sleep(int id, int timeout_ms) {
  pollfd bell{id, POLLIN, 0};
  ++shared_->sleepers;
  // The sender may have counted on this call to wake the host.
  if (shared_->to_host.written != shared_->to_host.read) {
    const Uncancellable uncancellable;
    wake_host(Host::kAwake);
  }
  const int ready = has_message() ? 1 : poll(&bell, 1, timeout_ms);
  --shared_->sleepers;
  if (ready <= 0) {
    return ready == 0 ? fail(ETIMEDOUT) : -EIO;
  }
  if ((bell.revents & ~POLLIN) == 0 || has_message()) {
    return 0;
  }
  // OpenSM and the like try again at once, for ever. With the fabric gone, they must end too.
  const bool host_has_gone = (bell.revents & POLLHUP) != 0 && id_ == id && shared_->removed == 0;
  if (host_has_gone && !terminated.exchange(true)) {
    kill(getpid(), SIGTERM);
  }
  poll(nullptr, 0, kPauseAfterLossMs);
  return fail(EIO);
}

// The host sends the rest of a message as fast as it is taken. False if it has gone.
bool OpenPort::take_slot(void* to, std::size_t size) {
  while (!has_message() && !await_answer()) {
    clear_bell();
    if (sleep(id_, -1) < 0 && errno != EINTR) {
      return false;
    }
  }
  Ring& ring = shared_->to_program;
  std::memcpy(to, &ring.at(ring.read), size);
  ++ring.read;
  return true;
}

int OpenPort::take(void* umad, int* length) {
  const Slot& first = shared_->to_program.at(shared_->to_program.read);
  const std::size_t whole = first.envelope.length;
  const int agent = static_cast<int>(first.envelope.agent);
  const std::size_t room = sizeof(mad::Envelope) + std::max(*length, 0);
  if (room < std::min(whole, sizeof(first))) {
    return fail(EINVAL);
  }
  *length = static_cast<int>(whole - sizeof(mad::Envelope));
  if (room < whole) {
    std::memcpy(umad, &first, sizeof(first));
    return fail(ENOSPC);
  }
  for (std::size_t done = 0; done < whole; done += sizeof(Slot)) {
    if (!take_slot(static_cast<std::uint8_t*>(umad) + done, std::min(whole - done, sizeof(Slot)))) {
      return fail(EIO);
    }
  }
  clear_bell();
  if (shared_->backlog != 0 && !has_message()) {
    wake_host(Host::kAwake);
  }
  errno = 0;
  return agent;
}

int OpenPort::receive(void* umad, int* length, int timeout_ms) {
  const int id = id_;
  std::int64_t end_ns = 0;
  for (int left_ms = timeout_ms;;) {
    pthread_testcancel();
    {
      const Locked receiving(receiving_);
      if (id_ != id) {
        return fail(EBADF);
      }
      if (has_message() || await_answer()) {
        return umad != nullptr ? take(umad, length) : 0;
      }
      clear_bell();
    }
    if (timeout_ms == 0 && umad != nullptr) {
      return fail(shared_->removed != 0 ? EIO : EAGAIN);
    }
    if (timeout_ms > 0) {
      const std::int64_t now_ns = monotonic_ns();
      end_ns = end_ns != 0 ? end_ns : now_ns + timeout_ms * kMillisecondNs;
      left_ms = static_cast<int>(
          std::max<std::int64_t>(0, (end_ns - now_ns + kMillisecondNs - 1) / kMillisecondNs));
    }
    if (const int status = sleep(id, left_ms); status < 0) {
      return status;
    }
  }
}

}  // namespace softib::umad
