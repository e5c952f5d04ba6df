// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What holds the fabric: the kernel's module, or the native host of "softib run". All that a
// command does differently on the two, besides reaching the fabric, is behind this interface.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "descriptor.hpp"
#include "host/umad.hpp"
#include "topology/topology.hpp"

namespace softib::cli {

class Host {
 public:
  struct Interface {
    PortRef port;
    std::string name;
    std::string address;
  };

  virtual ~Host() = default;

  // For the files of "up". It need not exist.
  [[nodiscard]] virtual std::filesystem::path directory() const = 0;
  [[nodiscard]] virtual UmadLimits umad_limits() const = 0;
  // Throws if add_interfaces() can't work.
  virtual void check_ipoib() const = 0;
  [[nodiscard]] virtual bool has_pci() const = 0;
  [[nodiscard]] virtual bool has_verbs() const = 0;
  // Waits until new PCI devices have the names that they will keep.
  virtual void await_names() const = 0;

  // While it is open, no other "up" or "down" runs. The functions below need it.
  [[nodiscard]] virtual Descriptor lock() const = 0;

  // Sees to it that there is a fabric. A new one is the default, unless a load is to follow.
  virtual void start(bool load_follows) const = 0;
  // Gives each port an IPoIB interface that is up and has an address.
  [[nodiscard]] virtual std::vector<Interface> add_interfaces(
      const Topology& live, const std::vector<PortRef>& ports) const = 0;
  virtual void remove_addresses() const = 0;
  // Undoes all of the above. Returns a sentence on what stays, if anything does.
  [[nodiscard]] virtual std::string restore() const = 0;

 protected:
  static Descriptor lock_directory(const std::filesystem::path& path);
};

// That of the fabric which connect_to_fabric() reaches.
std::unique_ptr<Host> current_host();

}  // namespace softib::cli
