// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the library in libibumad's place says to the native host.
//
// On the socket each Call gets one answer. MADs go through shared memory instead, as system calls
// and wake-ups cost ten times what the model does. A program can write anything there at any time,
// so the host keeps its own counts, and copies each slot before it looks at it.
#pragma once

#include <softib/hw.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "mad/rules.hpp"

namespace softib::native {

// libibumad's limits: a name with its NUL, and ports from 1.
inline constexpr std::size_t kCaNameBytes = 20;
inline constexpr unsigned kMaxCaPorts = 9;
inline constexpr std::size_t kMaxListedCas = 4096;

using CaName = std::array<char, kCaNameBytes>;

struct Call {
  enum class Kind : std::uint32_t {
    kList = 1,    // A CaName for each device follows the Answer.
    kDescribe,    // A CaInfo follows.
    kIssm,        // The value is the N of the directory's file "issmN".
    kOpen,        // The value is the port. Comes with the descriptors of Passed.
    kRegister,    // On the open port. The value is the agent.
    kUnregister,  // Of the agent in "number".
  };

  Kind kind;
  std::uint32_t number;      // A port, or 0 for the best.
  std::array<char, 128> ca;  // A device, or a CA of the fabric; empty for the best device.
  mad::Registration registration;
};

struct Answer {
  std::int32_t error;  // An errno.
  std::uint32_t value;
  std::array<char, 200> cause;  // For the user, unless it is empty.
};

struct CaInfo {
  struct Port {
    softib_hw_port_attr attr;
    std::uint64_t guid;
    std::array<std::uint16_t, SOFTIB_PKEY_TABLE_SIZE> p_keys;
  };

  CaName name;
  std::uint32_t chosen_port;  // 0 if the CA has none that would do.
  softib_hw_node_attr node;
  std::array<Port, kMaxCaPorts> ports;
};

// The Channel's memory; an eventfd that wakes the host; and a pipe that wakes the program, which is
// what libibumad calls a port id.
enum Passed : std::uint8_t { kMemory, kDoorbell, kBell, kPassedCount };

// A message is its Envelope and its bytes, in as many slots as they fill.
struct Slot {
  mad::Envelope envelope;
  Mad mad;
};

constexpr std::size_t slots_for(std::size_t length) {
  return (length + sizeof(Slot) - 1) / sizeof(Slot);
}

struct Ring {
  static constexpr std::uint32_t kSlots = 128;

  Slot& at(std::uint32_t count) { return slots[count % kSlots]; }

  alignas(64) std::atomic<std::uint32_t> written;
  alignas(64) std::atomic<std::uint32_t> read;
  alignas(64) std::array<Slot, kSlots> slots;
};

// Each side publishes its ring's count, and then looks at whether the other needs waking.
struct Channel {
  enum class Host : std::uint32_t {
    kAsleep,  // It must be woken.
    kDozing,  // It will look within kDozeNs. Wake it if that is too long.
    kAwake,   // It will look at once. Whoever wakes it sets this.
  };
  static constexpr std::uint64_t kDozeNs = 2'000'000;

  Ring to_host;
  Ring to_program;

  alignas(64) std::atomic<Host> host;
  // The host has messages for which to_program has no room.
  std::atomic<std::uint32_t> backlog;
  // The device has gone. If the pipe closes without this, the host has.
  std::atomic<std::uint32_t> removed;
  // The pipe has its one byte. The host sets this, and the program clears it.
  std::atomic<std::uint32_t> rung;
  // Those who wait on the pipe. With none, the host rings only after a doze.
  alignas(64) std::atomic<std::uint32_t> sleepers;
};

}  // namespace softib::native
