// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A remote cable whose far end is an earlier release, played from a recording.
#include <gtest/gtest.h>

#include <map>
#include <set>
#include <sstream>

#include "support/chain.hpp"
#include "support/sim.hpp"

namespace softib::driver {
namespace {

constexpr const char* kFraming1 =
#include "whole/data/framing-1.inc"
    ;

class Playback {
 public:
  static constexpr softib_port_id kPort{Chain::kFirstSwitch, 4};
  static constexpr std::uint32_t kDatagramBytes = 512;

  Playback(softib_fabric* fabric, const char* recording) {
    std::istringstream words(recording);
    for (std::string word, phase, hex; words >> word;) {
      if (word.size() > 1) {
        phase = word;
        continue;
      }
      words >> hex;
      Bytes& datagram = (word == "<" ? far_ : near_)[phase].emplace_back();
      for (std::size_t i = 0; i < hex.size(); i += 2) {
        datagram.push_back(std::stoul(hex.substr(i, 2), nullptr, 16));
      }
    }
    const softib_remote_params params{keep, &sent_, kDatagramBytes, 1000};
    EXPECT_EQ(softib_fabric_add_remote(fabric, kPort, &params, &remote_, nullptr), 0);
  }

  ~Playback() { softib_remote_remove(remote_); }

  // Gives this end what the far one sent, and expects of it all that the release sent here.
  void play(const std::string& phase) {
    sim::run();
    for (const Bytes& datagram : far_.at(phase)) {
      softib_remote_receive(remote_, datagram.data(), datagram.size());
      sim::run();
    }
    for (const Bytes& datagram : near_.at(phase)) {
      EXPECT_TRUE(sent_.contains(datagram)) << phase;
    }
  }

 private:
  static void keep(void* sent, const void* datagrams, std::uint32_t length) {
    const auto* bytes = static_cast<const std::uint8_t*>(datagrams);
    for (std::uint32_t at = 0; at < length; at += kDatagramBytes) {
      static_cast<std::set<Bytes>*>(sent)->emplace(bytes + at,
                                                   bytes + std::min(at + kDatagramBytes, length));
    }
  }

  std::map<std::string, std::vector<Bytes>> near_;
  std::map<std::string, std::vector<Bytes>> far_;
  std::set<Bytes> sent_;
  softib_remote* remote_ = nullptr;
};

TEST(Release, ItsCableFramesAreUnderstoodAndAnsweredByteForByte) {
  Line line(SOFTIB_QPT_RC, 2);
  Playback cable(line.chain.fabric(), kFraming1);
  cable.play("train");
  ASSERT_EQ(line.chain.state(Playback::kPort).active_speed, SOFTIB_SPEED_HDR);
  line.chain.activate();
  line.chain.route(Playback::kPort.node, line.b.lid, Playback::kPort.port);

  line.a.mr.write(0, pattern(600, 1));
  line.a.qp.post(rdma(SOFTIB_WR_RDMA_WRITE, {line.a.mr.sge(0, 600)}, line.b.mr));
  cable.play("write");
  EXPECT_EQ(line.a.cq.poll().value().status, SOFTIB_WC_SUCCESS);

  line.a.qp.post(rdma(SOFTIB_WR_RDMA_READ, {line.a.mr.sge(0, 600)}, line.b.mr));
  cable.play("read");
  EXPECT_EQ(line.a.cq.poll().value().status, SOFTIB_WC_SUCCESS);
  EXPECT_EQ(line.a.mr.read(0, 600), pattern(600, 2));
}

}  // namespace
}  // namespace softib::driver
