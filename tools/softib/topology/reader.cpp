// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "topology/reader.hpp"

#include <utility>

#include "error.hpp"
#include "topology/assembler.hpp"
#include "topology/input.hpp"
#include "topology/line.hpp"

namespace softib::cli {

TopologyFile parse_topology(std::string bytes, const std::string& name, Rate default_rate) {
  const std::string text = normalize_text(std::move(bytes));
  Assembler assembler(name, default_rate);
  std::string_view rest = text;
  for (unsigned number = 1; !rest.empty(); ++number) {
    const std::size_t end = rest.find('\n');
    const bool unfinished = end == std::string_view::npos;
    Line line;
    try {
      line = parse_line(rest.substr(0, end));
    } catch (const Error& error) {
      if (!unfinished || assembler.empty()) {
        assembler.fail(number, error.what());
      }
      assembler.warn(number, "the file ends in the middle of this line, which is left out");
    }
    assembler.add(line, number);
    rest.remove_prefix(unfinished ? rest.size() : end + 1);
  }
  if (assembler.empty()) {
    throw Error("{}: no nodes found; expected the output of ibnetdiscover, or an ibsim net file",
                name);
  }
  return std::move(assembler).finish();
}

TopologyFile read_topology(const std::string& path, Rate default_rate) {
  return parse_topology(read_input(path), input_name(path), default_rate);
}

}  // namespace softib::cli
