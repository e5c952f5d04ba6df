// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The native host, as a command inside "softib run" sees it.
#pragma once

#include "host/host.hpp"

namespace softib::cli {

std::unique_ptr<Host> native_host(const std::filesystem::path& run_directory);

[[noreturn]] void refuse_native_ipoib();
[[noreturn]] void refuse_native_pci();
[[noreturn]] void refuse_native_strict();

}  // namespace softib::cli
