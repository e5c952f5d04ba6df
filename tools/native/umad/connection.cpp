// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "umad/connection.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "protocol.hpp"

namespace softib::umad {
namespace {

std::atomic<bool> connected = false;
std::atomic<bool> explained = false;

// A program tries many calls before it gives up, and they fail alike.
void explain(const char* cause) {
  if (cause[0] != '\0' && !explained.exchange(true)) {
    std::fprintf(stderr, "softib: %s\n", cause);
  }
}

const char* variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && value[0] != '\0' ? value : nullptr;
}

// Null, or why not.
const char* greet(int socket) {
  sockaddr_un address{AF_UNIX, {}};
  if (host_directory() == nullptr) {
    return "this libibumad works only inside \"softib run\"";
  }
  std::snprintf(address.sun_path, sizeof(address.sun_path), "%s/%s", host_directory(),
                native::kUmadSocket);
  if (TEMP_FAILURE_RETRY(connect(socket, reinterpret_cast<sockaddr*>(&address), sizeof(address))) !=
      0) {
    return errno == EACCES ? "the fabric of this \"softib run\" is another user's"
                           : "the fabric of this \"softib run\" has ended";
  }
  native::Greeting greeting{0, 0};
  if (TEMP_FAILURE_RETRY(recv(socket, &greeting, sizeof(greeting), 0)) <= 0) {
    return "the fabric's host refused: it is another user's, or has no file descriptors left";
  }
  return greeting == native::Greeting{} ? nullptr
                                        : "this libibumad is of another version than the host";
}

}  // namespace

const char* host_directory() { return variable(native::kDirectoryVariable); }
const char* own_ca() { return variable(native::kDeviceVariable); }
bool has_connected() { return connected; }

int connect_to_host() {
  const Uncancellable uncancellable;
  connected = true;
  const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  if (fd < 0) {
    return -errno;
  }
  if (const char* cause = greet(fd)) {
    explain(cause);
    close(fd);
    return fail(ENODEV);
  }
  return fd;
}

native::Call call_on(native::Call::Kind kind, const char* ca_name, int number) {
  native::Call call{kind, static_cast<std::uint32_t>(number), {}, {}};
  ca_name = ca_name != nullptr ? ca_name : own_ca();
  std::snprintf(call.ca.data(), call.ca.size(), "%s", ca_name != nullptr ? ca_name : "");
  return call;
}

int ask(int socket, const native::Call& call, std::span<std::byte> rest, Passed* passed) {
  const Uncancellable uncancellable;
  native::Answer answer{};
  std::array<iovec, 2> parts{{{&answer, sizeof(answer)}, {rest.data(), rest.size()}}};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(Passed))> control{};
  msghdr message{};
  message.msg_iov = parts.data();
  message.msg_iovlen = parts.size();
  message.msg_control = control.data();
  message.msg_controllen = passed != nullptr ? control.size() : 0;
  if (TEMP_FAILURE_RETRY(send(socket, &call, sizeof(call), MSG_NOSIGNAL)) < 0 ||
      TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC)) <= 0) {
    return fail(EIO);
  }
  if (answer.error != 0) {
    explain(answer.cause.data());
    return fail(answer.error);
  }
  if (passed != nullptr) {
    passed->fill(-1);
    if (cmsghdr* rights = CMSG_FIRSTHDR(&message)) {
      std::memcpy(passed->data(), CMSG_DATA(rights),
                  std::min(sizeof(*passed), rights->cmsg_len - CMSG_LEN(0)));
    }
  }
  return static_cast<int>(answer.value);
}

int ask_once(const native::Call& call, std::span<std::byte> rest) {
  const Uncancellable uncancellable;
  const int socket = connect_to_host();
  if (socket < 0) {
    return socket;
  }
  const int result = ask(socket, call, rest);
  close(socket);
  return result;
}

}  // namespace softib::umad
