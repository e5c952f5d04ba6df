// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "draw/scene.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "text.hpp"

namespace softib::cli::picture {
namespace {

constexpr std::size_t kNameColumns = 20;
constexpr double kBoxPadding = 12;
constexpr std::size_t kNoBox = ~std::size_t{0};

void append(Texts& texts, const Texts& more) {
  texts.insert(texts.end(), more.begin(), more.end());
}

Texts wrap(std::string_view text) {
  Texts lines;
  while (display_width(text) > kNameColumns) {
    std::string_view line = truncate_utf8(text, kNameColumns);
    const std::size_t at = line.find_last_of(line.find(' ') != kNone ? " " : "-:/");
    if (at != kNone && at > 0) {
      line = line.substr(0, at + 1);
    }
    lines.push_back({std::string(trim(line))});
    text = trim(text.substr(line.size()));
  }
  lines.push_back({std::string(text)});
  return lines;
}

Texts group_texts(const Subject& subject, const Nodes& members) {
  Texts texts{{fmt::format("{} switches, {} … {}", members.size(), subject.name(members.front()),
                           subject.name(members.back()))}};
  for (const NodeIndex index : members) {
    for (const Text& remark : subject.remarks(index)) {
      texts.push_back({subject.name(index) + ": " + remark.words, remark.tone});
    }
  }
  return texts;
}

void fill(Box& box, const Subject& subject, const Bundle& inner, const std::vector<bool>& boxed) {
  if (box.members.size() == 1) {
    box.texts = wrap(subject.name(box.members[0]));
    append(box.texts, subject.remarks(box.members[0]));
  } else {
    box.texts = group_texts(subject, box.members);
  }
  if (inner.count != 0) {
    box.texts.push_back(
        {count_of(inner.count, "cable") + (box.members.size() == 1 ? " to itself" : " within")});
    std::ranges::copy_if(subject.label(inner), std::back_inserter(box.texts),
                         [](const Text& text) { return text.tone != Tone::kPlain; });
  }
  append(box.texts, subject.hosts_of(box.members, boxed));
  for (const Text& text : box.texts) {
    box.size = {std::max(box.size.x, width_of(text.words)), box.size.y + kTextHeight};
  }
  box.size = box.size + Point{kBoxPadding, kBoxPadding};
}

// Each hop is named by the port that it leaves and the port that it enters.
void follow(const Route& route, const std::vector<std::size_t>& box_of, Scene& scene) {
  std::set<std::pair<const Cable*, unsigned>> seen;
  for (const Route::Hop& hop : route.hops) {
    const Cable* cable = scene.subject.topology.cable_at(hop.out);
    const auto line = std::ranges::find_if(
        scene.lines, [&](const Line& each) { return std::ranges::count(each.cables, cable) != 0; });
    if (line == scene.lines.end() || !seen.emplace(cable, hop.vl).second) {
      continue;
    }
    if (!std::exchange(line->routed, true) && line->from != box_of[hop.out.node]) {
      std::swap(line->from, line->to);
    }
    const std::string lane = hop.vl != 0 ? fmt::format(" VL{}", hop.vl) : "";
    line->label.push_back(
        {fmt::format("{} to {}{}", hop.out.port, cable->other_end(hop.out).port, lane),
         Tone::kRoute});
    if (!hop.remark.words.empty()) {
      line->label.push_back(hop.remark);
    }
  }
}

}  // namespace

Scene::Scene(const Subject& shown, const std::vector<Nodes>& sets)
    : subject(shown), in_view(subject.topology.nodes.size()) {
  std::vector<std::size_t> box_of(in_view.size(), kNoBox);
  for (const Nodes& set : sets) {
    for (const NodeIndex index : set) {
      box_of[index] = boxes.size();
      in_view[index] = true;
    }
    boxes.push_back({set, {}, {}});
  }
  const std::vector<bool> boxed = in_view;

  std::map<std::pair<std::size_t, std::size_t>, Line> by_ends;
  for (const Cable& cable : subject.topology.cables) {
    const auto [from, to] = std::minmax(box_of[cable.ends[0].node], box_of[cable.ends[1].node]);
    if (to != kNoBox) {
      Line& line = by_ends.try_emplace({from, to}, Line{from, to}).first->second;
      line.cables.push_back(&cable);
      subject.add(line.bundle, cable);
    }
    for (const PortRef end : cable.ends) {
      if (from != kNoBox && !subject.topology.nodes[end.node].is_switch()) {
        in_view[end.node] = true;
      }
    }
  }
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    const auto inner = by_ends.extract({i, i});
    fill(boxes[i], subject, inner ? inner.mapped().bundle : Bundle{}, boxed);
  }
  for (auto& [ends, line] : by_ends) {
    lines.push_back(std::move(line));
  }
  if (subject.request.route) {
    follow(*subject.request.route, box_of, *this);
  }
  for (Line& line : lines) {
    append(line.label, subject.label(line.bundle));
  }
}

Point Scene::largest_box() const {
  Point size;
  for (const Box& box : boxes) {
    size = {std::max(size.x, box.size.x), std::max(size.y, box.size.y)};
  }
  return size;
}

std::vector<std::vector<std::size_t>> Scene::neighbours() const {
  std::vector<std::vector<std::size_t>> near(boxes.size());
  for (const Line& line : lines) {
    near[line.from].push_back(line.to);
    near[line.to].push_back(line.from);
  }
  return near;
}

Point label_size(const Line& line) {
  Point size{-kCharacterWidth, kTextHeight + 4};
  for (const Text& text : line.label) {
    size.x += width_of(text.words) + 2 * kCharacterWidth;
  }
  return size;
}

}  // namespace softib::cli::picture
