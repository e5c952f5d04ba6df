// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A table with a row for each value of an enum, written in any order.
#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>

namespace softib {

// Puts each row at the index of its key. It compiles only if each key has one row.
template <std::size_t kCount, typename Row>
consteval std::array<Row, kCount> keyed(std::initializer_list<Row> rows) {
  std::array<Row, kCount> table{};
  std::array<bool, kCount> seen{};
  for (const Row& row : rows) {
    const auto index = static_cast<std::size_t>(row.key);
    if (rows.size() != kCount || seen[index]) {
      __builtin_trap();
    }
    seen[index] = true;
    table[index] = row;
  }
  return table;
}

}  // namespace softib
