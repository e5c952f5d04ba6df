// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "suggest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "text.hpp"

namespace softib::cli {
namespace {

constexpr std::size_t kMaxSuggestions = 3;

// Edit distance in which swapping two neighbours is one edit.
std::size_t distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row[b.size()];
}

}  // namespace

std::string did_you_mean(std::string_view word, std::span<const std::string> candidates) {
  const std::string wanted = lower(word);
  const std::size_t farthest = std::max<std::size_t>(1, wanted.size() / 3);
  std::size_t best = farthest + 1;
  std::vector<std::string> nearest;
  for (const std::string& candidate : candidates) {
    const std::string offered = lower(candidate);
    const bool contains = wanted.size() >= 3 && offered.find(wanted) != std::string::npos;
    const std::size_t edits = distance(wanted, offered);
    if (edits > farthest && !contains) {
      continue;
    }
    const std::size_t score = std::min(edits, farthest + 1);
    if (score < best) {
      best = score;
      nearest.clear();
    }
    if (score == best && nearest.size() < kMaxSuggestions) {
      std::string quoted = fmt::format("\"{}\"", printable(candidate));
      if (std::ranges::find(nearest, quoted) == nearest.end()) {
        nearest.push_back(std::move(quoted));
      }
    }
  }
  return nearest.empty() ? "" : fmt::format("; did you mean {}?", fmt::join(nearest, " or "));
}

}  // namespace softib::cli
