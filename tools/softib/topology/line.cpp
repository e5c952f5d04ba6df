// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "topology/line.hpp"

#include <array>
#include <limits>

#include "error.hpp"
#include "text.hpp"
#include "topology/scanner.hpp"

namespace softib::cli {
namespace {

constexpr std::size_t kGuidDigits = 16;
constexpr std::size_t kGuidIdLength = 2 + kGuidDigits;
constexpr std::uint64_t kAny = std::numeric_limits<std::uint64_t>::max();
constexpr std::uint64_t kFirstMulticastLid = 0xc000;

template <typename T>
using Keyword = std::pair<std::string_view, T>;

constexpr std::array<Keyword<NodeType>, 5> kHeaderTypes{{{"switch", NodeType::kSwitch},
                                                         {"ca", NodeType::kCa},
                                                         {"hca", NodeType::kCa},
                                                         {"rt", NodeType::kRouter},
                                                         {"router", NodeType::kRouter}}};
constexpr std::array<Keyword<NodeType>, 3> kPortListTypes{
    {{"SW", NodeType::kSwitch}, {"CA", NodeType::kCa}, {"RT", NodeType::kRouter}}};
constexpr std::array<Keyword<NodeType>, 3> kIdPrefixes{
    {{"S-", NodeType::kSwitch}, {"H-", NodeType::kCa}, {"R-", NodeType::kRouter}}};

struct AttributeKind {
  AttributeLine::Key key;
  std::uint64_t max;
};
constexpr std::array<Keyword<AttributeKind>, 7> kAttributes{{
    {"vendid", {AttributeLine::Key::kVendorId, 0xffffff}},
    {"devid", {AttributeLine::Key::kDeviceId, 0xffff}},
    {"sysimgguid", {AttributeLine::Key::kSystemImageGuid, kAny}},
    {"switchguid", {AttributeLine::Key::kNodeGuid, kAny}},
    {"caguid", {AttributeLine::Key::kNodeGuid, kAny}},
    {"hcaguid", {AttributeLine::Key::kNodeGuid, kAny}},
    {"rtguid", {AttributeLine::Key::kNodeGuid, kAny}},
}};

template <typename T, std::size_t N>
std::optional<T> look_up(const std::array<Keyword<T>, N>& table, std::string_view word) {
  const auto* found = std::ranges::find(table, word, &Keyword<T>::first);
  return found == table.end() ? std::nullopt : std::optional(found->second);
}

std::string excerpt(std::string_view text) { return printable(truncate_utf8(text, 40)); }

std::uint64_t number(std::string_view text, std::string_view what, std::uint64_t max = kAny,
                     int base = 0) {
  const auto value = parse_unsigned(trim(text), base);
  if (!value) {
    throw Error("\"{}\" is not a valid {}", excerpt(text), what);
  }
  if (*value > max) {
    throw Error("{} {} is out of range; the highest is {}", what, text,
                text.starts_with("0x") ? fmt::format("{:#x}", max) : fmt::format("{}", max));
  }
  return *value;
}

Guid guid(std::string_view text) { return number(text, "GUID", kAny, 16); }

// A port that no subnet manager has seen reports 0 or 65535.
std::uint16_t lid(std::string_view text) {
  const std::uint64_t value = number(text, "LID", 0xffff);
  return value < kFirstMulticastLid ? static_cast<std::uint16_t>(value) : 0;
}

NodeId node_id(std::string_view name) {
  NodeId id{.name = name, .guid = {}, .type = {}};
  if (const auto type = look_up(kIdPrefixes, name.substr(0, 2));
      type && name.size() == kGuidIdLength) {
    id.guid = parse_unsigned(name.substr(2), 16);
    id.type = id.guid ? type : std::nullopt;
  }
  return id;
}

NodeId quoted_node_id(Scanner& in) {
  const auto name = in.enclosed('"', '"');
  if (!name || name->empty()) {
    throw Error("expected a node's id in double quotes, not \"{}\"", excerpt(in.rest()));
  }
  return node_id(*name);
}

void set_speed(RateFacts& rate, std::string_view name) {
  rate.beyond_ndr = name == "XDR";
  rate.speed = rate.beyond_ndr ? Speed::kNdr : parse_speed(name);
  if (!rate.speed && !name.starts_with('?')) {
    throw Error("\"{}\" is not a link speed", excerpt(name));
  }
}

void set_width(RateFacts& rate, std::string_view name) {
  rate.width = parse_width(name);
  if (!rate.width && !name.starts_with('?')) {
    throw Error("\"{}\" is not a link width", excerpt(name));
  }
}

// The words of a header or link line that are neither an id nor a description.
class Remarks {
 public:
  // Free comments are legal in an ibsim file, so only a dump's words must all make sense.
  explicit Remarks(bool strict) : strict_(strict) {}

