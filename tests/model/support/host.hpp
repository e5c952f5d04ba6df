// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the parts of the host's os.h share.
#pragma once

#include <string>

namespace softib::host {

// Reports a broken rule. The program supplies it: a test fails, a fuzzer aborts.
void fail(const std::string& message);

// Fails if this thread holds a spinning lock or is in a read section.
void might_sleep(const char* what);

// Calls the retire functions that are due.
void collect_retired();

}  // namespace softib::host
