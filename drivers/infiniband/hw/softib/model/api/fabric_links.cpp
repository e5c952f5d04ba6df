// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// fabric.h: pulling, breaking and tapping cables.
#include <softib/fabric.h>

#include "agent/events.hpp"
#include "api/lookup.hpp"
#include "fabric/link/faulty_link.hpp"
#include "fabric/time/timeline.hpp"

namespace softib::fabric {
namespace {

Error check_flap(const softib_fault& fault, softib_error* error) {
  if (fault.flap_period_ns == 0) {
    return fault.flap_down_ns == 0 && !fault.flap_random ? Error::kNone
                                                         : invalid(error, "a flap needs a period");
  }
  if (fault.flap_period_ns > SOFTIB_MAX_FLAP_NS) {
    return invalid(error, "a flap's period is at most ", SOFTIB_MAX_FLAP_NS / kSecondNs, " s");
  }
  if (fault.flap_down_ns < SOFTIB_MIN_FLAP_NS || fault.flap_down_ns > fault.flap_period_ns ||
      fault.flap_period_ns - fault.flap_down_ns < SOFTIB_MIN_FLAP_NS) {
    return invalid(error, "in each period, a flapping link is both down and up for at least ",
                   SOFTIB_MIN_FLAP_NS / kMillisecondNs, " ms");
  }
  return Error::kNone;
}

void retime(const Link& link) {
  if (timed::Timeline* timeline = link.ends()[0]->node->shared().timeline) {
    for (Port* end : link.ends()) {
      timeline->configure(*end);
    }
  }
}

Error set_fault(Link& link, const softib_fault& fault, softib_error* error) {
  if (fault.loss > SOFTIB_PROBABILITY_ONE || fault.corrupt > SOFTIB_PROBABILITY_ONE) {
    return invalid(error, "a probability is at most 1");
  }
  if (fault.delay_ns > SOFTIB_MAX_DELAY_NS) {
    return invalid(error, "a delay is at most ", SOFTIB_MAX_DELAY_NS / kSecondNs, " s");
  }
  if (failed(check_flap(fault, error)) ||
      failed(check_rate({std::max<std::uint8_t>(fault.width, 1), fault.speed}, error))) {
    return Error::kInvalid;
  }
  QueuedLink* queued = FaultyLink::need(link);
  if (queued == nullptr) {
    return no_memory(error);
  }
  const bool sound = (fault.loss | fault.corrupt | fault.delay_ns | fault.flap_period_ns |
                      fault.width | fault.speed) == 0;
  for (const Port* end : queued->ends()) {
    if (end != nullptr) {
      agent::announce(*end->node, {"fault", end->number},
                      sound ? "has a sound cable" : "has a faulty cable");
    }
  }
  queued->set_fault(fault);
  retime(*queued);
  return Error::kNone;
}

Error add_tap(Port& port, Link& link, const softib_tap_ops* ops, void* context, softib_tap** result,
              softib_error* error) {
  QueuedLink* queued = FaultyLink::need(link);
  Box<softib_tap> tap = make_box<softib_tap>(Alloc::kNoIo);
  if (queued == nullptr || !tap) {
    return no_memory(error);
  }
  tap->port = &port;
  tap->ops = ops;
  tap->context = context;
  if (!queued->add_tap(*tap)) {
    return refuse(error, Error::kBusy, "a cable takes at most ", SOFTIB_MAX_TAPS,
                  " captures at a time");
  }
  *result = tap.release();
  retime(*queued);
  return Error::kNone;
}

template <typename Action>
int with_each_link(softib_fabric* fabric, std::uint32_t node, softib_error* error, Action action) {
  return with_node(fabric, node, error, [&](const Node& found) {
    for (Port& port : found.all_ports()) {
      if (Link* link = port.link.get()) {
        static_cast<void>(action(port, *link));
      }
    }
    return Error::kNone;
  });
}

Error plug(Port& /*port*/, Link& link) {
  link.hinder(Link::kAnyPull, false);
  return Error::kNone;
}

Error pull(Port& /*port*/, Link& link) {
  link.hinder(Link::kPulled, true);
  return Error::kNone;
}

}  // namespace
}  // namespace softib::fabric

using namespace softib;
using namespace softib::fabric;

int softib_fabric_set_link(softib_fabric* fabric, softib_port_id id, bool plugged,
                           softib_error* error) {
  return with_link(fabric, id, error, plugged ? plug : pull);
}

int softib_fabric_set_node_links(softib_fabric* fabric, std::uint32_t node, bool plugged,
                                 softib_error* error) {
  return plugged ? with_each_link(fabric, node, error, plug)
                 : softib_fabric_drain(fabric, {node, 0}, true, error);
}

int softib_fabric_drain(softib_fabric* fabric, softib_port_id id, bool drained,
                        softib_error* error) {
  const auto drain = [drained](const Port& port, Link& link) {
    link.hinder(link.drain_of(port), drained);
    return Error::kNone;
  };
  return id.port != 0 ? with_link(fabric, id, error, drain)
                      : with_each_link(fabric, id.node, error, drain);
}

int softib_fabric_set_fault(softib_fabric* fabric, softib_port_id id, const softib_fault* fault,
                            softib_error* error) {
  return with_link(fabric, id, error,
                   [&](Port& /*port*/, Link& link) { return set_fault(link, *fault, error); });
}

int softib_fabric_add_tap(softib_fabric* fabric, softib_port_id id, const softib_tap_ops* ops,
                          void* context, softib_tap** tap, softib_error* error) {
  return with_link(fabric, id, error, [&](Port& port, Link& link) {
    return add_tap(port, link, ops, context, tap, error);
  });
}

void softib_fabric_remove_tap(softib_tap* tap) {
  const Box<softib_tap> owned(tap);
  if (tap->link != nullptr) {
    tap->link->remove_tap(*tap);
  }
}
