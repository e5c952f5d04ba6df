// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the files that write JSON share.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "topology/fault.hpp"

namespace softib::cli {

using Json = nlohmann::ordered_json;

inline std::string dump(const Json& json, int indent = 2) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

// Null for a sound cable.
Json fault_object(const Fault& fault);

}  // namespace softib::cli
