// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What perftest can't measure, between softib0 and softib1. Prints "sample MEASURE SERIES VALUE".
#include <sched.h>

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
double time_each(Batch batch, Clock::duration duration = 400ms) {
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

class Writer {
 public:
  Writer(const Hca& near, const Hca& far, std::uint32_t length)
      : pair_(near, far, {}, kPath), request_(pair_.a.request(IBV_WR_RDMA_WRITE, length)) {}

  [[nodiscard]] const Endpoint& end() const { return pair_.a; }

  // Each has its own doorbell, and the last is waited for.
  void write(int count) {
    ibv_send_wr wr = request_.wr;
    wr.sg_list = request_.sges.data();
    wr.num_sge = 1;
    for (int i = 1; i <= count; ++i) {
      ibv_send_wr* bad = nullptr;
      wr.send_flags = i == count ? IBV_SEND_SIGNALED : 0;
      check(ibv_post_send(end().qp(), &wr, &bad), "ibv_post_send");
    }
    ibv_wc wc{};
    while (ibv_poll_cq(end().cq(), 1, &wc) == 0) {
    }
    check(wc.status == IBV_WC_SUCCESS ? 0 : EIO, "a write");
  }

 private:
  Pair pair_;
  Request request_;
};

// The two take short turns, so that a change in the host's speed strikes both.
void measure_doorbells(const Hca& near, const Hca& far) {
  constexpr int kTurns = 20;
  Writer writer(near, far, 8);
  const auto ring = [&] {
    for (int i = 0; i < kBatch; ++i) {
      check(ring_doorbell(writer.end().qp()), "a doorbell");
    }
  };
  double empty = 0;
  double working = 0;
  for (int turn = 0; turn < kTurns; ++turn) {
    empty += time_each(ring, 20ms) / kTurns;
    working += time_each([&] { writer.write(kBatch); }, 20ms) / kTurns;
  }
  print("doorbell", "empty", empty);
  print("doorbell", "softib", working);
}

double flow_mib_per_s(int cpu) {
  constexpr std::uint32_t kLength = 64 * 1024;
  run_on_cpu(cpu);
  const Hca near("softib0");
  const Hca far("softib1");
  Writer writer(near, far, kLength);
  time_each([&] { writer.write(kBatch); });
  return kLength / time_each([&] { writer.write(kBatch); }) * 1e6 / (1 << 20);
}

// How far the machine itself scales: two virtual CPUs may share one core.
double copy_mib_per_s(int cpu) {
  constexpr std::size_t kLength = 64 * 1024;
  run_on_cpu(cpu);
  const Memory memory(2 * kLength);
  memory.fill();
  auto* const words = reinterpret_cast<volatile std::uint64_t*>(memory.bytes().data());
  const auto copy = [&] {
    for (std::size_t i = 0; i < kBatch * kLength / 8; ++i) {
      words[kLength / 8 + i % (kLength / 8)] = words[i % (kLength / 8)];
    }
  };
  return kLength / time_each(copy) * 1e6 / (1 << 20);
}

void measure_scaling(const char* measure, double (*rate_on)(int cpu)) {
  print(measure, "one", rate_on(0));
  double second = 0;
  std::thread other([&] { second = rate_on(1); });
  const double first = rate_on(0);
  other.join();
  print(measure, "two", first + second);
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
    verbs::measure_scaling("flows", verbs::flow_mib_per_s);
    verbs::measure_scaling("copies", verbs::copy_mib_per_s);
    verbs::measure_stall(near, far);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench_verbs: %s\n", error.what());
    return 1;
  }
}
