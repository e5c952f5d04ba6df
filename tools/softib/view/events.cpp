// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "view/events.hpp"

#include <chrono>
#include <ctime>

#include "text.hpp"

namespace softib::cli {

Event loss_event(std::uint64_t count) {
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  Event event;
  event.name = "lost";
  event.time_ns = static_cast<std::uint64_t>(now.count());
  event.value = count;
  event.text = fmt::format("{} lost, as this reader fell behind", count_of(count, "event"));
  return event;
}

std::string event_node(const Event& event) {
  return event.node == 0 ? "" : node_name(event.description, event.node);
}

std::string event_line(const Event& event) {
  constexpr std::uint64_t kNsPerSecond = 1'000'000'000;
  const auto seconds = static_cast<std::time_t>(event.time_ns / kNsPerSecond);
  std::tm time{};
  localtime_r(&seconds, &time);
  const std::string place =
      event_node(event) + (event.port != 0 ? fmt::format("/{}", event.port) : "");
  return fmt::format("{:02}:{:02}:{:02}.{:06}  {:16}  {}{}{}\n", time.tm_hour, time.tm_min,
                     time.tm_sec, event.time_ns % kNsPerSecond / 1000, event.name, place,
                     place.empty() || event.text.empty() ? "" : " ", event.text);
}

}  // namespace softib::cli
