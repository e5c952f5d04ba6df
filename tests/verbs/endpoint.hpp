// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A QP with a CQ and a buffer of its own, and the fixture that has two adapters.
#pragma once

#include <gtest/gtest.h>

#include <array>

#include "verbs.hpp"

namespace verbs {

constexpr std::uint32_t kQKey = 0x11111111;
constexpr std::uint32_t kBufferBytes = 80 * 1024;
constexpr std::uint32_t kImmediate = 0x0badcafe;
constexpr std::uint8_t kEndless = 7;  // As an RNR retry count.

// How a QP is made. What is null is the endpoint's own.
struct Shape {
  ibv_qp_type type = IBV_QPT_RC;
  ibv_qp_cap cap = {32, 32, 3, 3, 64};
  ibv_srq* srq = nullptr;
  ibv_cq* cq = nullptr;
  ibv_pd* pd = nullptr;
  bool signal_all = false;
};

constexpr Shape kUd{.type = IBV_QPT_UD};
inline constexpr std::array kTypes{IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD};

// How it is brought up.
struct Path {
  ibv_mtu mtu = IBV_MTU_1024;
  bool grh = false;
  std::uint8_t sl = 0;
  std::uint8_t port = 1;  // At both ends.
  std::uint8_t source_bits = 0;
  std::uint8_t destination_bits = 0;
  std::uint16_t p_key_index = 0;
  std::uint32_t q_key = kQKey;
  std::uint32_t psn = 0x123456;
  unsigned access = kRemoteAccess;
  std::uint8_t timeout = 18;
  std::uint8_t retries = 7;
  std::uint8_t rnr_retries = kEndless;
  std::uint8_t reads = 4;
};

// A send request and its SGEs.
struct Request {
  Request(ibv_wr_opcode opcode, std::vector<ibv_sge> list);

  Request& id(std::uint64_t wr_id);
  Request& with(unsigned flags);
  Request& unsignalled();
  Request& at(std::uint64_t address, std::uint32_t r_key);
  Request& at(const Region& region, std::size_t offset = 0);
  Request& operands(std::uint64_t compare_add, std::uint64_t swap = 0);
  Request& to(ibv_ah* ah, std::uint32_t qpn, std::uint32_t q_key = kQKey);
  Request& invalidating(std::uint32_t key);

  ibv_send_wr wr{};
  std::vector<ibv_sge> sges;
};

ibv_ah_attr address_of(const Hca& destination, const Path& path = {});

class Endpoint {
 public:
  explicit Endpoint(const Hca& hca, const Shape& shape = {});

  [[nodiscard]] const Hca& hca() const { return hca_; }
  [[nodiscard]] ibv_qp* qp() const { return qp_.get(); }
  [[nodiscard]] ibv_cq* cq() const { return qp_->send_cq; }
  [[nodiscard]] std::uint32_t qpn() const { return qp_->qp_num; }
  [[nodiscard]] const ibv_qp_cap& cap() const { return cap_; }
  [[nodiscard]] const Region& buffer() const { return buffer_; }
  [[nodiscard]] ibv_qp_attr query() const;
  [[nodiscard]] ibv_qp_state state() const { return query().qp_state; }

  // Takes the QP from Reset up to a state.
  void raise(const Endpoint& peer, const Path& path = {}, ibv_qp_state state = IBV_QPS_RTS);

  // The step up to a state: its attributes and their mask.
  [[nodiscard]] std::pair<ibv_qp_attr, int> step(const Endpoint& peer, const Path& path,
                                                 ibv_qp_state state) const;

  [[nodiscard]] int try_modify(ibv_qp_attr attr, int mask) const;
  void modify(const ibv_qp_attr& attr, int mask) const;
  void move(ibv_qp_state state) const;

  // A request for the start of this buffer, and of the peer's.
  [[nodiscard]] Request request(ibv_wr_opcode opcode, std::uint32_t length) const;

  // Posts the requests as one list, with one doorbell.
  [[nodiscard]] int try_post(std::vector<Request> requests) const;
  void post(const Request& request) const;
  void post_all(const std::vector<Request>& requests) const;

  // Posts a request and waits for its completion.
  ibv_wc execute(const Request& request, ibv_wc_status status = IBV_WC_SUCCESS) const;

  [[nodiscard]] int try_receive(std::uint64_t wr_id, std::vector<ibv_sge> sges) const;
  void receive(std::uint64_t wr_id, const std::vector<ibv_sge>& sges) const;
  void receive(std::uint64_t wr_id) const;

  ibv_wc expect(std::uint64_t wr_id, ibv_wc_status status = IBV_WC_SUCCESS) const {
    return expect_completion(cq(), wr_id, status);
  }
  void expect_event(ibv_event_type type) const { hca_.expect_event(type, qp()); }

  // Where a message starts in a receive's buffer.
  [[nodiscard]] std::uint32_t header_bytes() const {
    return qp_->qp_type == IBV_QPT_UD ? kGrhBytes : 0;
  }

 private:
  const Hca& hca_;
  Owned<ibv_cq> cq_;
  Region buffer_;
  Owned<ibv_qp> qp_;
  Owned<ibv_ah> ah_;
  ibv_qp_cap cap_{};
  const Endpoint* peer_ = nullptr;
};

void connect(Endpoint& a, Endpoint& b, const Path& path = {});

// Sends fresh bytes, and checks that they arrive. Gives the receive's completion.
ibv_wc expect_delivery(const Endpoint& from, const Endpoint& to, std::uint32_t length = 100);

// Two connected endpoints.
struct Pair {
  Pair(const Hca& near, const Hca& far, const Shape& shape = {}, const Path& path = {});

  Endpoint a;
  Endpoint b;
};

const char* name_of(ibv_qp_type type);

// softib0 and softib1, each with two Active ports.
class TwoHcas : public testing::Test {
 protected:
  void SetUp() override { await_active(); }
  void await_active() const;

  Hca near{"softib0"};
  Hca far{"softib1"};
};

// The tests that a kernel which checks each access would make too slow, or whose objects it pads.
using Capacity = TwoHcas;

// Runs a command now, and its opposite on leaving the scope.
class Meanwhile {
 public:
  Meanwhile(const std::string& command, std::string undo);
  ~Meanwhile();
  Meanwhile(const Meanwhile&) = delete;
  Meanwhile& operator=(const Meanwhile&) = delete;

 private:
  std::string undo_;
};

}  // namespace verbs
