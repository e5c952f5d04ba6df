// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A small provider and verbs library over hw.h, for programs that use the model on the host.
//
// Each object is destroyed by scope. A command that fails where it shouldn't throws Refused.
#pragma once

#include <softib/hw.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <vector>

namespace softib::driver {

using Bytes = std::vector<std::uint8_t>;
using Events = std::vector<softib_hw_event>;

constexpr std::uint32_t kAllRights = SOFTIB_ACCESS_LOCAL_WRITE | SOFTIB_ACCESS_REMOTE_WRITE |
                                     SOFTIB_ACCESS_REMOTE_READ | SOFTIB_ACCESS_REMOTE_ATOMIC |
                                     SOFTIB_ACCESS_MW_BIND;

// What every user is called.
constexpr softib_process kProcess{1234, "tester"};

struct Refused : std::runtime_error {
  explicit Refused(int errno_value);
  int error;
};

// Bytes that differ with the seed and with their position.
Bytes pattern(std::size_t length, std::uint32_t seed = 1);

// The context of each object: collects what the adapter reports about it.
class Listener {
 public:
  Listener() = default;
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  void record(softib_hw_event event);
  Events take_events();

  std::atomic<int> notifications = 0;

 private:
  std::mutex mutex_;
  Events events_;
};

class RingMemory {
 public:
  // An exact one holds no more than was asked for, as on a strict adapter.
  RingMemory(std::uint32_t entries, std::size_t entry_bytes, bool exact = false);

  [[nodiscard]] const softib_hw_ring& ring() const { return ring_; }
  [[nodiscard]] std::size_t size_bytes() const { return words_.size() * sizeof(words_[0]); }
  [[nodiscard]] std::uint32_t used() const;

  // These give null if the ring is full, or empty.
  std::byte* slot_to_fill();
  std::byte* slot_to_read();
  // The one to fill next, even if the ring is full.
  std::byte* end() { return slot(ring_.header->producer); }
  void publish();
  void consume();

 private:
  std::byte* slot(std::uint32_t index);

  std::vector<std::uint64_t> words_;
  softib_hw_ring ring_{};
};

struct Adapter : Listener {
  // With user, its queues have the user ABI.
  Adapter(softib_ca* ca, bool user);
  ~Adapter();

  [[nodiscard]] bool strict() const { return softib_hw_is_strict(hw); }
  std::uint32_t alloc_pd();
  std::uint32_t create_ah(const softib_av& av, std::optional<std::uint32_t> in_pd = {});

  const bool user;
  softib_hw* hw = nullptr;
  std::uint32_t pdn = 0;

 private:
  std::vector<std::uint32_t> pds_;
  std::vector<std::uint32_t> ahs_;
};

// Registered memory. Its pages lie in reverse order, so that a copy which runs past one shows.
class Mr {
 public:
  static constexpr std::uint8_t kPageShift = 12;

  struct Options {
    std::uint32_t access = kAllRights;
    std::uint32_t offset = 0;
    std::uint64_t iova = 0x7000'0000'0000;
    std::optional<std::uint32_t> pdn = {};
    std::size_t most_pages = SIZE_MAX;  // A longer region goes round these again.
    std::uint8_t page_shift = kPageShift;
  };

  Mr(Adapter& adapter, std::uint64_t length) : Mr(adapter, length, Options{}) {}
  Mr(Adapter& adapter, std::uint64_t length, const Options& options);
  Mr(const Mr&) = delete;
  Mr& operator=(const Mr&) = delete;
  ~Mr();

  int deregister();

  [[nodiscard]] std::uint32_t key() const { return key_; }
  [[nodiscard]] std::uint64_t address(std::uint64_t offset = 0) const { return iova_ + offset; }
  [[nodiscard]] softib_sge sge(std::uint64_t offset, std::uint32_t length) const {
    return {address(offset), length, key_};
  }

  void write(std::uint64_t offset, const Bytes& bytes);
  [[nodiscard]] Bytes read(std::uint64_t offset, std::size_t length) const;
  void set_word(std::uint64_t offset, std::uint64_t value);
  [[nodiscard]] std::uint64_t word(std::uint64_t offset) const;

 private:
  template <typename Visit>
  void for_each_run(std::uint64_t offset, std::size_t length, Visit visit) const;

  Adapter& adapter_;
  const std::uint64_t iova_;
  const std::uint32_t offset_;
  const std::uint8_t page_shift_;
  std::vector<std::uint64_t> memory_;
  std::vector<std::uint64_t> pages_;
  std::uint32_t key_ = 0;
  bool registered_ = true;
};

// A completion of either ABI, with the flags as the kernel has them.
struct Completion : softib_cqe {
  std::uint32_t qpn;
};

struct Cq : Listener {
  Cq(Adapter& adapter, std::uint32_t entries);
  ~Cq();

  std::optional<Completion> poll();
  std::vector<Completion> poll_all();
  int resize(
      std::uint32_t entries, const std::function<void()>& between_steps = [] {});

  const bool user;
  RingMemory memory;
  softib_hw_cq* hw = nullptr;
};

struct Srq : Listener {
  static constexpr std::uint32_t kMaxSge = 2;

  Srq(Adapter& adapter, std::uint32_t entries, std::optional<std::uint32_t> pdn = {});
  ~Srq();

  void post(std::uint64_t wr_id, const std::vector<softib_sge>& sges);
  int resize(
      std::uint32_t entries, const std::function<void()>& between_steps = [] {});

  const bool user;
  RingMemory memory;
  softib_hw_srq* hw = nullptr;
};

struct Send {
  softib_send_wqe wr{};
  std::vector<softib_sge> sges = {};
  Bytes inline_data = {};
  std::uint32_t ah_num = 0;  // A user's QP makes a handle from wr.ud.av if this is 0.
};

// Signalled requests.
Send request(softib_wr_opcode opcode, std::vector<softib_sge> sges, std::uint64_t wr_id = 0);
Send rdma(softib_wr_opcode opcode, std::vector<softib_sge> sges, const Mr& remote,
          std::uint64_t offset = 0, std::uint64_t wr_id = 0);

// What a connection is made with: the attributes of RTR and RTS together.
softib_hw_qp_attr path_to(std::uint16_t dlid, std::uint32_t dest_qpn);

struct Qp : Listener {
  static constexpr std::uint32_t kQKey = 0x1234;

  struct Options {
    softib_qp_type type = SOFTIB_QPT_RC;
    std::uint32_t depth = 63;
    std::uint32_t max_sge = 4;
    std::uint32_t max_inline = 64;
    Srq* srq = nullptr;
    std::uint8_t port = 1;
    bool signal_all = false;
  };

  Qp(Adapter& owner, Cq& send_cq, Cq& recv_cq, const Options& options);
  ~Qp();

  // From the present state, with the attributes in the mask.
  int modify(softib_qp_state state, softib_hw_qp_attr attr = {}, std::uint32_t mask = 0);
  // From Reset, through each state up to the one given.
  void connect(const softib_hw_qp_attr& attr, softib_qp_state state = SOFTIB_QPS_RTS);
  [[nodiscard]] softib_hw_qp_attr query() const;
  [[nodiscard]] softib_qp_state state() const { return softib_hw_qp_state(hw); }

  void enqueue(const Send& send);
  int doorbell();
  void post(const Send& send);
  void post_recv(std::uint64_t wr_id, const std::vector<softib_sge>& sges);

  Adapter& adapter;
  const softib_qp_type type;
  RingMemory send_memory;
  RingMemory recv_memory;
  softib_hw_qp* hw = nullptr;
  std::uint32_t qpn = 0;
};

}  // namespace softib::driver
