// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// An update in words.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "topology/settings.hpp"
#include "update/matching.hpp"

namespace softib::cli {

struct Change {
  // In the order in which they are told.
  enum class Kind : std::uint8_t {
    kRemoveNode,
    kReplaceNode,
    kAddNode,
    kChangeNode,
    kDisconnect,
    kMoveCable,
    kChangeCable,
    kConnect,
    kSetting,
    kAttach,
  };

  Kind kind{};
  std::string text;
  std::string node;  // of a cable, the node at one end
  Guid guid = 0;
  std::optional<unsigned> port{};
  std::string lost_device{};

  // "move_cable".
  [[nodiscard]] std::string_view name() const;
};

std::vector<Change> changes_for(const Topology& live, const Matching& matching);
Change change_for(const Topology& after, const Setting& setting);
Change change_for(const Topology& after, const Attachment& attachment);

// A line for each, and then their counts. Of many of a kind only the first are listed, and all that
// remove a device.
std::string changes_text(const std::vector<Change>& changes, bool dry_run);

}  // namespace softib::cli
