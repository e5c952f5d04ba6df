// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "host/kernel.hpp"

#include <unistd.h>

#include <algorithm>

#include "error.hpp"
#include "host/process.hpp"
#include "output.hpp"

namespace softib::cli {
namespace {

namespace fs = std::filesystem;

const fs::path kRecords = "/run/softib";
const fs::path kDevices = "/sys/class/infiniband";
const fs::path kInterfaces = "/sys/class/net";

// A file for each module that was loaded, and one for each address, named by the interface's
// index: unlike its name, that never passes to another device.
const fs::path kModuleRecords = kRecords / "modules";
const fs::path kAddressRecords = kRecords / "addresses";

void record(const fs::path& path, const std::string& text) {
  fs::create_directories(path.parent_path());
  Output(path).write(text + "\n");
}

// P_Key children share the port, but link to their parent.
std::string interface_of(const Topology& live, PortRef port) {
  for (const fs::path& interface :
       entries_of(kDevices / live.nodes[port.node].device / "device/net")) {
    if (read_text(interface / "dev_port") == std::to_string(port.port - 1) &&
        !fs::exists(interface / "parent")) {
      return interface.filename();
    }
  }
  throw Error("{} has no IPoIB interface in this network namespace", live.port_name(port));
}

// From the range that RFC 2544 sets aside for test networks.
std::string nth_address(std::size_t number) {
  return fmt::format("198.18.{}.{}/16", number / 256, number % 256);
}

Program ip() {
  const char* const advice = "install iproute2, which Fedora calls iproute";
  Program program("ip", advice);
  if (program.is_busybox()) {
    throw Error("the ip on PATH is BusyBox's, which can't take a batch of commands; {}", advice);
  }
  return program;
}

bool module_is_loaded(const std::string& name) { return fs::exists("/sys/module/" + name); }

void load_module(const std::string& name, const Words& parameters = {}) {
  if (!module_is_loaded(name)) {
    Words arguments{name};
    arguments.insert(arguments.end(), parameters.begin(), parameters.end());
    Program("modprobe", "install kmod").run(arguments);
    record(kModuleRecords / name, name);
  }
}

class KernelHost final : public Host {
 public:
  [[nodiscard]] fs::path directory() const override { return kRecords; }
  [[nodiscard]] UmadLimits umad_limits() const override { return UmadLimits("/sys/class"); }
  void check_ipoib() const override { ip(); }
  [[nodiscard]] bool has_pci() const override { return true; }
  [[nodiscard]] bool has_verbs() const override { return true; }

  void await_names() const override {
    if (std::error_code unknown;
        fs::exists("/run/udev/control", unknown) && find_program("udevadm")) {
      Program("udevadm", "").run_aloud({"settle", "--timeout=30"});
    }
  }

  [[nodiscard]] Descriptor lock() const override {
    if (geteuid() != 0) {
      throw Error("this needs root; try it with sudo, or use `softib run`, which needs none");
    }
    // The parent outlives "down".
    return lock_directory(kRecords.parent_path());
  }

  void start(bool load_follows) const override {
    load_module("softib", load_follows ? Words{"hcas=0"} : Words{});
  }

  [[nodiscard]] std::vector<Interface> add_interfaces(
      const Topology& live, const std::vector<PortRef>& ports) const override {
    load_module("ib_ipoib");
    if (std::ranges::any_of(live.nodes,
                            [](const Node& node) { return node.function.has_value(); })) {
      await_names();
    }
    std::vector<Interface> interfaces;
    std::string commands;
    for (const PortRef port : ports) {
      const std::string name = interface_of(live, port);
      const fs::path address_record = kAddressRecords / read_text(kInterfaces / name / "ifindex");
      std::string address = read_text(address_record);
      if (address.empty()) {
        address = nth_address(entries_of(kAddressRecords).size() + 1);
        record(address_record, address);
      }
      commands += fmt::format("address replace {0} dev {1}\nlink set {1} up\n", address, name);
      interfaces.push_back({port, name, address});
    }
    ip().run({"-batch", "-"}, commands);
    return interfaces;
  }

  void remove_addresses() const override {
    for (const fs::path& interface : entries_of(kInterfaces)) {
      const std::string index = read_text(interface / "ifindex");
      const std::string address = index.empty() ? "" : read_text(kAddressRecords / index);
      if (!address.empty()) {
        ip().run({"-batch", "-"},
                 fmt::format("address flush dev {1} to {0}\nlink set {1} down\n",
                             address.substr(0, address.find('/')), interface.filename().string()));
      }
    }
    fs::remove_all(kAddressRecords);
  }

  [[nodiscard]] std::string restore() const override {
    remove_addresses();
    const auto unload = [](const std::string& name) {
      if (fs::exists(kModuleRecords / name) && module_is_loaded(name)) {
        Program("rmmod", "install kmod").run({name});
      }
    };
    unload("softib");
    // Someone may have put another adapter's interface to use since.
    if (entries_of(kDevices).empty()) {
      unload("ib_ipoib");
    }
    fs::remove_all(kRecords);
    return module_is_loaded("softib")
               ? "the module stays, as `softib up` didn't load it; `rmmod softib` removes it"
               : "";
  }
};

}  // namespace

std::unique_ptr<Host> kernel_host() { return std::make_unique<KernelHost>(); }

bool has_carrier(const Host::Interface& interface) {
  return read_text(kInterfaces / interface.name / "carrier") == "1";
}

}  // namespace softib::cli
