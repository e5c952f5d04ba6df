// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A CA as its adapter sees it.
#pragma once

#include "base/memory.hpp"
#include "fabric/topology/node.hpp"
#include "port/port.hpp"

namespace softib::fabric {

class AttachedCa final : public Ca {
 public:
  // These three need the fabric's mutex. Null if memory runs out.
  static AttachedCa* attach(Node& node);
  void detach();
  // Brings a port's registers, and the adapter's idea of its state, up to date.
  void refresh(std::uint8_t number);

  explicit AttachedCa(Node& node) : node_(node) {}
  [[nodiscard]] Node& node() const { return node_; }
  void keep_links() { keeps_links_ = true; }

  [[nodiscard]] std::uint8_t port_count() const override { return node_.port_count; }
  CaPort& port(std::uint8_t number) override { return ports_[number - 1]; }
  [[nodiscard]] std::optional<std::uint64_t> strict_seed() const override;
  void connect(CaClient& client) override;
  void disconnect() override;
  void query_node(softib_hw_node_attr& attr) override;
  void set_description(std::span<const char, SOFTIB_NODE_DESC_SIZE> description) override;
  void set_sys_image_guid(std::uint64_t guid) override;
  void query_port(std::uint8_t number, softib_hw_port_attr& attr) override;
  void query_counters(std::uint8_t number, std::span<std::uint64_t> values) override;
  Error modify_port(std::uint8_t number, const softib_hw_port_modify& modify) override;
  softib_hw_mad_result mad_ifc(const softib_hw_mad_source& source, const void* request,
                               void* reply) override;

 private:
  struct AttachedPort final : CaPort {
    std::uint32_t transmit(Burst& burst, Sender& sender, Runner& runner) override;
    [[nodiscard]] bool takes_long_bursts() const override;
    void unpark(Sender& sender) override;
    void drop(const Burst& burst, DropReason reason, Runner& runner) override;
    void report(const Failure& failure) override;
    [[nodiscard]] std::uint64_t time_ns() const override;
    [[nodiscard]] std::uint64_t wall_time_of(std::uint64_t deadline_ns) const override;
    void count_qps(int change) override;

    Port* port = nullptr;
    timed::Timeline* timeline = nullptr;
    bool active = false;
  };

  void drop_capabilities();
  void reboot();

  Node& node_;
  Array<AttachedPort> ports_;
  bool keeps_links_ = false;
};

}  // namespace softib::fabric
