// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "control/transport.hpp"

#include "control/netlink.hpp"
#include "control/unix_socket.hpp"

namespace softib::cli {

std::unique_ptr<Transport> connect_to_fabric() {
  const auto directory = run_directory();
  return directory ? connect_to_native_host(*directory) : connect_to_module();
}

}  // namespace softib::cli
