// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "control/unix_socket.hpp"

#include <linux/netlink.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "descriptor.hpp"
#include "error.hpp"
#include "protocol.hpp"

namespace softib::cli {
namespace {

static_assert(native::kMaxDatagramBytes <= kDatagramBytes);

class UnixSocket final : public Transport {
 public:
  explicit UnixSocket(const std::filesystem::path& directory)
      : socket_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)) {
    sockaddr_un address{};
    address.sun_family = AF_UNIX;
    (directory / native::kControlSocket)
        .native()
        .copy(address.sun_path, sizeof(address.sun_path) - 1);
    if (fd() < 0 ||
        connect(fd(), static_cast<sockaddr*>(static_cast<void*>(&address)), sizeof(address)) != 0) {
      refuse(directory, errno);
    }
    native::Greeting greeting;
    const ssize_t size = recv(fd(), &greeting, sizeof(greeting), MSG_TRUNC);
    if (size <= 0) {
      refuse(directory, std::filesystem::exists(directory) ? EACCES : ENOENT);
    }
    if (size != sizeof(greeting) || greeting != native::Greeting{}) {
      throw Error("this `softib run` is of another version of softib; use the command that it has");
    }
  }

  [[nodiscard]] std::uint16_t family() const override { return native::kFamily; }
  [[nodiscard]] int fd() const override { return socket_.get(); }

  // If the host has gone, the next receive() says so.
  void send(std::string_view datagram) override {
    if (TEMP_FAILURE_RETRY(::send(fd(), datagram.data(), datagram.size(), MSG_NOSIGNAL)) < 0 &&
        errno != EPIPE && errno != ECONNRESET) {
      throw Error("can't send to the fabric: {}", errno_text(errno));
    }
  }

  Received receive(std::span<char> buffer) override {
    const ssize_t size = recv(fd(), buffer.data(), buffer.size(), 0);
    if (size < 0 && errno == EINTR) {
      return {};
    }
    if (size <= 0) {
      return {.status = Status::kClosed};
    }
    nlmsghdr header{};
    std::memcpy(&header, buffer.data(), sizeof(header));
    if (header.nlmsg_type == NLMSG_OVERRUN) {
      return {.status = Status::kOverrun};
    }
    return {.size = static_cast<std::size_t>(size)};
  }

  bool join(Group group) override {
    set_membership(group, true);
    // An ACK could be behind events that the caller is to read, so this waits until the host has
    // taken the message.
    for (int unread = 0; ioctl(fd(), SIOCOUTQ, &unread) == 0 && unread != 0;) {
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
    return true;
  }

  void leave(Group group) override { set_membership(group, false); }

  // The host queues what a reader has yet to take.
  void grow_receive_buffer(int /*bytes*/) override {}

 private:
  [[noreturn]] static void refuse(const std::filesystem::path& directory, int error) {
    const std::string variable =
        fmt::format("{}={}", native::kDirectoryVariable, directory.string());
    if (error == ENOENT || error == ECONNREFUSED) {
      throw Error("the `softib run` of {} has ended", variable);
    }
    if (error == EACCES) {
      throw Error("the `softib run` of {} is another user's", variable);
    }
    throw Error("can't reach the `softib run` of {}: {}", variable, errno_text(error));
  }

  void set_membership(Group group, bool member) {
    struct Message {
      nlmsghdr header;
      native::Membership membership;
    } const message{{sizeof(Message), native::kMembershipType, NLM_F_REQUEST, 0, 0},
                    {static_cast<std::uint32_t>(group), member ? 1U : 0U}};
    send({static_cast<const char*>(static_cast<const void*>(&message)), sizeof(message)});
  }

  Descriptor socket_;
};

}  // namespace

std::optional<std::filesystem::path> run_directory() {
  const char* const directory = std::getenv(native::kDirectoryVariable);
  if (directory == nullptr || *directory == '\0') {
    return std::nullopt;
  }
  return directory;
}

std::unique_ptr<Transport> connect_to_native_host(const std::filesystem::path& directory) {
  return std::make_unique<UnixSocket>(directory);
}

}  // namespace softib::cli
