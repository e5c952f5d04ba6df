// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "hints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <functional>

#include "text.hpp"

namespace softib::cli {
namespace {

using Arguments = std::vector<std::string>;

constexpr std::array kPortCommands{"link", "fault", "counter", "capture", "cable",      "why",
                                   "show", "ping",  "watch",   "connect", "disconnect", "routes"};

bool is_state(const std::string& word) { return word == "up" || word == "down"; }

// "leaf1 6" becomes "leaf1/6".
void join_port_numbers(Arguments& words) {
  for (std::size_t i = 2; i < words.size(); ++i) {
    const std::size_t slash = words[i - 1].rfind('/');
    const bool has_number = slash != kNone && parse_unsigned(words[i - 1].substr(slash + 1), 10);
    if (parse_unsigned(words[i], 10) && !has_number &&
        (i == 2 || words[0] == "ping" || words[0] == "connect" || words[0] == "routes")) {
      words[i - 1] += "/" + words[i];
      words.erase(words.begin() + static_cast<std::ptrdiff_t>(i));
    }
  }
}

// The words are those before the first option.
void mend(Arguments& words) {
  if (words[0] == "down" && words.size() > 1) {
    words.insert(words.begin(), "link");
  }
  if (words[0] == "link") {
    // As with ip(8).
    if (words.size() > 3 && words[1] == "set") {
      words.erase(words.begin() + 1);
    }
    std::stable_partition(words.begin(), words.end(), std::not_fn(is_state));
  }
  if (std::ranges::find(kPortCommands, words[0]) != kPortCommands.end()) {
    join_port_numbers(words);
  }
  if (std::error_code missing; words[0].find_first_of("./") != kNone &&
                               std::filesystem::is_regular_file(words[0], missing)) {
    words.insert(words.begin(), "up");
  }
}

}  // namespace

bool looks_like_program(const std::string& word) {
  std::error_code missing;
  if (!std::filesystem::exists(word, missing)) {
    return !word.empty() && word != "-" && word.find_first_of("./") == kNone;
  }
  // Only a regular file can be read twice.
  std::string start(4, '\0');
  if (std::filesystem::is_regular_file(word, missing)) {
    std::ifstream(word).read(start.data(), static_cast<std::streamsize>(start.size()));
  }
  return start.starts_with("#!") || start == "\177ELF";
}

std::string for_shell(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("/_.,:=+%-").find(static_cast<char>(c)) != kNone;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) {
    return word;
  }
  return fmt::format("'{}'", fmt::join(split(printable(word), '\''), "'\\''"));
}

std::string command_meant(const Arguments& arguments) {
  const auto options =
      std::ranges::find_if(arguments, [](const auto& word) { return word.starts_with('-'); });
  Arguments words(arguments.begin(), options);
  if (words.empty()) {
    return "";
  }
  mend(words);
  if (words[0] == "run" && std::ranges::count(arguments, "--") == 0) {
    const auto command = std::find_if(words.begin() + 1, words.end(), looks_like_program);
    if (command != words.end()) {
      words.insert(command, "--");
    }
  }
  words.insert(words.end(), options, arguments.end());
  if (words == arguments) {
    return "";
  }
  std::ranges::transform(words, words.begin(), for_shell);
  return fmt::format("; did you mean `softib {}`?", fmt::join(words, " "));
}

}  // namespace softib::cli
