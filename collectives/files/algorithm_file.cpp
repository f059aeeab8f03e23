#include "collectives/files/algorithm_file.hpp"

#include "collectives/files/msccl.hpp"
#include "collectives/files/scheduled.hpp"
#include "core/errors.hpp"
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
  [[nodiscard]] std::optional<int> fixed_channels() const override { return list_.channels; }
  [[nodiscard]] int channels(const Team& team, const Collective& collective, Protocol protocol,
                             const Profile& profile) const override {
    return list_.channels.value_or(
        ScheduledAlgorithm::channels(team, collective, protocol, profile));
  }

 private:
  [[nodiscard]] Schedule messages(const Call& call) const override {
    if (has_root(call.operation()) && call.collective.root != 0 && !list_.paths.empty())
      throw InputError(name_ + ": it names paths, so its root must be rank 0");
    return schedule_for(list_, call, name_);
  }
  [[nodiscard]] std::shared_ptr<const TaskGraph> tasks(const Call& call) const override {
    if (list_.program.empty()) return ScheduledAlgorithm::tasks(call);
    return std::make_shared<const TaskGraph>(
        tasks_of(call, messages(call), list_.program, list_.channels.value_or(1)));
  }

  std::string name_;
  TransferList list_;
};

}  // namespace

std::shared_ptr<const Algorithm> proved_algorithm(TransferList list, const std::string& path) {
  prove(list, path);
  return std::make_shared<FileAlgorithm>(path.substr(path.rfind('/') + 1), std::move(list));
}

AlgorithmFile read_algorithm_file(const std::string& path) {
  if (!lowercase(path).ends_with(".xml"))
    return {.algorithm = proved_algorithm(read_transfer_list(path), path)};
  const msccl::Program program = msccl::read_program(path);
  return {proved_algorithm(msccl::run(program), path), program.min_size, program.max_size};
}

}  // namespace weft::collectives
