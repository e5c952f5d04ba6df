// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the agents manage: the state of a node and of its ports. The fabric's nodes and ports derive
// from these.
//
// The fabric's mutex guards all of it. What is atomic may also be read without, as the data path
// and the request side do.
#pragma once

#include <softib/fabric.h>

#include <cstdint>

#include "agent/congestion.hpp"
#include "agent/counters.hpp"
#include "agent/lease.hpp"
#include "agent/phy.hpp"
#include "agent/table.hpp"
#include "agent/vl_maps.hpp"
#include "base/lazy.hpp"
#include "base/sync.hpp"
#include "wire/smp.hpp"

namespace softib::agent {

class Sampler;
class Transactions;

// What all the nodes of a fabric have in common.
struct Common {
  Common();

  std::uint16_t lft_size = 0;
  std::uint16_t mft_size = 0;
  std::uint16_t switch_p_keys = 0;
  std::uint8_t mtu_cap = 0;  // These two as PortInfo encodes them.
  std::uint8_t vl_cap = 0;
  std::uint64_t started_ns = 0;
  EditionMutex mutex;  // The fabric's.
  Published<const softib_listener> listener;
};

struct ManagedPort : Immovable {
  [[nodiscard]] bool owns(std::uint16_t dlid) const {
    const unsigned base = lid.get();
    return base != 0 && (base ^ dlid) >> lmc.get() == 0;
  }

  [[nodiscard]] PortState link_state() const { return state.get(); }
  [[nodiscard]] std::uint8_t data_lanes() const { return data_vl_count(operational_vls.get()); }
  [[nodiscard]] bool enforces(std::uint8_t direction) const {
    return (enforcement.get() & direction) != 0;
  }

  [[nodiscard]] std::uint16_t p_key(std::size_t index) const {
    return index == 0 ? first_p_key.get() : more_p_keys.get(index - 1);
  }

  // The first P_Key that a predicate accepts, or 0. It must not accept 0.
  template <typename Accept>
  [[nodiscard]] std::uint16_t find_p_key(Accept accept) const {
    if (const std::uint16_t key = first_p_key.get(); accept(key)) {
      return key;
    }
    for (const Relaxed<std::uint16_t>& entry : more_p_keys.stored()) {
      if (const std::uint16_t key = entry.get(); accept(key)) {
        return key;
      }
    }
    return 0;
  }

  [[nodiscard]] std::uint64_t guid_at(std::size_t index) const {
    return index == 0 ? guid : alias_guids.get(index);
  }

  // The SLtoVLMappingTable for what came in by a port; 0 on a CA.
  [[nodiscard]] std::uint64_t vl_map(std::uint8_t input) const {
    return vl_maps.get(input, operational_vls.get());
  }

  [[nodiscard]] std::uint8_t vl_for(std::uint8_t input, std::uint8_t sl) const {
    // Each hop of most traffic would otherwise work out a whole map.
    if (sl == 0 && vl_maps.all_default()) [[likely]] {
      return 0;
    }
    return vl_in_map(vl_map(input), sl);
  }

  std::uint8_t number = 0;
  Relaxed<PortState> state{PortState::kDown};
  Relaxed<std::uint8_t> neighbor_mtu;
  Relaxed<std::uint8_t> operational_vls;
  Relaxed<std::uint8_t> enforcement;  // PortInfo::kEnforceInbound and kEnforceOutbound
  Relaxed<std::uint8_t> lmc;
  Relaxed<std::uint16_t> lid;
  Relaxed<std::uint16_t> first_p_key{kDefaultPKey};
  Relaxed<std::uint16_t> sm_lid;
  Relaxed<std::uint8_t> sm_sl;
  Relaxed<std::uint8_t> subnet_timeout{18};
  VlMaps vl_maps;
  Table<std::uint16_t> more_p_keys;
  Table<std::uint64_t> alias_guids;
  Table<std::uint16_t> vl_arbitration;  // The low-priority block, and then the high.

  std::uint64_t guid = 0;
  std::uint64_t gid_prefix = kDefaultGidPrefix;
  std::uint64_t m_key = 0;
  Lease m_key_lease;
  std::uint32_t software_capabilities = 0;
  std::uint16_t m_key_lease_s = 0;
  std::uint8_t m_key_protect = 0;
  Saturating<std::uint16_t> m_key_violations;
  Saturating<std::uint16_t> p_key_violations;
  Saturating<std::uint16_t> q_key_violations;

