// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace softib::cli {

// A line of one of the files being read. No line is at 0.
using Place = unsigned;

// Puts "FILE:LINE: " before the errors and warnings of a reading.
class Report {
 public:
  // Returns the place of the file's first line; the others follow it.
  Place add_file(std::string name, std::size_t bytes);

  void go_to(Place place) { here_ = place; }
  [[nodiscard]] Place here() const { return here_; }
  // "line 7", with the file's name if that is not the one here.
  [[nodiscard]] std::string cite(Place place) const;

  // "FILE:7".
  [[nodiscard]] std::string where(Place place) const;

  [[noreturn]] void fail(std::string_view cause) const { fail_at(here_, cause); }
  [[noreturn]] void fail_at(Place place, std::string_view cause) const;
  void warn(std::string_view text);
  // Only at the first line for which the text is given.
  void warn_once(const std::string& text);

  std::vector<std::string> take_warnings() { return std::move(warnings_); }

 private:
  struct File {
    std::string name;
    Place first;
  };

  [[nodiscard]] const File& file_of(Place place) const;

  std::vector<File> files_;
  Place next_ = 1;
  Place here_ = 0;
  std::vector<std::string> warnings_;
  std::set<std::string> given_once_;
};

}  // namespace softib::cli
