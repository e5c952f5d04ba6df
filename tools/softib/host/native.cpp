// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "host/native.hpp"

#include <utility>

#include "control/unix_socket.hpp"
#include "error.hpp"
#include "host/process.hpp"

namespace softib::cli {
namespace {

class NativeHost final : public Host {
 public:
  explicit NativeHost(std::filesystem::path run_directory) : run_(std::move(run_directory)) {}

  [[nodiscard]] std::filesystem::path directory() const override { return run_ / "up"; }
  [[nodiscard]] UmadLimits umad_limits() const override { return UmadLimits::of_own_library(); }
  void check_ipoib() const override { refuse_native_ipoib(); }
  [[nodiscard]] bool has_pci() const override { return false; }
  [[nodiscard]] bool has_verbs() const override { return false; }
  void await_names() const override {}

  [[nodiscard]] Descriptor lock() const override {
    // This names the cause if the run has ended, or is another user's.
    connect_to_native_host(run_);
    std::filesystem::create_directory(directory());
    return lock_directory(directory());
  }

  void start(bool /*load_follows*/) const override {}

  [[nodiscard]] std::vector<Interface> add_interfaces(
      const Topology& /*live*/, const std::vector<PortRef>& /*ports*/) const override {
    refuse_native_ipoib();
  }

  void remove_addresses() const override {}

  [[nodiscard]] std::string restore() const override {
    for (const std::filesystem::path& entry : entries_of(directory())) {
      std::filesystem::remove_all(entry);
    }
    return "the fabric stays until `softib run` ends";
  }

 private:
  std::filesystem::path run_;
};

}  // namespace

std::unique_ptr<Host> native_host(const std::filesystem::path& run_directory) {
  return std::make_unique<NativeHost>(run_directory);
}

void refuse_native_pci() {
  throw UsageError("PCI functions need a kernel, and `softib run` has none; use `softib-vm --pci`");
}

void refuse_native_strict() {
  throw UsageError("--strict is for verbs, and `softib run` has none; use `softib-vm --strict`");
}

void refuse_native_ipoib() {
  throw UsageError("IPoIB needs a kernel, and `softib run` has none; use `softib-vm --ipoib`");
}

}  // namespace softib::cli
