// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Where "softib up" starts OpenSM and with what, and what it does if that goes wrong.
#pragma once

#include <optional>
#include <string>

#include "commands/wait.hpp"
#include "control/fabric.hpp"
#include "host/opensm.hpp"
#include "host/umad.hpp"

namespace softib::cli {

// The port on which the OpenSM of "up" manages the fabric, if it does.
std::optional<PortRef> own_sm_port(const Topology& live);

// The named port or the named CA's first with a link; else the preferred GUID's port, if that is
// still attached; else the first attached port that suits OpenSM.
PortRef choose_sm_port(const Topology& topology, const std::optional<std::string>& name,
                       Guid preferred, const UmadLimits& limits);

// The settings and the port of the last OpenSM hold until others are given.
class Manager {
 public:
  // Checks what it can without the host's lock, which all else needs.
  Manager(const std::optional<std::string>& config, std::optional<std::string> node,
          std::string timeout);

  // Throws if OpenSM could not be started on a fabric that is yet to be loaded.
  void check(const Topology& planned) const;

  // Runs a load. The OpenSM of the old fabric is stopped if that succeeds, and kept if it fails.
  void across_load(Fabric& fabric, const std::function<void()>& load);

  // Sees to it that a subnet manager runs as asked. If a new one fails, the old one comes back.
  void provide(Fabric& fabric, const Waiter& waiter) const;

 private:
  [[nodiscard]] opensm::Settings settings(const std::optional<opensm::Setup>& last) const;
  void launch(const opensm::Setup& setup, const Waiter& waiter, const std::string& limit) const;
  [[nodiscard]] std::string bring_back(const opensm::Setup& setup) const;

  std::optional<opensm::Settings> settings_;
  std::optional<std::string> node_;
  std::string timeout_;
  Program program_;
  bool new_fabric_ = false;
};

}  // namespace softib::cli
