// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "agent/ping.hpp"

#include "agent/transactions.hpp"
#include "base/text.hpp"
#include "wire/gmp.hpp"

namespace softib::agent {
namespace {

// Linux's errnos, which fabric.h promises.
constexpr int kProtocolError = -71;
constexpr int kTimedOut = -110;
constexpr int kUnreachable = -113;
constexpr int kCancelled = -125;

class Ping final : public Transaction {
 public:
  Ping(Transactions& transactions, const ManagedPort& source, std::uint64_t target_guid,
       const softib_ping& ping)
      : transactions_(transactions),
        done_(ping.done),
        context_(ping.context),
        target_guid_(target_guid),
        sm_lid_(source.sm_lid.get()) {
    port = source.number;
    attempt_limit = ping.attempts;
    timeout_ns = ping.timeout_ms * kMillisecondNs;
    result_.dlid = ping.dlid;
    if (is_multicast_lid(ping.dlid)) {
      ask_for_group(ping.dlid);
    } else {
      ask_for_path(source, ping);
    }
  }

  void finish(End end, const Mad* reply) override {
    const bool has_path = request.mgmt_class != MadClass::kSubnAdm;
    if (has_path) {
      result_.attempts = attempts;
    }
    if (end == End::kFlushed) {
      fail(kCancelled, "the source was reset or removed");
    } else if (end == End::kTimedOut) {
      fail(kTimedOut, "no answer from ", has_path ? "LID " : "the subnet administrator at LID ",
           has_path ? result_.dlid : sm_lid_, " to ", attempts, " attempts of ",
           timeout_ns / kMillisecondNs, " ms");
    } else if (!has_path && result_.dlid != 0) {
      take_level(*reply);
    } else if (!has_path) {
      follow_path(*reply);
    } else if (reply->status.get() != 0) {
      fail(kProtocolError, "LID ", result_.dlid, " answered with status ",
           Hex{reply->status.get(), 4});
    } else {
      result_.round_trip_ns = now_ns() - sent_ns;
      report();
    }
  }

 private:
  void ask_for_path(const ManagedPort& source, const softib_ping& ping) {
    PathRecord wanted{};
    wanted.sgid = {Be64::of(source.gid_prefix), Be64::of(source.guid)};
    wanted.dgid = {Be64::of(source.gid_prefix), Be64::of(target_guid_)};
    wanted.dlid.set(ping.dlid);
    wanted.reversible_and_numb_path = PathRecord::kOneReversiblePath;
    wanted.p_key.set(ping.pkey);
    wanted.qos_class_and_sl = Nibbles::of(0, ping.has_sl ? ping.sl : 0);
    request.start(MadClass::kSubnAdm, kSaClassVersion, Method::kGet, Attr::kPathRecord);
    request.write(
        kSaComponentMask,
        Be64::of(
            PathRecord::kSgid | PathRecord::kNumbPath |
            (ping.dlid != 0 ? PathRecord::kDlid : PathRecord::kDgid | PathRecord::kReversible) |
            (ping.pkey != 0 ? PathRecord::kPKey : 0) | (ping.has_sl ? PathRecord::kSl : 0)));
    request.write(kSaData, wanted);
  }

  void ask_for_group(std::uint16_t mlid) {
    McMemberRecord wanted{};
    wanted.mlid.set(mlid);
    request.start(MadClass::kSubnAdm, kSaClassVersion, Method::kGet, Attr::kMcMemberRecord);
    request.write(kSaComponentMask, Be64::of(McMemberRecord::kMlid));
    request.write(kSaData, wanted);
  }

  void take_level(const Mad& reply) {
    if (const std::uint16_t status = reply.status.get(); status != 0) {
      // The SA's own codes are in the upper byte.
      return status > 0xff ? fail(kUnreachable, "the subnet administrator has no record for LID ",
                                  result_.dlid)
                           : fail(kProtocolError, "no subnet administrator runs at LID ", sm_lid_);
    }
    result_.sl = is_multicast_lid(result_.dlid)
                     ? reply.read<McMemberRecord>(kSaData).sl_and_flow_label.high()
                     : reply.read<PathRecord>(kSaData).qos_class_and_sl.low();
    report();
  }

  void follow_path(const Mad& reply) {
    const std::uint16_t status = reply.status.get();
    const auto path = reply.read<PathRecord>(kSaData);
    const std::uint8_t mtu = path.mtu & PathRecord::kValueMask;
    if (status == kSaNoRecords || status == kSaInvalidGid) {
      return fail(kUnreachable, "the subnet administrator has no path to port ", Hex{target_guid_});
    }
    if (status != 0) {
      return fail(kProtocolError, "the subnet administrator refused the path query with status ",
                  Hex{status, 4});
    }
    if (path.dlid.get() == 0 || path.dlid.get() >= kFirstMulticastLid || mtu < kMtu256 ||
        mtu > kMtu4096) {
      return fail(kProtocolError, "the subnet administrator's path has no valid LID or MTU");
    }
    to = {path.dlid.get(), path.p_key.get(), path.qos_class_and_sl.low()};
    result_.mtu = static_cast<std::uint16_t>(mtu_bytes(mtu));
    result_.slid = path.slid.get();
    result_.dlid = to.dlid;
    result_.pkey = to.p_key;
    result_.sl = to.sl;
    result_.rate = path.rate & PathRecord::kValueMask;
    request.start(MadClass::kVendorPing, 1, Method::kGet, Attr::kClassPortInfo);
    if (!transactions_.start(*this)) {
      fail(to_errno(Error::kBusy), "the source has too many pings in progress");
    }
  }

  template <typename... Parts>
  void fail(int status, const Parts&... parts) {
    result_.status = refuse(&result_.error, status, parts...);
    report();
  }

  void report() {
    done_(context_, &result_);
    Destroy()(this);
  }

  Transactions& transactions_;
  void (*done_)(void*, const softib_ping_result*);
  void* context_;
  std::uint64_t target_guid_;
  std::uint16_t sm_lid_;
  softib_ping_result result_{};
};

}  // namespace

Error start_ping(ManagedNode& node, const ManagedPort& port, std::uint64_t target_guid,
                 const softib_ping& ping) {
  Transactions* transactions = node.need_transactions();
  if (transactions == nullptr) {
    return Error::kNoMemory;
  }
  Ping* made = make_box<Ping>(Alloc::kNoIo, *transactions, port, target_guid, ping).release();
  if (made == nullptr) {
    return Error::kNoMemory;
  }
  if (!transactions->start(*made)) {
    Destroy()(made);
    return Error::kBusy;
  }
  return Error::kNone;
}

}  // namespace softib::agent
