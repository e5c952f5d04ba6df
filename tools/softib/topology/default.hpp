// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "topology/reader.hpp"

namespace softib::cli {

// What "modprobe softib" makes on this machine, as if from a file that gives no rates.
TopologyFile default_topology();

}  // namespace softib::cli
