// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Two adapters on a test link, each with a QP, its CQs and some memory.
#pragma once

#include <gtest/gtest.h>

#include <cerrno>
#include <cstring>

#include "hca/test_link.hpp"
#include "support/driver.hpp"
#include "support/sim.hpp"
#include "wire/aeth.hpp"

namespace softib::driver {

using Fate = TestLink::Fate;
using Statuses = std::vector<int>;
using Ids = std::vector<std::uint64_t>;

constexpr std::uint32_t kMemoryBytes = 512 * 1024;
constexpr std::uint32_t kMtu = 1024;  // Of path_to().
constexpr std::uint64_t kAckTimeoutNs = timeout_ns(14);

struct End {
  End(TestLink& link, bool user, softib_qp_type type);

  // The one completion that there must be, once queued work has run.
  Completion sent() { return only(send_cq); }
  Completion received() { return only(recv_cq); }
  static Completion only(Cq& cq);

  // A UD request for another QP.
  [[nodiscard]] Send datagram(std::uint16_t dlid, std::uint32_t qpn, std::uint32_t length) const;

  Ca& ca;
  const std::uint16_t lid;
  Adapter adapter;
  Cq send_cq{adapter, 255};
  Cq recv_cq{adapter, 255};
  Mr mr{adapter, kMemoryBytes};
  Qp qp;
};

// These take all that a CQ holds, once queued work has run.
Statuses statuses(Cq& cq);
Ids wr_ids(Cq& cq);

struct Rig {
  // With a seed, the adapters are strict.
  explicit Rig(softib_qp_type type = SOFTIB_QPT_RC, bool user = true,
               std::optional<std::uint64_t> seed = {});

  // Resets both QPs and connects them again, with changes to both ends' attributes.
  void reconnect(const std::function<void(softib_hw_qp_attr&)>& change = {});

  Send write(std::uint32_t length, std::uint64_t wr_id = 0);
  Send read(std::uint32_t length, std::uint64_t wr_id = 0);
  Send send(std::uint32_t length, std::uint64_t wr_id = 0);
  Send fetch_add(std::uint64_t amount, std::uint64_t remote_offset = 0);

  // The headers of a request from a to b, as b expects the next one.
  Burst next_request(Operation operation);

  TestLink link;
  End a;
  End b;
};

template <softib_qp_type kType, bool kUser = true>
struct Fixture : testing::Test, Rig {
  Fixture() : Rig(kType, kUser) {}
};

}  // namespace softib::driver