  void read(std::string_view text, PortFacts& port) {
    for (Scanner in(text); !in.done();) {
      const std::string_view word = in.word();
      if (word == "lid" || word == "lmc") {
        read_address(word, in.word(), port);
      } else if (word == "enhanced") {
        enhanced_ = true;
      } else if (word.size() > 2 && word[1] == '=') {
        read_option(word[0], word.substr(2));
      } else {
        read_rate(word);
      }
    }
  }

  [[nodiscard]] bool enhanced() const { return enhanced_; }

  // The words win over the masks: some devices report no base speed beside an extended one.
  [[nodiscard]] RateFacts rate() const {
    RateFacts result = rate_;
    if (!result.speed) {
      result.speed = speed_from_masks(speed_mask_, extended_mask_);
    }
    if (!result.width) {
      // ibsim's own examples write w=4 for 4x, where PortInfo's mask would mean 8x.
      // A line with v= is from ibnetdiscover, which writes the mask.
      result.width = width_mask_ == 4 && vl_cap_ == 0 ? 4 : width_from_mask(width_mask_);
    }
    return result;
  }

 private:
  void read_address(std::string_view key, std::string_view value, PortFacts& port) const {
    if (!strict_ && !parse_unsigned(value)) {
      return;
    }
    if (key == "lid") {
      port.lid = lid(value);
    } else {
      port.lmc = static_cast<std::uint8_t>(number(value, "LMC", 7));
    }
  }

  void read_option(char key, std::string_view value) {
    if (key == 'w') {
      width_mask_ = number(value, "w= value", 31);
    } else if (key == 's') {
      speed_mask_ = number(value, "s= value", 15);
    } else if (key == 'e') {
      extended_mask_ = number(value, "e= value");
    } else if (key == 'v') {
      vl_cap_ = number(value, "v= value", 15);
    }
  }

  // "4xHDR"
  void read_rate(std::string_view word) {
    const std::size_t x = word.find_first_not_of("0123456789?");
    if (x == 0 || x == kNone || word[0] == '0' || x + 1 == word.size()) {
      return;
    }
    const bool has_x = word[x] == 'x' || word[x] == 'X';
    const std::string_view speed = word.substr(has_x ? x + 1 : x);
    if ((has_x || word[0] == '?') && (strict_ || parse_speed(speed))) {
      set_width(rate_, word.substr(0, x));
      set_speed(rate_, speed);
    }
  }

