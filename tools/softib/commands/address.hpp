// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Turns NODE and PORT on a command line into addresses in the live fabric.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "control/fabric.hpp"
#include "topology/lookup.hpp"

namespace softib::cli {

// Runs a search for some names, and returns the snapshot in which it succeeded. That has only the
// nodes that they may mean and those nodes' peers, unless a name is a pattern or the search throws.
// `for_patterns` is what the search then needs of the whole fabric, if all goes well.
using Search = std::function<void(const Topology&)>;
Topology look_up(Fabric& fabric, const std::vector<std::string>& names, const Search& search,
                 Fabric::Detail for_patterns = Fabric::Detail::kPorts);

Address address_in(const Topology& live, const Target& target);
Address address_in(const Topology& live, PortRef port);

Address resolve_port(Fabric& fabric, const std::string& name);

// The nodes and ports that a NODE, PORT or pattern names now; or for "", all.
class PlaceFilter {
 public:
  // A node that is `known` can be named by its GUID even if it has left the fabric.
  PlaceFilter(Fabric& fabric, const std::string& text, const std::set<Guid>& known = {});

  [[nodiscard]] bool admits(Guid node, unsigned port) const;
  // None for all.
  [[nodiscard]] std::set<Guid> nodes() const;

 private:
  std::set<std::pair<Guid, std::optional<unsigned>>> places_;
};

}  // namespace softib::cli
