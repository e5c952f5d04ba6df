// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Checks a topology's records as they come, and then makes its fabric.
#pragma once

#include <softib/fabric.h>

#include <cstdint>

#include "fabric/fabric.hpp"

// What C calls a Builder.
struct softib_builder {};

namespace softib::fabric {

class Builder : public softib_builder {
 public:
  // Checks some defaults, and fills in the fields that are 0.
  static Error complete(softib_fabric_defaults& defaults, softib_error* error);

  explicit Builder(const softib_fabric_defaults& defaults) : defaults_(defaults) {}

  // After one has failed, all do.
  template <typename Record>
  Error add(std::span<const Record> records, softib_error* error) {
    for (const Record& record : records) {
      if (!spoilt_) {
        if (const Error result = add_one(record, error); failed(result)) {
          spoilt_ = true;
          return result;
        }
      }
    }
    return check_unspoilt(error);
  }

  Error finish(Box<Fabric>& result, softib_error* error);

 private:
  struct NodeDraft {
    softib_node_record record;
    std::uint32_t first_port;  // Among the drafts.
  };

  struct PortDraft {
    std::uint64_t guid;
    std::uint32_t peer;  // Among the drafts, if it has a width.
    std::uint16_t lid;
    std::uint8_t lmc;
    std::uint8_t width;  // 0 with no cable.
    std::uint8_t speed;
  };

  Error check_unspoilt(softib_error* error) const;
  Error add_one(const softib_node_record& record, softib_error* error);
  Error add_one(const softib_port_record& record, softib_error* error);
  Error add_one(const softib_cable_record& record, softib_error* error);
  Error find_port(softib_port_id id, std::uint32_t& index, softib_error* error) const;
  [[nodiscard]] Named name_of(std::uint32_t node) const;

  void make_node(Fabric& fabric, std::uint32_t index) const;
  Error index_guids(Fabric& fabric, softib_error* error) const;
  static void give_guids(Fabric& fabric);

  softib_fabric_defaults defaults_;
  Array<NodeDraft> nodes_;
  Array<PortDraft> ports_;
  std::uint32_t node_count_ = 0;
  std::uint32_t port_count_ = 0;
  std::uint32_t end_port_count_ = 0;
  bool spoilt_ = false;
};

// The errors that a builder and a fabric have in common.
Error no_memory(softib_error* error);
Error no_such_node(softib_error* error, std::uint32_t node);
Error no_such_port(softib_error* error, const Named& node, std::uint8_t port_count,
                   std::uint8_t number);

}  // namespace softib::fabric
