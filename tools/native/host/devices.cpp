// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "host/devices.hpp"

#include <algorithm>
#include <charconv>
#include <cinttypes>
#include <cstring>
#include <optional>

#include "host/refusal.hpp"

namespace softib::native {
namespace {

// PortInfo's PortState and PortPhysicalState.
constexpr std::uint8_t kStateActive = 4;
constexpr std::uint8_t kPhysicallyDisabled = 3;
constexpr std::uint8_t kPhysicallyUp = 5;

enum class Fitness : std::uint8_t { kNone, kEnabled, kUp, kActive };

Fitness fitness_of(const mad::Device& device, unsigned port) {
  if (port == 0 || port > device.port_count()) {
    return Fitness::kNone;
  }
  const softib_hw_port_attr attr = device.port(port).attributes();
  if (attr.state == kStateActive) {
    return Fitness::kActive;
  }
  if (attr.phys_state == kPhysicallyUp) {
    return Fitness::kUp;
  }
  return attr.phys_state != kPhysicallyDisabled ? Fitness::kEnabled : Fitness::kNone;
}

template <typename Number>
std::optional<Number> number_after(std::string_view prefix, std::string_view text, int base) {
  Number number = 0;
  const char* end = text.data() + text.size();
  if (!text.starts_with(prefix)) {
    return {};
  }
  const auto result = std::from_chars(text.data() + prefix.size(), end, number, base);
  return result.ec == std::errc() && result.ptr == end ? std::optional(number) : std::nullopt;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

}  // namespace

CaName NamedDevice::short_name() const {
  CaName fitted{};
  if (name.size() < fitted.size()) {
    name.copy(fitted.data(), name.size());
  } else {
    std::snprintf(fitted.data(), fitted.size(), "0x%016" PRIx64, attributes().node_guid);
  }
  return fitted;
}

unsigned NamedDevice::choose_port(unsigned port) const {
  if (port != 0) {
    return port <= port_count() ? port : 0;
  }
  unsigned best = 0;
  for (unsigned number = 1; number <= std::min(port_count(), kMaxCaPorts); ++number) {
    best = fitness_of(*this, number) > fitness_of(*this, best) ? number : best;
  }
  return best;
}

CaInfo NamedDevice::describe(unsigned port) const {
  CaInfo info{short_name(), choose_port(port), attributes(), {}};
  info.node.num_ports = std::min(port_count(), kMaxCaPorts);
  for (std::uint8_t number = 1; number <= info.node.num_ports; ++number) {
    CaInfo::Port& about = info.ports[number - 1];
    about.attr = Device::port(number).attributes();
    softib_hw_query_guid(hw(), number, 0, &about.guid);
    for (std::size_t index = 0; index < about.p_keys.size(); ++index) {
      softib_hw_query_pkey(hw(), number, index, &about.p_keys[index]);
    }
  }
  return info;
}

void Devices::publish(NamedDevice& device, const char* name) {
  std::string chosen = name != nullptr ? name : "";
  while (name == nullptr && (chosen.empty() || by_name_.contains(chosen))) {
    chosen = "softib" + std::to_string(first_unused_++);
  }
  if (!by_name_.emplace(chosen, &device).second) {
    throw Refusal(EEXIST, "a device is named " + chosen + " already");
  }
  device.name = chosen;
  in_order_.push_back(&device);
}

void Devices::withdraw(NamedDevice& device) {
  by_name_.erase(device.name);
  std::erase(in_order_, &device);
  first_unused_ = 0;
}

NamedDevice* Devices::named(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found != by_name_.end() ? found->second : nullptr;
}

NamedDevice* Devices::best(unsigned port) const {
  NamedDevice* usable = nullptr;
  for (NamedDevice* device : in_order_) {
    const Fitness fitness = fitness_of(*device, device->choose_port(port));
    if (fitness == Fitness::kActive) {
      return device;
    }
    usable = usable == nullptr && fitness != Fitness::kNone ? device : usable;
  }
  return usable;
}

std::uint32_t find_node(softib_fabric* fabric, std::string_view name) {
  name = trimmed(name);
  std::uint32_t node = 0;
  const softib_search search{nullptr, number_after<std::uint64_t>("0x", name, 16).value_or(0),
                             number_after<std::uint16_t>("lid:", name, 10).value_or(0)};
  if ((search.guid != 0 || search.lid != 0) && softib_fabric_search(fabric, &search, &node) == 0) {
    return node;
  }

  std::vector<std::uint32_t> whole;
  std::vector<std::uint32_t> by_word;
  for (softib_node_state state{}; softib_fabric_query_node(fabric, node, &state) == 0; ++node) {
    const char* text = state.record.description;
    const std::string_view description = trimmed({text, strnlen(text, SOFTIB_NODE_DESC_SIZE)});
    if (description == name) {
      whole.push_back(node);
    } else if (description.substr(0, description.find(' ')) == name) {
      by_word.push_back(node);
    }
  }
  const std::vector<std::uint32_t>& found = whole.empty() ? by_word : whole;
  const std::string quoted = '"' + std::string(name) + '"';
  if (found.empty()) {
    throw Refusal(ENODEV, "no device or CA is named " + quoted);
  }
  if (found.size() > 1) {
    throw Refusal(ENODEV,
                  std::to_string(found.size()) + " nodes are named " + quoted + "; give a GUID");
  }
  return found.front();
}

}  // namespace softib::native
