// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "verbs.hpp"

#include <endian.h>
#include <gtest/gtest.h>
#include <poll.h>
#include <rdma/ib_user_verbs.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <random>
#include <stdexcept>
#include <system_error>
#include <thread>

namespace verbs {
namespace {

using namespace std::chrono_literals;

ibv_context* open_device(const std::string& name) {
  int count = 0;
  const std::unique_ptr<ibv_device*, decltype(&ibv_free_device_list)> list(
      ibv_get_device_list(&count), ibv_free_device_list);
  for (ibv_device* device : std::span(list.get(), count)) {
    if (name == ibv_get_device_name(device)) {
      return ibv_open_device(device);
    }
  }
  throw std::runtime_error("there is no device " + name);
}

const void* object_of(const ibv_async_event& event) {
  switch (event.event_type) {
    case IBV_EVENT_CQ_ERR:
      return event.element.cq;
    case IBV_EVENT_SRQ_ERR:
    case IBV_EVENT_SRQ_LIMIT_REACHED:
      return event.element.srq;
    case IBV_EVENT_QP_LAST_WQE_REACHED:
      return event.element.qp;
    default:
      return event.event_type <= IBV_EVENT_PATH_MIG_ERR ? event.element.qp : nullptr;
  }
}

}  // namespace

void check(int error, const char* what) {
  if (error != 0) {
    throw std::system_error(error, std::generic_category(), what);
  }
}

void await(const char* what, const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw std::runtime_error(std::string("gave up waiting for ") + what);
    }
    std::this_thread::sleep_for(200us);
  }
}

void settle() { std::this_thread::sleep_for(30ms); }

void run(const std::string& command) {
  if (std::system(command.c_str()) != 0) {
    throw std::runtime_error("failed: " + command);
  }
}

