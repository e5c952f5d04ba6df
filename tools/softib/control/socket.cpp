// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "control/socket.hpp"

#include <netlink/genl/genl.h>
#include <netlink/netlink.h>
#include <rdma/softib_netlink.h>

#include <cerrno>
#include <new>

#include "error.hpp"
#include "text.hpp"

namespace softib::cli {
namespace {

constexpr std::size_t kLargestRecordBytes = 512;

template <typename Visit>
void for_each_attribute(std::string_view stream, Visit visit) {
  int left = static_cast<int>(stream.size());
  for (const auto* attribute = static_cast<const nlattr*>(static_cast<const void*>(stream.data()));
       nla_ok(attribute, left) != 0; attribute = nla_next(attribute, &left)) {
    visit(nla_type(attribute), std::string_view(static_cast<const char*>(nla_data(attribute)),
                                                static_cast<std::size_t>(nla_len(attribute))));
  }
}

std::string words_for(int number) {
  if (number == EPERM) {
    return "this needs CAP_NET_ADMIN; run it as root";
  }
  if (number == ENOENT) {
    return std::string(kFabricIsGone);
  }
  if (number == ENOMEM || number == ENOBUFS) {
    return "the kernel is out of memory";
  }
  return number == EOPNOTSUPP ? std::string(kModuleIsOlder)
                              : "the module refused: " + errno_text(number);
}

Error too_large() { return Error("the request is larger than {} bytes", kDatagramBytes); }

}  // namespace

Attributes::Attributes(std::string_view stream) : stream_(stream) {
  for_each_attribute(stream, [this](int type, std::string_view payload) {
    if (static_cast<std::size_t>(type) < kTypes) {
      by_type_.at(static_cast<std::size_t>(type)) = payload;
    }
  });
}

Attributes::Attributes(const nlmsghdr& message, int fixed_bytes)
    : Attributes(std::string_view(
          static_cast<const char*>(static_cast<void*>(nlmsg_attrdata(&message, fixed_bytes))),
          static_cast<std::size_t>(nlmsg_attrlen(&message, fixed_bytes)))) {}

std::string Attributes::text(int type) const {
  return std::string(bytes(type).substr(0, bytes(type).find('\0')));
}

std::vector<Attributes> Attributes::all_nests(int type) const {
  std::vector<Attributes> nests;
  for_each_attribute(stream_, [&](int found, std::string_view payload) {
    if (found == type) {
      nests.emplace_back(payload);
    }
  });
  return nests;
}

Request::Request(std::uint8_t command, Kind kind)
    : message_(nlmsg_alloc_size(kDatagramBytes), nlmsg_free) {
  if (!message_ || genlmsg_put(message_.get(), NL_AUTO_PORT, NL_AUTO_SEQ, 0, 0,
                               kind == Kind::kDump ? NLM_F_DUMP : 0, command,
                               SOFTIB_NL_FAMILY_VERSION) == nullptr) {
    throw std::bad_alloc();
  }
}

Request& Request::put_bytes(int type, const void* bytes, std::size_t size) {
  if (nla_put(message_.get(), type, static_cast<int>(size), bytes) < 0) {
    throw too_large();
  }
  return *this;
}

Request& Request::put_flag(int type, bool set) { return set ? put_bytes(type, nullptr, 0) : *this; }

Request& Request::put_string(int type, const std::string& text) {
  return put_bytes(type, text.c_str(), text.size() + 1);
}

Request& Request::put_nest(int type, const std::function<void()>& fill) {
  nlattr* nest = nla_nest_start(message_.get(), type | NLA_F_NESTED);
  if (nest == nullptr) {
    throw too_large();
  }
  fill();
  nla_nest_end(message_.get(), nest);
  return *this;
}

bool Request::nearly_full() const {
  return nlmsg_hdr(message_.get())->nlmsg_len + kLargestRecordBytes > kDatagramBytes;
}

Socket::Socket(std::unique_ptr<Transport> transport)
    : transport_(std::move(transport)), buffer_(kDatagramBytes / sizeof(std::uint32_t)) {}

void Socket::call(const Request& request, const Handler& handler) {
  nlmsghdr* header = nlmsg_hdr(request.message_.get());
  header->nlmsg_type = transport_->family();
  header->nlmsg_flags |= NLM_F_REQUEST | NLM_F_ACK;
  header->nlmsg_seq = ++sequence_;
  transport_->send({static_cast<const char*>(static_cast<void*>(header)), header->nlmsg_len});
  for (awaited_ = sequence_; awaited_;) {
    receive(handler);
  }
}

void Socket::dump_nodes(std::uint8_t command, const std::set<std::uint64_t>& guids,
                        const Handler& handler) {
  for (auto guid = guids.begin(); guid != guids.end();) {
    Request request(command, Request::Kind::kDump);
    for (; guid != guids.end() && !request.nearly_full(); ++guid) {
      request.put<std::uint64_t>(SOFTIB_NL_A_NODE_GUID, *guid);
    }
    call(request, handler);
  }
}

void Socket::receive(const Handler& handler) {
  const Transport::Status status = receive_any(handler);
  if (status == Transport::Status::kOverrun) {
    throw Error("the module's answer was lost: the kernel or the socket is out of memory");
  }
  if (status == Transport::Status::kClosed) {
    throw Refusal(ENOENT, kFabricIsGone);
  }
}

Transport::Status Socket::receive_any(const Handler& handler) {
  void* const start = buffer_.data();
  const Transport::Received received =
      transport_->receive({static_cast<char*>(start), kDatagramBytes});
  int left = static_cast<int>(received.size);
  for (auto* header = static_cast<nlmsghdr*>(start); nlmsg_ok(header, left) != 0;
       header = nlmsg_next(header, &left)) {
    if (header->nlmsg_type == NLMSG_ERROR || header->nlmsg_type == NLMSG_DONE) {
      finish_call(*header);
    } else if (header->nlmsg_type == transport_->family() && handler) {
      handler(genlmsg_hdr(header)->cmd, Attributes(*header, GENL_HDRLEN));
    }
  }
  return received.status;
}

void Socket::finish_call(const nlmsghdr& header) {
  if (awaited_ != header.nlmsg_seq) {
    return;
  }
  awaited_.reset();
  int status = 0;
  std::memcpy(&status, nlmsg_data(&header), sizeof(status));
  if (status >= 0) {
    return;
  }
  const int fixed_bytes = header.nlmsg_type == NLMSG_DONE ? sizeof(status) : sizeof(nlmsgerr);
  const std::string cause = Attributes(header, fixed_bytes).text(NLMSGERR_ATTR_MSG);
  throw Refusal(-status, cause.empty() ? words_for(-status) : printable(cause));
}

}  // namespace softib::cli
