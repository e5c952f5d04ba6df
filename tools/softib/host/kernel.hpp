// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The module's host: what "softib up" does to the machine, and its record of that for "down".
#pragma once

#include "host/host.hpp"

namespace softib::cli {

std::unique_ptr<Host> kernel_host();

bool has_carrier(const Host::Interface& interface);

}  // namespace softib::cli
