// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The OpenSM that "softib up" starts. All its files are in a directory of its own, so it neither
// reads nor changes those of the machine's own subnet manager.
#pragma once

#include <filesystem>
#include <string>

#include "host/process.hpp"
#include "topology/topology.hpp"

namespace softib::cli::opensm {

Program program();
std::filesystem::path log_file();

// The settings are the text of an opensm.conf. They can't move it to another port.
void start(const Program& opensm, Guid port, const std::string& settings);

bool running();

// Whether it has finished its first sweep. Throws Error, with its last words, if it has exited.
bool subnet_is_up();

// Does nothing if it isn't running.
void stop();

}  // namespace softib::cli::opensm
