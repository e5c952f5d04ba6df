// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "topology/scenario_reader.hpp"

#include <softib/counter_names.hpp>

#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <unordered_map>

#include "suggest.hpp"
#include "text.hpp"
#include "topology/fields.hpp"
#include "topology/scanner.hpp"
#include "units.hpp"

namespace softib::cli {
namespace {

const std::vector<std::string> kScenarioVerbs{"options", "attach",  "pull", "drain",
                                              "fault",   "counter", "pci"};

// The words of a line, up to a remark. As in a shell, quotes keep blanks and "#" within a word.
std::vector<std::string> scenario_words(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\f";
  constexpr std::size_t kMostWords = 128;
  std::vector<std::string> words;
  for (text = trim(text); !text.empty() && text[0] != '#'; text = trim(text)) {
    if (words.size() == kMostWords) {
      throw Error("a line of a scenario has at most {} words", kMostWords);
    }
    std::string& word = words.emplace_back();
    while (!text.empty() && kBlanks.find(text[0]) == kNone) {
      const bool quoted = text[0] == '"' || text[0] == '\'';
      const std::size_t end = quoted ? text.find(text[0], 1) : 0;
      if (end == kNone) {
        throw Error("a quote is not closed");
      }
      word += quoted ? text.substr(1, end - 1) : text.substr(0, 1);
      text.remove_prefix(end + 1);
    }
  }
  return words;
}

// Carries out one line after another. Failures throw Error, without the line's place.
class ScenarioLines {
 public:
  explicit ScenarioLines(Topology& topology) : topology_(topology) {
    for (NodeIndex index = 0; index < topology.nodes.size(); ++index) {
      const Node& node = topology.nodes[index];
      for (const std::string& name : {guid_text(node.guid), node.description}) {
        if (const auto [known, added] = by_name_.try_emplace(name, index); !added) {
          known->second.reset();
        }
      }
    }
  }

  void run(std::string_view text) {
    words_ = scenario_words(text);
    next_ = 0;
    const std::string verb = lower(take("a word such as fault"));
    if (verb == "options") {
      options();
    } else if (verb == "attach") {
      attach();
    } else if (verb == "pull") {
      cable_of(take_port()).pulled = true;
    } else if (verb == "drain") {
      drain();
    } else if (verb == "fault") {
      fault();
    } else if (verb == "counter") {
      counter();
    } else if (verb == "pci") {
      pci();
    } else {
      throw Error("\"{}\" means nothing in a scenario{}", field::excerpt(verb),
                  did_you_mean(verb, kScenarioVerbs));
    }
    if (!done()) {
      throw Error("expected the end of the line or a # comment, not \"{}\"",
                  field::excerpt(words_[next_]));
    }
  }

  Scenario finish() && {
    for (Cable& cable : topology_.cables) {
      cable.link_up = cable.plugged();
    }
    return std::move(scenario_);
  }

 private:
  using Values = std::map<std::string, std::optional<std::string>*, std::less<>>;

  [[nodiscard]] bool done() const { return next_ == words_.size(); }

  const std::string& take(std::string_view what) {
    if (done()) {
      throw Error("expected {} here", what);
    }
    return words_[next_++];
  }

  // Takes an option that has no value out of the rest of the line.
  bool take_flag(std::string_view name) {
    const auto rest = words_.begin() + static_cast<std::ptrdiff_t>(next_);
    const auto found = std::find(rest, words_.end(), name);
    if (found == words_.end()) {
      return false;
    }
    words_.erase(found);
    return true;
  }

  // The rest of the line, as "--name VALUE" or "--name=VALUE".
  void take_options(const Values& values) {
    while (!done()) {
      const std::string& word = take("");
      const std::string name = word.substr(0, word.find('='));
      const auto found = values.find(name);
      if (found == values.end()) {
        std::vector<std::string> known;
        for (const auto& each : values) {
          known.push_back(each.first);
        }
        throw Error("\"{}\" is no option of this line{}", field::excerpt(name),
                    did_you_mean(name, known));
      }
      if (*found->second) {
        throw Error("{} is given twice", name);
      }
      *found->second =
          printable(name == word ? take("the value of " + name) : word.substr(name.size() + 1));
    }
  }

  // Searching all nodes for each line would take too long, so the usual names are indexed.
  [[nodiscard]] std::optional<Target> indexed(const std::string& name) const {
    const std::size_t slash = name.rfind('/');
    const auto number = slash == kNone ? std::nullopt : parse_unsigned(name.substr(slash + 1), 10);
    const auto found = by_name_.find(number ? name.substr(0, slash) : name);
    if (name.empty() || found == by_name_.end() || !found->second ||
        (number && !has_port(topology_.nodes[*found->second], *number))) {
      return std::nullopt;
    }
    return Target{*found->second,
                  number ? std::optional(static_cast<unsigned>(*number)) : std::nullopt};
  }

  Target take_target() {
    const std::string& name = take("a node");
    const std::optional<Target> target = indexed(name);
    return target ? *target : find_target(topology_, name);
  }

