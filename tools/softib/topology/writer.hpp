// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <string>
#include <string_view>

#include "topology/topology.hpp"

namespace softib::cli {

// The topology as ibnetdiscover prints it, under a one-line title. As there, a cable whose link is
// down is left out. The same topology always gives the same text.
std::string write_topology(const Topology& topology, std::string_view title);

// Its two parts. With kAll, each cable is there, at its own rate.
enum class Cables : std::uint8_t { kLinked, kAll };
std::string write_title(std::string_view title);
std::string write_records(const Topology& topology, Cables which);

}  // namespace softib::cli
