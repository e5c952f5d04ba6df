// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The command that lists the PCI functions, and breaks them.
#pragma once

#include <string>

#include "topology/pci.hpp"

namespace softib::cli {

struct PciCommandOptions {
  std::string node;
  PciFaultWords fault;
  bool clear = false;
  bool json = false;
};
void run(const PciCommandOptions& options);

}  // namespace softib::cli
