// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Which of an adapter's QPs are attached to which multicast groups, IBA 10.5.
#pragma once

#include <softib/hw.h>

#include <array>
#include <cstdint>

#include "base/check.hpp"
#include "base/memory.hpp"
#include "base/sync.hpp"
#include "wire/address.hpp"

namespace softib::hca {

inline constinit LockClass multicast_class{"softib_multicast", {}};

class MulticastTable : Immovable {
 public:
  struct Member {
    Gid gid;
    std::uint32_t qpn;
    std::uint16_t lid;
  };

  ~MulticastTable() { SOFTIB_CHECK(groups_ == 0); }

  Error attach(const Member& member);
  Error detach(const Member& member);
  void detach_all(std::uint32_t qpn);

  // Calls visit(qpn) for each QP in a group. As in hardware, the GID alone names the group. Call it
  // in a read section.
  template <typename Visit>
  void for_each_qp(const Gid& gid, Visit visit) const {
    if (const Group* group = find(gid)) {
      for (const Relaxed<std::uint64_t>& slot : group->slots) {
        if (const std::uint64_t attached = slot.get(); attached != 0) {
          visit(qpn_of(attached));
        }
      }
    }
  }

 private:
  static constexpr std::size_t kBuckets = 64;

  // A slot holds a QPN and the LID that it gave, or 0. Detaching allocates nothing, so that
  // destroying a QP can't fail.
  struct Group : Retirable {
    Gid gid{};
    Published<Group> next;
    std::array<Relaxed<std::uint64_t>, SOFTIB_MAX_MCAST_QPS> slots;
  };

  static std::uint64_t slot_for(const Member& member) {
    return std::uint64_t{member.lid} << 32 | member.qpn;
  }
  static std::uint32_t qpn_of(std::uint64_t slot) { return static_cast<std::uint32_t>(slot); }
  static std::size_t bucket_of(const Gid& gid);

  [[nodiscard]] Group* find(const Gid& gid) const;
  void remove_if_empty(Group& group);

  Mutex mutex_{multicast_class};
  std::uint32_t groups_ = 0;
  std::array<Published<Group>, kBuckets> buckets_;
};

}  // namespace softib::hca
