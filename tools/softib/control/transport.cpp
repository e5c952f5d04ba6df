// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "control/transport.hpp"

#include "control/netlink.hpp"

namespace softib::cli {

std::unique_ptr<Transport> connect_to_fabric() { return connect_to_module(); }

}  // namespace softib::cli
