#include "collectives/custom/algorithm_file.hpp"

#include <fmt/core.h>

#include "collectives/custom/msccl.hpp"
#include "collectives/custom/scheduled.hpp"
#include "collectives/plan/checker.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace weft {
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
    const int root = has_root(call.operation()) ? call.collective.root : 0;
    const auto generate = [this, root, &team = call.team](int step, std::vector<Message>& out) {
      for (Message message : list_.steps[step]) {
        message.hop = team.hop_by_rail((message.hop.from + root) % list_.ranks,
                                       (message.hop.to + root) % list_.ranks);
        out.push_back(message);
      }
    };
    return {list_.chunks, static_cast<int>(list_.steps.size()), generate};
  }

  std::string name_;
  TransferList list_;
};

}  // namespace

std::shared_ptr<const Algorithm> read_algorithm_file(const std::string& path) {
  TransferList list = lowercase(path).ends_with(".xml") ? msccl::run(msccl::read_program(path))
                                                        : read_transfer_list(path);
  const Schedule schedule{list.chunks, static_cast<int>(list.steps.size()),
                          [&list](int step, std::vector<Message>& out) { out = list.steps[step]; }};
  if (const auto flaw = find_flaw({list.operation}, list.ranks, schedule)) {
    throw InputError(
        fmt::format("{}: this is not a correct {}: {}", path, to_string(list.operation), *flaw));
  }
  return std::make_shared<FileAlgorithm>(path.substr(path.rfind('/') + 1), std::move(list));
}

}  // namespace weft
