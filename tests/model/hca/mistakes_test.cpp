// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Small programs, each with a mistake that an ordinary adapter forgives and a strict one doesn't.
#include "base/work.hpp"
#include "hca/rig.hpp"

namespace softib::driver {
namespace {

constexpr std::uint64_t kSeeds = 100;
constexpr int kRounds = 40;
constexpr std::uint64_t kPollNs = 50 * kMicrosecondNs;

// Polls as a program does, and tells whether so many requests succeed.
bool succeed(Cq& cq, int count = 1) {
  for (int polls = 0; count != 0 && polls < 1000; ++polls) {
    if (const std::optional<Completion> completion = cq.poll()) {
      if (completion->status != SOFTIB_WC_SUCCESS) {
        return false;
      }
      --count;
    } else {
      sim::run_for(kPollNs);
    }
  }
  return count == 0;
}

// Whether each round goes well.
bool all_rounds(const std::function<bool(std::uint32_t round)>& play) {
  std::uint32_t round = 1;
  while (round <= kRounds && play(round)) {
    ++round;
  }
  return round > kRounds;
}

Send flagged(Send send, std::uint8_t flags) {
  send.wr.flags = flags;
  return send;
}

Send fenced_if(bool fenced, const Send& send) {
  return flagged(send, SOFTIB_SEND_SIGNALED | (fenced ? SOFTIB_SEND_FENCE : 0));
}

// A second connection, with queues of 16.
struct Another {
  Another(Rig& rig, Cq& cq, std::uint32_t depth = 16)
      : near(rig.a.adapter, cq, rig.a.recv_cq, {.depth = depth}),
        far(rig.b.adapter, rig.b.send_cq, rig.b.recv_cq, {.depth = depth}) {
    near.connect(path_to(rig.b.lid, far.qpn));
    far.connect(path_to(rig.a.lid, near.qpn));
  }

