// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The files that stand for /dev/infiniband/issmN: a port has IsSM while a program holds its file.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "host/loop.hpp"
#include "mad/port.hpp"

namespace softib::native {

class IssmFiles : Immovable {
 public:
  IssmFiles(Loop& loop, std::string directory) : loop_(loop), directory_(std::move(directory)) {}

  // The N of a port's file, which is made when it is first asked for.
  std::uint32_t number_of(mad::Port& port);
  void forget(const mad::Port& port);

 private:
  struct File {
    mad::Port* port;
    std::uint32_t number;
    unsigned holders = 0;
  };

  [[nodiscard]] std::string path_of(std::uint32_t number) const;
  void on_events();

  Loop& loop_;
  const std::string directory_;
  std::optional<Watch> inotify_;
  std::map<int, File> by_watch_;
  std::uint32_t next_number_ = 0;
};

}  // namespace softib::native
