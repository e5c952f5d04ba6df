// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// fabric.h: making and destroying a fabric.
#include <softib/fabric.h>

#include "api/lookup.hpp"
#include "fabric/topology/update.hpp"

using namespace softib;
using namespace softib::fabric;

struct softib_builder {
  explicit softib_builder(Box<Fabric> empty) : fabric(std::move(empty)), update(*fabric) {}

  Error add(const softib_node_record& record, softib_error* error) {
    return update.add_node(record, error);
  }

  Error add(const softib_port_record& record, softib_error* error) {
    Port* port = nullptr;
    const Error result = find_port(update.nodes(), record.id, port, error);
    return failed(result) ? result
                          : update.address_port(*port, record.guid, record.lid, record.lmc, error);
  }

  Error add(const softib_cable_record& record, softib_error* error) {
    Link::Ends ends{};
    Error result = find_port(update.nodes(), record.ends[0], ends[0], error);
    result = failed(result) ? result : find_port(update.nodes(), record.ends[1], ends[1], error);
    return failed(result) ? result : update.connect(ends, {record.width, record.speed}, error);
  }

  // After one has failed, all do.
  template <typename Record>
  int add_all(const Record* records, std::uint32_t count, softib_error* error) {
    Error result = check_unspoilt(error);
    for (std::uint32_t i = 0; i < count && !failed(result); ++i) {
      result = add(records[i], error);
    }
    spoilt = failed(result);
    return to_errno(result);
  }

  Error check_unspoilt(softib_error* error) const {
    return spoilt ? invalid(error, "an earlier record of this topology was refused") : Error::kNone;
  }

  Box<Fabric> fabric;
  Update update;
  bool spoilt = false;
};

int softib_builder_create(const softib_fabric_defaults* defaults, softib_builder** builder,
                          softib_error* error) {
  softib_fabric_defaults complete = defaults != nullptr ? *defaults : softib_fabric_defaults{};
  if (const Error result = Fabric::complete(complete, error); failed(result)) {
    return to_errno(result);
  }
  Box<Fabric> fabric = make_box<Fabric>(Alloc::kCommand, complete);
  Box<softib_builder> made = fabric && fabric->start_clock()
                                 ? make_box<softib_builder>(Alloc::kCommand, std::move(fabric))
                                 : nullptr;
  if (!made) {
    return to_errno(no_memory(error));
  }
  *builder = made.release();
  return 0;
}

void softib_builder_destroy(softib_builder* builder) { const Box<softib_builder> owned(builder); }

int softib_builder_add_nodes(softib_builder* builder, const softib_node_record* records,
                             std::uint32_t count, softib_error* error) {
  return builder->add_all(records, count, error);
}

int softib_builder_add_ports(softib_builder* builder, const softib_port_record* records,
                             std::uint32_t count, softib_error* error) {
  return builder->add_all(records, count, error);
}

int softib_builder_add_cables(softib_builder* builder, const softib_cable_record* records,
                              std::uint32_t count, softib_error* error) {
  return builder->add_all(records, count, error);
}

int softib_builder_finish(softib_builder* builder, softib_fabric** fabric, softib_error* error) {
  const Box<softib_builder> owned(builder);
  Error result = builder->check_unspoilt(error);
  result = failed(result) ? result : builder->update.finish(error);
  if (!failed(result)) {
    builder->update.apply();
    *fabric = builder->fabric.release();
  }
  return to_errno(result);
}

void softib_fabric_destroy(softib_fabric* fabric) {
  if (const Box<Fabric> owned{static_cast<Fabric*>(fabric)}) {
    owned->listener.set(nullptr);
    Update update(*owned);
    for (Node* node : owned->nodes()) {
      update.remove_node(*node);
      softib_os_yield();
    }
    update.apply();
  }
}
