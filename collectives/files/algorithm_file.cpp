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

  std::string name_;
  TransferList list_;
};

}  // namespace

std::shared_ptr<const Algorithm> read_algorithm_file(const std::string& path) {
  TransferList list = lowercase(path).ends_with(".xml") ? msccl::run(msccl::read_program(path))
                                                        : read_transfer_list(path);
  prove(list, path);
  return std::make_shared<FileAlgorithm>(path.substr(path.rfind('/') + 1), std::move(list));
}

}  // namespace weft::collectives
