// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "topology/remarks.hpp"

#include "error.hpp"
#include "text.hpp"
#include "topology/scanner.hpp"

namespace softib::cli {
namespace {

// Where the words start that end an unquoted description for ibsim.
std::size_t first_header_keyword(std::string_view comment) {
  std::size_t first = kNone;
  for (const std::string_view keyword : {" enhanced port ", " base port ", " lid ", " lmc "}) {
    first = std::min(first, comment.starts_with(keyword.substr(1)) ? 0 : comment.find(keyword));
  }
  return first;
}

class RemarksReader {
 public:
  RemarksReader(bool header, bool dump) : header_(header), dump_(dump) {}

  Remarks read(std::string_view text) && {
    Scanner in(text);
    while (!in.at_comment_or_end()) {
      read_outside_comment(in);
    }
    in_comment_ = true;
    if (in.take("#")) {
      read_comment(in.rest());
    }
    settle_rate();
    return std::move(result_);
  }

 private:
  void read_outside_comment(Scanner& in) {
    if (const auto text = result_.description ? std::nullopt : in.enclosed('"', '"')) {
      describe(*text);
    } else if (const std::string_view rest = in.rest(); !read_word(in)) {
      throw Error("expected {} or a # comment, not \"{}\"",
                  header_ ? "a LID" : "a rate such as 4xEDR, a LID", field::excerpt(rest));
    }
  }

  void read_comment(std::string_view text) {
    const std::string_view after = result_.description ? text : take_description(text);
    read_words(after);
    if (prose_ && !header_ && !dump_) {
      result_.description.reset();
    }
  }

  // Returns what follows it.
  std::string_view take_description(std::string_view text) {
    const std::size_t first = text.find('"');
    if (header_ && first != 0) {
      if (const std::size_t end = std::min(first_header_keyword(text), text.size()); end != 0) {
        describe(trim(text.substr(0, end)));
        result_.doubt = dump_ ? "" : "as in ibsim, a header's comment is its node's description";
        return text.substr(end);
      }
    }
    if (first == kNone) {
      return text;
    }
    // A dump escapes nothing, so there a description runs to the last quote.
    const std::size_t last = dump_ ? text.rfind('"') : text.find('"', first + 1);
    if (last == first || (last == kNone && header_)) {
      throw Error("the description has no closing quote; was the line wrapped or cut?");
    }
    if (last == kNone) {
      return text;
    }
    read_words(text.substr(0, first));
    describe(text.substr(first + 1, last - first - 1));
    return text.substr(last + 1);
  }

  void describe(std::string_view text) {
    result_.description = text;
    at_peer_ = !header_;
  }

  void read_words(std::string_view text) {
    for (Scanner in(text); !in.done();) {
      prose_ = !read_word(in) || prose_;
    }
  }

  // False if it means nothing.
  bool read_word(Scanner& in) {
    const bool after_lid = std::exchange(after_lid_, false);
    const std::string_view word = in.token();
    if (word == "lid" || word == "lmc") {
      return read_address(word, in);
    }
    if (header_) {
      if (word == "enhanced" || word == "base") {
        result_.enhanced_port0 = result_.enhanced_port0.value_or(false) || word == "enhanced";
      }
      return word == "enhanced" || word == "base" || (word == "port" && in.take("0"));
    }
    if (in.take("=")) {
      return read_option(word, in.token());
    }
    return read_rate(word, after_lid) || read_half_rate(word) ||
           word.find_first_not_of("?,;()") == kNone;
  }

  bool read_address(std::string_view key, Scanner& in) {
    Scanner ahead = in;
    ahead.take("=");
    std::string_view value = ahead.token();
    if (!parse_unsigned(value)) {
      if (in_comment_ && !dump_ && value != "lmc") {
        return false;
      }
      const bool is_next_word = value == "lmc" || value == "#" || value.starts_with('"') ||
                                parse_width(value.substr(0, value.find('x')));
      value = is_next_word ? "" : value;
    }
    in = ahead;
    if (key == "lid") {
      at_peer_ = at_peer_ || (std::exchange(has_lid_, true) && !header_);
      after_lid_ = true;
      (at_peer_ ? result_.peer : result_.own).lid = field::lid(value);
    } else {
      (at_peer_ ? result_.peer : result_.own).lmc = field::lmc(value);
    }
    return true;
  }

