// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What `softib routes` prints.
#pragma once

#include <optional>
#include <string>

#include "routes/analysis.hpp"

namespace softib::cli {

// `most` bounds each list.
std::string routes_text(const Tables& tables, const Analysis& analysis, std::size_t most);
std::string comparison_text(const Comparison& comparison, const Score& now, std::size_t most);
std::string path_text(const Tables& tables, const Path& path);

// routes_json.cpp
std::string routes_json(const Tables& tables, const Analysis& analysis,
                        const std::optional<Comparison>& comparison);
// One for each LID of a target.
std::string paths_json(const Tables& tables, const std::vector<Path>& paths);
// Of what routes_json() wrote to a file. Throws Error.
Score read_score(const std::string& path);

}  // namespace softib::cli
