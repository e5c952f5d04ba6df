// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "host/control_client.hpp"

#include <linux/genetlink.h>
#include <rdma/softib_netlink.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstring>

#include "host/host.hpp"
#include "protocol.hpp"

namespace softib::native {
namespace {

// What a dump adds in one turn, once the queue is empty.
constexpr std::size_t kDumpTurnBytes = 4 * kMaxDatagramBytes;

template <typename T>
std::string_view view_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

template <typename T>
T first_in(std::string_view bytes) {
  T value{};
  std::memcpy(&value, bytes.data(), sizeof(value));
  return value;
}

bool is_dump(const nlmsghdr& header) { return (header.nlmsg_flags & NLM_F_DUMP) == NLM_F_DUMP; }

}  // namespace

ControlClient::ControlClient(Host& host, Fd connection)
    : softib_client{},
      host_(host),
      socket_(host.loop(), std::move(connection), EPOLLIN,
              [this](std::uint32_t events) { on_ready(events); }) {}

ControlClient::~ControlClient() {
  softib_control_close(host_.control(), this);
  for (const softib_group group : {SOFTIB_GROUP_EVENTS, SOFTIB_GROUP_INCIDENTS}) {
    std::erase(host_.members(group), this);
  }
}

void ControlClient::end() {
  ended_ = true;
  host_.reap_soon();
}

void ControlClient::on_ready(std::uint32_t events) {
  if (ended_) {
    return;
  }
  if ((events & EPOLLIN) != 0) {
    read_requests();
  } else if ((events & (EPOLLHUP | EPOLLERR)) != 0) {
    return end();
  }
  if (dump_ && datagrams_.empty()) {
    continue_dump();
  }
  flush();
}

void ControlClient::read_requests() {
  std::array<char, kMaxDatagramBytes> buffer;
  const ssize_t size = recv(socket_.fd(), buffer.data(), buffer.size(), MSG_TRUNC);
  if (size < 0 && errno == EAGAIN) {
    return;
  }
  if (size <= 0 || static_cast<std::size_t>(size) > buffer.size()) {
    return end();
  }
  // As netlink does, this passes over what is no message.
  for (std::string_view rest(buffer.data(), size); rest.size() >= NLMSG_HDRLEN;) {
    const auto header = first_in<nlmsghdr>(rest);
    if (header.nlmsg_len < NLMSG_HDRLEN || header.nlmsg_len > rest.size()) {
      return;
    }
    carry_out(header, rest.substr(NLMSG_HDRLEN, header.nlmsg_len - NLMSG_HDRLEN));
    rest.remove_prefix(std::min<std::size_t>(NLMSG_ALIGN(header.nlmsg_len), rest.size()));
  }
}

void ControlClient::carry_out(const nlmsghdr& header, std::string_view payload) {
  softib_error error{};
  int status = 0;
  if (header.nlmsg_type == kMembershipType) {
    status = set_membership(payload);
  } else if (header.nlmsg_type != kFamily) {
    status = -ENOENT;
  } else if (payload.size() < GENL_HDRLEN) {
    status = -EINVAL;
  } else if (!is_dump(header)) {
    status = serve(header, payload, error);
  } else if (dump_) {
    status = -EBUSY;
  } else {
    dump_ = {header, std::string(payload)};
    return continue_dump();
  }
  if (status != 0 || (header.nlmsg_flags & NLM_F_ACK) != 0) {
    queue_status(NLMSG_ERROR, header, status, error);
  }
}

int ControlClient::set_membership(std::string_view payload) {
  if (payload.size() != sizeof(Membership) ||
      first_in<Membership>(payload).group >= SOFTIB_GROUP_COUNT) {
    return -EINVAL;
  }
  const auto wish = first_in<Membership>(payload);
  std::vector<ControlClient*>& members = host_.members(static_cast<softib_group>(wish.group));
  std::erase(members, this);
  if (wish.member != 0) {
    members.push_back(this);
  }
  return 0;
}

int ControlClient::serve(const nlmsghdr& header, std::string_view payload, softib_error& error) {
  softib_request request{};
  request.message = {payload.data() + GENL_HDRLEN,
                     static_cast<std::uint32_t>(payload.size() - GENL_HDRLEN), header.nlmsg_seq,
                     first_in<genlmsghdr>(payload).cmd};
  request.client = this;
  request.cursor = is_dump(header) ? &dump_->cursor : nullptr;
  request.privileged = true;
  request.reply = [](softib_request* asked, const softib_message* message) {
    auto& self = *static_cast<ControlClient*>(asked->client);
    std::uint16_t flags = 0;
    if (asked->cursor != nullptr) {
      if (self.queued_bytes_ >= kDumpTurnBytes) {
        return -EMSGSIZE;
      }
      const std::uint32_t before = std::exchange(self.dump_->generation, asked->cursor->generation);
      flags = NLM_F_MULTI | (before != 0 && before != self.dump_->generation ? NLM_F_DUMP_INTR : 0);
    }
    self.queue_message(*message, flags);
    return 0;
  };
  const int status = softib_control_serve(host_.control(), &request);
  error = request.error;
  return status;
}

void ControlClient::continue_dump() {
  softib_error error{};
  const int status = serve(dump_->header, dump_->payload, error);
  if (status != -EMSGSIZE) {
    queue_status(NLMSG_DONE, dump_->header, status, error);
    dump_.reset();
  }
}

// Messages that have to wait share datagrams.
void ControlClient::queue(nlmsghdr header, std::string_view first, std::string_view second) {
  header.nlmsg_len = NLMSG_HDRLEN + first.size() + second.size();
  const std::size_t size = NLMSG_ALIGN(header.nlmsg_len);
  const bool is_overrun = header.nlmsg_type == NLMSG_OVERRUN;
  if (std::exchange(overrun_, is_overrun) || is_overrun || datagrams_.empty() ||
      datagrams_.back().size() + size > kMaxDatagramBytes) {
    datagrams_.emplace_back();
  }
  std::string& datagram = datagrams_.back();
  datagram.append(view_of(header)).append(first).append(second);
  datagram.append(size - header.nlmsg_len, '\0');
  queued_bytes_ += size;
}

void ControlClient::queue_message(const softib_message& message, std::uint16_t flags) {
  queue({0, kFamily, flags, message.seq, 0},
        view_of(genlmsghdr{message.cmd, SOFTIB_NL_FAMILY_VERSION, 0}),
        {static_cast<const char*>(message.attrs), message.length});
}

void ControlClient::queue_status(std::uint16_t type, const nlmsghdr& request, int status,
                                 const softib_error& error) {
  std::uint16_t flags = type == NLMSG_DONE ? NLM_F_MULTI : NLM_F_CAPPED;
  if (type == NLMSG_DONE && dump_->generation != 0 &&
      dump_->generation != dump_->cursor.generation) {
    flags |= NLM_F_DUMP_INTR;
  }
  std::string cause;
  if (const std::string_view text = error.text; !text.empty()) {
    const nlattr attribute{static_cast<std::uint16_t>(NLA_HDRLEN + text.size() + 1),
                           NLMSGERR_ATTR_MSG};
    cause.append(view_of(attribute)).append(text).resize(NLA_ALIGN(attribute.nla_len));
    flags |= NLM_F_ACK_TLVS;
  }
  const nlmsgerr outcome{status, request};
  queue({0, type, flags, request.nlmsg_seq, 0},
        type == NLMSG_DONE ? view_of(status) : view_of(outcome), cause);
}

int ControlClient::announce(const softib_message& message) {
  if (queued_bytes_ >= kMaxQueuedBytes) {
    if (!overrun_) {
      queue({0, NLMSG_OVERRUN, 0, 0, 0}, {}, {});
    }
    return -ENOBUFS;
  }
  const bool was_empty = datagrams_.empty();
  queue_message(message, 0);
  if (was_empty) {
    flush();
  }
  return 0;
}

void ControlClient::flush() {
  for (; !datagrams_.empty(); datagrams_.pop_front()) {
    const std::string& datagram = datagrams_.front();
    if (send(socket_.fd(), datagram.data(), datagram.size(), MSG_NOSIGNAL) < 0) {
      if (errno != EAGAIN && errno != ENOBUFS) {
        end();
      }
      break;
    }
    queued_bytes_ -= datagram.size();
  }
  socket_.set_events((queued_bytes_ < kMaxQueuedBytes ? std::uint32_t{EPOLLIN} : 0) |
                     (!datagrams_.empty() || dump_ ? std::uint32_t{EPOLLOUT} : 0));
}

}  // namespace softib::native
