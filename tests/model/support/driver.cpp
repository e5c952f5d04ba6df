// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "support/driver.hpp"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>
#include <string>
#include <utility>

#include "support/host.hpp"
#include "support/sim.hpp"

namespace softib::driver {
namespace {

void check(int error) {
  if (error != 0) {
    throw Refused(error);
  }
}

Listener& listener(void* context) {
  if (sim::lock_held()) {
    host::fail("the provider was called with a lock held");
  }
  return *static_cast<Listener*>(context);
}

void on_event(void* context, softib_hw_event event) { listener(context).record(event); }

constexpr softib_hw_ops kOps{
    .completion = [](void* context) { ++listener(context).notifications; },
    .cq_event = on_event,
    .qp_event = on_event,
    .srq_event = on_event,
    .port_event = [](void* context, std::uint8_t /*port*/,
                     softib_hw_event event) { static_cast<Listener*>(context)->record(event); },
};

std::size_t cqe_bytes(bool user) { return user ? sizeof(softib_user_cqe) : sizeof(softib_cqe); }

std::size_t recv_bytes(bool user, std::uint32_t max_sge) {
  return (user ? sizeof(softib_user_recv_wqe) : sizeof(softib_recv_wqe)) +
         max_sge * sizeof(softib_sge);
}

std::size_t send_bytes(bool user, const Qp::Options& options) {
  return (user ? sizeof(softib_user_send_wqe) : sizeof(softib_send_wqe)) +
         std::max<std::size_t>(options.max_sge * sizeof(softib_sge), options.max_inline);
}

template <typename Header, typename Item>
void push(RingMemory& memory, const Header& header, const std::vector<Item>& items) {
  // The order is that of ibv_post_send().
  std::byte* slot = memory.end();
  std::memcpy(slot, &header, sizeof(header));
  std::copy(items.begin(), items.end(), reinterpret_cast<Item*>(slot + sizeof(header)));
  if (memory.slot_to_fill() == nullptr) {
    throw Refused(-ENOMEM);
  }
  memory.publish();
}

void push_recv(RingMemory& memory, bool user, std::uint64_t wr_id,
               const std::vector<softib_sge>& sges) {
  const auto count = static_cast<std::uint32_t>(sges.size());
  if (user) {
    push(memory, softib_user_recv_wqe{wr_id, 0, {0, {}, count, {}}}, sges);
  } else {
    push(memory, softib_recv_wqe{wr_id, count, 0}, sges);
  }
}

softib_user_send_wqe to_user(const softib_send_wqe& wr, std::uint32_t ah_num) {
  softib_user_send_wqe user{};
  user.wr_id = wr.wr_id;
  user.opcode = wr.opcode;
  user.send_flags = wr.flags;
  user.ex = wr.ex;
  user.dma = {wr.inline_length, {}, wr.num_sge, {}};
  if (ah_num != 0) {
    user.ud = {wr.ud.remote_qpn, wr.ud.remote_qkey, 0, ah_num};
  } else if (wr.opcode == SOFTIB_WR_BIND_MW) {
    const auto& bind = wr.bind;
    user.mw = {bind.addr, bind.length, bind.mr_lkey, bind.mw_rkey, bind.new_rkey, bind.access};
  } else if (wr.opcode == SOFTIB_WR_ATOMIC_CMP_AND_SWP ||
             wr.opcode == SOFTIB_WR_ATOMIC_FETCH_AND_ADD) {
    user.atomic = {wr.rdma.remote_addr, wr.rdma.compare_add, wr.rdma.swap, wr.rdma.rkey};
  } else {
    user.rdma = {wr.rdma.remote_addr, wr.rdma.rkey};
  }
  return user;
}

Completion from_user(const softib_user_cqe& user) {
  const auto narrow = [](std::uint32_t value) { return static_cast<std::uint8_t>(value); };
  const std::uint32_t flags = (user.wc_flags & (SOFTIB_WC_GRH | SOFTIB_WC_WITH_IMM)) |
                              (user.wc_flags & SOFTIB_USER_WC_WITH_INV) >> 1;
  return {{user.wr_id, nullptr, user.byte_len, user.ex, user.src_qp, user.pkey_index, user.slid,
           narrow(user.status), narrow(user.opcode), narrow(flags), user.sl, user.dlid_path_bits,
           user.port_num},
          user.qp_num};
}

int in_steps(const std::function<int()>& step, const std::function<void()>& between) {
  int error = step();
  for (; error == -EAGAIN; error = step()) {
    between();
  }
  return error;
}

}  // namespace

Refused::Refused(int errno_value)
    : std::runtime_error(std::string("refused: ") + std::strerror(-errno_value)),
      error(errno_value) {}

Bytes pattern(std::size_t length, std::uint32_t seed) {
  Bytes bytes(length);
  for (std::uint8_t& byte : bytes) {
    seed = seed * 1664525 + 1013904223;
    byte = static_cast<std::uint8_t>(seed >> 24);
  }
  return bytes;
}

void Listener::record(softib_hw_event event) {
  const std::lock_guard guard(mutex_);
  events_.push_back(event);
}

Events Listener::take_events() {
  const std::lock_guard guard(mutex_);
  return std::exchange(events_, {});
}

RingMemory::RingMemory(std::uint32_t entries, std::size_t entry_bytes, bool exact) {
  ring_.slots = std::bit_ceil(entries + 1);
  ring_.spare = exact ? ring_.slots - 1 - entries : 0;
  ring_.log2_slot_size = static_cast<std::uint8_t>(std::bit_width(entry_bytes - 1));
  words_.resize((sizeof(softib_ring_header) + (std::size_t{ring_.slots} << ring_.log2_slot_size)) /
                sizeof(words_[0]));
  ring_.header = reinterpret_cast<softib_ring_header*>(words_.data());
}

std::uint32_t RingMemory::used() const {
  return (__atomic_load_n(&ring_.header->producer, __ATOMIC_ACQUIRE) -
          __atomic_load_n(&ring_.header->consumer, __ATOMIC_ACQUIRE)) &
         (ring_.slots - 1);
}

std::byte* RingMemory::slot(std::uint32_t index) {
  return reinterpret_cast<std::byte*>(ring_.header + 1) +
         (std::size_t{index % ring_.slots} << ring_.log2_slot_size);
}

std::byte* RingMemory::slot_to_fill() {
  return used() == ring_.slots - 1 ? nullptr : slot(ring_.header->producer);
}

std::byte* RingMemory::slot_to_read() {
  return used() == 0 ? nullptr : slot(ring_.header->consumer);
}

void RingMemory::publish() {
  std::uint32_t& index = ring_.header->producer;
  __atomic_store_n(&index, (index + 1) % ring_.slots, __ATOMIC_RELEASE);
}

void RingMemory::consume() {
  std::uint32_t& index = ring_.header->consumer;
  __atomic_store_n(&index, (index + 1) % ring_.slots, __ATOMIC_RELEASE);
}

Adapter::Adapter(softib_ca* ca, bool user) : user(user) {
  check(softib_hw_open(ca, &kOps, static_cast<Listener*>(this), &hw));
  if (const int error = softib_hw_alloc_pd(hw, &pdn); error != 0) {
    softib_hw_close(hw);
    throw Refused(error);
  }
  pds_.push_back(pdn);
}

Adapter::~Adapter() {
  for (const std::uint32_t ah_num : ahs_) {
    softib_hw_destroy_ah(hw, ah_num);
  }
  for (const std::uint32_t pd : pds_) {
    softib_hw_free_pd(hw, pd);
  }
  softib_hw_close(hw);
}

std::uint32_t Adapter::alloc_pd() {
  std::uint32_t pd = 0;
  check(softib_hw_alloc_pd(hw, &pd));
  return pds_.emplace_back(pd);
}

std::uint32_t Adapter::create_ah(const softib_av& av, std::optional<std::uint32_t> in_pd) {
  std::uint32_t ah_num = 0;
  check(softib_hw_create_ah(hw, in_pd.value_or(pdn), &av, &ah_num));
  return ahs_.emplace_back(ah_num);
}

Mr::Mr(Adapter& adapter, std::uint64_t length, const Options& options)
    : adapter_(adapter),
      iova_(options.iova),
      offset_(options.offset),
      page_shift_(options.page_shift),
      pages_(((options.offset + length) >> page_shift_) + 1) {
  const std::size_t distinct = std::min(pages_.size(), options.most_pages);
  memory_.resize((distinct << page_shift_) / sizeof(memory_[0]));
  for (std::size_t i = 0; i < pages_.size(); ++i) {
    pages_[i] = reinterpret_cast<std::uintptr_t>(memory_.data()) +
                ((distinct - 1 - i % distinct) << page_shift_);
  }
  const softib_hw_mr_params params{pages_.data(),  pages_.size(), iova_,
                                   length,         offset_,       options.pdn.value_or(adapter.pdn),
                                   options.access, page_shift_};
  check(softib_hw_create_mr(adapter.hw, &params, &key_));
}

Mr::~Mr() {
  if (registered_ && deregister() != 0) {
    host::fail("a region could not be destroyed");
  }
}

int Mr::deregister() {
  const int error = softib_hw_destroy_key(adapter_.hw, key_);
  registered_ = error != 0;
  return error;
}

template <typename Visit>
void Mr::for_each_run(std::uint64_t offset, std::size_t length, Visit visit) const {
  const std::size_t page_size = std::size_t{1} << page_shift_;
  for (std::size_t done = 0; done < length;) {
    const std::uint64_t position = offset_ + offset + done;
    const std::size_t size = std::min(length - done, page_size - position % page_size);
    visit(reinterpret_cast<std::uint8_t*>(pages_.at(position / page_size) + position % page_size),
          done, size);
    done += size;
  }
}

void Mr::write(std::uint64_t offset, const Bytes& bytes) {
  for_each_run(offset, bytes.size(), [&](std::uint8_t* memory, std::size_t done, std::size_t size) {
    std::memcpy(memory, &bytes[done], size);
  });
}

Bytes Mr::read(std::uint64_t offset, std::size_t length) const {
  Bytes bytes(length);
  for_each_run(offset, length, [&](const std::uint8_t* memory, std::size_t done, std::size_t size) {
    std::memcpy(&bytes[done], memory, size);
  });
  return bytes;
}

void Mr::set_word(std::uint64_t offset, std::uint64_t value) {
  Bytes bytes(sizeof(value));
  std::memcpy(bytes.data(), &value, sizeof(value));
  write(offset, bytes);
}

std::uint64_t Mr::word(std::uint64_t offset) const {
  std::uint64_t value = 0;
  std::memcpy(&value, read(offset, sizeof(value)).data(), sizeof(value));
  return value;
}

Cq::Cq(Adapter& adapter, std::uint32_t entries)
    : user(adapter.user), memory(entries, cqe_bytes(user), adapter.strict()) {
  const softib_hw_cq_params params{memory.ring(), static_cast<Listener*>(this), user};
  check(softib_hw_create_cq(adapter.hw, &params, &hw));
}

Cq::~Cq() { softib_hw_destroy_cq(hw); }

std::optional<Completion> Cq::poll() {
  const std::byte* slot = memory.slot_to_read();
  if (slot == nullptr) {
    return std::nullopt;
  }
  Completion completion{};
  if (user) {
    completion = from_user(*reinterpret_cast<const softib_user_cqe*>(slot));
  } else {
    const auto& cqe = *reinterpret_cast<const softib_cqe*>(slot);
    completion = {cqe, static_cast<Qp*>(static_cast<Listener*>(cqe.qp_context))->qpn};
  }
  memory.consume();
  return completion;
}

std::vector<Completion> Cq::poll_all() {
  std::vector<Completion> completions;
  while (const std::optional<Completion> completion = poll()) {
    completions.push_back(*completion);
  }
  return completions;
}

int Cq::resize(std::uint32_t entries, const std::function<void()>& between_steps) {
  RingMemory next(entries, cqe_bytes(user));
  softib_hw_resize move{next.ring(), 0, false};
  const int error = in_steps([&] { return softib_hw_resize_cq(hw, &move); }, between_steps);
  if (error == 0) {
    memory = std::move(next);
  }
  return error;
}

Srq::Srq(Adapter& adapter, std::uint32_t entries, std::optional<std::uint32_t> pdn)
    : user(adapter.user), memory(entries, recv_bytes(user, kMaxSge), adapter.strict()) {
  const softib_hw_srq_params params{memory.ring(), static_cast<Listener*>(this),
                                    pdn.value_or(adapter.pdn), kMaxSge, user};
  check(softib_hw_create_srq(adapter.hw, &params, &hw));
}

Srq::~Srq() { softib_hw_destroy_srq(hw); }

void Srq::post(std::uint64_t wr_id, const std::vector<softib_sge>& sges) {
  push_recv(memory, user, wr_id, sges);
}

int Srq::resize(std::uint32_t entries, const std::function<void()>& between_steps) {
  RingMemory next(entries, recv_bytes(user, kMaxSge), memory.ring().spare != 0);
  softib_hw_resize move{next.ring(), 0, false};
  const int error =
      in_steps([&] { return softib_hw_modify_srq(hw, &move, nullptr); }, between_steps);
  if (error == 0) {
    memory = std::move(next);
  }
  return error;
}

Send request(softib_wr_opcode opcode, std::vector<softib_sge> sges, std::uint64_t wr_id) {
  Send send{.sges = std::move(sges)};
  send.wr.wr_id = wr_id;
  send.wr.opcode = opcode;
  send.wr.flags = SOFTIB_SEND_SIGNALED;
  return send;
}

Send rdma(softib_wr_opcode opcode, std::vector<softib_sge> sges, const Mr& remote,
          std::uint64_t offset, std::uint64_t wr_id) {
  Send send = request(opcode, std::move(sges), wr_id);
  send.wr.rdma = {remote.address(offset), 0, 0, remote.key()};
  return send;
}

softib_hw_qp_attr path_to(std::uint16_t dlid, std::uint32_t dest_qpn) {
  softib_hw_qp_attr attr{};
  attr.av.dlid = dlid;
  attr.av.port = attr.port = 1;
  attr.qkey = Qp::kQKey;
  attr.dest_qpn = dest_qpn;
  attr.access = kAllRights;
  attr.path_mtu = 3;
  attr.max_rd_atomic = attr.max_dest_rd_atomic = SOFTIB_MAX_RD_ATOMIC;
  attr.min_rnr_timer = 12;
  attr.timeout = 14;
  attr.retry_cnt = attr.rnr_retry = 7;
  return attr;
}

Qp::Qp(Adapter& owner, Cq& send_cq, Cq& recv_cq, const Options& options)
    : adapter(owner),
      type(options.type),
      send_memory(options.depth, send_bytes(owner.user, options), owner.strict()),
      recv_memory(options.depth, recv_bytes(owner.user, options.max_sge), owner.strict()) {
  const softib_hw_qp_params params{
      .send_ring = send_memory.ring(),
      .recv_ring = recv_memory.ring(),
      .send_cq = send_cq.hw,
      .recv_cq = recv_cq.hw,
      .srq = options.srq != nullptr ? options.srq->hw : nullptr,
      .context = static_cast<Listener*>(this),
      .pdn = adapter.pdn,
      .max_send_sge = options.max_sge,
      .max_recv_sge = options.max_sge,
      .max_inline = options.max_inline,
      .type = static_cast<std::uint8_t>(type),
      .port = options.port,
      .signal_all = options.signal_all,
      .user = adapter.user,
      .process = adapter.user ? kProcess : softib_process{},
  };
  check(softib_hw_create_qp(adapter.hw, &params, &hw, &qpn));
}

Qp::~Qp() { softib_hw_destroy_qp(hw); }

int Qp::modify(softib_qp_state state, softib_hw_qp_attr attr, std::uint32_t mask) {
  attr.cur_state = this->state();
  attr.state = state;
  return softib_hw_modify_qp(hw, &attr, mask | SOFTIB_QP_STATE);
}

void Qp::connect(const softib_hw_qp_attr& attr, softib_qp_state state) {
  const bool connected = type == SOFTIB_QPT_RC || type == SOFTIB_QPT_UC;
  constexpr std::uint32_t kPath = SOFTIB_QP_AV | SOFTIB_QP_PATH_MTU | SOFTIB_QP_DEST_QPN |
                                  SOFTIB_QP_RQ_PSN | SOFTIB_QP_MAX_DEST_RD_ATOMIC |
                                  SOFTIB_QP_MIN_RNR_TIMER;
  constexpr std::uint32_t kRetries =
      SOFTIB_QP_TIMEOUT | SOFTIB_QP_RETRY_CNT | SOFTIB_QP_RNR_RETRY | SOFTIB_QP_MAX_QP_RD_ATOMIC;
  check(modify(SOFTIB_QPS_INIT, attr,
               SOFTIB_QP_PKEY_INDEX | SOFTIB_QP_PORT |
                   (connected ? SOFTIB_QP_ACCESS_FLAGS : SOFTIB_QP_QKEY)));
  if (state >= SOFTIB_QPS_RTR) {
    check(modify(SOFTIB_QPS_RTR, attr, connected ? kPath : 0));
  }
  if (state >= SOFTIB_QPS_RTS) {
    check(modify(SOFTIB_QPS_RTS, attr, SOFTIB_QP_SQ_PSN | (connected ? kRetries : 0)));
  }
}

softib_hw_qp_attr Qp::query() const {
  softib_hw_qp_attr attr{};
  softib_hw_query_qp(hw, &attr);
  return attr;
}

void Qp::enqueue(const Send& send) {
  softib_send_wqe wr = send.wr;
  wr.num_sge = static_cast<std::uint8_t>(send.sges.size());
  wr.inline_length = static_cast<std::uint32_t>(send.inline_data.size());
  wr.flags |= send.inline_data.empty() ? 0 : SOFTIB_SEND_INLINE;
  const auto push_with_data = [&](const auto& header) {
    if (send.inline_data.empty()) {
      push(send_memory, header, send.sges);
    } else {
      push(send_memory, header, send.inline_data);
    }
  };
  if (!adapter.user) {
    push_with_data(wr);
    return;
  }
  const bool needs_ah = type == SOFTIB_QPT_UD && send.ah_num == 0 && wr.ud.av.port != 0;
  push_with_data(to_user(wr, needs_ah ? adapter.create_ah(wr.ud.av) : send.ah_num));
}

int Qp::doorbell() {
  if (adapter.user) {
    return softib_hw_run_send_queue(hw);
  }
  softib_hw_kick_send_queue(hw);
  return 0;
}

void Qp::post(const Send& send) {
  try {
    enqueue(send);
  } catch (const Refused&) {
    doorbell();
    throw;
  }
  check(doorbell());
}

void Qp::post_recv(std::uint64_t wr_id, const std::vector<softib_sge>& sges) {
  push_recv(recv_memory, adapter.user, wr_id, sges);
  if (!adapter.user) {
    softib_hw_kick_recv_queue(hw);
  }
}

}  // namespace softib::driver
