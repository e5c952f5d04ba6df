// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "control/events.hpp"

#include <poll.h>
#include <rdma/softib_netlink.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <thread>

#include "text.hpp"

namespace softib::cli {
namespace {

using Group = Transport::Group;

// The fabric doesn't wait for a reader, so this is how far one may fall behind.
constexpr int kEventBufferBytes = 8 << 20;

bool is_readable(Socket& socket, std::chrono::milliseconds timeout = {}) {
  pollfd fd{socket.transport().fd(), POLLIN, 0};
  const int ready = poll(&fd, 1, static_cast<int>(std::clamp<long>(timeout.count(), 0, INT_MAX)));
  if (ready < 0 && errno != EINTR) {
    throw Error("poll: {}", errno_text(errno));
  }
  return ready > 0;
}

Event read_event(const Attributes& record) {
  return {.name = printable(record.text(SOFTIB_NL_EVENT_NAME)),
          .time_ns = record.get<std::uint64_t>(SOFTIB_NL_EVENT_TIME_NS),
          .node = record.get<Guid>(SOFTIB_NL_EVENT_NODE_GUID),
          .description = record.text(SOFTIB_NL_EVENT_DESCRIPTION),
          .port = record.get<std::uint8_t>(SOFTIB_NL_EVENT_PORT_NUM),
          .value = record.has(SOFTIB_NL_EVENT_VALUE)
                       ? std::optional(record.get<std::uint64_t>(SOFTIB_NL_EVENT_VALUE))
                       : std::nullopt,
          .text = printable(record.text(SOFTIB_NL_EVENT_TEXT))};
}

}  // namespace

EventReader::EventReader(Fabric& fabric) : fabric_(fabric), socket_(fabric.connect()) {
  socket_.transport().grow_receive_buffer(kEventBufferBytes);
  socket_.transport().join(Group::kEvents);
  hears_incidents_ = socket_.transport().join(Group::kIncidents);
  last_serial_ = fabric.info().last_serial;
}

bool EventReader::read(const Sink& sink) {
  if (is_readable(socket_)) {
    receive(sink);
  }
  // No later event may come to show a gap at the tail, so the fabric is asked how many it has sent.
  // Those of them that aren't lost are in the queue by then.
  while (wanted_ && !gone_ && (overrun_ || tail_) && !is_readable(socket_)) {
    if (const std::optional<FabricInfo> sent = std::exchange(tail_, std::nullopt)) {
      catch_up(*sent, sink);
    } else {
      overrun_ = false;
      tail_ = counts();
    }
  }
  return wanted_ && !gone_;
}

void EventReader::finish(const Sink& sink) {
  const std::optional<FabricInfo> sent = counts();
  if (sent) {
    socket_.transport().leave(Group::kEvents);
    if (hears_incidents_) {
      socket_.transport().leave(Group::kIncidents);
    }
  }
  while (wanted_ && !gone_ && is_readable(socket_)) {
    receive(sink);
  }
  if (sent) {
    catch_up(*sent, sink);
  }
}

void EventReader::receive(const Sink& sink) {
  const auto status = socket_.receive_any([&](std::uint8_t command, const Attributes& message) {
    if (command != SOFTIB_NL_CMD_EVENT) {
      return;
    }
    const Attributes record = message.nest(SOFTIB_NL_A_EVENT);
    const Event event = read_event(record);
    const auto serial = record.get<std::uint64_t>(SOFTIB_NL_EVENT_SERIAL);
    const Group group = event.name == "incident" ? Group::kIncidents : Group::kEvents;
    lose_up_to(group, serial - 1, sink);
    std::uint64_t& last = last_serial_.at(static_cast<std::size_t>(group));
    last = std::max(last, serial);
    wanted_ = wanted_ && sink.event(event);
  });
  overrun_ = overrun_ || status == Transport::Status::kOverrun;
  gone_ = gone_ || status == Transport::Status::kClosed;
}

void EventReader::lose_up_to(Group group, std::uint64_t serial, const Sink& sink) {
  if (std::uint64_t& last = last_serial_.at(static_cast<std::size_t>(group)); serial > last) {
    wanted_ = wanted_ && sink.lost(serial - std::exchange(last, serial));
  }
}

std::optional<FabricInfo> EventReader::counts() {
  try {
    return fabric_.info();
  } catch (const Refusal& refusal) {
    if (refusal.number() != ENOENT) {
      throw;
    }
    gone_ = true;
    return std::nullopt;
  }
}

void EventReader::catch_up(const FabricInfo& counts, const Sink& sink) {
  lose_up_to(Group::kEvents, counts.last_serial[0], sink);
  if (hears_incidents_) {
    lose_up_to(Group::kIncidents, counts.last_serial[1], sink);
  }
}

Doorbell::Doorbell(Fabric& fabric) : socket_(fabric.connect()) {
  socket_.transport().join(Group::kEvents);
}

void Doorbell::wait(Time earliest, Time latest) {
  const auto left = [latest] {
    return std::chrono::ceil<std::chrono::milliseconds>(latest - Time::clock::now());
  };
  while (left().count() > 0 && !is_readable(socket_, left())) {
  }
  socket_.transport().leave(Group::kEvents);
  std::this_thread::sleep_until(std::min(earliest, latest));
  while (is_readable(socket_)) {
    if (socket_.receive_any({}) == Transport::Status::kClosed) {
      throw Error("{}", kFabricIsGone);
    }
  }
  socket_.transport().join(Group::kEvents);
}

}  // namespace softib::cli
