// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Where the PMA's attributes show each counter, IBA 16.1.3 and 16.1.4.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "agent/counters.hpp"
#include "wire/mad.hpp"

namespace softib::agent::pma {

// One of a port's counters, of either kind.
class Source {
 public:
  constexpr Source() = default;
  constexpr Source(softib_counter counter) : number_(counter) {}
  constexpr Source(Detail detail) : number_(static_cast<std::uint8_t>(detail)), is_detail_(true) {}

  [[nodiscard]] std::uint64_t get(Counters& counters) const {
    return is_detail_ ? counters.details.get(static_cast<Detail>(number_))
                      : counters.get(static_cast<softib_counter>(number_));
  }

  void clear(Counters& counters) const {
    if (is_detail_) {
      counters.details.clear(static_cast<Detail>(number_));
    } else {
      counters.set(static_cast<softib_counter>(number_), 0);
    }
  }

 private:
  std::uint8_t number_ = 0;
  bool is_detail_ = false;
};

// A counter's place in an attribute, in bits.
struct Field {
  Source counter;
  std::uint16_t offset;
  std::uint8_t width;
};

// The fields are in the order of the bits that select them: CounterSelect's first, and then
// CounterSelect2's, which has bytes of its own.
struct Layout {
  std::span<const Field> fields;
  std::size_t select_bits = 16;
  std::size_t select2_offset = 0;
  std::size_t select2_bytes = 0;
  bool has_op_code = false;
};

constexpr std::array kPortCountersFields{
    Field{SOFTIB_COUNTER_SYMBOL_ERRORS, 32, 16},
    Field{SOFTIB_COUNTER_LINK_ERROR_RECOVERY, 48, 8},
    Field{SOFTIB_COUNTER_LINK_DOWNED, 56, 8},
    Field{SOFTIB_COUNTER_RCV_ERRORS, 64, 16},
    Field{SOFTIB_COUNTER_RCV_REMOTE_PHYSICAL_ERRORS, 80, 16},
    Field{SOFTIB_COUNTER_RCV_SWITCH_RELAY_ERRORS, 96, 16},
    Field{SOFTIB_COUNTER_XMIT_DISCARDS, 112, 16},
    Field{SOFTIB_COUNTER_XMIT_CONSTRAINT_ERRORS, 128, 8},
    Field{SOFTIB_COUNTER_RCV_CONSTRAINT_ERRORS, 136, 8},
    Field{SOFTIB_COUNTER_LOCAL_LINK_INTEGRITY_ERRORS, 152, 4},
    Field{SOFTIB_COUNTER_EXCESSIVE_BUFFER_OVERRUNS, 156, 4},
    Field{SOFTIB_COUNTER_VL15_DROPPED, 176, 16},
    Field{SOFTIB_COUNTER_XMIT_DATA, 192, 32},
    Field{SOFTIB_COUNTER_RCV_DATA, 224, 32},
    Field{SOFTIB_COUNTER_XMIT_PKTS, 256, 32},
    Field{SOFTIB_COUNTER_RCV_PKTS, 288, 32},
    Field{SOFTIB_COUNTER_XMIT_WAIT, 320, 32},
    Field{SOFTIB_COUNTER_QP1_DROPPED, 160, 16},
};

constexpr std::array kExtendedFields{
    Field{SOFTIB_COUNTER_XMIT_DATA, 64, 64},
    Field{SOFTIB_COUNTER_RCV_DATA, 128, 64},
    Field{SOFTIB_COUNTER_XMIT_PKTS, 192, 64},
    Field{SOFTIB_COUNTER_RCV_PKTS, 256, 64},
    Field{SOFTIB_COUNTER_UNICAST_XMIT_PKTS, 320, 64},
    Field{SOFTIB_COUNTER_UNICAST_RCV_PKTS, 384, 64},
    Field{SOFTIB_COUNTER_MULTICAST_XMIT_PKTS, 448, 64},
    Field{SOFTIB_COUNTER_MULTICAST_RCV_PKTS, 512, 64},
    Field{SOFTIB_COUNTER_SYMBOL_ERRORS, 576, 64},
    Field{SOFTIB_COUNTER_LINK_ERROR_RECOVERY, 640, 64},
    Field{SOFTIB_COUNTER_LINK_DOWNED, 704, 64},
    Field{SOFTIB_COUNTER_RCV_ERRORS, 768, 64},
    Field{SOFTIB_COUNTER_RCV_REMOTE_PHYSICAL_ERRORS, 832, 64},
    Field{SOFTIB_COUNTER_RCV_SWITCH_RELAY_ERRORS, 896, 64},
    Field{SOFTIB_COUNTER_XMIT_DISCARDS, 960, 64},
    Field{SOFTIB_COUNTER_XMIT_CONSTRAINT_ERRORS, 1024, 64},
    Field{SOFTIB_COUNTER_RCV_CONSTRAINT_ERRORS, 1088, 64},
    Field{SOFTIB_COUNTER_LOCAL_LINK_INTEGRITY_ERRORS, 1152, 64},
    Field{SOFTIB_COUNTER_EXCESSIVE_BUFFER_OVERRUNS, 1216, 64},
    Field{SOFTIB_COUNTER_VL15_DROPPED, 1280, 64},
    Field{SOFTIB_COUNTER_XMIT_WAIT, 1344, 64},
    Field{SOFTIB_COUNTER_QP1_DROPPED, 1408, 64},
};

constexpr std::array kRcvErrorFields{
    Field{SOFTIB_COUNTER_LOCAL_PHYSICAL_ERRORS, 32, 16},
    Field{SOFTIB_COUNTER_MALFORMED_PACKET_ERRORS, 48, 16},
    Field{SOFTIB_COUNTER_BUFFER_OVERRUN_ERRORS, 64, 16},
    Field{SOFTIB_COUNTER_DLID_MAPPING_ERRORS, 80, 16},
    Field{SOFTIB_COUNTER_VL_MAPPING_ERRORS, 96, 16},
    Field{SOFTIB_COUNTER_LOOPING_ERRORS, 112, 16},
};

constexpr std::array kXmitDiscardFields{
    Field{SOFTIB_COUNTER_INACTIVE_DISCARDS, 32, 16},
    Field{SOFTIB_COUNTER_NEIGHBOR_MTU_DISCARDS, 48, 16},
    Field{SOFTIB_COUNTER_SW_LIFETIME_LIMIT_DISCARDS, 64, 16},
    Field{SOFTIB_COUNTER_SW_HOQ_LIFETIME_LIMIT_DISCARDS, 80, 16},
};

constexpr std::array kOpRcvFields{
    Field{Detail::kOpRcvPkts, 32, 32},
    Field{Detail::kOpRcvData, 64, 32},
};

constexpr std::array kRcvConCtrlFields{
    Field{Detail::kRcvFecn, 32, 32},
    Field{Detail::kRcvBecn, 64, 32},
};

constexpr std::array kXmitConCtrlFields{Field{Detail::kXmitTimeCongested, 32, 32}};

// The counters of the other lanes and of forward error correction follow, and stay 0.
constexpr std::array kExtendedSpeedsFields{
    Field{Detail::kSyncHeaderErrors, 128, 16},
    Field{Detail::kUnknownBlocks, 144, 16},
    Field{Detail::kLane0Errors, 160, 16},
};

// A counter for each SL or VL.
template <Detail kRow, std::uint8_t kWidth>
constexpr std::array<Field, kLevels> kRowFields = [] {
  std::array<Field, kLevels> fields{};
  for (unsigned i = 0; i < kLevels; ++i) {
    fields[i] = {kRow + i, static_cast<std::uint16_t>(32 + i * kWidth), kWidth};
  }
  return fields;
}();

constexpr Layout kPortCounters{kPortCountersFields, 16, Mad::kData + 18, 1};
constexpr Layout kExtended{kExtendedFields, 8, Mad::kData + 4, 4};
constexpr Layout kExtendedSpeeds{kExtendedSpeedsFields, 0, Mad::kData + 8, 8};
constexpr Layout kRcvErrors{kRcvErrorFields};
constexpr Layout kXmitDiscards{kXmitDiscardFields};
constexpr Layout kXmitDataSl{kRowFields<Detail::kXmitDataSl, 32>};
constexpr Layout kRcvDataSl{kRowFields<Detail::kRcvDataSl, 32>};
constexpr Layout kVlXmitWait{kRowFields<Detail::kXmitWaitVl, 16>};
constexpr Layout kVlCongestion{kRowFields<Detail::kCongestionVl, 16>};
constexpr Layout kOpRcv{.fields = kOpRcvFields, .has_op_code = true};
constexpr Layout kVlOpPackets{.fields = kRowFields<Detail::kRcvPktsVl, 16>, .has_op_code = true};
constexpr Layout kVlOpData{.fields = kRowFields<Detail::kRcvDataVl, 32>, .has_op_code = true};
constexpr Layout kRcvConCtrl{kRcvConCtrlFields};
constexpr Layout kSlRcvFecn{kRowFields<Detail::kRcvFecnSl, 32>};
constexpr Layout kSlRcvBecn{kRowFields<Detail::kRcvBecnSl, 32>};
constexpr Layout kXmitConCtrl{kXmitConCtrlFields};
constexpr Layout kVlXmitTimeCong{kRowFields<Detail::kTimeCongestedVl, 32>};
// Links send no flow control packets.
constexpr Layout kNeverHappens{};

}  // namespace softib::agent::pma
