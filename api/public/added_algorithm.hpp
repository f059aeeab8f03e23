#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include <weft/weft.hpp>

#include "collectives/files/scheduled.hpp"
#include "collectives/files/transfer_list.hpp"

namespace weft::api {

/// What a user gave to add_algorithm.
struct Registration {
  std::string name;
  std::vector<v1::Operation> operations;
  v1::Algorithm plan;
};

/// Throws InputError if it is incomplete, or if a rule could not tell its name from another.
void check_registration(const Registration& added, const std::vector<Registration>& earlier);

/// A registered function as an algorithm. It keeps the plans that it has proved, so each run has
/// its own.
class AddedAlgorithm final : public collectives::ScheduledAlgorithm {
 public:
  explicit AddedAlgorithm(const Registration& registration) : registration_(&registration) {}

  [[nodiscard]] std::string_view name() const override { return registration_->name; }
  [[nodiscard]] bool implements(collectives::Operation operation) const override;
  [[nodiscard]] std::optional<std::string> obstacle(const collectives::Team& team) const override;

 private:
  [[nodiscard]] collectives::Schedule messages(const collectives::Call& call) const override;
  [[nodiscard]] collectives::TransferList plan_and_prove(collectives::Operation operation,
                                                         int ranks) const;

  const Registration* registration_;
  mutable std::map<std::pair<collectives::Operation, int>, collectives::TransferList> proved_;
};

}  // namespace weft::api
