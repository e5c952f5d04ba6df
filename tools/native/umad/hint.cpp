// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Tells a verbs program that has failed why it found no device.
#include <link.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "umad/connection.hpp"

namespace softib::umad {
namespace {

bool is_loaded(const char* library) {
  const auto matches = [](dl_phdr_info* object, std::size_t /*size*/, void* name) {
    return std::strstr(object->dlpi_name, static_cast<const char*>(name)) != nullptr ? 1 : 0;
  };
  return dl_iterate_phdr(matches, const_cast<char*>(library)) != 0;
}

// The diagnostics have libibverbs too, and don't need it.
void hint_at_verbs(int status, void* /*context*/) {
  if (status != 0 && host_directory() != nullptr && !has_connected() &&
      is_loaded("libibverbs.so") && !is_loaded("libibmad.so") &&
      access("/sys/class/infiniband_verbs/uverbs0", F_OK) != 0) {
    std::fputs("softib: \"softib run\" serves only management programs; for verbs, use softib-vm\n",
               stderr);
  }
}

[[gnu::constructor]] void watch_exit() { on_exit(hint_at_verbs, nullptr); }

}  // namespace
}  // namespace softib::umad
