// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "host/umad_client.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <cstring>

#include "host/host.hpp"
#include "host/refusal.hpp"

namespace softib::native {
namespace {

template <typename T>
void append(std::string& bytes, const T& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

mad::Port& port_of(const NamedDevice& device, const Call& call) {
  const unsigned number = device.choose_port(call.number);
  if (number == 0) {
    throw Refusal(call.number != 0 ? EINVAL : ENODEV);
  }
  return device.port(number);
}

}  // namespace

UmadClient::UmadClient(Host& host, Fd connection)
    : host_(host),
      socket_(host.loop(), std::move(connection), EPOLLIN, [this](std::uint32_t) { on_ready(); }) {}

// What a program sent just before it went still goes out.
void UmadClient::end() {
  if (!std::exchange(ended_, true)) {
    if (channel_) {
      channel_->take_messages();
    }
    agents_ = {};
    host_.reap_soon();
  }
}

void UmadClient::leave(const mad::Device& device) {
  if (device_ == &device) {
    end();
    channel_.reset();
    device_ = nullptr;
  }
}

void UmadClient::on_ready() {
  Call call{};
  const ssize_t size = recv(socket_.fd(), &call, sizeof(call), MSG_TRUNC);
  if (size < 0 && errno == EAGAIN) {
    return;
  }
  if (channel_) {
    channel_->take_messages();
  }
  if (ended_ || size != sizeof(call)) {
    return end();
  }
  Reply reply;
  softib_error error{};
  reply.answer.error = -attempt(&error, [&] { carry_out(call, reply); });
  static_assert(sizeof(error.text) == sizeof(reply.answer.cause));
  std::memcpy(reply.answer.cause.data(), error.text, sizeof(error.text));
  send(reply);
}

void UmadClient::carry_out(const Call& call, Reply& reply) {
  switch (call.kind) {
    case Call::Kind::kList:
      for (const NamedDevice* device : host_.devices().all()) {
        if (reply.answer.value < kMaxListedCas) {
          append(reply.rest, device->short_name());
          ++reply.answer.value;
        }
      }
      return;
    case Call::Kind::kDescribe:
      return append(reply.rest, device_of(call).describe(call.number));
    case Call::Kind::kIssm:
      reply.answer.value = host_.issm_files().number_of(port_of(device_of(call), call));
      return;
    case Call::Kind::kOpen:
      return open(call, reply);
    case Call::Kind::kRegister:
      reply.answer.value = register_agent(call.registration);
      return;
    case Call::Kind::kUnregister:
      if (call.number < agents_.size() && agents_[call.number]) {
        return agents_[call.number].reset();
      }
  }
  throw Refusal(EINVAL);
}

// A client that has calls unanswered is broken, so one whose socket is full is dropped.
void UmadClient::send(Reply& reply) {
  std::array<iovec, 2> parts{
      {{&reply.answer, sizeof(reply.answer)}, {reply.rest.data(), reply.rest.size()}}};
  msghdr message{};
  message.msg_iov = parts.data();
  message.msg_iovlen = parts.size();
  std::array<int, kPassedCount> fds{};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(fds))> control{};
  if (reply.answer.error == 0 && reply.passed[kMemory].get() >= 0) {
    std::ranges::transform(reply.passed, fds.begin(), &Fd::get);
    message.msg_control = control.data();
    message.msg_controllen = control.size();
    cmsghdr* rights = CMSG_FIRSTHDR(&message);
    rights->cmsg_len = CMSG_LEN(sizeof(fds));
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(rights), fds.data(), sizeof(fds));
  }
  if (sendmsg(socket_.fd(), &message, MSG_NOSIGNAL) < 0) {
    end();
  }
}

NamedDevice& UmadClient::device_of(const Call& call) {
  const std::string_view name(call.ca.data(), strnlen(call.ca.data(), call.ca.size()));
  if (!name.empty()) {
    return host_.device_for(name);
  }
  NamedDevice* best = host_.devices().best(call.number);
  if (best == nullptr) {
    throw Refusal(ENODEV, host_.devices().all().empty() ? "no CA is attached" : "");
  }
  return *best;
}

void UmadClient::open(const Call& call, Reply& reply) {
  if (channel_) {
    throw Refusal(EBUSY);
  }
  const NamedDevice& device = device_of(call);
  port_ = &port_of(device, call);
  channel_.emplace(host_.loop(), static_cast<Owner&>(*this), reply.passed);
  device_ = &device;
  reply.answer.value = port_->number();
}

std::uint32_t UmadClient::register_agent(const mad::Registration& registration) {
  if (!channel_ || !port_->admits(registration)) {
    throw Refusal(EINVAL);
  }
  const std::size_t number = std::find(agents_.begin(), agents_.end(), nullptr) - agents_.begin();
  if (number == agents_.size()) {
    throw Refusal(ENOMEM);
  }
  agents_[number] = std::make_unique<mad::Agent>(*port_, registration, *channel_, number);
  return number;
}

void UmadClient::take(const mad::Envelope& envelope, mad::Bytes message) {
  if (envelope.agent < agents_.size() && agents_[envelope.agent]) {
    agents_[envelope.agent]->send(envelope, message);
  }
}

}  // namespace softib::native
