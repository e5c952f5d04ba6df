// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A stand-in for a process and its provider: memory on demand, whose pages a test takes away.
#pragma once

#include <softib/paging.h>

#include <atomic>
#include <functional>
#include <map>
#include <mutex>

#include "support/driver.hpp"

namespace softib::driver {

// Each page is an allocation of its own, so the sanitizer reports any touch of one that has moved.
class Process {
 public:
  static constexpr std::uint32_t kPage = 4096;
  static constexpr std::uint64_t kBase = 0x5555'0000'0000;

  // Maps that many bytes at kBase. An implicit region covers all addresses, and another just those.
  Process(Adapter& adapter, std::uint32_t length, bool implicit = false,
          std::uint32_t access = kAllRights);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  void deregister();

  [[nodiscard]] softib_sge sge(std::uint64_t offset, std::uint32_t length) const {
    return {kBase + offset, length, key};
  }
  [[nodiscard]] Send target_of(Send send, std::uint64_t offset = 0) const;

  void write(std::uint64_t offset, const Bytes& bytes);
  [[nodiscard]] Bytes read(std::uint64_t offset, std::size_t length);

  // These take the offset of a page.
  void move(std::uint64_t offset);
  void swap_out(std::uint64_t offset);
  void protect(std::uint64_t offset);
  void unmap(std::uint64_t offset);

  // Does the worker's job once, if the adapter has interrupted.
  bool serve();
  [[nodiscard]] softib_hw_space_counters counters() const;

  // Runs when the pages have been found, before the adapter has them.
  std::function<void()> after_page_in;
  softib_hw_space* space = nullptr;
  std::uint32_t key = 0;

 private:
  struct Page {
    Bytes bytes = Bytes(kPage);
    bool resident = true;
    bool writable = true;
  };

  static const softib_hw_pager kPager;

  std::uint32_t page_in(std::uint64_t address, std::uint32_t count, softib_page_use use,
                        std::uint64_t* addresses);
  void change(std::uint64_t offset, const std::function<void(Page&)>& how);

  Adapter& adapter_;
  std::mutex mutex_;
  std::map<std::uint64_t, Page> pages_;  // By offset.
  std::atomic<bool> interrupted_ = false;
};

}  // namespace softib::driver
