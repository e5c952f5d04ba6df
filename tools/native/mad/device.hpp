// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// An attached CA, with the MAD layer on each of its ports.
#pragma once

#include <softib/fabric.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "mad/port.hpp"

namespace softib::mad {

class Device : Immovable {
 public:
  // Powers the adapter on, and detaches the CA when it goes or fails. Throws std::system_error.
  explicit Device(softib_ca* ca);
  ~Device() { close(); }

  [[nodiscard]] softib_hw* hw() const { return hw_; }
  [[nodiscard]] softib_hw_node_attr attributes() const;
  [[nodiscard]] unsigned port_count() const { return ports_.size(); }
  [[nodiscard]] Port& port(unsigned number) const { return *ports_.at(number - 1); }

 private:
  void open();
  void close();

  softib_ca* const ca_;
  softib_hw* hw_ = nullptr;
  std::optional<std::uint32_t> pdn_;
  std::optional<std::uint32_t> key_;
  std::vector<std::unique_ptr<Port>> ports_;
};

}  // namespace softib::mad
