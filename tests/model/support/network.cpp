// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "support/network.hpp"

#include "support/host.hpp"

namespace softib::driver {

Plug::Plug(softib_fabric* fabric, softib_port_id port, Plug* far, std::uint32_t datagram_bytes)
    : far(far), datagram_bytes_(datagram_bytes) {
  const auto sender = [](void* plug, const void* datagrams, std::uint32_t length) {
    static_cast<Plug*>(plug)->send({static_cast<const std::uint8_t*>(datagrams), length});
  };
  const softib_remote_params params{sender, this, datagram_bytes,
                                    static_cast<std::uint32_t>(now_ns() + port.node * 1000)};
  if (const int error = softib_fabric_add_remote(fabric, port, &params, &remote, nullptr)) {
    throw Refused(error);
  }
  if (far != nullptr) {
    far->far = this;
  }
}

Plug::~Plug() {
  work_.stop();
  softib_remote_remove(remote);
  if (far != nullptr) {
    far->far = nullptr;
  }
}

void Plug::send(std::span<const std::uint8_t> datagrams) {
  host::might_sleep("sending");
  if (datagrams.size() > std::size_t{SOFTIB_MAX_BATCH_DATAGRAMS} * datagram_bytes_) {
    host::fail("a batch has too many datagrams");
  }
  while (!datagrams.empty()) {
    const std::size_t size = std::min<std::size_t>(datagrams.size(), datagram_bytes_);
    Bytes datagram(datagrams.begin(), datagrams.begin() + size);
    datagrams = datagrams.subspan(size);
    if (filter) {
      filter(std::move(datagram));
    } else if (far != nullptr) {
      far->post(std::move(datagram));
    }
  }
}

void Plug::post(Bytes datagram) {
  const std::lock_guard guard(mutex_);
  inbox_.push_back(std::move(datagram));
  work_.queue();
}

void Plug::on_work() {
  std::unique_lock guard(mutex_);
  const std::deque<Bytes> datagrams = std::exchange(inbox_, {});
  guard.unlock();
  for (const Bytes& datagram : datagrams) {
    softib_remote_receive(remote, datagram.data(), datagram.size());
  }
}

}  // namespace softib::driver
