// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The colours, the lettering and the caption that all pictures share. Nothing is told by colour
// alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "draw/subject.hpp"

namespace softib::cli::picture {

// In points, for the monospaced font of size 10.
inline constexpr double kCharacterWidth = 6.2;
inline constexpr double kTextHeight = 12;

inline constexpr std::string_view kSwitchFill = "#dbe9f6";
inline constexpr std::string_view kHostFill = "#f4f4f4";
inline constexpr std::string_view kCableColor = "#6b7a89";

std::string_view ink(Tone tone);
// A pale ground for that ink.
std::string_view wash(Tone tone);

struct Heat {
  std::string_view color;
  std::string_view ink;  // that can be read on it
  double width;          // of a line
};
Heat heat(std::uint64_t load, std::uint64_t peak);

// In points, with room for the wide characters of East Asia.
double width_of(std::string_view text);

// For an HTML-like label, in which Graphviz also expands backslashes.
std::string escape(std::string_view text);
std::string markup(const Text& text);
std::string markup(const Texts& texts, std::string_view separator);

struct Caption {
  std::string title;
  Texts lines;
  std::uint64_t peak = 0;  // of the scale of heat, or 0 for none
};

// The start of a graph, up to its nodes.
std::string graph_head(std::string_view attributes, const Caption& caption);

}  // namespace softib::cli::picture
