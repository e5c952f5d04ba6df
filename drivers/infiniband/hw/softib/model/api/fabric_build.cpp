// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// fabric.h: making and destroying a fabric.
#include <softib/fabric.h>

#include "fabric/builder.hpp"

using softib::Box;
using softib::Error;
using softib::fabric::Builder;
using softib::fabric::Fabric;

namespace {

template <typename Record>
int add(softib_builder* builder, const Record* records, std::uint32_t count, softib_error* error) {
  return to_errno(static_cast<Builder*>(builder)->add(std::span(records, count), error));
}

}  // namespace

int softib_builder_create(const softib_fabric_defaults* defaults, softib_builder** builder,
                          softib_error* error) {
  softib_fabric_defaults complete = defaults != nullptr ? *defaults : softib_fabric_defaults{};
  if (const Error result = Builder::complete(complete, error); failed(result)) {
    return to_errno(result);
  }
  Box<Builder> made = softib::make_box<Builder>(softib::Alloc::kCommand, complete);
  if (!made) {
    return to_errno(softib::fabric::no_memory(error));
  }
  *builder = made.release();
  return 0;
}

void softib_builder_destroy(softib_builder* builder) {
  const Box<Builder> owned(static_cast<Builder*>(builder));
}

int softib_builder_add_nodes(softib_builder* builder, const softib_node_record* records,
                             std::uint32_t count, softib_error* error) {
  return add(builder, records, count, error);
}

int softib_builder_add_ports(softib_builder* builder, const softib_port_record* records,
                             std::uint32_t count, softib_error* error) {
  return add(builder, records, count, error);
}

int softib_builder_add_cables(softib_builder* builder, const softib_cable_record* records,
                              std::uint32_t count, softib_error* error) {
  return add(builder, records, count, error);
}

int softib_builder_finish(softib_builder* builder, softib_fabric** fabric, softib_error* error) {
  const Box<Builder> owned(static_cast<Builder*>(builder));
  Box<Fabric> made;
  const Error result = owned->finish(made, error);
  if (made) {
    *fabric = made.release();
  }
  return to_errno(result);
}

void softib_fabric_destroy(softib_fabric* fabric) {
  const Box<Fabric> owned(static_cast<Fabric*>(fabric));
}
