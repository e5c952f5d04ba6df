// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Messages written and read without the server's own code, and a small fabric to send them to.
#pragma once

#include <gtest/gtest.h>
#include <uapi/rdma/softib_netlink.h>

#include <cerrno>
#include <cstring>
#include <initializer_list>

#include "support/control_host.hpp"
#include "support/sim.hpp"

namespace softib::test {

using driver::ControlAnswer;
using driver::ControlClient;
using driver::ControlMessage;
using Strings = std::vector<std::string>;
using Numbers = std::vector<std::uint64_t>;

template <typename T>
std::string raw(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

inline std::string attr(int type, const std::string& payload = "") {
  return raw<std::uint16_t>(4 + payload.size()) + raw<std::uint16_t>(type) + payload +
         std::string(-payload.size() % 4, '\0');
}

inline std::string u8(int type, std::uint8_t value) { return attr(type, raw(value)); }
inline std::string u16(int type, std::uint16_t value) { return attr(type, raw(value)); }
inline std::string u32(int type, std::uint32_t value) { return attr(type, raw(value)); }
inline std::string u64(int type, std::uint64_t value) { return attr(type, raw(value)); }
inline std::string text(int type, const std::string& value) { return attr(type, value + '\0'); }
inline std::string nest(int type, const std::string& inner) { return attr(type | 0x8000, inner); }

inline Strings all(const std::string& stream, int type) {
  Strings found;
  for (std::size_t at = 0; at < stream.size();) {
    std::array<std::uint16_t, 2> header{};
    std::memcpy(header.data(), &stream.at(at), sizeof(header));
    if ((header[1] & 0x3fff) == type) {
      found.push_back(stream.substr(at + 4, header[0] - 4));
    }
    at += (header[0] + 3) & ~3;
  }
  return found;
}

inline bool has(const std::string& stream, int type) { return !all(stream, type).empty(); }
inline std::string get(const std::string& stream, int type) { return all(stream, type).at(0); }
inline std::string get_text(const std::string& stream, int type) {
  return get(stream, type).c_str();
}

// The nest of each message.
inline Strings nests(const std::vector<ControlMessage>& messages, int type) {
  Strings found;
  for (const ControlMessage& message : messages) {
    found.push_back(get(message.attributes, type));
  }
  return found;
}

template <typename T>
T value(const std::string& stream, int type) {
  T result{};
  const std::string payload = get(stream, type);
  EXPECT_EQ(payload.size(), sizeof(T)) << "attribute " << type;
  payload.copy(reinterpret_cast<char*>(&result), sizeof(T));
  return result;
}

inline std::string guid(std::uint64_t node) { return u64(SOFTIB_NL_A_NODE_GUID, node); }
inline std::string port(std::uint64_t node, std::uint8_t number) {
  return guid(node) + u8(SOFTIB_NL_A_PORT_NUM, number);
}

inline std::string record(std::uint64_t node, const std::string& name, int type = SOFTIB_NODE_CA) {
  return u64(SOFTIB_NL_NODE_GUID, node) + u8(SOFTIB_NL_NODE_TYPE, type) +
         u8(SOFTIB_NL_NODE_PORT_COUNT, type == SOFTIB_NODE_CA ? 1 : 4) +
         attr(SOFTIB_NL_NODE_DESCRIPTION, name);
}

inline std::string edit(int op, const std::string& node, const std::string& rest = "") {
  return nest(SOFTIB_NL_A_EDIT, u8(SOFTIB_NL_EDIT_OP, op) + nest(SOFTIB_NL_EDIT_NODE, node) + rest);
}

inline std::string edit(int op, std::uint64_t node, const std::string& rest = "") {
  return edit(op, u64(SOFTIB_NL_NODE_GUID, node), rest);
}

inline std::string ends(const std::string& peer = {10, 0, 0, 2}) {
  return nest(SOFTIB_NL_A_REMOTE,
              attr(SOFTIB_NL_REMOTE_LISTEN_ADDRESS, std::string(peer.size(), '\0')) +
                  u16(SOFTIB_NL_REMOTE_LISTEN_PORT, 4800) +
                  attr(SOFTIB_NL_REMOTE_PEER_ADDRESS, peer) +
                  u16(SOFTIB_NL_REMOTE_PEER_PORT, 4801));
}

// Three CAs on ports 1 to 3 of a switch, with LIDs 11 to 13. The first and the last are attached.
class Served : public testing::Test {
 protected:
  static constexpr std::uint64_t kLeaf = 0x100;
  static constexpr std::uint64_t kHost1 = 0x200;
  static constexpr std::uint64_t kHost2 = 0x300;
  static constexpr std::uint64_t kHost10 = 0x400;

  void SetUp() override {
    ASSERT_EQ(load(attach(1, "first") + attach(3, "last")).text, "");
    sim::run();
  }

  static std::string attach(std::uint32_t node, const std::string& name) {
    return u32(SOFTIB_NL_A_ATTACH, node) + text(SOFTIB_NL_A_DEVICE, name);
  }

  static std::string records() {
    std::string all = nest(SOFTIB_NL_A_NODE, record(kLeaf, "leaf", SOFTIB_NODE_SWITCH)) +
                      nest(SOFTIB_NL_A_NODE, record(kHost1, "host1 hca")) +
                      nest(SOFTIB_NL_A_NODE, record(kHost2, "host2 hca")) +
                      nest(SOFTIB_NL_A_NODE, record(kHost10, "host10 hca"));
    for (std::uint8_t i = 1; i <= 3; ++i) {
      const std::string end = u32(SOFTIB_NL_PORT_NODE, i) + u8(SOFTIB_NL_PORT_NUM, 1);
      all += nest(SOFTIB_NL_A_PORT, end + u16(SOFTIB_NL_PORT_LID, 10 + i)) +
             nest(SOFTIB_NL_A_CABLE,
                  end + u32(SOFTIB_NL_PORT_PEER_NODE, 0) + u8(SOFTIB_NL_PORT_PEER_NUM, i));
    }
    return all;
  }

  ControlAnswer load(const std::string& attached) {
    ok(SOFTIB_NL_CMD_LOAD_BEGIN);
    ok(SOFTIB_NL_CMD_LOAD_ADD, records());
    return client.call(SOFTIB_NL_CMD_LOAD_COMMIT, attached);
  }

  // Gives the reply, if there is one.
  std::string ok(std::uint8_t command, const std::string& attributes = "") {
    const ControlAnswer answer = client.call(command, attributes);
    EXPECT_EQ(answer.error, 0) << answer.text;
    return answer.replies.empty() ? "" : answer.replies[0].attributes;
  }

  int refusal(std::uint8_t command, const std::string& attributes = "") {
    const ControlAnswer answer = client.call(command, attributes);
    EXPECT_NE(answer.text, "");
    return answer.error;
  }

  std::uint32_t generation() {
    return value<std::uint32_t>(ok(SOFTIB_NL_CMD_FABRIC_GET), SOFTIB_NL_A_GENERATION);
  }

  Strings nodes(const std::string& filter = "") {
    return nests(client.dump(SOFTIB_NL_CMD_NODE_GET, filter).replies, SOFTIB_NL_A_NODE);
  }

  Strings ports(const std::string& filter = "") {
    return nests(client.dump(SOFTIB_NL_CMD_PORT_GET, filter).replies, SOFTIB_NL_A_PORT);
  }

  Numbers guids(const std::string& filter = "") {
    Numbers found;
    for (const std::string& node : nodes(filter)) {
      found.push_back(value<std::uint64_t>(node, SOFTIB_NL_NODE_GUID));
    }
    return found;
  }

  // All that can be read of the fabric, for comparing.
  auto snapshot() { return std::tuple(generation(), nodes(), ports(), host.remote_cables); }

  driver::ControlHost host;
  ControlClient client{host};
};

}  // namespace softib::test
