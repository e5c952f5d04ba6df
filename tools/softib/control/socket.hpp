// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Generic netlink messages, and calls made of them over any transport. Failures throw Error.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "control/transport.hpp"
#include "error.hpp"

struct nl_msg;
struct nlmsghdr;

namespace softib::cli {

inline constexpr std::string_view kModuleIsOlder =
    "the loaded module is older than this command; load the one that came with it";

inline constexpr std::string_view kFabricIsGone = "the fabric has gone";

// The fabric's host has refused a request.
class Refusal : public Error {
 public:
  Refusal(int number, std::string_view words) : Error("{}", words), number_(number) {}

  // An errno.
  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

// A view of the attributes of a message or a nest.
class Attributes {
 public:
  explicit Attributes(std::string_view stream);
  // Those that follow the fixed part of a message.
  Attributes(const nlmsghdr& message, int fixed_bytes);

  [[nodiscard]] bool has(int type) const { return bytes(type).data() != nullptr; }
  [[nodiscard]] std::string_view bytes(int type) const {
    return by_type_.at(static_cast<std::size_t>(type));
  }
  // Up to the first NUL.
  [[nodiscard]] std::string text(int type) const;
  [[nodiscard]] Attributes nest(int type) const { return Attributes(bytes(type)); }
  [[nodiscard]] std::vector<Attributes> all_nests(int type) const;

  // 0 if it is missing.
  template <typename T>
  [[nodiscard]] T get(int type) const {
    T value{};
    if (bytes(type).size() == sizeof(T)) {
      std::memcpy(&value, bytes(type).data(), sizeof(T));
    }
    return value;
  }

 private:
  // Higher types, from a newer module, are ignored.
  static constexpr std::size_t kTypes = 40;

  std::string_view stream_;
  std::array<std::string_view, kTypes> by_type_{};
};

class Request {
 public:
  enum class Kind : std::uint8_t { kDo, kDump };

  explicit Request(std::uint8_t command, Kind kind = Kind::kDo);

  template <typename T>
  Request& put(int type, std::type_identity_t<T> value) {
    return put_bytes(type, &value, sizeof(value));
  }
  Request& put_bytes(int type, const void* bytes, std::size_t size);
  Request& put_flag(int type, bool set = true);
  Request& put_string(int type, const std::string& text);
  Request& put_nest(int type, const std::function<void()>& fill);

  // Whether a batch should be sent before it gets another record.
  [[nodiscard]] bool nearly_full() const;

 private:
  friend class Socket;

  std::unique_ptr<nl_msg, void (*)(nl_msg*)> message_;
};

class Socket {
 public:
  using Handler = std::function<void(std::uint8_t command, const Attributes& attributes)>;

  explicit Socket(std::unique_ptr<Transport> transport);

  // Sends a request and waits for its end. The handler gets each message that comes meanwhile.
  void call(const Request& request, const Handler& handler = {});
  // Dumps the records of the nodes with some GUIDs, in as many calls as that takes.
  void dump_nodes(std::uint8_t command, const std::set<std::uint64_t>& guids,
                  const Handler& handler);
  // Waits for one datagram, and gives the handler its messages.
  void receive(const Handler& handler);
  // Likewise, for a reader of events, to which an overrun or an end is no failure.
  Transport::Status receive_any(const Handler& handler);

  Transport& transport() { return *transport_; }

 private:
  void finish_call(const nlmsghdr& header);

  std::unique_ptr<Transport> transport_;
  std::uint32_t sequence_ = 0;
  std::optional<std::uint32_t> awaited_;  // the sequence number of the call in progress
  std::vector<std::uint32_t> buffer_;
};

}  // namespace softib::cli
