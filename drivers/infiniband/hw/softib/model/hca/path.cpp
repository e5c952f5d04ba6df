// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "hca/path.hpp"

#include <algorithm>

namespace softib::hca {
namespace {

constexpr std::uint8_t kMaxSl = 15;

std::uint16_t lmc_mask(const PortRegisters& port) { return (1U << port.lmc.get()) - 1; }

}  // namespace

bool valid_address(const softib_av& av, std::uint8_t port_count) {
  return av.port >= 1 && av.port <= port_count && av.sl <= kMaxSl &&
         (av.has_grh == 0 || av.sgid_index < SOFTIB_GID_TABLE_SIZE);
}

Gid to_gid(const std::uint8_t* bytes) {
  Gid gid;
  __builtin_memcpy(&gid, bytes, sizeof(gid));
  return gid;
}

void address_burst(Burst& burst, const softib_av& av, const PortRegisters& port) {
  burst.dlid = av.dlid;
  burst.slid = port.lid.get() | (av.src_path_bits & lmc_mask(port));
  burst.sl = av.sl;
  burst.static_rate = av.static_rate;
  burst.has_grh = av.has_grh != 0;
  if (burst.has_grh) [[unlikely]] {
    burst.grh = {
        .version_class_flow = Grh::first_word(av.traffic_class, av.flow_label),
        .payload_length = {},
        .next_header = Grh::kNextHeaderBth,
        .hop_limit = av.hop_limit,
        .sgid = {Be64::of(port.gid_prefix.get()), Be64::of(port.guids[av.sgid_index].get())},
        .dgid = to_gid(av.dgid)};
  }
}

std::uint8_t dlid_path_bits(const Burst& burst, const PortRegisters& port) {
  return burst.dlid < kFirstMulticastLid ? burst.dlid & lmc_mask(port) : 0;
}

bool comes_from(const Burst& burst, const softib_av& av, const PortRegisters& port) {
  // A subnet has one LMC, and the peer may answer from any of its LIDs.
  return ((burst.slid ^ av.dlid) & ~lmc_mask(port)) == 0;
}

[[gnu::noinline]] bool owns_gid(const PortRegisters& port, const Gid& gid) {
  const std::uint64_t prefix = gid.prefix.get();
  const std::uint64_t guid = gid.guid.get();
  return (prefix == port.gid_prefix.get() || prefix == kDefaultGidPrefix) && guid != 0 &&
         std::any_of(port.guids.begin(), port.guids.end(),
                     [guid](const Relaxed<std::uint64_t>& own) { return own.get() == guid; });
}

std::optional<std::uint16_t> find_p_key(const PortRegisters& port, std::uint16_t p_key) {
  // A reply goes out with the index found here, so full membership is the better match.
  std::optional<std::uint16_t> limited;
  for (std::uint16_t index = 0; index < SOFTIB_PKEY_TABLE_SIZE; ++index) {
    const std::uint16_t own = port.p_keys[index].get();
    if (!p_keys_match(own, p_key)) {
      continue;
    }
    if ((own & kFullMember) != 0) {
      return index;
    }
    limited = limited.value_or(index);
  }
  return limited;
}

}  // namespace softib::hca
