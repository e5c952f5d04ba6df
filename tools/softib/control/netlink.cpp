// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "control/netlink.hpp"

#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <netlink/netlink.h>
#include <rdma/softib_netlink.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <new>

#include "control/socket.hpp"
#include "error.hpp"

namespace softib::cli {
namespace {

class Netlink final : public Transport {
 public:
  Netlink() : socket_(nl_socket_alloc(), nl_socket_free) {
    check(socket_ ? genl_connect(socket_.get()) : -NLE_NOMEM);
    family_ = genl_ctrl_resolve(socket_.get(), SOFTIB_NL_FAMILY_NAME);
    if (family_ == -NLE_OBJ_NOTFOUND) {
      throw Error(
          "the softib module is not loaded; run `modprobe softib` as root, or work inside `softib "
          "run`, which needs neither");
    }
    check(family_);
    require(set_option(SOL_NETLINK, NETLINK_EXT_ACK, 1) &&
            set_option(SOL_NETLINK, NETLINK_CAP_ACK, 1));
  }

  [[nodiscard]] std::uint16_t family() const override {
    return static_cast<std::uint16_t>(family_);
  }
  [[nodiscard]] int fd() const override { return nl_socket_get_fd(socket_.get()); }

  void send(std::string_view datagram) override {
    require(::send(fd(), datagram.data(), datagram.size(), 0) >= 0);
  }

  // libnl's own receive loop allocates for each message and drops extended ACKs.
  Received receive(std::span<char> buffer) override {
    sockaddr_nl sender{};
    socklen_t sender_size = sizeof(sender);
    const ssize_t size =
        recvfrom(fd(), buffer.data(), buffer.size(), 0,
                 static_cast<sockaddr*>(static_cast<void*>(&sender)), &sender_size);
    if (size < 0 && errno == ENOBUFS) {
      return {.status = Status::kOverrun};
    }
    require(size >= 0 || errno == EINTR);
    if (size < 0 || sender.nl_pid != 0) {
      return {};
    }
    const auto* header = static_cast<const nlmsghdr*>(static_cast<void*>(buffer.data()));
    if (nlmsg_ok(header, static_cast<int>(size)) != 0 && announces_removal(*header)) {
      return {.status = Status::kClosed};
    }
    return {.size = static_cast<std::size_t>(size)};
  }

  bool join(Group group) override {
    if (groups_[0] == 0) {
      // Both now: once events arrive, libnl would take them for the controller's answer.
      groups_ = {resolve(SOFTIB_NL_GROUP_EVENTS), resolve(SOFTIB_NL_GROUP_INCIDENTS)};
      // The controller's own group has its number, and tells when the module goes.
      require(set_option(SOL_NETLINK, NETLINK_ADD_MEMBERSHIP, GENL_ID_CTRL));
    }
    const bool joined = set_option(SOL_NETLINK, NETLINK_ADD_MEMBERSHIP, number_of(group));
    require(joined || errno == EPERM);
    return joined;
  }

  void leave(Group group) override {
    require(set_option(SOL_NETLINK, NETLINK_DROP_MEMBERSHIP, number_of(group)));
  }

  void grow_receive_buffer(int bytes) override {
    if (!set_option(SOL_SOCKET, SO_RCVBUFFORCE, bytes)) {
      set_option(SOL_SOCKET, SO_RCVBUF, bytes);
    }
  }

 private:
  static void check(int status) {
    if (status == -NLE_NOMEM) {
      throw std::bad_alloc();
    }
    if (status < 0) {
      throw Error("netlink: {}", nl_geterror(status));
    }
  }

  static void require(bool success) {
    if (!success) {
      throw Error("netlink: {}", errno_text(errno));
    }
  }

  bool set_option(int level, int name, int value) {
    return setsockopt(nl_socket_get_fd(socket_.get()), level, name, &value, sizeof(value)) == 0;
  }

  int resolve(const char* group) {
    const int number = genl_ctrl_resolve_grp(socket_.get(), SOFTIB_NL_FAMILY_NAME, group);
    if (number == -NLE_OBJ_NOTFOUND) {
      throw Error("{}", kModuleIsOlder);
    }
    check(number);
    return number;
  }

  [[nodiscard]] int number_of(Group group) const {
    return groups_.at(static_cast<std::size_t>(group));
  }

  [[nodiscard]] bool announces_removal(const nlmsghdr& header) const {
    return header.nlmsg_type == GENL_ID_CTRL &&
           static_cast<const genlmsghdr*>(nlmsg_data(&header))->cmd == CTRL_CMD_DELFAMILY &&
           Attributes(header, GENL_HDRLEN).get<std::uint16_t>(CTRL_ATTR_FAMILY_ID) == family_;
  }

  std::unique_ptr<nl_sock, void (*)(nl_sock*)> socket_;
  int family_ = 0;
  std::array<int, 2> groups_{};
};

}  // namespace

std::unique_ptr<Transport> connect_to_module() { return std::make_unique<Netlink>(); }

}  // namespace softib::cli
