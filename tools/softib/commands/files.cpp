// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "commands/files.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "error.hpp"
#include "output.hpp"
#include "text.hpp"
#include "topology/input.hpp"
#include "topology/writer.hpp"
#include "view/json.hpp"

namespace softib::cli {
namespace {

constexpr std::size_t kMostWarningsShown = 10;

std::string scenario_summary(const TopologyFile& file) {
  if (!file.scenario) {
    return "";
  }
  const std::string troubles = file.topology.troubles().describe();
  const std::optional<std::vector<Attachment>>& attached = file.scenario->attached;
  return fmt::format("A scenario, with {}{}\n",
                     attached ? count_of(attached->size(), "device") : "the default devices",
                     troubles.empty() ? "" : ", " + troubles);
}

void write_generated(const Topology& topology, std::string_view shape) {
  Output().write(write_topology(topology, fmt::format("{} made by softib generate; {}", shape,
                                                      topology.counts().describe())));
}

}  // namespace

TopologyFile read_and_warn(const std::string& path, Rate default_rate) {
  TopologyFile file = [&] {
    Progress progress;
    progress.show("Reading " + input_name(path));
    return read_topology(path, default_rate);
  }();
  const std::size_t shown = std::min(file.warnings.size(), kMostWarningsShown);
  for (std::size_t i = 0; i < shown; ++i) {
    tell("warning: " + file.warnings[i]);
  }
  if (shown < file.warnings.size()) {
    tell(fmt::format("{}, which `softib check --json` lists",
                     count_of(file.warnings.size() - shown, "more warning")));
  }
  return file;
}

void run(const CheckOptions& options) {
  if (options.json) {
    Output().write(check_json(read_topology(options.file)));
  } else {
    const TopologyFile file = read_and_warn(options.file);
    Output().write(file.topology.counts().describe() + "\n" + scenario_summary(file));
  }
}

void run(const FatTreeOptions& options) {
  write_generated(generate(options.shape, options.rate.parse().over(Rate{})), "fat tree");
}

void run(const TorusOptions& options) {
  const TorusShape shape{parse_dimensions(options.dimensions), options.hosts_per_switch};
  const Topology topology = generate(shape, options.rate.parse().over(Rate{}));
  if (!options.conf_file.empty()) {
    Output(options.conf_file).write(torus_2qos_conf(shape));
  }
  write_generated(topology, fmt::format("{} torus", fmt::join(shape.dimensions, "x")));
}

void run(const DragonflyOptions& options) {
  write_generated(generate(options.shape, options.rate.parse().over(Rate{})), "dragonfly");
}

}  // namespace softib::cli