  bool strict_;
  bool enhanced_ = false;
  RateFacts rate_;
  std::uint64_t width_mask_ = 0;
  std::uint64_t speed_mask_ = 0;
  std::uint64_t extended_mask_ = 0;
  std::uint64_t vl_cap_ = 0;
};

struct Comment {
  std::string_view before;
  std::optional<std::string_view> description;
  std::string_view after;
};

// Nothing in a description is escaped, so it runs from the first quote to the last.
Comment split_comment(std::string_view text, bool strict) {
  const std::size_t first = text.find('"');
  const std::size_t last = text.rfind('"');
  if (first != last) {
    return {text.substr(0, first), text.substr(first + 1, last - first - 1), text.substr(last + 1)};
  }
  if (strict && first != kNone) {
    throw Error("the description has no closing quote; was the line wrapped or cut?");
  }
  return {text, std::nullopt, {}};
}

AttributeLine parse_attribute(Scanner& in, std::string_view name, AttributeKind kind) {
  AttributeLine line{.key = kind.key, .value = number(in.word(), name, kind.max, 16)};
  if (const auto port_guid = in.enclosed('(', ')')) {
    line.port_guid = guid(*port_guid);
  }
  return line;
}

HeaderLine parse_header(Scanner& in, NodeType type) {
  HeaderLine line;
  line.type = type;
  line.port_count = number(in.digits(), "number of ports");
  line.port0.node = quoted_node_id(in);
  const bool strict = line.port0.node.guid.has_value();
  const Comment comment = split_comment(in.rest(), strict);
  Remarks remarks(strict);
  remarks.read(comment.before, line.port0);
  remarks.read(comment.after, line.port0);
  line.description = comment.description;
  line.enhanced_port0 = remarks.enhanced();
  return line;
}

// "[7]", then a chassis' "[ext 3]", then in parentheses a CA's port GUID or ibdiagnet's label for a
// switch port. Returns what the parentheses hold.
std::string_view parse_port(Scanner& in, PortFacts& port) {
  const auto text = in.enclosed('[', ']');
  if (!text) {
    throw Error("expected a port number in brackets, not \"{}\"", excerpt(in.rest()));
  }
  port.number = number(*text, "port number", kAny, 10);
  if (in.rest().starts_with("[ext")) {
    in.enclosed('[', ']');
  }
  if (!in.rest().starts_with('(')) {
    return {};
  }
  const auto note = in.enclosed('(', ')');
  if (!note) {
    throw Error("the port GUID has no closing parenthesis");
  }
  return *note;
}

Guid port_guid(std::string_view note) {
  const bool is_label = note.find('/') != kNone;
  return note.empty() || is_label ? 0 : guid(note);
}

LinkLine parse_link(Scanner& in) {
  LinkLine line;
  line.local.guid = port_guid(parse_port(in, line.local));
  line.peer.node = quoted_node_id(in);
  line.peer.guid = port_guid(parse_port(in, line.peer));
  const bool strict = line.peer.node.guid.has_value();
  const Comment comment = split_comment(in.rest(), strict);
  Remarks remarks(strict);
  remarks.read(comment.before, line.local);
  remarks.read(comment.after, line.peer);
  line.peer_description = comment.description;
  line.rate = remarks.rate();
  return line;
}

// "1719 10 0x7cfe9003009ce5b0"
PortFacts parse_listed_port(Scanner& in, NodeType type) {
  PortFacts port;
  port.lid = lid(in.word());
  port.number = number(in.word(), "port number", kAny, 10);
  port.node.name = in.word();
  port.node.guid = port.guid = guid(port.node.name);
  port.node.type = type;
  return port;
}

PortListLine parse_port_list(Scanner& in, NodeType type) {
  PortListLine line;
  line.local = parse_listed_port(in, type);
  const std::string_view width = in.word();
  const std::string_view speed = in.word();
  if (in.take("-")) {
    const auto peer_type = look_up(kPortListTypes, in.letters());
    if (!peer_type) {
      throw Error("expected SW, CA or RT after the dash");
    }
    line.peer = parse_listed_port(in, *peer_type);
    set_width(line.rate, width);
    set_speed(line.rate, speed);
  }
  const std::size_t first = in.rest().find('\'');
  const std::size_t last = in.rest().rfind('\'');
  if (first == last || (line.peer && in.rest().find(')', last) == kNone)) {
    throw Error("the descriptions in single quotes are incomplete; was the line wrapped or cut?");
  }
  line.descriptions = in.rest().substr(first + 1, last - first - 1);
  return line;
}

// Unlike a shell's "[1]+ Done" or a log's "[12:00:01]".
bool starts_link(Scanner in) {
  const auto text = in.enclosed('[', ']');
  if (!text || !parse_unsigned(trim(*text), 10)) {
    return false;
  }
  const std::string_view rest = in.rest();
  return rest.starts_with('"') || rest.starts_with('(') || rest.starts_with("[ext") ||
         (rest.ends_with(']') && rest.find(' ') == kNone);
}

bool starts_header(Scanner in) {
  const bool has_count = !in.digits().empty();
  return in.rest().starts_with('"') || (has_count && in.rest().find('"') != kNone);
}

bool starts_port_list(Scanner in) {
  return !in.digits().empty() && !in.digits().empty() && in.rest().starts_with("0x");
}

// Skipping a line that holds a piece of a record would lose a node or a cable in silence.
void refuse_stray_record(std::string_view text) {
  for (std::size_t at = text.find('-'); at != kNone; at = text.find('-', at + 1)) {
    if (at == 0 || !node_id(text.substr(at - 1, kGuidIdLength)).guid) {
      continue;
    }
    Scanner after(text.substr(at - 1 + kGuidIdLength));
    after.take("\"");
    if (after.take("[") || after.take("#")) {
      throw Error("this is part of a record, but \"{}\" starts none", excerpt(text));
    }
  }
  if (text.find(" 0x") != kNone && text.find("( '") != kNone && text.find("' - '") != kNone) {
    throw Error("this is part of a port list, but \"{}\" starts no port", excerpt(text));
  }
}

}  // namespace

Line parse_line(std::string_view text) {
  Scanner in(text);
  if (in.done() || in.take("#")) {
    return OtherLine{};
  }
  if (starts_link(in)) {
    return parse_link(in);
  }
  const std::string_view word = in.letters();
  const std::string keyword = lower(word);
  if (const auto kind = look_up(kAttributes, keyword); kind && in.take("=")) {
    return parse_attribute(in, word, *kind);
  }
  if (const auto type = look_up(kPortListTypes, word); type && starts_port_list(in)) {
    return parse_port_list(in, *type);
  }
  if (const auto type = look_up(kHeaderTypes, keyword); type && starts_header(in)) {
    return parse_header(in, *type);
  }
  if (word == "include" && in.rest().starts_with('"')) {
    throw Error("include is not supported; join the files with cat");
  }
  refuse_stray_record(trim(text));
  return OtherLine{};
}

}  // namespace softib::cli