int status_of(const std::function<int()>& child) {
  const pid_t pid = fork();
  if (pid == 0) {
    _exit(child());
  }
  int status = -1;
  waitpid(pid, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

int ring_doorbell(const ibv_qp* qp) {
  ib_uverbs_post_send_resp response{};
  struct {
    ib_uverbs_cmd_hdr header;
    std::uint64_t response;
    std::uint32_t qp_handle, wr_count, sge_count, wqe_size;
  } command{{IB_USER_VERBS_CMD_POST_SEND, sizeof(command) / 4, sizeof(response) / 4},
            reinterpret_cast<std::uintptr_t>(&response),
            qp->handle,
            0,
            0,
            sizeof(ibv_send_wr)};
  return write(qp->context->cmd_fd, &command, sizeof(command)) > 0 ? 0 : errno;
}

bool readable(int fd, int timeout_ms) {
  pollfd request{.fd = fd, .events = POLLIN};
  return poll(&request, 1, timeout_ms) == 1 && (request.revents & POLLIN) != 0;
}

Hca::Hca(const std::string& name)
    : context_(own(open_device(name))), pd_(own(ibv_alloc_pd(context()))) {}

ibv_device_attr Hca::limits() const {
  ibv_device_attr attr{};
  check(ibv_query_device(context(), &attr), "ibv_query_device");
  return attr;
}

ibv_port_attr Hca::port(std::uint8_t number) const {
  ibv_port_attr attr{};
  check(ibv_query_port(context(), number, &attr), "ibv_query_port");
  return attr;
}

ibv_gid Hca::gid(std::uint8_t port) const {
  ibv_gid gid{};
  check(ibv_query_gid(context(), port, 0, &gid) == 0 ? 0 : errno, "ibv_query_gid");
  return gid;
}

std::uint16_t Hca::p_key_index(std::uint16_t p_key) const {
  const int index = ibv_get_pkey_index(context(), 1, htobe16(p_key));
  check(index >= 0 ? 0 : ENOENT, "looking up a P_Key");
  return static_cast<std::uint16_t>(index);
}

Owned<ibv_cq> Hca::create_cq(int entries, ibv_comp_channel* channel, int vector) const {
  return own(ibv_create_cq(context(), entries, nullptr, channel, vector));
}

std::optional<ibv_async_event> Hca::take_event() const {
  ibv_async_event event{};
  if (!readable(context()->async_fd, 0) || ibv_get_async_event(context(), &event) != 0) {
    return std::nullopt;
  }
  ibv_ack_async_event(&event);
  return event;
}

std::optional<ibv_async_event> Hca::take_object_event() const {
  std::optional<ibv_async_event> event = take_event();
  while (event && object_of(*event) == nullptr) {
    event = take_event();
  }
  return event;
}

void Hca::expect_event(ibv_event_type type, const void* object) const {
  std::optional<ibv_async_event> event;
  await(ibv_event_type_str(type), [&] { return (event = take_object_event()).has_value(); });
  EXPECT_STREQ(ibv_event_type_str(event->event_type), ibv_event_type_str(type));
  EXPECT_EQ(object_of(*event), object);
}

void Hca::expect_no_event() const {
  settle();
  if (const auto event = take_object_event()) {
    ADD_FAILURE() << "unexpected event: " << ibv_event_type_str(event->event_type);
  }
}

void Hca::await_event(ibv_event_type type, int port) const {
  await(ibv_event_type_str(type), [&] {
    const auto event = take_event();
    return event && event->event_type == type && (port == 0 || event->element.port_num == port);
  });
}

Memory::Memory(std::size_t length, int mmap_flags) {
  void* start = mmap(nullptr, length, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | mmap_flags, -1, 0);
  check(start != MAP_FAILED ? 0 : errno, "mmap");
  bytes_ = {static_cast<std::uint8_t*>(start), length};
}

Memory::~Memory() { munmap(bytes_.data(), bytes_.size()); }

std::uint64_t& Memory::word(std::size_t offset) const {
  return *reinterpret_cast<std::uint64_t*>(&bytes_[offset]);
}

std::uint64_t Memory::address(std::size_t offset) const {
  return reinterpret_cast<std::uintptr_t>(bytes_.data()) + offset;
}

void Memory::fill() const {
  // A prime period, so that no misplaced packet or page can look right.
  constexpr std::size_t kPeriod = 1021;
  static std::minstd_rand random;  // Unseeded, so that runs repeat.

  std::size_t done = std::min(kPeriod, bytes_.size());
  std::ranges::generate(bytes_.first(done), [] { return 1 + random() % 255; });
  for (; done < bytes_.size(); done *= 2) {
    std::memcpy(&bytes_[done], bytes_.data(), std::min(done, bytes_.size() - done));
  }
}

void Memory::clear() const { std::memset(bytes_.data(), 0, bytes_.size()); }

Region::Region(ibv_pd* pd, std::size_t length, unsigned access)
    : Memory(length), mr_(own(ibv_reg_mr_iova2(pd, bytes().data(), length, address(), access))) {}

bool same(std::span<const std::uint8_t> a, std::span<const std::uint8_t> b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size()) == 0;
}

bool all_zero(std::span<const std::uint8_t> bytes) {
  return bytes.empty() || (bytes[0] == 0 && same(bytes.first(bytes.size() - 1), bytes.subspan(1)));
}

ibv_wc expect_completion(ibv_cq* cq, std::uint64_t wr_id, ibv_wc_status status) {
  ibv_wc wc{};
  await("a completion", [&] { return ibv_poll_cq(cq, 1, &wc) == 1; });
  EXPECT_EQ(wc.wr_id, wr_id);
  EXPECT_STREQ(ibv_wc_status_str(wc.status), ibv_wc_status_str(status)) << "request " << wr_id;
  return wc;
}

void expect_no_completion(ibv_cq* cq) {
  settle();
  ibv_wc wc{};
  EXPECT_EQ(ibv_poll_cq(cq, 1, &wc), 0)
      << "request " << wc.wr_id << ": " << ibv_wc_status_str(wc.status);
}

}  // namespace verbs
