// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Joins the command's own code to the control server, within the test.
#pragma once

#include <gmock/gmock.h>

#include <list>
#include <string>

#include "commands/update.hpp"
#include "control/fabric.hpp"
#include "support/control_host.hpp"

namespace softib::cli {

class Loopback {
 public:
  Loopback() = default;

  // The command's "load" and "load --update", of a text.
  void load(const std::string& text, const LoadOptions& options = {});
  std::vector<Change> update(const std::string& text, const LoadOptions& options = {});
  // As "save --all" gives it.
  std::string scenario();

  driver::ControlHost host;
  bool privileged = true;
  std::size_t queue_limit = 1000;  // of a reader's events
  std::size_t replies = 0;         // messages, so far
  // Called before a request is served.
  std::function<void(std::uint8_t command)> before_request;

 private:
  class Connection;

  std::unique_ptr<Transport> connect();
  void deliver_events();

  std::list<Connection*> connections_;

 public:
  Fabric fabric{[this] { return connect(); }};
};

// The message of the Error that a call throws.
std::string failure_of(const std::function<void()>& call);

}  // namespace softib::cli