  Phy phy;
  PhysState link_down_default = PhysState::kPolling;  // Kept for whoever reads it back.
  // Only a timed fabric goes by these three.
  std::uint8_t vl_high_limit = 0;
  std::uint8_t vl_stall_and_hoq_life = 0;
  std::uint8_t error_thresholds = 0;
  bool led_on = false;

  Counters counters;
};

struct SwitchState {
  static constexpr std::uint8_t kNoPort = 0xff;
  static constexpr unsigned kPortsPerMask = 16;

  Table<std::uint8_t> lft;
  Table<std::uint16_t> mft;  // For each MLID in turn, its masks from port 0 up.
  Relaxed<std::uint16_t> lft_top;
  Relaxed<std::uint16_t> mft_top;  // 0 sets no limit.
  Relaxed<std::uint8_t> multicast_primary_port{kNoPort};
  Relaxed<std::uint8_t> multicast_not_primary_port{kNoPort};
  std::uint8_t default_port = 0;
  Relaxed<std::uint8_t> life_time;
  bool port_state_change = false;
  bool enhanced_port0 = false;
};

// Where an agent's own request goes. An SMP goes to QP0 and any other MAD to QP1.
struct MadAddress {
  std::uint16_t dlid = 0;  // 0 stands for the subnet manager, at its SL.
  std::uint16_t p_key = kDefaultPKey;
  std::uint8_t sl = 0;
};

enum class LinkReset : std::uint8_t { kLogical, kPhysical };

class ManagedNode : Immovable {
 public:
  // The number must be one that has_port().
  virtual ManagedPort& port(std::uint8_t number) = 0;

  // The SMA has changed a port's addresses, keys or state.
  virtual void port_programmed(ManagedPort& port) = 0;

  // Takes a link down and, if it can, up again into Init. The reply to the SMP that asked for it
  // still gets across.
  virtual void reset_link(ManagedPort& port, LinkReset how, const Mad& cause) = 0;

  // The port's counters, with the traffic so far.
  virtual Counters& settled_counters(ManagedPort& port) = 0;

  // Sends a request, with no lock held. May sleep.
  virtual void send(std::uint8_t port, const MadAddress& to, const Mad& mad) = 0;

  // A timed fabric's.
  [[nodiscard]] virtual std::uint64_t time_ns() const = 0;

  // The request side, if the node has ever needed one.
  [[nodiscard]] Transactions* transactions() const { return transactions_.get(); }
  // Makes it if need be, without sleeping. Null if memory runs out.
  Transactions* need_transactions();

  [[nodiscard]] bool is_switch() const { return type == NodeType::kSwitch; }
  [[nodiscard]] std::uint8_t first_port() const { return is_switch() ? 0 : 1; }
  [[nodiscard]] bool has_port(std::uint32_t number) const {
    return number >= first_port() && number <= port_count;
  }
  [[nodiscard]] unsigned masks_per_mlid() const {
    return port_count / SwitchState::kPortsPerMask + 1;
  }

  // The port whose addresses and M_Key stand for a port: on a switch, port 0.
  ManagedPort& end_port(std::uint8_t number) { return port(is_switch() ? 0 : number); }
  [[nodiscard]] Congestion& congestion_at(std::uint8_t number) const {
    return congestion[is_switch() ? 0 : number - 1];
  }

  NodeType type = NodeType::kCa;
  std::uint8_t port_count = 0;
  std::uint16_t device_id = 0;
  std::uint32_t vendor_id = 0;
  SwitchState switching;
  Common* common = nullptr;
  std::uint64_t guid = 0;
  std::uint64_t system_image_guid = 0;
  std::uint32_t revision = 0;
  NodeDescription description{};
  PinCount pins;         // The node's works have one, and so has each MAD that is at the node.
  Box<Sampler> sampler;  // From the first sample on.
  Array<Congestion> congestion;  // Of each end port, in a timed fabric.

 protected:
  ManagedNode();
  // Ends the request side and any sample. The pins have been drained.
  ~ManagedNode();

 private:
  Lazy<Transactions> transactions_;
};

}  // namespace softib::agent
