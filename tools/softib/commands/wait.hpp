// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Waiting for a subnet to work.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "control/fabric.hpp"
#include "error.hpp"

namespace softib::cli {

inline constexpr const char* kDefaultSubnetTimeout = "300s";

struct WaitOptions {
  std::vector<std::string> ports;
  std::string timeout = kDefaultSubnetTimeout;
};
void run(const WaitOptions& options);

class TimedOut : public Error {
 public:
  using Error::Error;
};

// One time limit for all that a command waits for.
class Waiter {
 public:
  explicit Waiter(const std::string& timeout);

  using Time = std::chrono::steady_clock::time_point;
  // Returns when it is worth looking again, which is between the two times.
  using Pause = std::function<void(Time earliest, Time latest)>;

  // Waits until nothing is missing: the function names what is, or returns "". Without a pause it
  // polls, which is for what no event announces.
  void until(const std::function<std::string()>& missing, const Pause& pause = {}) const;

 private:
  std::chrono::nanoseconds timeout_;
  Time deadline_;
};

// A routing engine may leave out a route between two hosts for good.
enum class AbsentRoute : std::uint8_t { kAwait, kWarn };

// Waits until all that some ports reach is Active, and the tables route between it. Returns the
// fabric as it is then.
Topology await_subnet(Fabric& fabric, const Waiter& waiter, AbsentRoute absent,
                      const std::function<std::vector<PortRef>(const Topology&)>& ports);

}  // namespace softib::cli
