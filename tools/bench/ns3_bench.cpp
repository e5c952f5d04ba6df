// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Usage: bench_ns3 FLOWS MICROSECONDS
//
// Has ns-3 forward the flows that groups/timed.sh has written, and prints millions of packet-hops a
// second. It gets the cheapest set-up that does that: UDP, fixed routes, no queue discipline, and
// each flow at the rate that it had in softib, as it has no credits.
#include <ns3/applications-module.h>
#include <ns3/core-module.h>
#include <ns3/internet-module.h>
#include <ns3/point-to-point-module.h>

#include <chrono>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

namespace {

constexpr std::uint32_t kPayloadBytes = 4096;
constexpr std::uint16_t kUdpPort = 4791;

// A node and its port.
using End = std::pair<std::string, unsigned>;

struct Interface {
  ns3::Ptr<ns3::Ipv4> stack;
  std::uint32_t number = 0;

  [[nodiscard]] ns3::Ipv4Address address() const { return stack->GetAddress(number, 0).GetLocal(); }
};

class Network {
 public:
  Network() {
    cable_.SetDeviceAttribute("DataRate", ns3::StringValue("200Gbps"));
    cable_.SetDeviceAttribute("Mtu", ns3::UintegerValue(2 * kPayloadBytes));
    cable_.SetChannelAttribute("Delay", ns3::StringValue("110ns"));
    cable_.DisableFlowControl();
    stack_.SetIpv6StackInstall(false);
    stack_.SetRoutingHelper(routing_);
  }

  void add_flow(const std::string& line) {
    std::istringstream words(line);
    double gbps = 0;
    std::vector<std::pair<End, End>> hops;
    words >> gbps;
    for (End from, to; words >> from.first >> from.second >> to.first >> to.second;) {
      join(from, to);
      hops.emplace_back(from, to);
    }
    const ns3::Ipv4Address target = interfaces_.at(hops.back().second).address();
    for (const auto& [from, to] : hops) {
      const Interface& out = interfaces_.at(from);
      routing_.GetStaticRouting(out.stack)->AddHostRouteTo(target, interfaces_.at(to).address(),
                                                           out.number);
    }
    const ns3::InetSocketAddress address(target, kUdpPort);
    ns3::OnOffHelper source("ns3::UdpSocketFactory", address);
    source.SetConstantRate(ns3::DataRate(static_cast<std::uint64_t>(gbps * 1e9)), kPayloadBytes);
    source.Install(node(hops.front().first.first));
    ns3::PacketSinkHelper("ns3::UdpSocketFactory", address).Install(node(hops.back().second.first));
  }

  std::uint64_t packet_hops = 0;

 private:
  ns3::Ptr<ns3::Node> node(const std::string& name) {
    ns3::Ptr<ns3::Node>& found = nodes_[name];
    if (!found) {
      found = ns3::CreateObject<ns3::Node>();
      stack_.Install(found);
    }
    return found;
  }

  void join(const End& a, const End& b) {
    if (interfaces_.count(a) != 0) {
      return;
    }
    const ns3::NetDeviceContainer devices = cable_.Install(node(a.first), node(b.first));
    const ns3::Ipv4InterfaceContainer added = addresses_.Assign(devices);
    addresses_.NewNetwork();
    for (std::uint32_t i = 0; i < 2; ++i) {
      interfaces_[i == 0 ? a : b] = {added.Get(i).first, added.Get(i).second};
      devices.Get(i)->TraceConnectWithoutContext("PhyTxEnd",
                                                 ns3::MakeCallback(&Network::count, this));
    }
  }

  // NOLINTNEXTLINE(performance-unnecessary-value-param): the trace has that signature.
  void count(ns3::Ptr<const ns3::Packet> /*packet*/) { ++packet_hops; }

  ns3::PointToPointHelper cable_;
  ns3::Ipv4StaticRoutingHelper routing_;
  ns3::InternetStackHelper stack_;
  ns3::Ipv4AddressHelper addresses_{"10.0.0.0", "255.255.255.252"};
  std::map<std::string, ns3::Ptr<ns3::Node>> nodes_;
  std::map<End, Interface> interfaces_;
};

}  // namespace

int main(int argc, char** argv) {
  std::ifstream flows(argc == 3 ? argv[1] : "");
  if (!flows) {
    std::cerr << "Usage: bench_ns3 FLOWS MICROSECONDS\n";
    return 2;
  }
  ns3::Time::SetResolution(ns3::Time::PS);
  Network network;
  for (std::string line; std::getline(flows, line);) {
    network.add_flow(line);
  }
  ns3::Simulator::Stop(ns3::MicroSeconds(std::stoul(argv[2])));
  const auto start = std::chrono::steady_clock::now();
  ns3::Simulator::Run();
  const std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
  std::cout << std::fixed << static_cast<double>(network.packet_hops) / taken.count() << "\n";
  ns3::Simulator::Destroy();
}
