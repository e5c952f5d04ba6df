// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What happens in the fabric, as it happens. Failures throw Error.
#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "control/fabric.hpp"

namespace softib::cli {

struct Event {
  std::string name;
  std::uint64_t time_ns = 0;
  Guid node = 0;  // 0 for the whole fabric
  std::string description;
  unsigned port = 0;
  std::optional<std::uint64_t> value;
  std::string text;
};

// Reads every event in order, or says how many it has lost. It listens from its construction on.
class EventReader {
 public:
  // Each returns whether it wants more.
  struct Sink {
    std::function<bool(const Event&)> event;
    std::function<bool(std::uint64_t count)> lost;
  };

  explicit EventReader(Fabric& fabric);

  [[nodiscard]] bool hears_incidents() const { return hears_incidents_; }
  [[nodiscard]] bool fabric_gone() const { return gone_; }
  // Readable when there is something for read().
  [[nodiscard]] int fd() { return socket_.transport().fd(); }

  // Passes on some of what has come, and doesn't wait. False if the sink or the fabric has ended.
  bool read(const Sink& sink);
  // Stops listening, and passes on the rest.
  void finish(const Sink& sink);

 private:
  void receive(const Sink& sink);
  void lose_up_to(Transport::Group group, std::uint64_t serial, const Sink& sink);
  std::optional<FabricInfo> counts();
  void catch_up(const FabricInfo& counts, const Sink& sink);

  Fabric& fabric_;
  Socket socket_;
  std::array<std::uint64_t, 2> last_serial_{};  // by group
  std::optional<FabricInfo> tail_;  // counted after an overrun, until the queue is empty again
  bool hears_incidents_ = false;
  bool overrun_ = false;
  bool wanted_ = true;
  bool gone_ = false;
};

// Tells that something has happened, but not what. It listens from its construction on.
class Doorbell {
 public:
  using Time = std::chrono::steady_clock::time_point;

  explicit Doorbell(Fabric& fabric);

  // Waits for an event since the last return, but until `earliest` at least and `latest` at most.
  // Once one has come it doesn't listen until it returns, so that the rest cost the fabric nothing.
  void wait(Time earliest, Time latest);

 private:
  Socket socket_;
};

}  // namespace softib::cli
