// The packet benchmark's flows in ns-3, as UDP over IPv4 on point-to-point links.
//
// usage: ns3_peer HOSTS PACKETS
// In a two-tier fat tree with 32 hosts a leaf, routed by destination, every host sends PACKETS
// packets at line rate to the host in the same place on the next leaf. Prints the simulated
// seconds, the packet-hops, and the CPU seconds of the run alone, without building the network.

#include <cstdint>
#include <ctime>
#include <iostream>
#include <string>
#include <vector>

#include <ns3/core-module.h>
#include <ns3/internet-module.h>
#include <ns3/network-module.h>
#include <ns3/point-to-point-module.h>
#include <ns3/traffic-control-module.h>

namespace {

constexpr std::uint32_t per_leaf = 32;
constexpr std::uint32_t payload = 4096;
constexpr std::uint32_t header = 8 + 20 + 2;  // UDP, IPv4 and PPP
constexpr std::uint16_t port = 4791;
constexpr const char* line_rate = "400Gbps";

class FatTree {
 public:
  explicit FatTree(std::uint32_t hosts)
      : hosts_(hosts), leaves_(hosts / per_leaf), spines_(per_leaf) {
    ns3::InternetStackHelper stack;
    stack.SetRoutingHelper(ns3::Ipv4StaticRoutingHelper());
    stack.SetIpv6StackInstall(false);
    stack.InstallAll();
    wire_.SetDeviceAttribute("DataRate", ns3::StringValue(line_rate));
    wire_.SetDeviceAttribute("Mtu", ns3::UintegerValue(payload + header));
    wire_.SetChannelAttribute("Delay", ns3::StringValue("500ns"));
    for (std::uint32_t host = 0; host < hosts; ++host) {
      cables_.push_back(connect(hosts_.Get(host), leaves_.Get(host / per_leaf)));
      uplinks_.push_back(connect(leaves_.Get(host / per_leaf), spines_.Get(host % per_leaf)));
    }
  }

  [[nodiscard]] ns3::Ptr<ns3::Node> host(std::uint32_t index) const { return hosts_.Get(index); }

  /// Returns the destination's address.
  [[nodiscard]] ns3::Ipv4Address route(std::uint32_t from, std::uint32_t to) const {
    const ns3::Ipv4Address address = cables_[to].GetAddress(0);
    const auto leave_by = [&](const ns3::Ipv4InterfaceContainer& link, std::uint32_t end) {
      const auto [ip, interface] = link.Get(end);
      ns3::Ipv4StaticRoutingHelper().GetStaticRouting(ip)->AddHostRouteTo(
          address, link.GetAddress(1 - end), interface);
    };
    leave_by(cables_[from], 0);
    leave_by(uplinks_[from - from % per_leaf + to % per_leaf], 0);
    leave_by(uplinks_[to], 1);
    return address;
  }

 private:
  ns3::Ipv4InterfaceContainer connect(const ns3::Ptr<ns3::Node>& a, const ns3::Ptr<ns3::Node>& b) {
    const ns3::NetDeviceContainer devices = wire_.Install(a, b);
    ns3::Ipv4InterfaceContainer link = addresses_.Assign(devices);
    addresses_.NewNetwork();
    ns3::TrafficControlHelper().Uninstall(devices);  // a plain FIFO is quicker
    return link;
  }

  ns3::NodeContainer hosts_;
  ns3::NodeContainer leaves_;
  ns3::NodeContainer spines_;
  ns3::PointToPointHelper wire_;
  ns3::Ipv4AddressHelper addresses_{"10.0.0.0", "255.255.255.252"};
  std::vector<ns3::Ipv4InterfaceContainer> cables_;
  std::vector<ns3::Ipv4InterfaceContainer> uplinks_;
};

void send(ns3::Socket* socket, int packets) {
  static const ns3::Time gap = ns3::DataRate(line_rate).CalculateBytesTxTime(payload + header);
  socket->Send(ns3::Create<ns3::Packet>(payload));
  if (packets > 1) ns3::Simulator::Schedule(gap, send, socket, packets - 1);
}

class Receivers {
 public:
  // NOLINTNEXTLINE(performance-unnecessary-value-param): ns-3 fixes the signature
  void drain(ns3::Ptr<ns3::Socket> socket) {
    while (socket->Recv()) ++received;
  }
  std::int64_t received = 0;
};

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() != 2) {
    std::cerr << "usage: ns3_peer HOSTS PACKETS\n";
    return 2;
  }
  const auto hosts = static_cast<std::uint32_t>(std::stoul(arguments[0]));
  const int packets = std::stoi(arguments[1]);
  ns3::Time::SetResolution(ns3::Time::PS);
  const FatTree network(hosts);

  Receivers receivers;
  const ns3::TypeId udp = ns3::UdpSocketFactory::GetTypeId();
  for (std::uint32_t from = 0; from < hosts; ++from) {
    const std::uint32_t to = (from + per_leaf) % hosts;
    const auto sink = ns3::Socket::CreateSocket(network.host(to), udp);
    sink->Bind(ns3::InetSocketAddress(ns3::Ipv4Address::GetAny(), port));
    sink->SetRecvCallback(ns3::MakeCallback(&Receivers::drain, &receivers));
    const auto source = ns3::Socket::CreateSocket(network.host(from), udp);
    source->Connect(ns3::InetSocketAddress(network.route(from, to), port));
    ns3::Simulator::Schedule(ns3::Time(0), send, ns3::PeekPointer(source), packets);
  }

  const std::clock_t start = std::clock();
  ns3::Simulator::Run();
  const double cpu_s = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  if (receivers.received != std::int64_t{hosts} * packets) {
    std::cerr << "only " << receivers.received << " packets arrived\n";
    return 1;
  }
  std::cout.precision(12);
  std::cout << ns3::Simulator::Now().GetSeconds() << ' ' << 4 * receivers.received << ' ' << cpu_s
            << '\n';
  ns3::Simulator::Destroy();
}
