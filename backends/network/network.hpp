#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "backends/network/settings.hpp"
#include "backends/network/traffic.hpp"
#include "core/engine.hpp"

namespace weft::backends {

class PacketMeter;

/// Whoever starts transfers.
class NetworkClient {
 public:
  virtual ~NetworkClient() = default;
  /// Always called from an event, never from inside Network::start. `binding` is the link that
  /// held the transfer back most, or no_link if latency or a copy rate did.
  virtual void on_delivered(int token, LinkId binding) = 0;
};

/// Follows the load on links.
class LoadObserver {
 public:
  virtual ~LoadObserver() = default;
  /// A fluid's rate has changed by `change` bytes per second.
  virtual void on_load_change(std::span<const LinkUse> uses, double change, Time now) = 0;
};

/// Decides how long transfers take.
class Network {
 public:
  virtual ~Network() = default;

  /// Of a transfer's bytes and of its delays: all of both, unless another network began it.
  struct Portion {
    double bytes = 1;
    double delay = 1;
  };
  virtual void start(TransferId transfer, int token, const Portion& portion) = 0;

  struct Unfinished {
    TransferId transfer;
    int token;
    Portion left;
  };
  /// Gives up everything in flight. The network can start nothing more.
  virtual std::vector<Unfinished> stop() = 0;

  /// Says how many times each transfer has run.
  using CarriedVisitor = std::function<void(const Traffic&, TransferId, double times)>;
  virtual void for_each_carried(const CarriedVisitor& visit) const = 0;
  /// Once it has come to rest: a cycle of links that each wait for the next, if there is one.
  [[nodiscard]] virtual std::vector<LinkId> deadlock() const { return {}; }
};

/// What a network works with. All of it must outlive the network.
struct NetworkParts {
  Engine& engine;
  const Traffic& traffic;
  NetworkClient& client;
  LoadObserver* observer = nullptr;
  /// Only for the packet backend.
  PacketMeter* meter = nullptr;
};

std::unique_ptr<Network> make_network(Backend backend, const NetworkParts& parts);

/// The fabric as a backend needs it, with the faults that have begun by `at`.
inline topology::FabricOptions fabric_options(const Settings& settings, Time at = {}) {
  return {.seed = settings.seed, .at = at, .physical = settings.backend == Backend::packet};
}

/// Runs one load on an otherwise idle fabric. The packet backend needs a meter.
Time time_alone(const Settings& settings, const collectives::Profile& profile,
                const collectives::Team& team, const collectives::Load& load,
                PacketMeter* meter = nullptr);

}  // namespace weft::backends
