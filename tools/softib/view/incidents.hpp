// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Drops, QP failures and mistakes, in words.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "control/fabric.hpp"

namespace softib::cli {

// What people call the nodes: by their devices, or else by their descriptions.
class Places {
 public:
  explicit Places(const Topology& topology);

  [[nodiscard]] std::string node(const Incident& incident) const;
  [[nodiscard]] std::string port(const Incident& incident) const;
  // "dropped at leaf3/7: no route to LID 9".
  [[nodiscard]] std::string sentence(const Incident& incident) const;

 private:
  std::unordered_map<Guid, std::string> names_;
};

std::string incident_lines(const Places& places, const std::vector<Incident>& incidents);

}  // namespace softib::cli