  PortRef take_port() {
    const std::string& name = take("a port, as NODE/NUMBER");
    const std::optional<Target> target = indexed(name);
    return target && target->port ? PortRef{target->node, *target->port}
                                  : find_port(topology_, name);
  }

  Cable& cable_of(PortRef port) {
    const std::optional<std::uint32_t> index = topology_.port(port).cable;
    if (!index) {
      throw Error("{} has no cable", topology_.port_name(port));
    }
    return topology_.cables[*index];
  }

  void options() {
    std::array<std::optional<std::string>, kHardwareOptions.size()> texts;
    RateOptions rate;
    PciOptions pci{take_flag("--pci"), take_flag("--pci-ids")};
    StrictOptions strict{take_flag("--strict")};
    std::optional<std::string> vfs;
    std::optional<std::string> seed;
    Values values{
        {"--width", &rate.width}, {"--speed", &rate.speed}, {"--vfs", &vfs}, {"--seed", &seed}};
    for (std::size_t i = 0; i < texts.size(); ++i) {
      values.emplace(kHardwareOptions.at(i).name, &texts.at(i));
    }
    TimingOptions timing{take_flag("--timed")};
    std::array<std::optional<std::string>, kTimingOptions.size()> times;
    for (std::size_t i = 0; i < times.size(); ++i) {
      values.emplace(kTimingOptions.at(i).name, &times.at(i));
    }
    take_options(values);
    for (std::size_t i = 0; i < times.size(); ++i) {
      if (const std::optional<std::string>& text = times.at(i)) {
        kTimingOptions.at(i).parse(field::excerpt(*text), timing);
      }
    }
    scenario_.defaults.timing = timing.over(scenario_.defaults.timing);
    scenario_.defaults.timing.check();
    if (vfs) {
      const std::uint64_t count = parse_unsigned(*vfs).value_or(kMaxVfs + 1);
      if (count > kMaxVfs) {
        throw Error("--vfs takes a number from 0 to {}, not \"{}\"", kMaxVfs, field::excerpt(*vfs));
      }
      pci.vfs = static_cast<std::uint32_t>(count);
    }
    if (seed) {
      strict.seed = parse_unsigned(*seed);
      if (!strict.seed) {
        throw Error("--seed takes a whole number, not \"{}\"", field::excerpt(*seed));
      }
    }
    strict.check();
    scenario_.defaults.strict = strict.over(scenario_.defaults.strict);
    scenario_.defaults.pci = pci.over(scenario_.defaults.pci);
    scenario_.rate = rate.parse().over(scenario_.rate);
    for (std::size_t i = 0; i < texts.size(); ++i) {
      if (const std::optional<std::string>& text = texts.at(i)) {
        set_option(kHardwareOptions.at(i), *text);
      }
    }
  }

  void set_option(const HardwareOption& option, const std::string& text) {
    const std::uint64_t value = parse_unsigned(text).value_or(0);
    if (value < option.least || value > option.most ||
        (option.power_of_two && value != option.most && !std::has_single_bit(value))) {
      throw Error("{} takes a {} from {} {} {}, not \"{}\"", option.name,
                  option.power_of_two ? "power of two" : "number", option.least,
                  option.power_of_two && !std::has_single_bit(option.most) ? "up, or" : "to",
                  option.most, field::excerpt(text));
    }
    scenario_.defaults.*option.value = static_cast<std::uint32_t>(value);
  }

  void attach() {
    std::vector<Attachment>& attached =
        scenario_.attached ? *scenario_.attached : scenario_.attached.emplace();
    if (!done() && words_[next_] == "--none") {
      ++next_;
      return;
    }
    const Target target = take_target();
    const Node& node = topology_.nodes[target.node];
    std::optional<std::string> device;
    take_options({{"--name", &device}});
    if (node.type != NodeType::kCa || target.port) {
      throw Error("only a whole CA can be attached, and \"{}\" is none", field::excerpt(words_[1]));
    }
    if (!attached_.insert(target.node).second) {
      throw Error("\"{}\" is attached twice", node.name());
    }
    if (device) {
      check_device_name(*device);
      if (!devices_.insert(*device).second) {
        throw Error("two devices are named {}", *device);
      }
    }
    attached.push_back({target.node, device.value_or("")});
  }

  void drain() {
    const Target target = take_target();
    const unsigned last = target.port.value_or(topology_.nodes[target.node].port_count());
    for (PortRef port{target.node, target.port.value_or(1)}; port.port <= last; ++port.port) {
      if (target.port || topology_.port(port).cable) {
        Cable& cable = cable_of(port);
        cable.drained.at(cable.side_of(port)) = true;
      }
    }
  }

  void fault() {
    const PortRef port = take_port();
    Cable& cable = cable_of(port);
    FaultWords words;
    take_options({{"--loss", &words.loss},
                  {"--corrupt", &words.corrupt},
                  {"--delay", &words.delay},
                  {"--flap", &words.flap},
                  {"--down-for", &words.down_for},
                  {"--seed", &words.seed},
                  {"--width", &words.limit.width},
                  {"--speed", &words.limit.speed}});
    if (!words.any()) {
      throw Error("a fault needs --loss, --corrupt, --delay, --flap, --width or --speed");
    }
    if (cable.fault.any()) {
      throw Error("the cable of {} has a fault already; give it all on one line",
                  topology_.port_name(port));
    }
    cable.fault = words.parse();
    check_limits(cable.fault);
  }

