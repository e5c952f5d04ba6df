// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// MADs and addresses for the tests of the native host.
#pragma once

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "mad/rules.hpp"

namespace softib::native::test {

using Message = std::vector<std::uint8_t>;

constexpr std::uint64_t bit_of(Method method) { return 1ULL << static_cast<unsigned>(method); }

constexpr Method kGetTable{0x12};
constexpr Method kGetTableResp{0x92};

constexpr mad::Registration kDirectedClient{{}, 0, MadClass::kSubnDirected, 1, 0, 0};
constexpr mad::Registration kSaClient{{}, 0, MadClass::kSubnAdm, 2, 1, 0};
constexpr mad::Registration kSaServer{
    {bit_of(Method::kGet) | bit_of(kGetTable)}, 0, MadClass::kSubnAdm, 2, 1, 0};

inline mad::Address to_lid(std::uint16_t lid, std::uint32_t qpn = 1) {
  mad::Address address{};
  address.lid.set(lid);
  address.qpn.set(qpn);
  return address;
}

inline Mad request(const mad::Registration& agent, Method method, Attr attribute,
                   std::uint64_t id = 1) {
  Mad mad{};
  mad.start(agent.mgmt_class, agent.class_version, method, attribute);
  mad.transaction_id.set(id);
  return mad;
}

inline Mad directed(Attr attribute, const std::vector<std::uint8_t>& path, std::uint64_t id = 1) {
  Mad smp = request(kDirectedClient, Method::kGet, attribute, id);
  smp.write(Mad::kDrSlid, Be16::of(kPermissiveLid));
  smp.write(Mad::kDrDlid, Be16::of(kPermissiveLid));
  for (const std::uint8_t port : path) {
    smp.at(Mad::kInitialPath + ++smp.hop_count) = port;
  }
  return smp;
}

inline std::uint64_t node_guid_in(const Mad& node_info) {
  return node_info.read<Be64>(Mad::kData + 12).get();
}

// Does what a subnet manager would for the cable of port 1, given a way to ask.
template <typename Exchange>
void activate_pair(Exchange exchange) {
  constexpr std::size_t kPortState = Mad::kData + 32;
  for (const std::uint8_t state : {3, 4}) {
    for (const Message& path : {Message{}, Message{1}}) {
      Mad set = directed(Attr::kPortInfo, path);
      const Mad now = exchange(set);
      std::memcpy(&set.at(Mad::kData), &now.at(Mad::kData), Mad::kSmpDataBytes);
      set.method = Method::kSet;
      set.at(kPortState) = state;
      set.at(kPortState + 1) &= 0x0f;
      if (exchange(set).status.get() != Mad::kReturning) {
        throw std::runtime_error("a port refused its state");
      }
    }
  }
}

inline Message message_of(const Mad& mad) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(&mad);
  return {bytes, bytes + sizeof(mad)};
}

inline Mad start_of(const Message& message) {
  Mad mad{};
  std::memcpy(&mad, message.data(), std::min(message.size(), sizeof(mad)));
  return mad;
}

// An SA message for RMPP, with data that differs from place to place.
inline Message long_message(Mad headers, Method method, std::size_t data_bytes) {
  headers.method = method;
  headers.write(mad::RmppHeader::kOffset, mad::RmppHeader{.flags = mad::RmppHeader::kActive});
  Message message = message_of(headers);
  message.resize(kSaData + data_bytes);
  for (std::size_t i = 0; i < data_bytes; ++i) {
    message[kSaData + i] = static_cast<std::uint8_t>(i * 7 + i / 251);
  }
  return message;
}

inline Message data_of(const Message& message) {
  return {message.begin() + kSaData, message.end()};
}

}  // namespace softib::native::test
