// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The switch inside an adapter that has virtual functions. It takes over the cable of one of the
// CA's ports, and that port and the CAs of the virtual functions are cabled to it.
#pragma once

#include <softib/function.h>

#include "base/memory.hpp"
#include "control/outcome.hpp"

namespace softib::control {

// A list of edits, which has room for all that it will be given.
class Edits {
 public:
  bool reserve(std::size_t count, Outcome& outcome) {
    room_ = Array<softib_edit>::make(count, Alloc::kCommand);
    return room_.size() == count || outcome.no_memory();
  }

  softib_edit& add(const softib_edit& edit) { return room_[count_++] = edit; }
  softib_edit& add(softib_edit_op op, std::uint64_t node, std::uint8_t port = 0);
  [[nodiscard]] std::span<const softib_edit> span() const { return room_.span().first(count_); }

 private:
  Array<softib_edit> room_;
  std::size_t count_ = 0;
};

// All 0 if there is no such node or port.
softib_node_record record_with_guid(softib_fabric* fabric, std::uint64_t guid);
softib_port_state port_with_guid(softib_fabric* fabric, std::uint64_t guid, std::uint8_t port);

struct VSwitch {
  static constexpr std::uint8_t kUplink = 1;
  static constexpr std::size_t kEditsToInsert = 4;
  static constexpr std::size_t kEditsForVf = 3;

  // Functions count from 0, the physical one.
  static std::uint8_t port_of(std::uint32_t function) { return kUplink + 1 + function; }

  // For the first port that has a cable. Its GUID follows from the CA's, so that a subnet manager
  // meets the same nodes each time.
  static VSwitch plan(softib_fabric* fabric, const softib_node_record& ca);

  void insert(softib_fabric* fabric, std::uint8_t total_vfs, Edits& edits) const;
  void add_vf(softib_fabric* fabric, std::uint32_t function, const softib_vf& vf,
              Edits& edits) const;
  // Gives the cable back to the CA.
  void remove(softib_fabric* fabric, Edits& edits) const;

  std::uint64_t guid = 0;  // Or 0 for an adapter that has none.
  std::uint64_t ca_guid = 0;
  std::uint8_t ca_port = 0;
};

// Gives the cable that has replaced another that one's fault and pulls.
void carry_troubles(softib_fabric* fabric, const softib_port_state& old, std::uint64_t guid,
                    std::uint8_t port);

}  // namespace softib::control
