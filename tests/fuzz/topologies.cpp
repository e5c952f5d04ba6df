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
  require(cli::parse_topology(saved, "saved").topology.counts() == topology.counts(),
          "a saved topology has the same nodes and cables");
}

}  // namespace softib::fuzz
