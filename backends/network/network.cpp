#include "backends/network/network.hpp"

#include "backends/network/fluid_network.hpp"

namespace weft {

std::unique_ptr<Network> make_network(Backend backend, const NetworkParts& parts) {
  return backend == Backend::analytical ? make_analytical_network(parts) : make_flow_network(parts);
}

Time time_alone(Backend backend, const Fabric& fabric, const Load& load) {
  struct Stopwatch final : NetworkClient {
    void on_delivered(int /*token*/, LinkId /*binding*/) override { time = engine.now(); }
    Engine engine;
    Time time;
  } stopwatch;

  TrafficBuilder builder(fabric);
  const TransferId transfer = builder.add(load);
  const Traffic traffic = builder.finish();
  const auto network = make_network(backend, {stopwatch.engine, traffic, stopwatch});
  network->start(transfer, 0, {});
  stopwatch.engine.run();
  return stopwatch.time;
}

}  // namespace weft