  bool read_option(std::string_view key, std::string_view value) {
    if (key == "w" || key == "s" || key == "e") {
      field::set_option(in_comment_ ? commented_ : result_.rate, key[0], value, dump_);
    } else if (key == "v") {
      has_vl_cap_ = field::number(value, "v= value", 15) != 0;
    } else if (in_comment_) {
      return false;
    } else {
      result_.doubt =
          fmt::format("{}= is left out; a port's options are w=, s= and e=", field::excerpt(key));
    }
    return true;
  }

  // "4xHDR", or "??HDR" from an ibnetdiscover that doesn't know the width.
  bool read_rate(std::string_view word, bool after_lid) {
    const std::size_t x = word.find_first_not_of("0123456789?");
    if (x == 0 || x == kNone || word[0] == '0' || x + 1 == word.size()) {
      return false;
    }
    const bool has_x = word[x] == 'x' || word[x] == 'X';
    const std::string_view speed = word.substr(has_x ? x + 1 : x);
    if ((!has_x && word[0] != '?') || (in_comment_ && !dump_ && !is_speed(speed))) {
      return false;
    }
    RateFacts said;
    field::set_width(said, word.substr(0, x));
    field::set_speed(said, speed);
    add_rate(said, commented_);
    if (in_comment_ && !dump_ && !after_lid) {
      stray_rate_ = word;
    }
    return true;
  }

  // "4x" or "HDR"
  bool read_half_rate(std::string_view word) {
    RateFacts said;
    if (is_speed(word)) {
      field::set_speed(said, word);
    } else if ((word.ends_with('x') || word.ends_with('X')) && parse_width(word)) {
      field::set_width(said, word);
    } else {
      return false;
    }
    add_rate(said, halves_);
    return true;
  }

  static bool is_speed(std::string_view word) { return parse_speed(word) || lower(word) == "xdr"; }

  void add_rate(const RateFacts& said, RateFacts& of_comment) {
    RateFacts& rate = in_comment_ ? of_comment : result_.rate;
    if (!in_comment_ && ((rate.width && said.width && rate.width != said.width) ||
                         (rate.speed && said.speed && rate.speed != said.speed))) {
      throw Error("this line gives its cable two rates");
    }
    add_words(rate, said);
  }

  static void add_words(RateFacts& rate, const RateFacts& said) {
    rate.width = said.width ? said.width : rate.width;
    if (said.speed) {
      rate.speed = said.speed;
      rate.beyond_ndr = said.beyond_ndr;
    }
  }

  // Words before the comment win, then those in it, then masks. A lone "EDR" in free text is none.
  void settle_rate() {
    const RateFacts outside = result_.rate;
    RateFacts& rate = result_.rate = outside.over(commented_);
    add_words(rate, prose_ ? RateFacts{} : halves_);
    add_words(rate, commented_);
    add_words(rate, outside);
    if (prose_ && !stray_rate_.empty() && !(outside.width && outside.speed)) {
      result_.doubt = fmt::format("{} in a comment is taken for the cable's rate", stray_rate_);
    }
    // A line with v= is from ibnetdiscover, which writes the mask.
    if (!rate.width && rate.width_mask == 4 && !has_vl_cap_) {
      rate.width = 4;
      result_.doubt = "w=4 is 4x in ibsim's examples, and here, but 8x to ibsim; write 4x or 8x";
    }
  }

  bool header_;
  bool dump_;
  bool in_comment_ = false;
  bool prose_ = false;  // the comment has words that mean nothing
  bool at_peer_ = false;
  bool has_lid_ = false;
  bool after_lid_ = false;
  bool has_vl_cap_ = false;
  RateFacts commented_;
  RateFacts halves_;             // the comment's lone widths and speeds
  std::string_view stray_rate_;  // in the comment, but not where a dump has it
  Remarks result_;
};

}  // namespace

Remarks header_remarks(std::string_view text, bool dump) {
  return RemarksReader(true, dump).read(text);
}

Remarks port_remarks(std::string_view text, bool dump) {
  return RemarksReader(false, dump).read(text);
}

}  // namespace softib::cli
