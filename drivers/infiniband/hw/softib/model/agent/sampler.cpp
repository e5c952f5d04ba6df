// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "agent/sampler.hpp"

#include <algorithm>

namespace softib::agent {

void Sampler::start(const PortSamplesControl& control, pma::PortRange ports) {
  control_ = control;
  ports_ = ports;
  grown_ = {};
  enter(SampleStatus::kWaiting, control.sample_start);
  update();
}

void Sampler::update() {
  if (control_.sample_status == SampleStatus::kWaiting && now_ns() >= due_ns_) {
    collect();
    grown_ = {};
    enter(SampleStatus::kRunning, control_.sample_interval);
  }
  if (control_.sample_status == SampleStatus::kRunning) {
    collect();
    if (now_ns() >= due_ns_) {
      control_.sample_status = SampleStatus::kDone;
    }
  }
}

std::uint64_t Sampler::result(std::size_t counter) const {
  const std::uint16_t select = control_.counter_select[counter].get();
  return select != 0 ? grown_[select - 1] : 0;
}

void Sampler::collect() {
  for (std::size_t i = 0; i < kQuantities.size(); ++i) {
    const std::uint64_t value = pma::total(node_, ports_, kQuantities[i]);
    grown_[i] = saturating_sum(grown_[i], value - std::min(value, last_seen_[i]));
    last_seen_[i] = value;
  }
}

void Sampler::enter(SampleStatus status, Be32 ticks) {
  control_.sample_status = status;
  due_ns_ = now_ns() + ticks.get() * kTickNs;
  work_.queue_at(due_ns_);
}

void Sampler::on_work() {
  if (!node_.pins.try_pin()) {
    return;
  }
  {
    const Guard guard(node_.common->mutex);
    update();
  }
  node_.pins.unpin();
}

}  // namespace softib::agent
