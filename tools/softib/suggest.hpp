// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace softib::cli {

// `; did you mean "a" or "b"?` for the candidates nearest to a mistyped word, or "" if none is
// near.
std::string did_you_mean(std::string_view word, std::span<const std::string> candidates);

}  // namespace softib::cli
