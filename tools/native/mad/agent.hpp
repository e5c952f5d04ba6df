// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What a program has registered on a port: its requests until they are answered, and its transfers.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "mad/port.hpp"
#include "mad/rmpp.hpp"

namespace softib::mad {

// A program's open port.
class User {
 public:
  // Of all of its agents: messages that are being sent or received, and their RMPP data.
  static constexpr std::size_t kMaxTransfers = 65536;
  static constexpr std::size_t kMaxTransferBytes = 2 * std::size_t{kMaxMessageBytes};

  // Must leave the agents alone.
  virtual void deliver(const Envelope& envelope, Bytes message) = 0;

  // A share of those limits, held by scope.
  class Charge : Immovable {
   public:
    explicit Charge(User& user) : user_(user) { ++user_.transfers_; }
    ~Charge() {
      set_bytes(0);
      --user_.transfers_;
    }
    void set_bytes(std::size_t bytes) { user_.bytes_ += bytes - std::exchange(bytes_, bytes); }

   private:
    User& user_;
    std::size_t bytes_ = 0;
  };

  [[nodiscard]] bool has_room() const {
    return transfers_ < kMaxTransfers && bytes_ < kMaxTransferBytes;
  }

 protected:
  ~User() = default;

 private:
  std::size_t transfers_ = 0;
  std::size_t bytes_ = 0;
};

class Agent : Immovable {
 public:
  // The port has admitted the registration. The number is the user's name for the agent.
  Agent(Port& port, const Registration& registration, User& user, std::uint32_t number);
  ~Agent() { port_.remove(*this); }

  // Takes untrusted input. A message that is refused comes back as one that has timed out does.
  void send(const Envelope& envelope, Bytes message);

  // These are for Port.
  [[nodiscard]] const Registration& registration() const { return registration_; }
  [[nodiscard]] std::uint32_t id() const { return id_; }
  void receive(const Packet& packet);
  void deliver(const Address& from, Bytes message);

 private:
  struct Send {
    Send(User& user, const Envelope& its_envelope, const Mad& its_mad)
        : charge(user), envelope(its_envelope), mad(its_mad), retries_left(envelope.retries) {}

    User::Charge charge;
    const Envelope envelope;
    Mad mad;
    std::unique_ptr<Segmenter> segments;
    std::uint64_t deadline_ns = 0;
    std::uint32_t retries_left;
  };
  using Sends = std::unordered_multimap<std::uint64_t, Send>;

  struct Arrival {
    Arrival(User& user, const Packet& packet) : charge(user), first(packet) {}

    User::Charge charge;
    const Packet first;
    Assembler segments;
    std::uint64_t deadline_ns = 0;
  };
  // Transaction id, LID, QPN, class, class version and method.
  using ArrivalKey =
      std::tuple<std::uint64_t, std::uint16_t, std::uint32_t, MadClass, std::uint8_t, Method>;

  [[nodiscard]] bool is_duplicate(const Mad& mad, const Address& to) const;
  void transmit(const Mad& mad, const Address& to);
  void attempt(Send& send);
  void give_back(Envelope envelope, const Mad& mad, int error);
  Sends::iterator find_send(const Packet& packet);
  [[nodiscard]] bool belongs_to(const Packet& packet, const Send& send) const;
  void complete(const Packet& packet, Bytes message);

  void receive_rmpp(const Packet& packet);
  void take_data(const Packet& packet);
  void take_ack(const Packet& packet);
  void end_transfer(const Packet& packet);
  void refuse(const Packet& packet, RmppHeader::Status status);

  std::uint64_t deadline_in(std::uint64_t wait_ms, std::uint64_t grain_ns);
  void on_timer();

  Port& port_;
  const Registration registration_;
  User& user_;
  const std::uint32_t number_;
  const std::uint32_t id_;
  Sends sends_;
  std::map<ArrivalKey, Arrival> arrivals_;
  Scoped<TimedWork> timer_{Work::calling<&Agent::on_timer>(this)};
};

}  // namespace softib::mad
