// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The events that a subnet manager's Sets raise. The tests send those Sets to softib1's port 2.
#include <fcntl.h>
#include <rdma/ib_user_mad.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <fstream>

#include "endpoint.hpp"

namespace verbs {
namespace {

constexpr std::uint8_t kPort = 2;
constexpr std::uint8_t kDirectedRoute = 0x81;
constexpr std::uint8_t kGet = 1;
constexpr std::uint8_t kSet = 2;
constexpr std::uint8_t kPortInfo = 0x15;
constexpr std::uint8_t kPKeyTable = 0x16;

using Attribute = std::array<std::uint8_t, 64>;

// A directed-route SMP of no hops, IBA 14.2.1.2.
struct Smp {
  std::array<std::uint8_t, 3> versions_and_class{1, kDirectedRoute, 1};
  std::uint8_t method = 0;
  std::array<std::uint8_t, 2> status{};
  std::array<std::uint8_t, 10> hops_and_transaction{};
  std::array<std::uint8_t, 2> attribute_id{};
  std::array<std::uint8_t, 14> modifier_and_key{};
  std::array<std::uint8_t, 32> permissive_lids{0xff, 0xff, 0xff, 0xff};
  Attribute data{};
  std::array<std::uint8_t, 128> paths{};
};
static_assert(sizeof(Smp) == 256);

std::string umad_path() {
  for (const auto& entry : std::filesystem::directory_iterator("/sys/class/infiniband_mad")) {
    const std::string name = entry.path().filename();
    std::string device;
    int port = 0;
    std::ifstream(entry.path() / "ibdev") >> device;
    std::ifstream(entry.path() / "port") >> port;
    if (name.starts_with("umad") && device == "softib1" && port == kPort) {
      return "/dev/infiniband/" + name;
    }
  }
  throw std::runtime_error("the port has no umad device");
}

class PortEvent : public TwoHcas {
 protected:
  void SetUp() override {
    TwoHcas::SetUp();
    ASSERT_EQ(ioctl(fd_, IB_USER_MAD_ENABLE_PKEY), 0);
    ASSERT_EQ(ioctl(fd_, IB_USER_MAD_REGISTER_AGENT, &agent_), 0);
  }

  void TearDown() override { close(fd_); }

  // Flips bits of one byte of an attribute, and then restores it.
  void expect_event_from(std::uint8_t attribute, std::size_t byte, std::uint8_t bits,
                         ibv_event_type event) const {
    Attribute original = exchange(kGet, attribute, {});
    if (attribute == kPortInfo) {
      // States of 0 mean no change.
      original[32] &= 0xf0;
      original[33] &= 0x0f;
    }
    Attribute changed = original;
    changed.at(byte) ^= bits;
    exchange(kSet, attribute, changed);
    far.await_event(event, kPort);
    exchange(kSet, attribute, original);
  }

 private:
  Attribute exchange(std::uint8_t method, std::uint8_t attribute, const Attribute& data) const {
    struct {
      ib_user_mad_hdr header;
      Smp smp;
    } mad{{.id = agent_.id, .timeout_ms = 10000, .lid = 0xffff},
          {.method = method, .attribute_id = {0, attribute}, .data = data}};
    mad.smp.hops_and_transaction.back() = ++transactions_;
    check(write(fd_, &mad, sizeof(mad)) == sizeof(mad) ? 0 : errno, "sending an SMP");
    check(read(fd_, &mad, sizeof(mad)) == sizeof(mad) ? 0 : errno, "reading its reply");
    EXPECT_EQ(mad.header.status, 0U);
    EXPECT_EQ(mad.smp.status[1], 0);
    return mad.smp.data;
  }

  int fd_ = open(umad_path().c_str(), O_RDWR | O_CLOEXEC);
  ib_user_mad_reg_req agent_{};
  mutable std::uint8_t transactions_ = 0;
};

// The offsets are those of PortInfo, IBA 14.2.5.6.
TEST_F(PortEvent, NewLid) { expect_event_from(kPortInfo, 16, 0x10, IBV_EVENT_LID_CHANGE); }
TEST_F(PortEvent, NewManager) { expect_event_from(kPortInfo, 18, 0x10, IBV_EVENT_SM_CHANGE); }

TEST_F(PortEvent, Reregistration) {
  expect_event_from(kPortInfo, 51, 0x80, IBV_EVENT_CLIENT_REREGISTER);
}

TEST_F(PortEvent, NewPKey) { expect_event_from(kPKeyTable, 63, 0x77, IBV_EVENT_PKEY_CHANGE); }

}  // namespace
}  // namespace verbs
