// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Topology files. Each is refused with a message, or else survives being saved.
#include "error.hpp"
#include "fuzz.hpp"
#include "topology/reader.hpp"
#include "topology/writer.hpp"

namespace softib::fuzz {

void topologies(Input& input) {
  cli::Topology topology;
  try {
    topology = cli::parse_topology(input.ConsumeRemainingBytesAsString(), "input").topology;
  } catch (const cli::Error& error) {
    require(std::string_view(error.what()).starts_with("input"), "a refusal names the file");
    return;
  }
  const std::string saved = cli::write_topology(topology, "fuzzed");
  cli::Counts linked = topology.counts();
  linked.cables -= topology.troubles().pulled;
  require(cli::parse_topology(saved, "saved").topology.counts() == linked,
          "a saved topology has the same nodes, and the cables that aren't pulled");
  const std::string scenario = cli::write_scenario(topology, {}, {});
  const cli::Topology again = cli::parse_topology(scenario, "scenario").topology;
  require(again.counts() == topology.counts() &&
              again.troubles().pulled == topology.troubles().pulled &&
              again.troubles().faults == topology.troubles().faults,
          "a saved scenario has the same nodes, cables, pulls and faults");
}

}  // namespace softib::fuzz
