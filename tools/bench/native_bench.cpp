// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The model on this machine's own CPU, where no emulation distorts its costs.
#include <benchmark/benchmark.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "fabric/switch/forward.hpp"
#include "fabric/switch/mad_packet.hpp"
#include "fabric/topology/fabric.hpp"
#include "support/chain.hpp"
#include "support/host.hpp"
#include "support/sim.hpp"

// Large buffers start on a page, as in a kernel. Some CPUs copy far slower between odd offsets.
void* operator new(std::size_t size) {
  constexpr std::size_t kPage = 4096;
  return size < kPage ? std::malloc(size) : std::aligned_alloc(kPage, (size / kPage + 1) * kPage);
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

void softib::host::fail(const std::string& message) {
  std::fprintf(stderr, "%s\n", message.c_str());
  std::abort();
}

bool softib::sim::lock_held() { return false; }

namespace softib::driver {
namespace {

constexpr std::uint32_t kMebibyte = 1U << 20;

// From the post to the completion, over some switches.
void run_requests(benchmark::State& state, softib_wr_opcode opcode, std::uint32_t length,
                  std::uint32_t switches, softib_qp_type type = SOFTIB_QPT_RC) {
  Line line(type, switches, kMebibyte);
  const Send send = rdma(opcode, {line.a.mr.sge(0, length)}, line.b.mr);
  const std::vector<softib_sge> room{line.b.mr.sge(0, length)};
  for ([[maybe_unused]] auto iteration : state) {
    if (opcode == SOFTIB_WR_SEND) {
      line.b.qp.post_recv(0, room);
    }
    line.a.qp.post(send);
    line.b.cq.poll();
    if (const auto done = line.a.cq.poll(); !done || done->status != SOFTIB_WC_SUCCESS) {
      state.SkipWithError("a request did not succeed");
    }
  }
}

// The pages are in the order that those of an Mr are.
void copy_pages(benchmark::State& state, std::uint32_t length) {
  constexpr std::size_t kPage = 4096;
  const Bytes from = pattern(length);
  Bytes to(length);
  std::size_t page = kPage;
  benchmark::DoNotOptimize(page);
  for ([[maybe_unused]] auto iteration : state) {
    for (std::size_t end = length; end != 0; end -= kPage) {
      std::memcpy(&to[end - kPage], &from[end - kPage], page);
    }
    benchmark::ClobberMemory();
  }
}

// A PortInfo Get from an unattached CA to a switch, and its reply.
void ask_switch(benchmark::State& state) {
  const Chain chain;
  chain.activate();
  fabric::Port& port = static_cast<fabric::Fabric*>(chain.fabric())->nodes()[0]->port(1);
  Mad mad{};
  mad.start(MadClass::kSubn, 1, Method::kGet, Attr::kPortInfo);
  const Extent extent = Extent::at(&mad, sizeof(mad));
  for ([[maybe_unused]] auto iteration : state) {
    Runner runner;
    Burst burst = fabric::mad_burst(port, {Chain::kFirstSwitch + 1}, mad, extent);
    fabric::send_from(port, burst, runner);
    runner.run();
  }
  const std::uint64_t replies = port.node->settled_counters(port).get(SOFTIB_COUNTER_RCV_PKTS);
  if (replies != static_cast<std::uint64_t>(state.iterations())) {
    state.SkipWithError("a request got no reply");
  }
}

// Each name is a measure and a series.
BENCHMARK_CAPTURE(run_requests, , SOFTIB_WR_RDMA_WRITE, 8, 1)->Name("native_message/write");
BENCHMARK_CAPTURE(run_requests, , SOFTIB_WR_RDMA_WRITE, 8, 1, SOFTIB_QPT_UC)
    ->Name("native_message/uc");
BENCHMARK_CAPTURE(run_requests, , SOFTIB_WR_SEND, 8, 1)->Name("native_message/send");
BENCHMARK_CAPTURE(run_requests, , SOFTIB_WR_RDMA_READ, 8, 1)->Name("native_message/read");
BENCHMARK_CAPTURE(run_requests, , SOFTIB_WR_RDMA_WRITE, 8, 41)->Name("native_message/41-switches");
BENCHMARK_CAPTURE(run_requests, , SOFTIB_WR_RDMA_WRITE, 65536, 1)->Name("native_64k/softib");
BENCHMARK_CAPTURE(copy_pages, , 65536)->Name("native_64k/memcpy");
BENCHMARK_CAPTURE(run_requests, , SOFTIB_WR_RDMA_WRITE, kMebibyte, 1)->Name("native_1m/softib");
BENCHMARK_CAPTURE(copy_pages, , kMebibyte)->Name("native_1m/memcpy");
BENCHMARK(ask_switch)->Name("native_mad/softib");

}  // namespace
}  // namespace softib::driver
