// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What perftest can't measure, between softib0 and softib1. Prints "sample MEASURE SERIES VALUE".
#include <sched.h>

#include <array>
#include <barrier>
#include <chrono>
#include <cstdio>
#include <thread>

#include "endpoint.hpp"

namespace verbs {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr Path kPath{.mtu = IBV_MTU_4096};
constexpr int kBatch = 16;
constexpr int kDepth = 127;
constexpr std::uint32_t kFlowLength = 64 * 1024;
// What is compared takes short turns, so that a change in the host's speed strikes both sides.
constexpr int kTurns = 20;

void print(const char* measure, const char* series, double value) {
  std::printf("sample %s %s %f\n", measure, series, value);
}

double microseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

void run_on_cpu(int cpu) {
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(cpu, &set);
  check(sched_setaffinity(0, sizeof(set), &set) == 0 ? 0 : errno, "sched_setaffinity");
}

// Microseconds for each of the kBatch operations that a call makes.
template <typename Batch>
double time_each(Batch batch, Clock::duration duration) {
  batch();
  const Clock::time_point start = Clock::now();
  int count = 0;
  for (; Clock::now() - start < duration; count += 8 * kBatch) {
    for (int i = 0; i < 8; ++i) {
      batch();
    }
  }
  return microseconds_since(start) / count;
}

Shape deep_shape(ibv_qp_type type) {
  Shape shape{type};
  shape.cap.max_send_wr = kDepth;
  return shape;
}

class Writer {
 public:
  Writer(const Hca& near, const Hca& far, std::uint32_t length, ibv_qp_type type = IBV_QPT_RC)
      : pair_(near, far, deep_shape(type), kPath),
        request_(pair_.a.request(IBV_WR_RDMA_WRITE, length)) {}

  [[nodiscard]] const Endpoint& end() const { return pair_.a; }

  // Each has its own doorbell, and the last is waited for.
  void write(int count) {
    post(count);
    wait();
  }

  void post(int count) {
    ibv_send_wr wr = request_.wr;
    wr.sg_list = request_.sges.data();
    wr.num_sge = 1;
    for (int i = 1; i <= count; ++i) {
      ibv_send_wr* bad = nullptr;
      wr.send_flags = i == count ? IBV_SEND_SIGNALED : 0;
      check(ibv_post_send(end().qp(), &wr, &bad), "ibv_post_send");
    }
  }

  void wait() const {
    ibv_wc wc{};
    while (ibv_poll_cq(end().cq(), 1, &wc) == 0) {
    }
    check(wc.status == IBV_WC_SUCCESS ? 0 : EIO, "a write");
  }

 private:
  Pair pair_;
  Request request_;
};

// Microseconds for a post that a drained QP leaves in its ring: all that comes before the adapter's
// work.
double time_held_posts(Writer& writer, Clock::duration duration) {
  double total = 0;
  int count = 0;
  for (const Clock::time_point began = Clock::now(); Clock::now() - began < duration;) {
    writer.end().move(IBV_QPS_SQD);
    const Clock::time_point start = Clock::now();
    writer.post(kDepth);
    total += microseconds_since(start);
    count += kDepth;
    writer.end().move(IBV_QPS_RTS);
    writer.wait();
  }
  return total / count;
}

void measure_doorbells(const Hca& near, const Hca& far) {
  Writer writer(near, far, 8);
  Writer unanswered(near, far, 8, IBV_QPT_UC);
  const auto ring = [&] {
    for (int i = 0; i < kBatch; ++i) {
      check(ring_doorbell(writer.end().qp()), "a doorbell");
    }
  };
  double empty = 0;
  double held = 0;
  double unreliable = 0;
  double working = 0;
  for (int turn = 0; turn < kTurns; ++turn) {
    empty += time_each(ring, 20ms) / kTurns;
    held += time_held_posts(writer, 20ms) / kTurns;
    unreliable += time_each([&] { unanswered.write(kBatch); }, 20ms) / kTurns;
    working += time_each([&] { writer.write(kBatch); }, 20ms) / kTurns;
  }
  print("doorbell", "empty", empty);
  print("doorbell", "held", held);
  print("doorbell", "uc", unreliable);
  print("doorbell", "softib", working);
}

class Flow {
 public:
  void run_batch() { writer_.write(kBatch); }

 private:
  const Hca near_{"softib0"};
  const Hca far_{"softib1"};
  Writer writer_{near_, far_, kFlowLength};
};

// How far the machine itself scales: two virtual CPUs may share one core.
class PlainCopy {
 public:
  PlainCopy() { memory_.fill(); }

  void run_batch() {
    constexpr std::size_t kWords = kFlowLength / 8;
    auto* const words = reinterpret_cast<volatile std::uint64_t*>(memory_.bytes().data());
    for (std::size_t i = 0; i < kBatch * kWords; ++i) {
      words[kWords + i % kWords] = words[i % kWords];
    }
  }

 private:
  const Memory memory_{std::size_t{2} * kFlowLength};
};

// In each turn, one of the two CPUs works alone and then both do.
template <typename Work>
void measure_scaling(const char* measure) {
  std::array<Work, 2> works;
  std::array<double, 2> alone{};
  std::array<double, 2> together{};
  std::barrier in_step(2);
  const auto take_turns = [&](int cpu) {
    const auto mib_per_s = [&] {
      return kFlowLength / time_each([&] { works[cpu].run_batch(); }, 50ms) * 1e6 / (1 << 20);
    };
    run_on_cpu(cpu);
    for (int turn = 0; turn < kTurns; ++turn) {
      in_step.arrive_and_wait();
      alone[cpu] += turn % 2 == cpu ? mib_per_s() : 0;
      in_step.arrive_and_wait();
      together[cpu] += mib_per_s();
    }
  };
  std::thread other(take_turns, 1);
  take_turns(0);
  other.join();
  print(measure, "one", (alone[0] + alone[1]) / kTurns);
  print(measure, "two", (together[0] + together[1]) / kTurns);
}

// The mean time of small writes, in microseconds, for as long as a condition holds.
template <typename Condition>
double mean_write_time(Writer& writer, Clock::time_point start, Condition go_on) {
  int count = 0;
  do {
    writer.write(1);
    ++count;
  } while (go_on());
  return microseconds_since(start) / count;
}

void measure_stall(const Hca& near, const Hca& far) {
  constexpr std::uint32_t kLength = 1U << 30;
  const Pair pair(near, far, {}, kPath);
  const Region source(near.pd(), kLength);
  const Region target(far.pd(), kLength);
  Writer writer(near, far, 8);

  Clock::time_point start = Clock::now();
  print("stall", "alone",
        mean_write_time(writer, start, [&] { return Clock::now() - start < 300ms; }));
  start = Clock::now();
  pair.a.post(Request(IBV_WR_RDMA_WRITE, {source.sge(0, kLength)}).at(target));
  ibv_wc wc{};
  print("stall", "softib",
        mean_write_time(writer, start, [&] { return ibv_poll_cq(pair.a.cq(), 1, &wc) == 0; }));
  check(wc.status == IBV_WC_SUCCESS ? 0 : EIO, "the long write");
}

}  // namespace
}  // namespace verbs

int main() {
  try {
    const verbs::Hca near("softib0");
    const verbs::Hca far("softib1");
    verbs::run_on_cpu(0);
    verbs::measure_doorbells(near, far);
    verbs::measure_scaling<verbs::Flow>("flows");
    verbs::measure_scaling<verbs::PlainCopy>("copies");
    verbs::measure_stall(near, far);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench_verbs: %s\n", error.what());
    return 1;
  }
}
