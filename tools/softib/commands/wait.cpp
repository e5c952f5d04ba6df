// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "commands/wait.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include "control/events.hpp"
#include "output.hpp"
#include "topology/reach.hpp"
#include "topology/select.hpp"
#include "units.hpp"

namespace softib::cli {
namespace {

using Clock = std::chrono::steady_clock;

// Long enough for a subnet manager that has just been started to show.
constexpr std::chrono::seconds kPatienceWithoutManager{10};

// The end of a sentence, if nobody will mend a subnet. One with a remote cable may be managed
// from there.
std::string lack_of_manager(const Topology& live, const std::vector<PortRef>& subnet) {
  const std::vector<PortRef> managers = sm_ports(live);
  const auto is_remote = [&](PortRef port) {
    return live.port(port).remote && live.has_link(port);
  };
  if (std::ranges::any_of(subnet, is_remote) ||
      std::ranges::find_first_of(subnet, managers) != subnet.end()) {
    return "";
  }
  if (managers.empty()) {
    return ", and no subnet manager is running";
  }
  return subnet.size() > 1 ? ", and no cables lead to a subnet manager" : "";
}

// A port is no use before the switch ports on its paths are Active too.
std::string first_inactive(const Topology& live, const std::vector<PortRef>& subnet) {
  for (const PortRef port : subnet) {
    if (const PortState state = live.port(port).state; state != PortState::kActive) {
      return fmt::format("{} is {}{}", device_port(live, port), state_name(state),
                         lack_of_manager(live, subnet));
    }
  }
  return "";
}

}  // namespace

Waiter::Waiter(const std::string& timeout)
    : timeout_(parse_timeout_ns(timeout)), deadline_(Clock::now() + timeout_) {}

void Waiter::until(const std::function<std::string()>& missing, const Pause& pause) const {
  constexpr Clock::duration kShortestPause = std::chrono::microseconds(200);
  constexpr Clock::duration kLongestPause = std::chrono::milliseconds(50);
  const Clock::time_point began = Clock::now();
  Progress progress;
  for (;;) {
    const Clock::time_point start = Clock::now();
    const std::string what = missing();
    if (what.empty()) {
      return;
    }
    const Clock::time_point now = Clock::now();
    if (now >= deadline_) {
      throw TimedOut("gave up after {}: {}",
                     format_duration(static_cast<std::uint64_t>(timeout_.count())), what);
    }
    progress.show("Waiting: " + what);
    // A short wait is drawn out only by a fraction. But a look at a large fabric is dear, and the
    // subnet manager needs the CPU.
    const Time earliest =
        std::min(deadline_, now + std::clamp((now - began) / 32, kShortestPause, kLongestPause) +
                                4 * (now - start));
    pause ? pause(earliest, deadline_) : std::this_thread::sleep_until(earliest);
  }
}

Topology await_subnet(Fabric& fabric, const Waiter& waiter, AbsentRoute absent,
                      const std::function<std::vector<PortRef>(const Topology&)>& ports) {
  Topology live;
  std::string warning;
  Clock::time_point give_up = Clock::time_point::max();
  const auto missing = [&]() -> std::string {
    const Clock::time_point earlier = std::exchange(give_up, Clock::time_point::max());
    live = fabric.snapshot();
    warning.clear();
    const std::vector<std::vector<PortRef>> subnets = subnets_of(live, ports(live));
    if (subnets.empty()) {
      return "no attached CA has a link";
    }
    for (const std::vector<PortRef>& subnet : subnets) {
      if (std::string inactive = first_inactive(live, subnet); !inactive.empty()) {
        return inactive;
      }
      const auto fault = fabric.route_fault({live.nodes[subnet[0].node].guid, subnet[0].port});
      if (fault && fault->absent && absent == AbsentRoute::kWarn) {
        warning = fault->words;
      } else if (fault) {
        const std::string lack = lack_of_manager(live, subnet);
        if (!lack.empty()) {
          give_up = std::min(earlier, Clock::now() + kPatienceWithoutManager);
        }
        if (Clock::now() >= give_up) {
          throw Error("{}{}", fault->words, lack);
        }
        return fault->words + lack;
      }
    }
    return "";
  };
  Doorbell doorbell(fabric);
  waiter.until(missing, [&](Clock::time_point earliest, Clock::time_point latest) {
    doorbell.wait(earliest, std::min(latest, give_up));
  });
  if (!warning.empty()) {
    tell("warning: " + warning);
  }
  return live;
}

void run(const WaitOptions& options) {
  const Waiter waiter(options.timeout);
  Fabric fabric;
  await_subnet(fabric, waiter, AbsentRoute::kAwait, [&](const Topology& live) {
    std::vector<PortRef> from =
        options.ports.empty() ? attached_ports(live) : std::vector<PortRef>{};
    for (const std::string& name : options.ports) {
      std::ranges::copy(
          is_pattern(live, name) ? select_cables(live, name) : select_ports(live, name),
          std::back_inserter(from));
    }
    return from;
  });
}

}  // namespace softib::cli
