// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fabric/topology/fabric.hpp"

#include <bit>

#include "fabric/time/timeline.hpp"

namespace softib::fabric {
namespace {

constexpr std::uint32_t kMaxLftSize = kFirstMulticastLid;
constexpr std::uint32_t kMaxMftSize = kPermissiveLid - kFirstMulticastLid;

template <typename T>
void fill_in(T& field, unsigned value) {
  if (field == 0) {
    field = static_cast<T>(value);
  }
}

Error check_range(const char* what, std::uint32_t value, std::uint32_t least, std::uint32_t most,
                  softib_error* error) {
  return value >= least && value <= most
             ? Error::kNone
             : invalid(error, what, " must be from ", least, " to ", most, ", not ", value);
}

Error complete_timing(softib_timing& timing, softib_error* error) {
  if (!timing.enabled) {
    return (timing.slowdown | timing.credits | timing.cable_ns | timing.switch_ns) == 0
               ? Error::kNone
               : invalid(error, "only a timed fabric has a slowdown, credits and latencies");
  }
  timing.steady = timing.slowdown != 0;
  fill_in(timing.slowdown, SOFTIB_DEFAULT_SLOWDOWN);
  fill_in(timing.credits, SOFTIB_DEFAULT_CREDITS);
  fill_in(timing.cable_ns, SOFTIB_DEFAULT_CABLE_NS);
  fill_in(timing.switch_ns, SOFTIB_DEFAULT_SWITCH_NS);
  return failed(check_range("the slowdown", timing.slowdown, 1, SOFTIB_MAX_SLOWDOWN, error)) ||
                 failed(check_range("a lane's credits", timing.credits, SOFTIB_MIN_CREDITS,
                                    SOFTIB_MAX_CREDITS, error)) ||
                 failed(check_range("a cable's latency in ns", timing.cable_ns, 1,
                                    SOFTIB_MAX_LATENCY_NS, error)) ||
                 failed(check_range("a switch's latency in ns", timing.switch_ns, 1,
                                    SOFTIB_MAX_LATENCY_NS, error))
             ? Error::kInvalid
             : Error::kNone;
}

}  // namespace

Error check_rate(agent::LinkRate rate, softib_error* error) {
  if (agent::width_mask(rate.width) == 0) {
    return invalid(error, "a link has 1, 2, 4, 8 or 12 lanes, not ", rate.width);
  }
  return rate.speed <= SOFTIB_SPEED_NDR ? Error::kNone
                                        : invalid(error, "unknown link speed ", rate.speed);
}

Error Fabric::complete(softib_fabric_defaults& defaults, softib_error* error) {
  fill_in(defaults.lft_size, kMaxLftSize);
  fill_in(defaults.mft_size, kMaxMftSize);
  fill_in(defaults.mtu, mtu_bytes(kMtu4096));
  fill_in(defaults.switch_pkeys, 32);
  fill_in(defaults.data_vls, 8);
  fill_in(defaults.width, 4);
  fill_in(defaults.speed, SOFTIB_SPEED_HDR);

  const unsigned mtu = defaults.mtu;
  if (std::bit_floor(mtu) != mtu || mtu < mtu_bytes(kMtu256) || mtu > mtu_bytes(kMtu4096)) {
    return invalid(error, "the MTU must be 256, 512, 1024, 2048 or 4096, not ", mtu);
  }
  const unsigned vls = defaults.data_vls;
  if (vls != 15 && (vls > 8 || std::bit_floor(vls) != vls)) {
    return invalid(error, "a port has 1, 2, 4, 8 or 15 data lanes, not ", vls);
  }
  if (failed(check_range("the linear table's size", defaults.lft_size, 64, kMaxLftSize, error)) ||
      failed(
          check_range("the multicast table's size", defaults.mft_size, 32, kMaxMftSize, error)) ||
      failed(check_range("the number of a switch port's P_Keys", defaults.switch_pkeys, 1,
                         SOFTIB_PKEY_TABLE_SIZE, error)) ||
      failed(complete_timing(defaults.timing, error))) {
    return Error::kInvalid;
  }
  return check_rate({defaults.width, defaults.speed}, error);
}

Fabric::Fabric(const softib_fabric_defaults& defaults)
    : Shared(&journal_, &mailroom_), defaults_(defaults) {
  lft_size = static_cast<std::uint16_t>(defaults.lft_size);
  mft_size = static_cast<std::uint16_t>(defaults.mft_size);
  switch_p_keys = defaults.switch_pkeys;
  mtu_cap = static_cast<std::uint8_t>(std::bit_width(defaults.mtu / mtu_bytes(kMtu256)));
  vl_cap = static_cast<std::uint8_t>(std::bit_width(defaults.data_vls - 1U) + 1);
}

Fabric::~Fabric() { SOFTIB_CHECK(node_count_ == 0); }

bool Fabric::start_clock() {
  if (defaults_.timing.enabled) {
    timeline_ = make_box<timed::Timeline>(Alloc::kCommand, defaults_.timing);
    timeline = timeline_.get();
    ++delaying_links;
  }
  return !defaults_.timing.enabled || timeline != nullptr;
}

}  // namespace softib::fabric
