// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "hca/process.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "support/sim.hpp"

namespace softib::driver {

const softib_hw_pager Process::kPager{
    [](void* self) { static_cast<Process*>(self)->interrupted_ = true; },
    [](void* self, std::uint64_t address, std::uint32_t count, softib_page_use use,
       std::uint64_t* addresses) {
      EXPECT_FALSE(sim::lock_held());
      auto& process = *static_cast<Process*>(self);
      const std::uint32_t found = process.page_in(address, count, use, addresses);
      if (process.after_page_in) {
        process.after_page_in();
      }
      return found;
    }};

Process::Process(Adapter& adapter, std::uint32_t length, bool implicit, std::uint32_t access)
    : adapter_(adapter) {
  for (std::uint64_t offset = 0; offset < length; offset += kPage) {
    pages_[offset];
  }
  const softib_hw_space_params params{&kPager, this, implicit ? 0 : kBase,
                                      implicit ? UINT64_MAX : length, 12};
  if (const int error = softib_hw_create_space(adapter.hw, &params, &space)) {
    throw Refused(error);
  }
  if (const int error =
          softib_hw_create_paged_mr(adapter.hw, space, adapter.pdn, params.start, access, &key)) {
    softib_hw_destroy_space(space);
    throw Refused(error);
  }
}

Process::~Process() { deregister(); }

void Process::deregister() {
  if (space != nullptr) {
    EXPECT_EQ(softib_hw_destroy_key(adapter_.hw, key), 0);
    softib_hw_destroy_space(std::exchange(space, nullptr));
    interrupted_ = false;
  }
}

Send Process::target_of(Send send, std::uint64_t offset) const {
  send.wr.rdma.remote_addr = kBase + offset;
  send.wr.rdma.rkey = key;
  return send;
}

void Process::write(std::uint64_t offset, const Bytes& bytes) {
  const std::lock_guard guard(mutex_);
  for (std::size_t done = 0; done < bytes.size();) {
    const std::size_t within = (offset + done) % kPage;
    const std::size_t size = std::min(kPage - within, bytes.size() - done);
    std::copy_n(&bytes[done], size, &pages_.at(offset + done - within).bytes[within]);
    done += size;
  }
}

Bytes Process::read(std::uint64_t offset, std::size_t length) {
  const std::lock_guard guard(mutex_);
  Bytes bytes(length);
  for (std::size_t done = 0; done < length;) {
    const std::size_t within = (offset + done) % kPage;
    const std::size_t size = std::min(kPage - within, length - done);
    std::copy_n(&pages_.at(offset + done - within).bytes[within], size, &bytes[done]);
    done += size;
  }
  return bytes;
}

void Process::change(std::uint64_t offset, const std::function<void(Page&)>& how) {
  const std::lock_guard guard(mutex_);
  softib_hw_unmap(space, kBase + offset, kBase + offset + kPage - 1);
  Page& page = pages_.at(offset);
  page.bytes = Bytes(page.bytes);
  how(page);
}

void Process::move(std::uint64_t offset) {
  change(offset, [](Page&) {});
}

void Process::swap_out(std::uint64_t offset) {
  change(offset, [](Page& page) { page.resident = false; });
}

void Process::protect(std::uint64_t offset) {
  change(offset, [](Page& page) { page.writable = false; });
}

void Process::unmap(std::uint64_t offset) {
  change(offset, [&](Page&) { pages_.erase(offset); });
}

std::uint32_t Process::page_in(std::uint64_t address, std::uint32_t count, softib_page_use use,
                               std::uint64_t* addresses) {
  const std::lock_guard guard(mutex_);
  for (std::uint32_t i = 0; i < count; ++i) {
    const auto found = pages_.find(address - kBase + std::uint64_t{i} * kPage);
    if (found == pages_.end() || (use == SOFTIB_PAGE_WRITE && !found->second.writable) ||
        (use == SOFTIB_PAGE_READ_IF_RESIDENT && !found->second.resident)) {
      return i;
    }
    found->second.resident = true;
    addresses[i] = reinterpret_cast<std::uintptr_t>(found->second.bytes.data());
  }
  return count;
}

bool Process::serve() {
  const bool interrupted = interrupted_.exchange(false);
  if (interrupted) {
    softib_hw_serve_space(space);
  }
  return interrupted;
}

softib_hw_space_counters Process::counters() const {
  softib_hw_space_counters counters{};
  softib_hw_query_space(space, &counters);
  return counters;
}

}  // namespace softib::driver
