// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "topology/line.hpp"

#include <array>
#include <string>
#include <vector>

#include "error.hpp"
#include "suggest.hpp"
#include "text.hpp"
#include "topology/scanner.hpp"
#include "topology/stray.hpp"

namespace softib::cli {
namespace {

constexpr std::array<field::Keyword<NodeType>, 5> kHeaderTypes{{{"switch", NodeType::kSwitch},
                                                                {"ca", NodeType::kCa},
                                                                {"hca", NodeType::kCa},
                                                                {"rt", NodeType::kRouter},
                                                                {"router", NodeType::kRouter}}};

constexpr std::array<field::Keyword<NodeType>, 4> kGuidKeys{{{"switchguid", NodeType::kSwitch},
                                                             {"caguid", NodeType::kCa},
                                                             {"hcaguid", NodeType::kCa},
                                                             {"rtguid", NodeType::kRouter}}};

struct AttributeKind {
  AttributeLine::Key key;
  std::uint64_t max;
};
constexpr std::array<field::Keyword<AttributeKind>, 3> kAttributes{{
    {"vendid", {AttributeLine::Key::kVendorId, 0xffffff}},
    {"devid", {AttributeLine::Key::kDeviceId, 0xffff}},
    {"sysimgguid", {AttributeLine::Key::kSystemImageGuid, field::kAny}},
}};

// With the option of a port line that each gives a default for.
constexpr std::array<field::Keyword<char>, 3> kRateKeys{
    {{"width", 'w'}, {"speed", 's'}, {"extspeed", 'e'}}};

// The commands of ibsim's console that only print, wait or start.
constexpr std::array<std::string_view, 7> kIdleCommands{"start", "verbose", "wait",    "dump",
                                                        "route", "help",    "attached"};
// Those that act on a running fabric.
constexpr std::array<field::Keyword<std::string_view>, 5> kLiveCommands{
    {{"unlink", "link"},
     {"relink", "link"},
     {"clear", "link"},
     {"error", "fault"},
     {"performanceset", "counter"}}};

std::string_view quoted_text(Scanner& in, std::string_view what) {
  const auto text = in.enclosed('"', '"');
  if (!text) {
    throw Error("expected {} in double quotes, not \"{}\"", what, field::excerpt(in.rest()));
  }
  return *text;
}

NodeId quoted_node_id(Scanner& in) {
  const std::string_view name = quoted_text(in, "a node's id");
  if (name.empty()) {
    throw Error("a node's id can't be empty");
  }
  return field::node_id(name);
}

template <typename Parsed>
Line whole_line(const Scanner& in, Parsed line) {
  if (!in.at_comment_or_end()) {
    throw Error("expected the end of the line or a # comment, not \"{}\"",
                field::excerpt(in.rest()));
  }
  return line;
}

// `name` has been taken. ibsim goes by a key's first letters, and itself spells one "hcaguids".
std::optional<Line> parse_setting(Scanner in, std::string_view name) {
  const std::string_view singular = name.substr(0, name.size() - (name.ends_with('s') ? 1 : 0));
  const auto type = field::look_up(kGuidKeys, singular);
  const bool relative = type && in.take("+");
  if (!in.take("=") && !relative) {
    return std::nullopt;
  }
  if (type) {
    GuidLine line{.type = *type, .relative = relative, .value = field::c_number(in.word(), name)};
    if (const auto second = in.enclosed('(', ')')) {
      line.in_parentheses = field::guid(*second);
    }
    return whole_line(in, line);
  }
  if (const auto kind = field::look_up(kAttributes, singular)) {
    return whole_line(in, AttributeLine{kind->key, field::c_number(in.word(), name, kind->max)});
  }
  if (const auto key = field::look_up(kRateKeys, singular)) {
    RateLine line;
    field::set_option(line.rate, *key, in.word(), false);
    return whole_line(in, line);
  }
  if (singular == "module") {
    return whole_line(in, ModuleLine{quoted_text(in, "the module's name")});
  }
  return name == "pdebug" ? std::optional<Line>(BlankLine{}) : std::nullopt;
}

HeaderLine parse_header(Scanner& in, NodeType type) {
  HeaderLine line;
  line.type = type;
  line.port_count =
      field::c_number(in.rest().starts_with("0x") ? in.word() : in.digits(), "number of ports");
  line.id = quoted_node_id(in);
  line.remarks = header_remarks(in.rest(), line.id.guid.has_value());
  return line;
}

void parse_port_number(Scanner& in, PortFacts& port) {
  const auto text = in.enclosed('[', ']');
  if (!text) {
    throw Error("expected a port number in brackets, not \"{}\"", field::excerpt(in.rest()));
  }
  port.number = field::number(*text, "port number", field::kAny, 10);
  if (in.rest().starts_with("[ext")) {
    in.enclosed('[', ']');
  }
}

// After a port's number, parentheses hold a CA's port GUID or ibdiagnet's label for a switch port.
// Returns what is no GUID.
std::string_view parse_port_guid(Scanner& in, PortFacts& port) {
  if (!in.rest().starts_with('(')) {
    return {};
  }
  const auto note = in.enclosed('(', ')');
  if (!note) {
    throw Error("the port GUID has no closing parenthesis");
  }
  const auto guid = parse_unsigned(trim(*note), 16);
  port.guid = guid.value_or(0);
  return guid || note->find('/') != kNone ? std::string_view() : *note;
}

LinkLine parse_link(Scanner& in) {
  LinkLine line;
  line.alias = in.take("@");
  parse_port_number(in, line.local);
  line.label = parse_port_guid(in, line.local);
  line.peer.node = quoted_node_id(in);
  line.peer.number = 1;
  line.peer_port_given = !line.alias && in.rest().starts_with('[');
  if (line.peer_port_given) {
    parse_port_number(in, line.peer);
    const std::string_view label = parse_port_guid(in, line.peer);
    if (!label.empty() && line.peer.node.type != NodeType::kSwitch) {
      throw Error("\"{}\" is not a valid GUID", field::excerpt(label));
    }
  }
  line.remarks = port_remarks(in.rest(), line.peer.node.guid.has_value());
  return line;
}

PortFacts parse_command_port(Scanner& in) {
  PortFacts port;
  port.node = quoted_node_id(in);
  if (in.rest().starts_with('[')) {
    parse_port_number(in, port);
  }
  return port;
}

Line parse_command(Scanner& in) {
  CommandLine line;
  line.name = in.word();
  const std::string verb = lower(line.name);
  if (verb == "link") {
    line.verb = CommandLine::Verb::kLink;
    line.port = parse_command_port(in);
    line.peer = parse_command_port(in);
  } else if (verb == "guid") {
    line.verb = CommandLine::Verb::kGuid;
    line.port = parse_command_port(in);
    line.port.guid = field::c_number(in.word(), "GUID");
  } else if (verb == "baselid") {
    line.verb = CommandLine::Verb::kBaseLid;
    line.port = parse_command_port(in);
    line.port.lid = field::lid(in.word());
    line.port.lmc = in.at_comment_or_end() ? 0 : field::lmc(in.word());
  } else if (std::ranges::find(kIdleCommands, verb) != kIdleCommands.end()) {
    return BlankLine{};
  } else {
    line.verb = CommandLine::Verb::kLeftOut;
    line.instead = field::look_up(kLiveCommands, verb).value_or("");
    return line;
  }
  return whole_line(in, line);
}

// Unlike a shell's "[1]+ Done" and "[2] 4712", pssh's "[1] 12:00:01 [SUCCESS]", or a log's
// "[12:00:01]" and "[4711] started".
bool starts_link(Scanner in) {
  const bool alias = in.take("@");
  const auto text = in.enclosed('[', ']');
  if (!text) {
    return false;
  }
  if (alias || in.rest().starts_with('"')) {
    return true;
  }
  const auto number = parse_unsigned(trim(*text), 10);
  if (!number || in.rest().starts_with('(') || in.rest().starts_with("[ext")) {
    return number.has_value();
  }
  const bool current_job = in.take("+") || in.take("-");
  const bool started_job = !in.digits().empty() && (in.done() || in.take(":"));
  const std::string_view state = in.letters();
  return *number <= kMaxPorts && !started_job && !(current_job && !state.empty()) &&
         state != "Done" && state != "Exit" && state != "Running" && state != "Terminated";
}

bool is_warning(std::string_view text) {
  const std::string_view first = Scanner(text).word();
  return first == "ibwarn:" || (first.ends_with(';') && first.find(".c:") != kNone);
}

bool is_title(std::string_view text) {
  return text == "Non-Chassis Nodes" || text.starts_with("Chassis ") ||
         text.starts_with("Hostname: ") || text.starts_with("DR path ");
}

// A header or a setting but for its first word, which has been taken.
void refuse_misspelling(Scanner in, std::string_view word) {
  if (word.empty()) {
    return;
  }
  if (Scanner header = in; !header.digits().empty() && header.enclosed('"', '"')) {
    throw Error("\"{}\" is no type of node; a record starts with Switch, Ca, Hca or Rt",
                field::excerpt(word));
  }
  static const std::vector<std::string> kKeys{"vendid",   "devid",  "sysimgguid", "switchguid",
                                              "caguid",   "rtguid", "width",      "speed",
                                              "extspeed", "module"};
  constexpr std::size_t kLongestKey = 16;
  const bool assigns = in.take("=") || in.take(":");
  if (word.size() > kLongestKey || !(in.at_digit() || in.rest().starts_with('"'))) {
    return;
  }
  if (std::ranges::find(kKeys, word) != kKeys.end()) {
    throw Error("expected = after {}", word);
  }
  if (const std::string hint = did_you_mean(word, kKeys);
      assigns && !hint.empty() && lower(word) == word) {
    throw Error("\"{}\" is no setting{}", word, hint);
  }
}

}  // namespace

Line parse_line(std::string_view text) {
  Scanner in(text);
  if (in.done()) {
    return BlankLine{};
  }
  if (in.take("#")) {
    const std::string_view comment = in.rest();
    return CommentLine{
        field::look_up(kHeaderTypes, lower(in.letters())) && !in.digits().empty() && in.take("\""),
        comment};
  }
  if (starts_link(in)) {
    return parse_link(in);
  }
  const std::string_view word = in.letters();
  const std::string keyword = lower(word);
  if (auto setting = parse_setting(in, keyword)) {
    return *std::move(setting);
  }
  if (auto listed = parse_listed(text)) {
    return std::visit([](const auto& line) { return Line(line); }, *listed);
  }
  if (const auto type = field::look_up(kHeaderTypes, keyword);
      type && (in.at_digit() || in.rest().starts_with('"'))) {
    return parse_header(in, *type);
  }
  if (word == "include") {
    in.take("=");
    return whole_line(in, IncludeLine{quoted_text(in, "a file's name")});
  }
  if (word == "do" && !in.done()) {
    return parse_command(in);
  }
  text = trim(text);
  refuse_stray_piece(text);
  refuse_misspelling(in, word);
  if (is_warning(text)) {
    return CommentLine{};
  }
  return is_title(text) ? Line(BlankLine{}) : UnknownLine{text};
}

}  // namespace softib::cli
