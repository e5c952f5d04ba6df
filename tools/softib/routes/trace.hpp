// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Following one packet through the tables, by the rules that the switches themselves go by.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "routes/tables.hpp"

namespace softib::cli {

// The service levels that the SA gives paths and groups.
class Levels {
 public:
  // Gives nothing if the SA has no record. Throws Error if it can't be asked.
  using Ask = std::function<std::optional<std::uint8_t>(PortRef from, std::uint16_t dlid)>;

  explicit Levels(Ask ask, std::optional<std::uint8_t> fixed = std::nullopt)
      : ask_(std::move(ask)), fixed_(fixed) {}

  // What to assume where it makes no difference, or the SA doesn't say.
  [[nodiscard]] std::uint8_t usual() const { return fixed_.value_or(0); }
  std::uint8_t of(PortRef from, std::uint16_t dlid);
  // Why the SA could not be asked, or "".
  [[nodiscard]] const std::string& trouble() const { return trouble_; }

 private:
  Ask ask_;
  std::optional<std::uint8_t> fixed_;
  std::string trouble_;
};

enum class Cause : std::uint8_t { kNone, kNoCable, kNoRoute, kLoop, kDeadLane, kPartition };

// As in "no_route", and "no route".
std::string_view cause_name(Cause cause);
std::string_view cause_words(Cause cause);

struct Path {
  struct Hop {
    PortIndex out;
    std::uint8_t vl;
  };

  enum class End : std::uint8_t {
    kArrived,  // or gone on to another machine
    kNoCable,
    kNoLid,
    kNoEntry,
    kDeadLink,
    kAstray,
    kTurnsBack,
    kCircles,
    kDeadLane,
    kNoSharedKey,
    kKeptOut,
  };

  [[nodiscard]] bool arrives() const { return end == End::kArrived; }
  [[nodiscard]] Cause cause() const;

  std::vector<Hop> hops;  // the cables that it crosses
  unsigned switches = 0;
  End end = End::kArrived;
  PortIndex from = 0;
  PortIndex to = 0;
  PortIndex last = 0;  // where it ends
  std::uint16_t dlid = 0;
  std::uint8_t sl = 0;
  std::uint16_t p_key = 0;
};

// Its hops, up to the first that repeats one.
std::vector<Path::Hop> first_round(const Path& path);

// Why it doesn't arrive, as in "spine1 has no entry for LID 7".
std::string explain(const Tables& tables, const Path& path);

class Tracer {
 public:
  Tracer(const Tables& tables, Levels& levels) : tables_(tables), levels_(levels) {}

  // Between two ports that have LIDs of their own, in any partition that lets it through. The
  // result lasts until the next call.
  const Path& trace(PortIndex from, PortIndex to, std::uint16_t dlid, std::uint8_t sl);
  // On the usual SL; or if that finds a dead lane, on the SA's.
  const Path& trace(PortIndex from, PortIndex to, std::uint16_t dlid);

 private:
  Path::End walk();
  Path::End stop(const RoutePort& at, Path::End end);

  const Tables& tables_;
  Levels& levels_;
  Path path_;
  std::map<std::pair<PortIndex, std::uint16_t>, std::uint8_t> asked_;
};

}  // namespace softib::cli