  void pci() {
    const Target target = take_target();
    Node& node = topology_.nodes[target.node];
    PciFaultWords words{{}, {}, take_flag("--fall-off")};
    take_options({{"--width", &words.width}, {"--gen", &words.generation}});
    if (node.type != NodeType::kCa || target.port) {
      throw Error("only a whole CA has a PCI link, and \"{}\" is none", field::excerpt(words_[1]));
    }
    if (node.pci_fault.any()) {
      throw Error("\"{}\" has a PCI fault already; give it all on one line", node.name());
    }
    node.pci_fault = words.parse();
    if (!node.pci_fault.any()) {
      throw Error("a PCI fault needs --width, --gen or --fall-off");
    }
  }

  // The module would refuse these only once the fabric has been replaced.
  static void check_limits(const Fault& fault) {
    if (fault.delay_ns > kMaxDelayNs) {
      throw Error("a delay is at most {}", exact_duration(kMaxDelayNs));
    }
    if (fault.flap_period_ns > kMaxFlapNs) {
      throw Error("the period of a flap is at most {}", exact_duration(kMaxFlapNs));
    }
    if (fault.flap_period_ns != 0 &&
        std::min(fault.flap_down_ns, fault.flap_period_ns - fault.flap_down_ns) < kMinFlapNs) {
      throw Error("a link that flaps is down, and up, for at least {}", exact_duration(kMinFlapNs));
    }
  }

  void counter() {
    const PortRef port = take_port();
    do {
      const std::string& word = take("NAME+=N/s");
      const std::size_t plus = word.find("+=");
      const auto rate = plus != kNone && word.ends_with("/s")
                            ? parse_unsigned(word.substr(plus + 2, word.size() - plus - 4))
                            : std::nullopt;
      if (!rate) {
        throw Error("\"{}\" is not NAME+=N/s", field::excerpt(word));
      }
      const std::string name = known_counter(word.substr(0, plus));
      if (needs_device(name) && topology_.nodes[port.node].type != NodeType::kCa) {
        throw Error("only a CA has the counter {}", name);
      }
      topology_.growths.push_back({port, name, *rate});
    } while (!done());
  }

  static std::string known_counter(const std::string& name) {
    static const std::vector<std::string> kAll = [] {
      std::vector<std::string> all(kCounterNames.begin(), kCounterNames.end());
      all.insert(all.end(), kHwCounterNames.begin(), kHwCounterNames.end());
      return all;
    }();
    const auto found = std::ranges::find(kAll, lower(name), lower);
    if (found == kAll.end()) {
      throw Error("no counter is called \"{}\"{}", field::excerpt(name), did_you_mean(name, kAll));
    }
    return *found;
  }

  Topology& topology_;
  Scenario scenario_;
  std::unordered_map<std::string, std::optional<NodeIndex>> by_name_;  // empty if ambiguous
  std::set<NodeIndex> attached_;
  std::set<std::string> devices_;
  std::vector<std::string> words_;
  std::size_t next_ = 0;
};

}  // namespace

void ScenarioReader::read(std::string_view comment) {
  Scanner in(comment);
  if (lower(in.word()) != "softib") {
    return;
  }
  const std::string_view text = in.rest();
  const std::string verb = lower(in.word());
  if (verb == "scenario" && (in.at_digit() || begun_)) {
    const std::string_view version = in.word();
    if (parse_unsigned(version, 10) != kScenarioVersion || !in.at_comment_or_end()) {
      report_.fail(fmt::format(
          "this softib reads scenarios of version {}, not \"{}\"{}", kScenarioVersion,
          field::excerpt(text.substr(verb.size())),
          parse_unsigned(version, 10) > kScenarioVersion ? "; it takes a newer softib" : ""));
    }
    begun_ = true;
  } else if (begun_) {
    if (lines_.size() == 4 * kMaxFabricPorts) {
      report_.fail(fmt::format("more than {} lines, the limit for a scenario", lines_.size()));
    }
    lines_.emplace_back(report_.here(), text);
  } else if (std::ranges::find(kScenarioVerbs, verb) != kScenarioVerbs.end()) {
    report_.warn_once(
        fmt::format("this is only a comment, as no line \"# softib scenario {}\" comes before it",
                    kScenarioVersion));
  }
}

std::optional<Scenario> ScenarioReader::finish(Topology& topology) {
  if (!begun_) {
    return std::nullopt;
  }
  ScenarioLines lines(topology);
  for (const auto& [place, text] : lines_) {
    try {
      lines.run(text);
    } catch (const Error& error) {
      report_.fail_at(place, error.what());
    }
  }
  return std::move(lines).finish();
}

}  // namespace softib::cli
