// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The command that replaces the fabric with a file's.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "control/fabric.hpp"
#include "host/host.hpp"
#include "topology/reader.hpp"

namespace softib::cli {

struct LoadOptions {
  std::string file;
  std::optional<std::string> attach;
  std::optional<std::string> host;
  HardwareDefaults defaults;
  RateOptions rate;
  bool update = false;
  bool dry_run = false;
  bool json = false;
};
void run(const LoadOptions& options);

// Those that --attach or --host asks for, if either is given.
std::optional<std::vector<Attachment>> chosen_hosts(const Topology& topology,
                                                    const LoadOptions& options);

// Refuses the options that need a kernel, where there is none.
void check_for_host(const HardwareDefaults& options, const Host& host);
// Likewise, and drops those of a scenario with a warning.
void fit_to_host(TopologyFile& file, const LoadOptions& options);

// The two halves of "load". The first needs no module, and changes nothing.
struct LoadPlan {
  Topology topology;
  std::vector<Attachment> attached;
  HardwareDefaults defaults;
  Rate default_rate;
};
LoadPlan plan_load(const LoadOptions& options);
LoadPlan plan_load(TopologyFile file, const LoadOptions& options);

// No subnet manager can bring up what lies behind a cable that loses all, so a scenario's faults
// can be left for impair(). Those that limit a rate never are, since they train the link again.
enum class Faults : std::uint8_t { kNow, kLater };
void load(Fabric& fabric, const LoadPlan& plan, Faults faults = Faults::kNow);
void impair(Fabric& fabric, const LoadPlan& plan);

// Drops, with a warning, the growth of counters that only a device has from the CAs that have none,
// and PCI faults from those that are no PCI functions.
void drop_what_needs_a_device(Topology& topology, const std::vector<Attachment>& attached,
                              const PciOptions& pci);

}  // namespace softib::cli
