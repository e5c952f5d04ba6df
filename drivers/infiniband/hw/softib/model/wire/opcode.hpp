// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The one table of opcodes: their numbers, their services and their headers, IBA 9.2.1 and 9.3.
#pragma once

#include <array>
#include <cstdint>

namespace softib {

// The top three bits of BTH:OpCode.
enum class Service : std::uint8_t { kRc = 0, kUc = 1, kUd = 3, kCnp = 4 };

// A set of services.
constexpr std::uint8_t on(Service service) { return 1U << static_cast<unsigned>(service); }
constexpr std::uint8_t kOnRc = on(Service::kRc);
constexpr std::uint8_t kOnConnected = kOnRc | on(Service::kUc);
constexpr std::uint8_t kOnAll = kOnConnected | on(Service::kUd);

// With a packet's place in its message and the Trailer, this makes the rest of BTH:OpCode.
enum class Operation : std::uint8_t {
  kSend,
  kWrite,
  kReadRequest,
  kCompareSwap,
  kFetchAdd,
  kReadResponse,
  kAcknowledge,
  kAtomicAcknowledge,
};

// The header that a message's last packet adds.
enum class Trailer : std::uint8_t { kNone, kImmediate, kInvalidate };

// What follows BTH and DETH. A message's first packet has the headers, and its last repeats AETH.
enum Part : std::uint8_t { kReth = 1, kAtomicEth = 2, kAeth = 4, kAtomicAckEth = 8, kPayload = 16 };

struct Opcodes {
  static constexpr std::uint8_t kNo = 0xff;

  [[nodiscard]] constexpr bool has(Part part) const { return (parts & part) != 0; }

  Operation operation{};
  Trailer trailer{};
  std::uint8_t services = 0;
  std::uint8_t parts = 0;
  // The low five bits of BTH:OpCode, by a packet's place in its message.
  std::uint8_t only = kNo;
  std::uint8_t last = kNo;
  std::uint8_t first = kNo;
  std::uint8_t middle = kNo;
  std::uint8_t header_bytes = 0;  // Follows from the parts.
};

inline constexpr auto kOpcodeRows = std::to_array<Opcodes>({
    {Operation::kSend, Trailer::kNone, kOnAll, kPayload, 0x04, 0x02, 0x00, 0x01},
    {Operation::kSend, Trailer::kImmediate, kOnAll, kPayload, 0x05, 0x03},
    {Operation::kSend, Trailer::kInvalidate, kOnRc, kPayload, 0x17, 0x16},
    {Operation::kWrite, Trailer::kNone, kOnConnected, kReth | kPayload, 0x0a, 0x08, 0x06, 0x07},
    {Operation::kWrite, Trailer::kImmediate, kOnConnected, kReth | kPayload, 0x0b, 0x09},
    {Operation::kReadRequest, Trailer::kNone, kOnRc, kReth, 0x0c},
    {Operation::kCompareSwap, Trailer::kNone, kOnRc, kAtomicEth, 0x13},
    {Operation::kFetchAdd, Trailer::kNone, kOnRc, kAtomicEth, 0x14},
    {Operation::kReadResponse, Trailer::kNone, kOnRc, kAeth | kPayload, 0x10, 0x0f, 0x0d, 0x0e},
    {Operation::kAcknowledge, Trailer::kNone, kOnRc, kAeth, 0x11},
    {Operation::kAtomicAcknowledge, Trailer::kNone, kOnRc, kAeth | kAtomicAckEth, 0x12},
});

// A pair that has no row is on no service.
inline constexpr auto kOpcodesByKey = [] {
  std::array<std::array<Opcodes, 8>, 3> table{};
  for (Opcodes row : kOpcodeRows) {
    row.header_bytes = (row.has(kReth) ? 16 : 0) + (row.has(kAtomicEth) ? 28 : 0) +
                       (row.has(kAeth) ? 4 : 0) + (row.has(kAtomicAckEth) ? 8 : 0);
    table[static_cast<unsigned>(row.trailer)][static_cast<unsigned>(row.operation)] = row;
  }
  return table;
}();

constexpr const Opcodes& opcodes_of(Operation operation, Trailer trailer = Trailer::kNone) {
  return kOpcodesByKey[static_cast<unsigned>(trailer)][static_cast<unsigned>(operation)];
}

constexpr bool is_response(Operation operation) { return opcodes_of(operation).has(kAeth); }
constexpr bool is_atomic(Operation operation) { return opcodes_of(operation).has(kAtomicEth); }
constexpr bool has_payload(Operation operation) { return opcodes_of(operation).has(kPayload); }

}  // namespace softib
