// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "command/loopback.hpp"

#include <linux/genetlink.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <cstring>
#include <deque>

#include "support/sim.hpp"

namespace softib::cli {
namespace {

constexpr std::uint16_t kLoopbackFamily = 77;

template <typename T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

std::string framed(std::uint16_t type, std::uint32_t seq, const std::string& body) {
  return bytes_of(
             nlmsghdr{static_cast<std::uint32_t>(NLMSG_LENGTH(body.size())), type, 0, seq, 0}) +
         body;
}

std::string framed(const driver::ControlMessage& message, std::uint32_t seq) {
  return framed(kLoopbackFamily, seq,
                bytes_of(genlmsghdr{message.command, 1, 0}) + message.attributes);
}

}  // namespace

class Loopback::Connection final : public Transport {
 public:
  explicit Connection(Loopback& owner) : owner_(owner), client_(owner.host) {
    owner_.connections_.push_back(this);
  }
  ~Connection() override {
    owner_.connections_.remove(this);
    owner_.deliver_events();
    close(fd_);
  }

  [[nodiscard]] std::uint16_t family() const override { return kLoopbackFamily; }
  [[nodiscard]] int fd() const override { return fd_; }
  void grow_receive_buffer(int /*bytes*/) override {}

  void send(std::string_view datagram) override {
    nlmsghdr header{};
    std::memcpy(&header, datagram.data(), sizeof(header));
    const auto command = static_cast<std::uint8_t>(datagram.at(NLMSG_HDRLEN));
    const std::string attributes(datagram.substr(NLMSG_HDRLEN + GENL_HDRLEN));
    if (owner_.before_request) {
      owner_.before_request(command);
    }
    const driver::ControlAnswer answer = (header.nlmsg_flags & NLM_F_DUMP) != 0
                                             ? client_.dump(command, attributes)
                                             : client_.call(command, attributes);
    sim::run();
    owner_.deliver_events();
    owner_.replies += answer.replies.size();
    for (const driver::ControlMessage& reply : answer.replies) {
      push(framed(reply, header.nlmsg_seq));
    }
    const nlattr text{static_cast<std::uint16_t>(NLA_HDRLEN + answer.text.size()),
                      NLMSGERR_ATTR_MSG};
    push(framed(NLMSG_ERROR, header.nlmsg_seq,
                bytes_of(nlmsgerr{-answer.error, header}) + bytes_of(text) + answer.text));
  }

  Received receive(std::span<char> buffer) override {
    // As with netlink, an overrun is told before what is still queued.
    if (std::exchange(overrun_, false)) {
      return {.status = Status::kOverrun};
    }
    eventfd_t one = 0;
    if (eventfd_read(fd_, &one) != 0) {
      throw Error("the reader would wait for ever");
    }
    const std::size_t size = queue_.front().copy(buffer.data(), buffer.size());
    queue_.pop_front();
    return {.size = size};
  }

  bool join(Group group) override {
    set_member(group, group == Group::kEvents || owner_.privileged);
    return member.at(static_cast<std::size_t>(group));
  }
  void leave(Group group) override { set_member(group, false); }

  void offer(const driver::ControlMessage& event) {
    if (queue_.size() < owner_.queue_limit) {
      push(framed(event, 0));
    } else {
      overrun_ = true;
    }
  }

  std::array<bool, SOFTIB_GROUP_COUNT> member{};

 private:
  void set_member(Group group, bool is) {
    member.at(static_cast<std::size_t>(group)) = is;
    owner_.deliver_events();
  }

  void push(std::string datagram) {
    queue_.push_back(std::move(datagram));
    eventfd_write(fd_, 1);
  }

  Loopback& owner_;
  driver::ControlClient client_;
  const int fd_ = eventfd(0, EFD_SEMAPHORE | EFD_NONBLOCK | EFD_CLOEXEC);
  std::deque<std::string> queue_;
  bool overrun_ = false;
};

std::unique_ptr<Transport> Loopback::connect() { return std::make_unique<Connection>(*this); }

void Loopback::deliver_events() {
  for (std::size_t group = 0; group < host.events.size(); ++group) {
    const std::vector<driver::ControlMessage> events = std::exchange(host.events.at(group), {});
    host.listening.at(group) = false;
    for (Connection* connection : connections_) {
      if (connection->member.at(group)) {
        host.listening.at(group) = true;
        std::ranges::for_each(events, [&](const auto& event) { connection->offer(event); });
      }
    }
  }
}

void Loopback::load(const std::string& text, const LoadOptions& options) {
  cli::load(fabric, plan_load(parse_topology(text, "f"), options));
}

std::vector<Change> Loopback::update(const std::string& text, const LoadOptions& options) {
  return cli::update(fabric, parse_topology(text, "f"), options).changes;
}

std::string Loopback::scenario() {
  Topology live = fabric.snapshot();
  fabric.read_growths(live);
  const FabricInfo info = fabric.info();
  return write_scenario(live, info.defaults, info.rate);
}

std::string failure_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace softib::cli
