#pragma once

#include <variant>

#include "collectives/files/scheduled.hpp"
#include "collectives/synthesis/synthesis.hpp"

namespace weft::collectives::synthesis {

/// The algorithm `synthesized`, in one of its forms. Each team keeps what was made for it.
class Synthesized final : public ScheduledAlgorithm {
 public:
  explicit Synthesized(std::variant<Packing, Shallow> shape) : shape_(shape) {}

  [[nodiscard]] std::string_view name() const override { return "synthesized"; }
  [[nodiscard]] bool implements(Operation operation) const override {
    return operation != Operation::sendrecv;
  }
  [[nodiscard]] std::optional<std::string> obstacle(const Team& team) const override;
  [[nodiscard]] std::optional<std::string> reluctance(const Team& team) const override;
  [[nodiscard]] bool is_tuned_by_time() const override { return true; }
  [[nodiscard]] bool names_paths() const override {
    return std::holds_alternative<Packing>(shape_);
  }
  [[nodiscard]] Time least_time(const Team& team, const Collective& collective) const override;
  /// The one that loads the links least, and those of fewer steps.
  [[nodiscard]] std::vector<const Algorithm*> forms(const Team& team,
                                                    const Collective& collective) const override;

  [[nodiscard]] const Synthesis& made_for(const Team& team, const Collective& collective) const;

 private:
  [[nodiscard]] Schedule messages(const Call& call) const override {
    return made_for(call.team, call.collective).schedule();
  }
  [[nodiscard]] std::shared_ptr<const TaskGraph> tasks(const Call& call) const override;

  std::variant<Packing, Shallow> shape_;
};

}  // namespace weft::collectives::synthesis