  Qp near;
  Qp far;
};

// Each of these tells whether it has got the result that it expects.

bool reuse_send_buffer(Rig& rig, bool corrected) {
  constexpr std::uint32_t kBytes = 100'000;
  const Bytes sent = rig.a.mr.read(0, kBytes);
  rig.a.qp.post(rig.write(kBytes, 7));
  const bool done = corrected && succeed(rig.a.send_cq);
  rig.a.mr.write(kBytes - 1, {static_cast<std::uint8_t>(~sent.back())});
  return (done || succeed(rig.a.send_cq)) && rig.b.mr.read(0, kBytes) == sent;
}

bool never_signal(Rig& rig, bool corrected) {
  Another small(rig, rig.a.send_cq);
  try {
    for (std::uint64_t id = 1; id <= 64; ++id) {
      const bool signalled = corrected && id % 16 == 0;
      small.near.post(flagged(rig.write(8, id), signalled ? SOFTIB_SEND_SIGNALED : 0));
      sim::run_for(2 * kMillisecondNs);
      if (signalled && !succeed(rig.a.send_cq)) {
        return false;
      }
    }
  } catch (const Refused&) {
    return false;
  }
  return true;
}

bool deregister_send_buffer(Rig& rig, bool corrected) {
  Mr source(rig.a.adapter, 64);
  rig.a.qp.post(rdma(SOFTIB_WR_RDMA_WRITE, {source.sge(0, 64)}, rig.b.mr, 0, 7));
  const bool done = corrected && succeed(rig.a.send_cq);
  source.deregister();
  return done || succeed(rig.a.send_cq);
}

bool deregister_read_buffer(Rig& rig, bool corrected) {
  Mr target(rig.a.adapter, 64);
  rig.a.qp.post(rdma(SOFTIB_WR_RDMA_READ, {target.sge(0, 64)}, rig.b.mr, 0, 7));
  const bool done = corrected && succeed(rig.a.send_cq);
  target.deregister();
  return done || succeed(rig.a.send_cq);
}

bool deregister_and_leave(Rig& rig, bool corrected) {
  {
    Another brief(rig, rig.a.send_cq);
    Mr source(rig.a.adapter, 64);
    source.set_word(0, 42);
    brief.near.post(rdma(SOFTIB_WR_RDMA_WRITE, {source.sge(0, 64)}, rig.b.mr, 0, 7));
    if (corrected && !succeed(rig.a.send_cq)) {
      return false;
    }
  }
  return rig.b.mr.word(0) == 42;
}

bool outrun_cq(Rig& rig, bool corrected) {
  constexpr int kRequests = 24;
  Cq cq(rig.a.adapter, corrected ? kRequests : 16);
  Another deep(rig, cq, kRequests);
  for (std::uint64_t id = 1; id <= kRequests; ++id) {
    deep.near.post(rig.write(8, id));
  }
  sim::run_for(10 * kMillisecondNs);
  return succeed(cq, kRequests);
}

bool write_behind_read(Rig& rig, bool corrected) {
  return all_rounds([&](std::uint32_t round) {
    rig.b.mr.set_word(0, round);
    rig.a.mr.set_word(8, 0);
    rig.a.qp.post(rig.read(8));
    rig.a.qp.post(fenced_if(corrected, rdma(SOFTIB_WR_RDMA_WRITE, {rig.a.mr.sge(8, 8)}, rig.b.mr)));
    return succeed(rig.a.send_cq, 2) && rig.a.mr.word(0) == round;
  });
}

bool add_behind_read(Rig& rig, bool corrected) {
  return all_rounds([&](std::uint32_t round) {
    rig.b.mr.set_word(0, round);
    rig.a.qp.post(rdma(SOFTIB_WR_RDMA_READ, {rig.a.mr.sge(8, 8)}, rig.b.mr));
    rig.a.qp.post(fenced_if(corrected, rig.fetch_add(1)));
    return succeed(rig.a.send_cq, 2) && rig.a.mr.word(8) == round;
  });
}

// The fence also covers the request after the one that has it.
bool forward_result(Rig& rig, bool corrected, const Send& fetch) {
  return all_rounds([&](std::uint32_t round) {
    rig.b.mr.set_word(0, round);
    rig.a.qp.post(fetch);
    for (const std::uint64_t offset : {8, 16}) {
      rig.a.qp.post(fenced_if(corrected && offset == 8,
                              rdma(SOFTIB_WR_RDMA_WRITE, {rig.a.mr.sge(0, 8)}, rig.b.mr, offset)));
    }
    return succeed(rig.a.send_cq, 3) && rig.b.mr.word(8) == round && rig.b.mr.word(16) == round;
  });
}

bool forward_read(Rig& rig, bool corrected) { return forward_result(rig, corrected, rig.read(8)); }

bool forward_atomic(Rig& rig, bool corrected) {
  return forward_result(rig, corrected, rig.fetch_add(1));
}

bool flag_on_another_qp(Rig& rig, bool corrected) {
  Cq cq(rig.a.adapter, 16);
  Another other(rig, cq);
  return all_rounds([&](std::uint32_t round) {
    rig.a.mr.set_word(0, round);
    rig.a.qp.post(rig.write(8));
    const bool done = corrected && succeed(rig.a.send_cq);
    other.near.post(rdma(SOFTIB_WR_RDMA_WRITE, {}, rig.b.mr));
    return succeed(cq) && rig.b.mr.word(0) == round && (done || succeed(rig.a.send_cq));
  });
}

bool poll_last_byte(Rig& rig, bool corrected) {
  constexpr std::uint32_t kBytes = 3000;
  Mr target(rig.b.adapter, kBytes,
            {.access = kAllRights | (corrected ? 0 : +SOFTIB_ACCESS_RELAXED_ORDERING)});
  const Bytes sent(kBytes, 0xaa);
  rig.a.mr.write(0, sent);
  rig.a.qp.post(rdma(SOFTIB_WR_RDMA_WRITE, {rig.a.mr.sge(0, kBytes)}, target));
  for (int polls = 0; target.read(kBytes - 1, 1)[0] == 0 && polls < 1000; ++polls) {
    sim::run_for(kPollNs);
  }
  const bool whole = target.read(0, kBytes) == sent;
  return succeed(rig.a.send_cq) && whole;
}

bool guess_key(Rig& rig, bool corrected) {
  const Mr first(rig.b.adapter, 8);
  const Mr second(rig.b.adapter, 8);
  Send send = rdma(SOFTIB_WR_RDMA_WRITE, {rig.a.mr.sge(0, 8)}, second);
  send.wr.rdma.rkey = corrected ? second.key() : first.key() + 0x101;
  rig.a.qp.post(send);
  return succeed(rig.a.send_cq);
}

bool keep_qpn_in_16_bits(Rig& rig, bool corrected) {
  return all_rounds([&](std::uint32_t /*round*/) {
    const Qp qp(rig.a.adapter, rig.a.send_cq, rig.a.recv_cq, {.depth = 1});
    return (qp.qpn & (corrected ? 0xffffff : 0xffff)) == qp.qpn;
  });
}

bool post_more_receives(Rig& rig, bool corrected) {
  Another pair(rig, rig.a.send_cq, corrected ? 17 : 16);
  try {
    for (int count = 0; count < 17; ++count) {
      pair.near.post_recv(0, {});
    }
  } catch (const Refused&) {
    return false;
  }
  return true;
}

struct Program {
  const char* name;
  bool (*run)(Rig& rig, bool corrected);
  // What it is reported for, if that is certain. A race may or may not be caught in the act.
  std::optional<FailureReason> mistake{};
  std::uint64_t wr_id = 7;
  bool races = false;
};

class Mistake : public testing::TestWithParam<Program> {};

TEST_P(Mistake, PassesOnAnOrdinaryAdapter) {
  Rig rig;
  EXPECT_TRUE(GetParam().run(rig, false));
  EXPECT_TRUE(rig.link.mistakes.empty());
}

TEST_P(Mistake, FailsOnAStrictOne) {
  const Program& program = GetParam();
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    Rig rig(SOFTIB_QPT_RC, true, seed);
    ASSERT_FALSE(program.run(rig, false)) << "seed " << seed;
    if (program.races) {
      continue;
    }
    ASSERT_EQ(rig.link.mistakes.size(), program.mistake ? 1U : 0U) << "seed " << seed;
    for (const Failure& mistake : rig.link.mistakes) {
      ASSERT_EQ(mistake.reason, program.mistake);
      ASSERT_EQ(mistake.wr_id, program.wr_id);
      ASSERT_EQ(mistake.process.pid, kProcess.pid);
    }
  }
}

TEST_P(Mistake, PassesThereOnceCorrected) {
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    Rig rig(SOFTIB_QPT_RC, true, seed);
    ASSERT_TRUE(GetParam().run(rig, true)) << "seed " << seed;
    ASSERT_TRUE(rig.link.mistakes.empty()) << "seed " << seed;
  }
}

