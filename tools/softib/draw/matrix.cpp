// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "draw/matrix.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "error.hpp"

namespace softib::cli::picture {
namespace {

constexpr std::size_t kMostCells = 40'000;

struct Block {
  Nodes rows;
  Nodes columns;
};

// A cable within a tier has its cell in the block above that tier, or for the top tier, below.
std::vector<Block> find_blocks(const Tiers& tiers) {
  std::vector<Block> blocks;
  const unsigned last = std::max(tiers.top - 1, 1U);
  for (unsigned tier = 1; tier <= last; ++tier) {
    for (const Nodes& set : components(tiers.switches, tiers.between(tier, tier + 1))) {
      Block block;
      for (const NodeIndex index : set) {
        const bool lower = tiers.of[index] == tier;
        const bool flat = (lower || tier == last) &&
                          std::ranges::any_of(tiers.switches.peers[index], [&](NodeIndex peer) {
                            return tiers.of[peer] == tiers.of[index];
                          });
        if (lower || flat) {
          block.rows.push_back(index);
        }
        if (!lower || flat) {
          block.columns.push_back(index);
        }
      }
      if (tier == 1 || !block.columns.empty()) {
        blocks.push_back(std::move(block));
      }
    }
  }
  return blocks;
}

class Matrix {
 public:
  explicit Matrix(const Subject& subject) : subject_(subject) {}

  std::string table(const Block& block, const std::vector<bool>& boxed) {
    std::string text = R"(<table border="0" cellspacing="1" cellpadding="2">)" + head(block, boxed);
    for (const NodeIndex row : block.rows) {
      std::map<NodeIndex, Bundle> bundles;
      subject_.for_each_cable(
          row, [&](const Cable& cable, NodeIndex peer) { subject_.add(bundles[peer], cable); });
      text += fmt::format(R"(<tr><td align="right" bgcolor="{}">{}</td>)", ground(row, kSwitchFill),
                          escape(subject_.name(row)));
      for (const NodeIndex column : block.columns) {
        text += bundles.contains(column) && column != row ? cell(bundles[column])
                                                          : R"(<td bgcolor="#fafafa"></td>)";
      }
      text += fmt::format(R"(<td align="left" balign="left" width="{:.0f}">{}</td></tr>)"
                          "\n",
                          overhang_, beside(row, boxed));
    }
    return text + "</table>";
  }

  [[nodiscard]] Texts key() const {
    Texts texts{{subject_.peak() != 0
                     ? "A cell has the load between a row's and a column's switch"
                     : "A cell counts the cables between a row's and a column's switch"}};
    if (!signs_.empty()) {
      texts.push_back({fmt::format("{}", fmt::join(signs_, "   "))});
    }
    return texts;
  }

 private:
  [[nodiscard]] std::string_view ground(NodeIndex index, std::string_view usual) const {
    return subject_.is_out(index) ? wash(Tone::kDown) : usual;
  }

  [[nodiscard]] std::string beside(NodeIndex index, const std::vector<bool>& boxed) const {
    Texts texts = subject_.remarks(index);
    std::ranges::move(subject_.hosts_of({index}, boxed), std::back_inserter(texts));
    return markup(texts, texts.size() > 2 ? "<br/>" : "  ");
  }

  // Graphviz can't turn text, so the names go down a stair, each on top of its column.
  std::string head(const Block& block, const std::vector<bool>& boxed) {
    const std::size_t count = block.columns.size();
    std::string text;
    overhang_ = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const NodeIndex index = block.columns[i];
      const std::string name = subject_.name(index);
      overhang_ = std::max(overhang_, width_of(name) + (subject_.is_out(index) ? 60 : 0));
      text += fmt::format(R"(<tr>{}<td rowspan="{}" width="20" bgcolor="{}"></td>)"
                          R"(<td colspan="{}" align="left" balign="left">{}  {}</td></tr>)"
                          "\n",
                          i == 0 ? fmt::format(R"(<td rowspan="{}"></td>)", count) : "", count - i,
                          ground(index, i % 2 == 0 ? kSwitchFill : "#b4cbe2"), count - i,
                          escape(name), beside(index, boxed));
    }
    return text;
  }

  std::string cell(const Bundle& bundle) {
    if (bundle.count == 0) {
      signs_.insert("- a switch has no links");
      return fmt::format(R"(<td bgcolor="{}">-</td>)", kHostFill);
    }
    std::string text = std::to_string(subject_.peak() != 0 ? bundle.load : bundle.up());
    const auto sign = [&](bool applies, std::string_view meaning) {
      if (applies) {
        text += meaning.substr(0, meaning.find(' '));
        signs_.insert(meaning);
      }
    };
    sign(bundle.down != 0, "↓ a cable is down");
    sign(bundle.troubled.size() > bundle.down, "! a cable is faulty");
    sign(!bundle.odd_rates.empty(), "* a cable has another rate");
    const Tone tone = bundle.tone();
    Heat look{tone == Tone::kPlain ? "#e6ebf0" : wash(tone), ink(tone), 0};
    if (subject_.peak() != 0 && bundle.up() != 0) {
      look = heat(bundle.load, subject_.peak());
    }
    return fmt::format(R"(<td bgcolor="{}" border="{}" color="{}"><font color="{}">{}</font></td>)",
                       look.color, tone == Tone::kPlain ? 0 : 2, ink(tone), look.ink, text);
  }

  const Subject& subject_;
  std::set<std::string_view> signs_;
  double overhang_ = 0;  // of the last column's name
};

}  // namespace

std::string matrix_dot(const Subject& subject, const Tiers& tiers, Caption caption) {
  if (tiers.switches.links == 0) {
    throw Error("no cable joins two switches, so there is no matrix to draw");
  }
  const std::vector<Block> blocks = find_blocks(tiers);
  std::size_t cells = 0;
  for (const Block& block : blocks) {
    cells += block.rows.size() * block.columns.size();
  }
  if (cells > kMostCells) {
    throw Error("the matrix would have {} cells, and the limit is {}; try --layout groups", cells,
                kMostCells);
  }
  Matrix matrix(subject);
  const std::vector<bool> boxed(subject.topology.nodes.size());
  std::string tables;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    tables += fmt::format("  block{0} [shape=plain, sortv={0}, label=<{1}>];\n", i,
                          matrix.table(blocks[i], boxed));
  }
  const Texts key = matrix.key();
  caption.lines.insert(caption.lines.begin(), key.begin(), key.end());
  return graph_head("layout=osage, pack=24, packmode=array_tu", caption) + tables + "}\n";
}

}  // namespace softib::cli::picture
