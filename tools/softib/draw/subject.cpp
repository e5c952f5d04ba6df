// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "draw/subject.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "text.hpp"
#include "topology/lookup.hpp"

namespace softib::cli::picture {
namespace {

constexpr std::ptrdiff_t kMostHostsShown = 32;
constexpr std::size_t kMostNotes = 6;

// A flapping link is as much a fault in the moments when it is down.
bool is_down(const Cable& cable) {
  return !cable.link_up && (cable.fault.flap_period_ns == 0 || !cable.plugged());
}

Tone tone_of(const Cable& cable) { return is_down(cable) ? Tone::kDown : Tone::kFault; }

std::string trouble_in_brief(const Cable& cable) {
  if (is_down(cable)) {
    return "down";
  }
  return cable.fault.flap_period_ns != 0 ? "flaps" : cable.fault.describe();
}

template <typename Accept>
std::optional<Rate> usual_rate(const Topology& topology, Accept accept) {
  std::map<std::pair<std::uint8_t, Speed>, std::size_t> counts;
  for (const Cable& cable : topology.cables) {
    if (accept(cable)) {
      ++counts[{cable.rate.width, cable.rate.speed}];
    }
  }
  const auto most = std::ranges::max_element(counts, {}, [](auto& entry) { return entry.second; });
  return counts.empty() ? std::nullopt : std::optional(Rate{most->first.first, most->first.second});
}

}  // namespace

Subject::Subject(const Topology& fabric, const Request& wanted)
    : topology(fabric),
      request(wanted),
      trunk_rate_(usual_rate(topology, [this](const Cable& cable) { return is_trunk(cable); })),
      host_rate_(usual_rate(topology, [this](const Cable& cable) { return !is_trunk(cable); })) {
  for (NodeIndex index = 0; index < topology.nodes.size(); ++index) {
    out_.push_back(why_out(index));
  }
  const bool clutter = request.route || !request.load.empty() ||
                       std::ranges::count_if(topology.nodes, &Node::is_host) > kMostHostsShown;
  const bool fold = request.hosts == HostStyle::kAuto ? clutter : request.hosts == HostStyle::kFold;
  for (NodeIndex index = 0; index < topology.nodes.size(); ++index) {
    folded_.push_back((fold || !topology.nodes[index].is_host()) && can_fold(index));
  }
  if (request.route) {
    for (const Route::Mark& mark : request.route->marks) {
      folded_[mark.node] = false;
    }
  }
  for (std::size_t i = 0; i < request.load.size(); ++i) {
    peak_ = std::max(peak_, is_trunk(topology.cables[i]) ? request.load[i] : 0);
  }
}

bool Subject::is_trunk(const Cable& cable) const {
  return topology.nodes[cable.ends[0].node].is_switch() &&
         topology.nodes[cable.ends[1].node].is_switch();
}

bool Subject::has_odd_rate(const Cable& cable) const {
  return cable.running_rate() != (is_trunk(cable) ? trunk_rate_ : host_rate_);
}

bool Subject::is_troubled(const Cable& cable) const {
  return (!cable.link_up || cable.fault.any()) && !is_out(cable.ends[0].node) &&
         !is_out(cable.ends[1].node);
}

std::string Subject::why_out(NodeIndex index) const {
  std::size_t cables = 0;
  std::size_t down = 0;
  bool drained = false;
  for_each_cable(index, [&](const Cable& cable, NodeIndex /*peer*/) {
    ++cables;
    down += is_down(cable) ? 1 : 0;
    drained = drained || cable.drained[cable.ends[0].node == index ? 0 : 1];
  });
  if (down < cables || !(drained || (topology.nodes[index].is_switch() && cables > 1))) {
    return "";
  }
  return drained ? "drained" : "all links down";
}

bool Subject::can_fold(NodeIndex index) const {
  const Node& node = topology.nodes[index];
  bool cabled = false;
  bool ordinary = node.type == NodeType::kCa && remarks(index).empty();
  for_each_cable(index, [&](const Cable& cable, NodeIndex peer) {
    cabled = true;
    ordinary = ordinary && !is_troubled(cable) && topology.nodes[peer].is_switch();
  });
  return cabled && ordinary;
}

std::string Subject::name(NodeIndex index) const {
  const std::string name = topology.nodes[index].name();
  const std::string_view brief = short_name(name);
  return name.starts_with("MF0;") && !brief.empty() ? std::string(brief) : name;
}

Texts Subject::remarks(NodeIndex index) const {
  const Node& node = topology.nodes[index];
  Texts texts;
  if (!node.device.empty()) {
    texts.push_back({printable(node.device), Tone::kAttached});
  }
  if (is_out(index)) {
    texts.push_back({out_[index], Tone::kDown});
  }
  for (unsigned port = 1; port <= node.port_count(); ++port) {
    if (const RemoteCable* cable = topology.remote_at({index, port})) {
      const bool sound = cable->link_up && !cable->fault.any();
      texts.push_back({fmt::format("port {} to {}{}", port, printable(cable->peer),
                                   sound ? "" : ": " + trouble_in_brief(*cable)),
                       sound ? Tone::kPlain : tone_of(*cable)});
    }
  }
  if (request.route) {
    for (const Route::Mark& mark : request.route->marks) {
      if (mark.node == index) {
        texts.push_back(mark.text);
      }
    }
  }
  return texts;
}

// All about a host, on one line.
Text Subject::brief(NodeIndex index) const {
  Texts parts = remarks(index);
  for_each_cable(index, [&](const Cable& cable, NodeIndex /*peer*/) {
    if (is_troubled(cable)) {
      parts.push_back({trouble_in_brief(cable), tone_of(cable)});
    }
  });
  Text text{name(index)};
  for (const Text& part : parts) {
    text = {text.words + (&part == parts.data() ? ": " : ", ") + part.words,
            std::max(text.tone, part.tone)};
  }
  return text;
}

Texts Subject::hosts_of(const Nodes& members, const std::vector<bool>& boxed) const {
  Nodes hosts;
  for (const NodeIndex index : members) {
    for_each_cable(index, [&](const Cable& /*cable*/, NodeIndex peer) {
      if (topology.nodes[index].is_switch() && !topology.nodes[peer].is_switch() && !boxed[peer]) {
        hosts.push_back(peer);
      }
    });
  }
  sort_by_name(topology, hosts);
  hosts.erase(std::unique(hosts.begin(), hosts.end()), hosts.end());
  Texts texts;
  std::size_t folded = 0;
  for (const NodeIndex index : hosts) {
    if (!is_folded(index)) {
      texts.push_back(brief(index));
    } else if (topology.nodes[index].is_host()) {
      ++folded;
    }
  }
  if (folded != 0) {
    texts.push_back({"+ " + count_of(folded, "host")});
  }
  return texts;
}

void Subject::add(Bundle& bundle, const Cable& cable) const {
  bundle.trunk = is_trunk(cable);
  if (is_out(cable.ends[0].node) || is_out(cable.ends[1].node)) {
    return;
  }
  ++bundle.count;
  bundle.down += is_down(cable) ? 1 : 0;
  if (is_troubled(cable)) {
    bundle.troubled.push_back(&cable);
  } else if (has_odd_rate(cable)) {
    bundle.odd_rates.push_back(cable.running_rate());
  }
  if (!request.load.empty()) {
    bundle.load = std::max(bundle.load, request.load[&cable - topology.cables.data()]);
  }
}

Texts Subject::label(const Bundle& bundle) const {
  Texts texts;
  if (peak_ != 0 && bundle.trunk && bundle.up() != 0) {
    const bool beside_ports = request.route || request.around;
    texts.push_back({beside_ports ? count_of(bundle.load, "path") : std::to_string(bundle.load)});
  }
  if (bundle.count > 1) {
    texts.push_back({fmt::format("×{}", bundle.count)});
  }
  const auto some = [&](std::size_t count, const std::string& what, Tone tone) {
    if (count != 0) {
      texts.push_back({count == bundle.count ? what : fmt::format("{} {}", count, what), tone});
    }
  };
  if (const std::vector<Rate>& odd = bundle.odd_rates; !odd.empty()) {
    const bool alike = std::ranges::all_of(odd, [&](Rate rate) { return rate == odd[0]; });
    some(odd.size(), "at " + (alike ? rate_name(odd[0]) : "other rates"), Tone::kPlain);
  }
  some(bundle.down, "down", Tone::kDown);
  const std::size_t faulty = bundle.troubled.size() - bundle.down;
  some(faulty, faulty == 1 && bundle.count == 1 ? trouble_in_brief(*bundle.troubled[0]) : "faulty",
       Tone::kFault);
  return texts;
}

std::string Subject::summary() const {
  const std::string counts = topology.counts().describe();
  const std::optional<Rate> rate = trunk_rate_ ? trunk_rate_ : host_rate_;
  if (!rate) {
    return counts;
  }
  return fmt::format(
      "{}; {}{}{}", counts,
      std::ranges::any_of(topology.cables,
                          [this](const Cable& cable) { return has_odd_rate(cable); })
          ? "mostly "
          : "",
      rate_name(*rate),
      host_rate_ && host_rate_ != rate ? ", to hosts " + rate_name(*host_rate_) : "");
}

Texts Subject::notes(const std::vector<bool>& in_view) const {
  Texts texts = request.route ? request.route->notes : Texts{};
  for (NodeIndex index = 0; index < out_.size(); ++index) {
    if (is_out(index) && in_view[index]) {
      texts.push_back({name(index) + ": " + out_[index], Tone::kDown});
    }
  }
  for (const Cable& cable : topology.cables) {
    const auto [a, b] = cable.ends;
    if (is_troubled(cable) && in_view[a.node] && in_view[b.node]) {
      texts.push_back({fmt::format("{}/{} to {}/{}: {}", name(a.node), a.port, name(b.node), b.port,
                                   is_down(cable) ? "down" : cable.fault.describe()),
                       tone_of(cable)});
    }
  }
  if (texts.size() > kMostNotes) {
    const std::size_t more = texts.size() - kMostNotes + 1;
    texts.resize(kMostNotes);
    texts.back() = {fmt::format("and {} more, which softib show lists", more)};
  }
  return texts;
}

}  // namespace softib::cli::picture
