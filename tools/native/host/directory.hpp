// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The host's private directory, which goes with all that is in it.
#pragma once

#include <string>

#include "host/loop.hpp"

namespace softib::native {

class Directory : Immovable {
 public:
  // Also removes those that hosts of this user have left, by being killed.
  Directory();
  ~Directory() { remove(); }

  [[nodiscard]] const std::string& path() const { return path_; }
  // A socket that listens under that name.
  [[nodiscard]] Fd listen(const char* name) const;
  void remove();

 private:
  std::string path_;
  Fd lock_;
};

}  // namespace softib::native
