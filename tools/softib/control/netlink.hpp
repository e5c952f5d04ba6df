// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The transport to the kernel module.
#pragma once

#include "control/transport.hpp"

namespace softib::cli {

std::unique_ptr<Transport> connect_to_module();

}  // namespace softib::cli
