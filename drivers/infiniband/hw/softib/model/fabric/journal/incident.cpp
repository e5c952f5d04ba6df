// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fabric/journal/incident.hpp"

#include <softib/hw.h>

#include "base/keyed.hpp"

namespace softib::fabric {
namespace {

// Programs rely on the names. put_field() has the meaning of each % in the words.
struct Wording {
  constexpr Wording() = default;
  template <typename Reason>
  constexpr Wording(Reason reason, const char* its_name, const char* its_words)
      : key(reason_number(reason)), name(its_name), words(its_words) {}

  std::uint8_t key = 0;
  const char* name = nullptr;
  const char* words = nullptr;
};

using Drop = DropReason;
using Fail = FailureReason;

constexpr auto kWordings = keyed<kReasons, Wording>({
    {Drop::kNoSuchQp, "no_such_qp", "LID %s sent to QP %q, which does not exist"},
    {Drop::kQpNotReady, "qp_not_ready", "LID %s sent to QP %q, whose state takes no such packet"},
    {Drop::kWrongService, "wrong_service", "LID %s sent to QP %q by the wrong transport or lane"},
    {Drop::kWrongPath, "wrong_path", "QP %q is not connected to LID %s through this port"},
    {Drop::kWrongGid, "wrong_gid",
     "LID %s sent to a GID that neither the port nor a joined QP has"},
    {Drop::kPKeyViolation, "p_key_violation", "LID %s sent P_Key %p, which QP %q does not match"},
    {Drop::kQKeyViolation, "q_key_violation", "LID %s sent Q_Key %k, which is not that of QP %q"},
    {Drop::kNoReceive, "no_receive", "QP %q had no receive posted for LID %s"},
    {Drop::kNoVl15Receive, "no_vl15_receive", "QP0 had no receive posted"},
    {Drop::kShortReceive, "short_receive",
     "the next receive of QP %q is too short for a datagram from LID %s"},
    {Drop::kOutOfSequence, "out_of_sequence", "QP %q expected another PSN from LID %s"},
    {Drop::kBadRequest, "bad_request",
     "LID %s sent QP %q a request with a bad length, key or opcode"},
    {Drop::kNotActive, "not_active", "the link is not Active, for a packet from LID %s to LID %d"},
    {Drop::kTooLong, "too_long", "a packet from LID %s to LID %d is longer than the link's MTU"},
    {Drop::kNoLane, "no_lane", "the SL of a packet to LID %d maps to no operational lane"},
    {Drop::kOutboundPartition, "outbound_partition",
     "P_Key %p from LID %s may not leave by this port"},
    {Drop::kCableFull, "cable_full", "the cable had no room for a packet from LID %s to LID %d"},
    {Drop::kHeadOfQueue, "head_of_queue",
     "a packet from LID %s to LID %d outlived the head-of-queue lifetime"},
    {Drop::kStalledLane, "stalled_lane", "the lane is stalled, for a packet from LID %s to LID %d"},
    {Drop::kSwitchLifetime, "switch_lifetime",
     "a packet from LID %s to LID %d outlived the switch's lifetime"},
    {Drop::kNotListening, "not_listening", "the port is not yet Armed, for a packet from LID %s"},
    {Drop::kLost, "lost", "the cable lost a packet"},
    {Drop::kBadCrc, "bad_crc", "a packet arrived with a bad CRC"},
    {Drop::kOverrun, "overrun", "a packet came on a lane that is not operational here"},
    {Drop::kInboundPartition, "inbound_partition",
     "P_Key %p from LID %s may not enter by this port"},
    {Drop::kNoRoute, "no_route", "no route to LID %d"},
    {Drop::kNoGroup, "no_group", "no port is in the multicast group of LID %m"},
    {Drop::kLooping, "looping", "the route to LID %d goes in a loop"},
    {Drop::kNoSwitchLane, "no_switch_lane",
     "the SL of a packet to LID %d maps to no operational lane"},
    {Drop::kWrongLid, "wrong_lid", "a packet from LID %s is for LID %d, which is not this port's"},
    {Drop::kBadDirectedRoute, "bad_directed_route", "an SMP's directed route leads nowhere"},
    {Drop::kBadMad, "bad_mad", "LID %s sent QP %q something that is no MAD for it"},
    {Drop::kAgentBusy, "agent_busy", "too many MADs wait for the agents"},
    {Drop::kBadFrame, "bad_frame",
     "the cable's far end sent a malformed datagram, or one of another version"},
    {Drop::kDeadlock, "deadlock", "VL %v is in a credit loop of %n cables"},

    {Fail::kBadOpcode, "bad_opcode", "invalid request: LID %d sent an opcode out of sequence"},
    {Fail::kQpLacksRight, "qp_lacks_right", "invalid request: the QP's access flags lack %r"},
    {Fail::kBadLength, "bad_length",
     "invalid request: the lengths that LID %d sent don't fit the path MTU"},
    {Fail::kMisaligned, "misaligned", "invalid request: an atomic at %a is not aligned to 8 bytes"},
    {Fail::kTooManyReads, "too_many_reads",
     "invalid request: reads and atomics exceed max_dest_rd_atomic, %n"},
    {Fail::kBadRKey, "bad_r_key", "remote access error: rkey %k %f"},
    {Fail::kBadInvalidate, "bad_invalidate",
     "memory operation error: rkey %k can't be invalidated"},
    {Fail::kReceiveTooSmall, "receive_too_small",
     "local length error: a message overran a receive of %n bytes"},
    {Fail::kBadReceiveKey, "bad_receive_key", "local protection error: a receive's lkey %k %f"},
    {Fail::kBadReceive, "bad_receive", "local QP operation error: a receive has too many SGEs"},
    {Fail::kBadSendLength, "bad_send_length",
     "local length error: the length is wrong for the MTU or the opcode"},
    {Fail::kBadSend, "bad_send",
     "local QP operation error: bad opcode, address handle, SGEs or inline data"},
    {Fail::kBadSendKey, "bad_send_key", "local protection error: lkey %k %f"},
    {Fail::kBadKeyOperation, "bad_key_operation",
     "memory operation error: can't bind, register or invalidate %k"},
    {Fail::kBadResponse, "bad_response",
     "bad response: that of QP %P at LID %d doesn't fit the request"},
    {Fail::kPeerRefusedRequest, "peer_refused_request",
     "remote invalid request: QP %P at LID %d refused it"},
    {Fail::kPeerRefusedAccess, "peer_refused_access",
     "remote access error: QP %P at LID %d refused the rkey"},
    {Fail::kPeerFailed, "peer_failed",
     "remote operation error: QP %P at LID %d has a faulty receive"},
    {Fail::kRetriesExceeded, "retries_exceeded",
     "retry count exceeded: QP %P at LID %d does not answer"},
    {Fail::kRnrRetriesExceeded, "rnr_retries_exceeded",
     "RNR retry count exceeded: QP %P at LID %d posts no receive"},
    {Fail::kCqOverflow, "cq_overflow", "fatal error: its CQ has overflowed"},
    {Fail::kInjected, "injected", "fatal error: it was put in Error on purpose"},

    {Fail::kBufferChanged, "buffer_changed",
     "%w changed the buffer of request %i, %n bytes at %a, before its completion"},
    {Fail::kUnsignalledQueue, "unsignalled_queue",
     "%w filled the send queue with %n unsignalled requests, up to request %i, so it stays full"},
    {Fail::kRegionDeregistered, "region_deregistered",
     "%w deregistered lkey %k before request %i, which uses it, had completed"},
    {Fail::kCqTooSmall, "cq_too_small",
     "%w has a CQ too small for its work: request %i found all %n entries unpolled"},
});

struct KeyWording {
  KeyFault key;
  const char* words;
};

constexpr auto kKeyWords = keyed<kKeyFaults, KeyWording>({
    {KeyFault::kNone, "changed while it was in use"},
    {KeyFault::kUnknown, "does not exist"},
    {KeyFault::kOtherPd, "is in another PD"},
    {KeyFault::kInvalid, "has been invalidated, or was never bound or registered"},
    {KeyFault::kStale, "has been replaced by another"},
    {KeyFault::kNoRight, "lacks %r"},
    {KeyFault::kOutOfBounds, "does not cover %n bytes at %a"},
    {KeyFault::kKernelOnly, "is only for the kernel's QPs"},
    {KeyFault::kWindowAsLKey, "is a memory window's"},
    {KeyFault::kOtherQp, "is a window that another QP has bound"},
    {KeyFault::kUnmapped, "is on demand, and its process can't give the page at %a"},
});

const char* right_name(std::uint32_t right) {
  switch (right) {
    case SOFTIB_ACCESS_REMOTE_WRITE:
      return "REMOTE_WRITE";
    case SOFTIB_ACCESS_REMOTE_READ:
      return "REMOTE_READ";
    case SOFTIB_ACCESS_REMOTE_ATOMIC:
      return "REMOTE_ATOMIC";
    default:
      return "LOCAL_WRITE";
  }
}

Text& put_field(Text& text, char letter, const Incident& incident) {
  switch (letter) {
    case 's':
      return text << incident.slid;
    case 'd':
      return text << incident.dlid;
    case 'm':
      return text << Hex{incident.dlid, 4};
    case 'p':
      return text << Hex{incident.p_key, 4};
    case 'q':
      return text << Hex{incident.qpn, 1};
    case 'P':
      return text << Hex{incident.peer_qpn, 1};
    case 'k':
      return text << Hex{incident.key, 1};
    case 'v':
      return text << incident.key;
    case 'r':
      return text << right_name(incident.rights);
    case 'i':
      return text << Hex{incident.wr_id, 1};
    case 'w':
      return incident.pid == 0
                 ? text << "the kernel"
                 : text << Quoted{incident.process.data()} << " (PID " << incident.pid << ")";
    case 'a':
      return text << Hex{incident.address, 1};
    default:
      return text << incident.length;
  }
}

}  // namespace

const char* reason_name(std::uint32_t reason) {
  return reason < kWordings.size() ? kWordings[reason].name : nullptr;
}

Text& operator<<(Text& text, const Incident& incident) {
  for (const char* at = kWordings[incident.reason].words; *at != '\0';) {
    if (*at != '%') {
      text.put(*at++);
    } else if (at[1] == 'f') {
      at = kKeyWords[static_cast<unsigned>(incident.key_fault)].words;
    } else {
      put_field(text, at[1], incident);
      at += 2;
    }
  }
  return text;
}

}  // namespace softib::fabric
