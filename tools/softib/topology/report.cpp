// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "topology/report.hpp"

#include <algorithm>

#include "error.hpp"

namespace softib::cli {

Place Report::add_file(std::string name, std::size_t bytes) {
  files_.push_back({std::move(name), next_});
  return std::exchange(next_, next_ + static_cast<Place>(bytes) + 1);
}

const Report::File& Report::file_of(Place place) const {
  return *std::prev(std::ranges::upper_bound(files_, place, {}, &File::first));
}

std::string Report::cite(Place place) const {
  const File& file = file_of(place);
  return fmt::format("line {}{}", place - file.first + 1,
                     &file == &file_of(here_) ? "" : " of " + file.name);
}

std::string Report::where(Place place) const {
  const File& file = file_of(place);
  return fmt::format("{}:{}", file.name, place - file.first + 1);
}

void Report::fail_at(Place place, std::string_view cause) const {
  throw Error("{}: {}", where(place), cause);
}

void Report::warn(std::string_view text) {
  warnings_.push_back(fmt::format("{}: {}", where(here_), text));
}

void Report::warn_once(const std::string& text) {
  if (given_once_.insert(text).second) {
    warn(text);
  }
}

}  // namespace softib::cli
