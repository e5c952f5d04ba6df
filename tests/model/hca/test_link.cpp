// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "hca/test_link.hpp"

#include <algorithm>

#include "support/host.hpp"
#include "support/sim.hpp"

namespace softib {

Packet::Packet(const Burst& burst) : headers(burst), payload(burst.payload.length()) {
  burst.payload.copy_to(payload.data());
}

Burst Packet::borrow(Extent& extent) const {
  Burst burst = headers;
  extent = Extent::at(payload.data(), static_cast<std::uint32_t>(payload.size()));
  burst.payload = Payload(extent);
  return burst;
}

class TestLink::TestPort final : public CaPort {
 public:
  TestPort(TestLink& link, std::uint16_t lid) : link_(link) {
    registers.lid.set(lid);
    registers.lmc.set(2);
    registers.p_keys[0].set(kDefaultPKey);
    registers.guids[0].set(0x1000 + lid);
  }

  std::uint32_t transmit(Burst& burst, Sender& sender, Runner& runner) override {
    return link_.transmit(burst, sender, runner);
  }

  [[nodiscard]] bool takes_long_bursts() const override { return link_.long_bursts; }

  void unpark(Sender& sender) override {
    if (sender.linked()) {
      sender.unlink();
    }
  }

  void drop(const Burst& burst, DropReason reason, Runner& /*runner*/) override {
    if (link_.logging) {
      link_.drops.insert(link_.drops.end(), burst.packets, reason);
    }
  }

  void report(const Failure& failure) override {
    if (failure.reason >= kFirstMistake) {
      link_.mistakes.push_back(failure);
    }
  }

 private:
  TestLink& link_;
};

// The adapter only passes the management commands on, so nothing here answers them.
class TestLink::TestCa final : public Ca {
 public:
  TestCa(TestLink& link, std::uint16_t base_lid)
      : seed_(link.strict_seed),
        ports_{TestPort(link, base_lid + 4), TestPort(link, base_lid + 8)} {}

  [[nodiscard]] std::uint8_t port_count() const override { return 2; }
  CaPort& port(std::uint8_t number) override { return ports_.at(number - 1); }
  [[nodiscard]] std::optional<std::uint64_t> strict_seed() const override { return seed_; }
  void connect(CaClient& to) override { client = &to; }
  void disconnect() override { client = nullptr; }
  void query_node(softib_hw_node_attr& attr) override {
    attr.node_guid = ports_[0].registers.guids[0].get();
  }
  void set_description(std::span<const char, SOFTIB_NODE_DESC_SIZE> /*text*/) override {}
  void set_sys_image_guid(std::uint64_t /*guid*/) override {}
  void query_port(std::uint8_t /*port*/, softib_hw_port_attr& /*attr*/) override {}
  void query_counters(std::uint8_t number, std::span<std::uint64_t> values) override {
    port(number).counters.read(values);
  }
  Error modify_port(std::uint8_t /*port*/, const softib_hw_port_modify& /*modify*/) override {
    return Error::kUnsupported;
  }
  softib_hw_mad_result mad_ifc(const softib_hw_mad_source& /*source*/, const void* /*request*/,
                               void* /*reply*/) override {
    return SOFTIB_MAD_UNHANDLED;
  }

  CaClient* client = nullptr;

 private:
  const std::optional<std::uint64_t> seed_;
  std::array<TestPort, 2> ports_;
};

TestLink::TestLink(std::optional<std::uint64_t> seed)
    : strict_seed(seed), timer_(Work::calling<&TestLink::deliver_delayed>(this)) {}

TestLink::~TestLink() { timer_.stop(); }

Ca& TestLink::add_ca() {
  return *cas_.emplace_back(std::make_unique<TestCa>(*this, 16 * (cas_.size() + 1)));
}

std::uint32_t TestLink::transmit(const Burst& burst, Sender& sender, Runner& runner) {
  if (sim::lock_held()) {
    host::fail("a burst was sent with a lock held");
  }
  if (!logging && !fate) {
    deliver(burst, runner);
    return burst.packets;
  }
  ++bursts;
  std::uint32_t run_start = 0;
  const auto end_run = [&](std::uint32_t end, std::uint32_t next_start) {
    if (end != run_start) {
      deliver(burst.slice(run_start, end - run_start), runner);
    }
    run_start = next_start;
  };
  for (std::uint32_t i = 0; i < burst.packets; ++i) {
    const Burst packet = burst.slice(i, 1);
    const Fate verdict = fate ? fate(packet) : Fate::kPass;
    if (verdict == Fate::kRefuse) {
      end_run(i, i);
      if (!sender.linked()) {
        parked_.push_back(sender);
      }
      return i;
    }
    if (logging) {
      sent.push_back(packet);
    }
    if (verdict == Fate::kDuplicate) {
      end_run(i + 1, i);
    } else if (verdict != Fate::kPass) {
      end_run(i, i + 1);
    } else if (cut_here && cut_here()) {
      end_run(i, i);
    }
    if (verdict == Fate::kDelay) {
      delayed_.emplace_back(now_ns() + delay_ns, Packet(packet));
      timer_.queue_at(delayed_.front().first);
    }
  }
  end_run(burst.packets, 0);
  return burst.packets;
}

void TestLink::deliver(const Burst& burst, Runner& runner) {
  for (const auto& ca : cas_) {
    for (std::uint8_t port = 1; port <= ca->port_count() && ca->client != nullptr; ++port) {
      const std::uint16_t lid = ca->port(port).registers.lid.get();
      const bool flooded = burst.dlid >= kFirstMulticastLid &&
                           (burst.dlid != kPermissiveLid || burst.slid == kPermissiveLid);
      if (flooded || (burst.dlid & ~3) == lid) {
        ca->client->receive(port, burst, runner);
      }
    }
  }
}

void TestLink::inject(const Burst& burst) {
  Runner runner;
  {
    const ReadSection section;
    deliver(burst, runner);
  }
  runner.run();
}

void TestLink::deliver_delayed() {
  while (!delayed_.empty() && delayed_.front().first <= now_ns()) {
    const Packet packet = std::move(delayed_.front().second);
    delayed_.pop_front();
    Extent extent;
    inject(packet.borrow(extent));
  }
  if (!delayed_.empty()) {
    timer_.queue_at(delayed_.front().first);
  }
}

void TestLink::make_room() {
  while (Sender* sender = parked_.pop_front()) {
    sender->resume();
  }
}

void TestLink::drop_next(Operation operation, int count, int after) {
  fate = [=](const Burst& packet) mutable {
    return packet.operation == operation && after-- <= 0 && count-- > 0 ? Fate::kDrop : Fate::kPass;
  };
}

std::size_t TestLink::count(Operation operation) const {
  return std::count_if(sent.begin(), sent.end(),
                       [=](const Burst& packet) { return packet.operation == operation; });
}

}  // namespace softib
