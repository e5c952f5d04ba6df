// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "commands/ping.hpp"

#include "commands/address.hpp"
#include "error.hpp"
#include "output.hpp"
#include "topology/lookup.hpp"
#include "units.hpp"
#include "view/json.hpp"
#include "view/reports.hpp"

namespace softib::cli {
namespace {

std::uint32_t ping_timeout_ms(const std::string& text) {
  constexpr std::uint64_t kNsPerMs = 1'000'000;
  constexpr std::uint64_t kLongestTimeoutMs = 10'000;
  const std::uint64_t timeout_ms = parse_timeout_ns(text) / kNsPerMs;
  if (timeout_ms == 0 || timeout_ms > kLongestTimeoutMs) {
    throw UsageError("--timeout must be 1ms to 10s, not {}", text);
  }
  return static_cast<std::uint32_t>(timeout_ms);
}

// The source's agent knows only what it was answered. The fabric knows why.
std::string ping_failure(Fabric& fabric, const Ping& ping, const PingReply& reply,
                         const std::string& ends) {
  if (const std::string cause = fabric.explain(ping); !cause.empty()) {
    return fmt::format("no path {}: {}", ends, cause);
  }
  return reply.no_path ? fmt::format("no path {}: the subnet administrator offers none{}", ends,
                                     ping.sl ? fmt::format(" on SL {}", *ping.sl) : "")
                       : fmt::format("the ping {} failed: {}", ends, reply.error);
}

}  // namespace

void run(const PingOptions& options) {
  const std::uint32_t timeout_ms = ping_timeout_ms(options.timeout);
  Fabric fabric;
  Target from;
  Target to;
  const Topology live = look_up(fabric, {options.from, options.to}, [&](const Topology& topology) {
    from = find_end(topology, options.from);
    to = find_end(topology, options.to);
  });
  const Ping ping{address_in(live, from), address_in(live, to), timeout_ms,
                  options.attempts,       options.sl,           options.p_key};
  const Node& source = live.nodes[from.node];
  const Node& target = live.nodes[to.node];
  const std::string ends = fmt::format(R"(from "{}" to "{}")", source.name(), target.name());

  PingSummary summary;
  std::vector<PingReply> replies;
  PingReply reply;
  while (summary.sent < options.count) {
    reply = fabric.ping(ping);
    if (!reply.error.empty()) {
      reply.error = ping_failure(fabric, ping, reply, ends);
    }
    summary.add(reply);
    if (options.json) {
      replies.push_back(reply);
    } else if (reply.error.empty()) {
      Output().write(reply_line(options.to, reply));
    } else if (options.count > 1) {
      tell(reply.error);
    }
  }
  if (options.json || options.count > 1) {
    Output().write(options.json ? ping_json(source, target, replies, summary)
                                : summary_line(summary));
  }
  if (summary.answered != summary.sent) {
    throw options.count == 1
        ? Error("{}", reply.error)
        : Error("{} of {} pings failed", summary.sent - summary.answered, summary.sent);
  }
}

}  // namespace softib::cli
