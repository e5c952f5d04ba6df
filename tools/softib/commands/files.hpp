// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The commands that need no module. An options struct holds the command line's words as typed.
#pragma once

#include <string>

#include "topology/generate.hpp"
#include "topology/reader.hpp"

namespace softib::cli {

struct CheckOptions {
  std::string file;
  bool json = false;
};
void run(const CheckOptions& options);

struct FatTreeOptions {
  FatTreeShape shape;
  RateOptions rate;
};
void run(const FatTreeOptions& options);

struct TorusOptions {
  std::string dimensions = "4x4";
  unsigned hosts_per_switch = 1;
  std::string conf_file;
  RateOptions rate;
};
void run(const TorusOptions& options);

struct DragonflyOptions {
  DragonflyShape shape;
  RateOptions rate;
};
void run(const DragonflyOptions& options);

// Reads a topology file and tells the user its first warnings.
TopologyFile read_and_warn(const std::string& path, Rate default_rate = {});

}  // namespace softib::cli
