#include "backends/network/changing.hpp"

#include <deque>
#include <utility>

#include "core/errors.hpp"

namespace weft::backends {
namespace {

class ChangingNetwork final : public Network, private EventHandler {
 public:
  ChangingNetwork(Backend backend, const NetworkParts& parts, std::vector<FabricChange> changes)
      : backend_(backend), parts_(parts), changes_(std::move(changes)) {
    networks_.push_back(make_network(backend, parts));
    for (int index = 0; index < std::ssize(changes_); ++index) {
      parts.engine.schedule(changes_[index].at, *this, {.subject = index});
    }
  }

  void start(TransferId transfer, int token, const Portion& portion) override {
    catch_up();
    networks_.back()->start(transfer, token, portion);
  }

  std::vector<Unfinished> stop() override { return networks_.back()->stop(); }

  void for_each_carried(const CarriedVisitor& visit) const override {
    for (const auto& network : networks_) network->for_each_carried(visit);
  }

  [[nodiscard]] std::vector<LinkId> deadlock() const override {
    return networks_.back()->deadlock();
  }

 private:
  void on_event(Ticket ticket) override {
    due_ = &changes_[ticket.subject];
    for (const Unfinished& each : stop()) start(each.transfer, each.token, each.left);
  }

  /// A change is planned only once something has to cross it, so one after the end costs nothing.
  void catch_up() {
    if (due_ == nullptr) return;
    const Traffic& traffic = traffics_.emplace_back(std::exchange(due_, nullptr)->plan());
    ensure(traffic.transfers.size() == parts_.traffic.transfers.size(), "a fault adds no transfer");
    networks_.push_back(make_network(
        backend_, {parts_.engine, traffic, parts_.client, parts_.observer, parts_.meter}));
  }

  Backend backend_;
  NetworkParts parts_;
  std::vector<FabricChange> changes_;
  const FabricChange* due_ = nullptr;
  std::deque<Traffic> traffics_;
  // The stopped ones stay, since the queue still holds their events.
  std::vector<std::unique_ptr<Network>> networks_;
};

}  // namespace

std::unique_ptr<Network> make_changing_network(Backend backend, const NetworkParts& parts,
                                               std::vector<FabricChange> changes) {
  if (changes.empty()) return make_network(backend, parts);
  return std::make_unique<ChangingNetwork>(backend, parts, std::move(changes));
}

}  // namespace weft::backends
