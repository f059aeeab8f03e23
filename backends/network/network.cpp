#include "backends/network/network.hpp"

#include <optional>

#include "backends/network/flow.hpp"
#include "backends/packet/meter.hpp"
#include "backends/packet/packet_network.hpp"

namespace weft {

std::unique_ptr<Network> make_network(Backend backend, const NetworkParts& parts) {
  if (backend == Backend::analytical) return make_analytical_network(parts);
  if (backend == Backend::packet) return make_packet_network(parts);
  return std::make_unique<FlowNetwork>(parts);
}

Time time_alone(const SimulationSettings& settings, const Profile& profile, const Team& team,
                const Load& load) {
  struct Stopwatch final : NetworkClient {
    void on_delivered(int /*token*/, LinkId /*binding*/) override { time = engine.now(); }
    Engine engine;
    Time time;
  } stopwatch;

  TrafficBuilder builder(team.fabric(), settings, profile);
  const TransferId transfer = builder.add(load, team);
  const Traffic traffic = builder.finish();
  std::optional<PacketMeter> meter;
  if (traffic.packets) meter.emplace(team.fabric(), nullptr, Time());
  const auto network = make_network(
      settings.backend, {stopwatch.engine, traffic, stopwatch, nullptr, meter ? &*meter : nullptr});
  network->start(transfer, 0, {});
  stopwatch.engine.run();
  check_for_deadlock(*network, team.fabric(), stopwatch.engine.now());
  return stopwatch.time;
}

}  // namespace weft
