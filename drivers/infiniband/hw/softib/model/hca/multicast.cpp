// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "hca/multicast.hpp"

#include <algorithm>

namespace softib::hca {

std::size_t MulticastTable::bucket_of(const Gid& gid) {
  constexpr std::uint64_t kGoldenRatio = 0x9e37'79b9'7f4a'7c15;
  return ((gid.prefix.get() ^ gid.guid.get()) * kGoldenRatio >> 32) % kBuckets;
}

MulticastTable::Group* MulticastTable::find(const Gid& gid) const {
  Group* group = buckets_[bucket_of(gid)].get();
  while (group != nullptr && group->gid != gid) {
    group = group->next.get();
  }
  return group;
}

Error MulticastTable::attach(const Member& member) {
  if (!member.gid.is_multicast() || !is_multicast_lid(member.lid)) {
    return Error::kInvalid;
  }
  const Guard guard(mutex_);
  Group* group = find(member.gid);
  if (group == nullptr) {
    if (groups_ < SOFTIB_MAX_MCAST_GROUPS) {
      group = give_away(make_box<Group>(Alloc::kCharged));
    }
    if (group == nullptr) {
      return Error::kNoMemory;
    }
    Published<Group>& bucket = buckets_[bucket_of(member.gid)];
    group->gid = member.gid;
    group->next.set(bucket.get());
    bucket.set(group);
    ++groups_;
  }

  Relaxed<std::uint64_t>* free_slot = nullptr;
  for (Relaxed<std::uint64_t>& slot : group->slots) {
    if (qpn_of(slot.get()) == member.qpn) {
      return slot.get() == slot_for(member) ? Error::kNone : Error::kInvalid;
    }
    if (slot.get() == 0 && free_slot == nullptr) {
      free_slot = &slot;
    }
  }
  if (free_slot == nullptr) {
    return Error::kNoMemory;
  }
  free_slot->set(slot_for(member));
  return Error::kNone;
}

Error MulticastTable::detach(const Member& member) {
  const Guard guard(mutex_);
  Group* group = find(member.gid);
  if (group == nullptr) {
    return Error::kInvalid;
  }
  for (Relaxed<std::uint64_t>& slot : group->slots) {
    if (slot.get() == slot_for(member)) {
      slot.set(0);
      remove_if_empty(*group);
      return Error::kNone;
    }
  }
  return Error::kInvalid;
}

void MulticastTable::detach_all(std::uint32_t qpn) {
  const Guard guard(mutex_);
  for (const Published<Group>& bucket : buckets_) {
    for (Group* next = bucket.get(); next != nullptr;) {
      Group& group = *std::exchange(next, next->next.get());
      for (Relaxed<std::uint64_t>& slot : group.slots) {
        if (qpn_of(slot.get()) == qpn) {
          slot.set(0);
        }
      }
      remove_if_empty(group);
    }
  }
}

void MulticastTable::remove_if_empty(Group& group) {
  mutex_.assert_held();
  if (std::any_of(group.slots.begin(), group.slots.end(),
                  [](const Relaxed<std::uint64_t>& slot) { return slot.get() != 0; })) {
    return;
  }
  Published<Group>* link = &buckets_[bucket_of(group.gid)];
  while (link->get() != &group) {
    link = &link->get()->next;
  }
  link->set(group.next.get());
  --groups_;
  retire(Box<Group>(&group));
}

}  // namespace softib::hca
