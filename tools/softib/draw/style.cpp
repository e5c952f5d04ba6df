// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "draw/style.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "text.hpp"

namespace softib::cli::picture {
namespace {

// Graphviz can't render a bitmap beyond 32,767 pixels a side.
constexpr double kLargestSideInches = 160;

// By Tone. After Okabe and Ito's palette for the colour-blind, dark enough for text.
constexpr std::array<std::string_view, 5> kInks{"#1c2833", "#00664b", "#0060a8", "#8a6100",
                                                "#c43d00"};
constexpr std::array<std::string_view, 5> kWashes{"#ffffff", "#c9ecdf", "#cfe8fa", "#fff1a8",
                                                  "#ffd9c7"};

// Ever darker and wider, so the order shows in grey too.
constexpr std::array<Heat, 5> kHeats{{{"#f9d65c", "black", 1.4},
                                      {"#f79d3c", "black", 2.0},
                                      {"#dd5668", "black", 2.7},
                                      {"#93239a", "white", 3.5},
                                      {"#24086b", "white", 4.4}}};

std::string heat_legend(std::uint64_t peak) {
  std::string cells;
  for (std::uint64_t low = 0, high = 0; low <= peak; low = ++high) {
    const Heat step = heat(low, peak);
    while (high < peak && heat(high + 1, peak).color == step.color) {
      ++high;
    }
    cells +=
        fmt::format(R"(<td bgcolor="{}"><font color="{}">{}</font></td>)", step.color, step.ink,
                    low == high ? fmt::format("{}", low) : fmt::format("{}-{}", low, high));
  }
  return fmt::format(R"(<tr><td><table border="0" cellspacing="1" cellpadding="3"><tr>)"
                     "<td>Paths on the busiest cable, one way:</td>{}</tr></table></td></tr>\n",
                     cells);
}

}  // namespace

std::string_view ink(Tone tone) { return kInks.at(static_cast<std::size_t>(tone)); }
std::string_view wash(Tone tone) { return kWashes.at(static_cast<std::size_t>(tone)); }

Heat heat(std::uint64_t load, std::uint64_t peak) {
  return load == 0 ? Heat{"#c8ccd0", "black", 1} : kHeats.at((load * kHeats.size() - 1) / peak);
}

double width_of(std::string_view text) {
  const auto wide = std::ranges::count_if(text, [](unsigned char byte) { return byte >= 0xe3; });
  return static_cast<double>(display_width(text) + static_cast<std::size_t>(wide)) *
         kCharacterWidth;
}

std::string escape(std::string_view text) {
  std::string result;
  for (const char c : text) {
    switch (c) {
      case '&':
        result += "&amp;";
        break;
      case '<':
        result += "&lt;";
        break;
      case '>':
        result += "&gt;";
        break;
      case '"':
        result += "&quot;";
        break;
      case '\\':
        result += "\\\\";
        break;
      default:
        result += c;
    }
    // XML has no U+FFFE and U+FFFF; U+FFFD stands in.
    if (result.ends_with("\xef\xbf\xbe") || result.ends_with("\xef\xbf\xbf")) {
      result.back() = '\xbd';
    }
  }
  return result.empty() ? " " : result;
}

std::string markup(const Text& text) {
  return text.tone == Tone::kPlain ? escape(text.words)
                                   : fmt::format(R"(<font color="{}"><b>{}</b></font>)",
                                                 ink(text.tone), escape(text.words));
}

std::string markup(const Texts& texts, std::string_view separator) {
  std::string result;
  for (const Text& text : texts) {
    result += std::string(result.empty() ? "" : separator) + markup(text);
  }
  return result;
}

std::string graph_head(std::string_view attributes, const Caption& caption) {
  std::string rows = caption.peak != 0 ? heat_legend(caption.peak) : "";
  for (const Text& line : caption.lines) {
    rows += fmt::format("<tr><td>{}</td></tr>\n", markup(line));
  }
  return fmt::format(
      "graph fabric {{\n"
      "  graph [{0}, outputorder=edgesfirst, pad=0.3, size={1}, {2}, labelloc=b, label=<\n"
      R"(<table border="0" cellspacing="0" cellpadding="2"><tr><td height="16"></td></tr>)"
      R"(<tr><td><font point-size="13"><b>{3}</b></font></td></tr>)"
      "\n{4}</table>>];\n"
      "  node [{2}];\n"
      "  edge [{2}];\n",
      attributes, kLargestSideInches,
      fmt::format(R"(fontname=monospace, fontsize=10, fontcolor="{}")", ink(Tone::kPlain)),
      escape(caption.title), rows);
}

}  // namespace softib::cli::picture
