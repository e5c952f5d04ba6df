// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "commands/watch.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "commands/address.hpp"
#include "commands/signals.hpp"
#include "control/events.hpp"
#include "output.hpp"
#include "topology/select.hpp"
#include "view/events.hpp"
#include "view/json.hpp"

namespace softib::cli {
namespace {

bool output_is_closed() {
  pollfd fd{STDOUT_FILENO, 0, 0};
  return poll(&fd, 1, 0) > 0;
}

// False if nobody reads any longer.
bool write_line(const std::string& line) {
  try {
    Output().write(line);
    return true;
  } catch (const Error&) {
    if (!output_is_closed()) {
      throw;
    }
    return false;
  }
}

}  // namespace

void run(const WatchOptions& options) {
  Fabric fabric;
  const PlaceFilter filter(fabric, options.place);
  const StopSignals signals;
  signals.divert();
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));

  EventReader reader(fabric);
  if (!reader.hears_incidents()) {
    tell("drops and QP failures are left out, as they need CAP_NET_ADMIN");
  }
  tell("listening");

  std::uint64_t told = 0;
  const EventReader::Sink sink{
      [&](const Event& event) {
        if (event.node != 0 && !filter.admits(event.node, event.port)) {
          return true;
        }
        return write_line(options.json ? event_json(event) : event_line(event)) &&
               ++told != options.count;
      },
      [&](std::uint64_t count) {
        const Event event = loss_event(count);
        return write_line(options.json ? event_json(event) : event_line(event));
      }};
  std::array<pollfd, 3> fds{
      {{reader.fd(), POLLIN, 0}, {signals.fd(), POLLIN, 0}, {STDOUT_FILENO, 0, 0}}};
  while (reader.read(sink)) {
    if (poll(fds.data(), fds.size(), -1) < 0 && errno != EINTR) {
      throw Error("poll: {}", errno_text(errno));
    }
    if (fds[2].revents != 0) {
      return;
    }
    if (fds[1].revents != 0) {
      reader.finish(sink);
      break;
    }
  }
  if (reader.fabric_gone()) {
    tell(kFabricIsGone);
  }
}

}  // namespace softib::cli
