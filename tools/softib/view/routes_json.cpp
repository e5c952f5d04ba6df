// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <algorithm>

#include "error.hpp"
#include "text.hpp"
#include "topology/input.hpp"
#include "topology/lookup.hpp"
#include "view/json_value.hpp"
#include "view/routes.hpp"

namespace softib::cli {
namespace {

constexpr int kRoutesVersion = 1;
// Each group can name every host.
constexpr std::size_t kMostGroups = 100;

Json place_object(const Tables& tables, PortIndex port) {
  const Node& node = tables.live.nodes[tables.ports[port].node];
  return {
      {"node", node.name()}, {"port", tables.ports[port].number}, {"guid", guid_text(node.guid)}};
}

// A cable, from the port that sends.
Json direction_object(const Tables& tables, PortIndex port) {
  const PortIndex peer = tables.ports[port].peer;
  const Rate rate = tables.live.any_cable_at(tables.ref_of(port))->running_rate();
  Json json = place_object(tables, port);
  json["to"] = peer != kNoPort ? place_object(tables, peer) : Json();
  json["width"] = rate.width;
  json["speed"] = speed_name(rate.speed);
  return json;
}

Json hosts_array(const Tables& tables, const HostSet& hosts) {
  Json names = Json::array();
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    if (hosts[i]) {
      names.push_back(host_name(tables, tables.hosts[i].port));
    }
  }
  return names;
}

template <typename Range, typename Make>
Json array_of(const Range& items, Make make, std::size_t most = SIZE_MAX) {
  Json array = Json::array();
  for (auto item = items.begin(); item != items.end() && array.size() < most; ++item) {
    array.push_back(make(*item));
  }
  return array;
}

Json comparison_object(const Comparison& comparison) {
  const auto change = [](const Comparison::Change& each) -> Json {
    return {{"name", each.name}, {"before", each.before}, {"now", each.now}};
  };
  return {{"better", array_of(comparison.better, change)},
          {"worse", array_of(comparison.worse, change)}};
}

}  // namespace

std::string routes_json(const Tables& tables, const Analysis& analysis,
                        const std::optional<Comparison>& comparison) {
  const Survey& survey = analysis.survey;
  const auto gap = [&](const Gap& each) -> Json {
    return {{"reason", cause_name(each.cause)},
            {"pairs", each.pairs},
            {"text", describe(tables, each)},
            {"example", each.example},
            {"from", hosts_array(tables, each.from)},
            {"to", hosts_array(tables, each.to)},
            {"both_ways", each.both_ways}};
  };
  const auto detour = [&](const Detour& each) -> Json {
    return {{"from", host_name(tables, each.from)},
            {"to", host_name(tables, each.to)},
            {"lid", each.dlid},
            {"hops", each.switches},
            {"shortest", each.shortest}};
  };
  const auto ring = [&](const CreditLoop& loop) {
    return array_of(loop.hops, [&](const Path::Hop& hop) {
      Json json = direction_object(tables, hop.out);
      json["vl"] = hop.vl;
      json["both_ways"] = loop.both_ways;
      return json;
    });
  };
  const auto load = [&](PortIndex port) {
    Json json = direction_object(tables, port);
    json["paths"] = survey.load[port];
    json["between_switches"] = tables.joins_switches(port);
    return json;
  };
  Json json{{"version", kRoutesVersion},
            {"pairs", survey.pairs},
            {"unreachable", survey.unreachable},
            {"groups", array_of(survey.gaps, gap, kMostGroups)},
            {"max_hops", survey.max_hops()},
            {"paths_by_hops", survey.by_hops},
            {"longer", survey.longer},
            {"detours", array_of(survey.detours, detour)},
            {"credit_loops", array_of(analysis.loops, ring)},
            {"bisection", analysis.bisection}};
  if (comparison) {
    json["against"] = comparison_object(*comparison);
  }
  json["busiest"] = array_of(analysis.busiest, load);
  return dump(json);
}

std::string paths_json(const Tables& tables, const std::vector<Path>& paths) {
  const auto step = [&](const Path::Hop& hop) {
    Json json = direction_object(tables, hop.out);
    json["vl"] = hop.vl;
    json["fault"] = fault_object(tables.live.any_cable_at(tables.ref_of(hop.out))->fault);
    return json;
  };
  unsigned max_hops = 0;
  const Json all = array_of(paths, [&](const Path& path) -> Json {
    max_hops = std::max(max_hops, path.arrives() ? path.switches : 0);
    return {{"lid", path.dlid},
            {"sl", path.sl},
            {"reason", path.arrives() ? Json() : Json(cause_name(path.cause()))},
            {"text", path.arrives() ? Json() : Json(explain(tables, path))},
            {"hops", array_of(first_round(path), step)}};
  });
  return dump({{"version", kRoutesVersion},
               {"pairs", 1},
               {"unreachable", std::ranges::all_of(paths, &Path::arrives) ? 0 : 1},
               {"max_hops", max_hops},
               {"from", place_object(tables, paths.front().from)},
               {"to", place_object(tables, paths.front().to)},
               {"paths", all}});
}

Score read_score(const std::string& path) {
  try {
    const Json json = Json::parse(normalize_text(read_input(path)));
    if (const int version = json.at("version"); version != kRoutesVersion) {
      throw Error("{} is of version {}, and this softib reads version {}", input_name(path),
                  version, kRoutesVersion);
    }
    Score score{json.at("pairs"),
                json.at("unreachable"),
                json.at("max_hops"),
                json.at("longer"),
                json.at("credit_loops").size(),
                json.at("bisection"),
                {}};
    for (const Json& load : json.at("busiest")) {
      const unsigned port = load.at("port");
      score.loads[{guid_in_name(load.at("guid").get<std::string>()).value_or(0), port}] = {
          fmt::format("{}/{}", printable(load.at("node").get<std::string>()), port),
          load.at("paths"), load.at("between_switches")};
    }
    return score;
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    throw Error("{} is not what `softib routes --json` writes of all pairs: {}", input_name(path),
                printable(trim(what.substr(what.find(']') + 1))));
  }
}

}  // namespace softib::cli