INSTANTIATE_TEST_SUITE_P(
    Programs, Mistake,
    testing::Values(
        Program{"ReuseSendBuffer", reuse_send_buffer, FailureReason::kBufferChanged},
        Program{"NeverSignal", never_signal, FailureReason::kUnsignalledQueue, 16},
        Program{"DeregisterSendBuffer", deregister_send_buffer, FailureReason::kRegionDeregistered},
        Program{"DeregisterReadBuffer", deregister_read_buffer, FailureReason::kRegionDeregistered},
        Program{"DeregisterAndLeave", deregister_and_leave, FailureReason::kRegionDeregistered},
        Program{"OutrunCq", outrun_cq, FailureReason::kCqTooSmall, 17},
        Program{"WriteBehindRead", write_behind_read}, Program{"AddBehindRead", add_behind_read},
        Program{.name = "ForwardRead", .run = forward_read, .races = true},
        Program{.name = "ForwardAtomic", .run = forward_atomic, .races = true},
        Program{"FlagOnAnotherQp", flag_on_another_qp}, Program{"PollLastByte", poll_last_byte},
        Program{"GuessKey", guess_key}, Program{"KeepQpnIn16Bits", keep_qpn_in_16_bits},
        Program{"PostMoreReceives", post_more_receives}),
    [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace softib::driver
