// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "view/incidents.hpp"

#include <fmt/format.h>

#include "text.hpp"

namespace softib::cli {

Places::Places(const Topology& topology) {
  for (const Node& node : topology.nodes) {
    names_[node.guid] = node.device.empty() ? node.name() : printable(node.device);
  }
}

std::string Places::node(const Incident& incident) const {
  const auto found = names_.find(incident.node);
  return found != names_.end() ? found->second : guid_text(incident.node);
}

std::string Places::port(const Incident& incident) const {
  return fmt::format("{}/{}", node(incident), incident.port);
}

std::string Places::sentence(const Incident& incident) const {
  if (const std::optional<Address>& next = incident.waits_for) {
    Incident there;
    there.node = next->node;
    there.port = next->port.value_or(0);
    return fmt::format("deadlock at {}: {}, and waits for {}", port(incident), incident.cause,
                       port(there));
  }
  if (incident.mistake) {
    return fmt::format("mistake on {} QP {:#x}: {}", node(incident), incident.mistake->qpn,
                       incident.cause);
  }
  return incident.failed_qpn
             ? fmt::format("{} QP {:#x}: {}", node(incident), *incident.failed_qpn, incident.cause)
             : fmt::format("dropped at {}: {}", port(incident), incident.cause);
}

std::string incident_lines(const Places& places, const std::vector<Incident>& incidents) {
  std::string text;
  for (const Incident& incident : incidents) {
    text += fmt::format("{:8.3f} s ago  {}", static_cast<double>(incident.age_ns) / 1e9,
                        places.sentence(incident));
    text += incident.count == 1
                ? "\n"
                : fmt::format(" ({})\n",
                              count_of(incident.count,
                                       incident.failed_qpn || incident.mistake || incident.waits_for
                                           ? "time"
                                           : "packet"));
  }
  return text;
}

}  // namespace softib::cli
