// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The server's host, and owners for what comes through the C interfaces.
#pragma once

#include <softib/control.h>

#include <memory>

namespace softib::control {

struct Host {
  const softib_control_ops& ops;
  void* context;
};

template <typename T, void (*destroy)(T*)>
struct Calling {
  void operator()(T* object) const { destroy(object); }
};
using OwnedFabric = std::unique_ptr<softib_fabric, Calling<softib_fabric, softib_fabric_destroy>>;

// Something of the host's, with the op that destroys it.
using Handle = std::unique_ptr<void, void (*)(void*)>;

}  // namespace softib::control
