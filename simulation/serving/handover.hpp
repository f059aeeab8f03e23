#pragma once

#include <span>
#include <unordered_map>

#include "simulation/serving/replica.hpp"

namespace weft::simulation {

/// Moves each request's cache from its prefill replica to its decode replica, GPU to GPU.
class Handovers final : private EventHandler, private Sender {
 public:
  /// All of them must outlive it.
  Handovers(Engine& engine, LiveFabric& fabric, ReplicaClient& client, std::span<Journey> journeys)
      : engine_(engine), fabric_(fabric), client_(client), journeys_(journeys) {}

  /// Its cache is ready there.
  void offer(int request, const Berth& from) { moves_[request].from = from; }
  /// It has room there, so the transfer starts.
  void start(int request, const Berth& to);
  /// Frees whatever room a request that has failed still has.
  void cancel(int request);

 private:
  struct Move {
    Berth from;
    Berth to;
    Time latency;
  };

  void on_event(Ticket ticket) override;
  bool describe(int token, Stream& stream) override;
  void on_sent(int token) override;
  void on_lost(int token, const std::string& why) override { client_.on_failed(token, why); }
  [[nodiscard]] std::vector<topology::PlacedRank> ranks_of(int token) const override;

  Engine& engine_;
  LiveFabric& fabric_;
  ReplicaClient& client_;
  std::span<Journey> journeys_;
  std::unordered_map<int, Move> moves_;  // by request
  topology::Route route_;
};

}  // namespace weft::simulation
