#include "collectives/files/algorithm_file.hpp"

#include "collectives/files/msccl.hpp"
#include "collectives/files/scheduled.hpp"
#include "core/text.hpp"

namespace weft::collectives {
namespace {

class FileAlgorithm final : public ScheduledAlgorithm {
 public:
  FileAlgorithm(std::string name, TransferList list)
      : name_(std::move(name)), list_(std::move(list)) {}

  [[nodiscard]] std::string_view name() const override { return name_; }
  [[nodiscard]] bool implements(Operation operation) const override {
    return operation == list_.operation;
  }
  [[nodiscard]] bool supports(Protocol protocol) const override {
    return list_.protocol.value_or(protocol) == protocol;
  }
  [[nodiscard]] std::optional<std::string> obstacle(const Team& team) const override {
    if (team.size() == list_.ranks) return std::nullopt;
    return "it is written for " + counted(list_.ranks, "rank");
  }
  [[nodiscard]] int channels(const Team& team, const Collective& collective, Protocol protocol,
                             const Profile& profile) const override {
    return list_.channels.value_or(
        ScheduledAlgorithm::channels(team, collective, protocol, profile));
  }

 private:
  [[nodiscard]] Schedule messages(const Call& call) const override {
    return schedule_for(list_, call);
  }
  [[nodiscard]] TaskGraph tasks(const Call& call) const override {
    if (list_.program.empty()) return tasks_of(call, messages(call));
    return tasks_of(call, messages(call), list_.program, list_.channels.value_or(1));
  }

  std::string name_;
  TransferList list_;
};

}  // namespace

AlgorithmFile read_algorithm_file(const std::string& path) {
  const auto proved = [&path](TransferList list) {
    prove(list, path);
    return std::make_shared<FileAlgorithm>(path.substr(path.rfind('/') + 1), std::move(list));
  };
  if (!lowercase(path).ends_with(".xml")) return {.algorithm = proved(read_transfer_list(path))};
  const msccl::Program program = msccl::read_program(path);
  return {proved(msccl::run(program)), program.min_size, program.max_size};
}

}  // namespace weft::collectives
