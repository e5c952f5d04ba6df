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

void write_generated(const Topology& topology, std::string_view shape) {
  Output().write(write_topology(topology, fmt::format("{} made by softib generate; {}", shape,
                                                      topology.counts().describe())));
}

}  // namespace

Rate RateOptions::parse() const {
  const auto lanes = parse_width(width);
  if (!lanes) {
    throw UsageError("\"{}\" is no link width; choose 1x, 2x, 4x, 8x or 12x", width);
  }
  const auto lane_speed = parse_speed(speed);
  if (!lane_speed) {
    throw UsageError("\"{}\" is no link speed; choose one of {}", speed,
                     fmt::join(kSpeedNames, ", "));
  }
  return {*lanes, *lane_speed};
}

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
    Output().write(read_and_warn(options.file).topology.counts().describe() + "\n");
  }
}

void run(const FatTreeOptions& options) {
  write_generated(generate(options.shape, options.rate.parse()), "fat tree");
}

void run(const TorusOptions& options) {
  const TorusShape shape{parse_dimensions(options.dimensions), options.hosts_per_switch};
  const Topology topology = generate(shape, options.rate.parse());
  if (!options.conf_file.empty()) {
    Output(options.conf_file).write(torus_2qos_conf(shape));
  }
  write_generated(topology, fmt::format("{} torus", fmt::join(shape.dimensions, "x")));
}

void run(const DragonflyOptions& options) {
  write_generated(generate(options.shape, options.rate.parse()), "dragonfly");
}

}  // namespace softib::cli
