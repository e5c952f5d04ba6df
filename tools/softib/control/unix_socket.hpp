// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The transport to the native host, which holds the fabric of "softib run".
#pragma once

#include <filesystem>
#include <optional>

#include "control/transport.hpp"

namespace softib::cli {

// That of the "softib run" inside which this process is, if it is in one.
std::optional<std::filesystem::path> run_directory();

std::unique_ptr<Transport> connect_to_native_host(const std::filesystem::path& directory);

}  // namespace softib::cli
