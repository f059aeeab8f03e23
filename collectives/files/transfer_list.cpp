#include "collectives/files/transfer_list.hpp"

#include <fmt/core.h>

#include "collectives/plan/checker.hpp"
#include "core/field.hpp"
#include "core/text.hpp"
#include "core/yaml.hpp"

namespace weft::collectives {
namespace {

constexpr int most_steps = 1 << 20;

/// The number of chunks is a multiple of this.
int chunk_unit(const TransferList& list) {
  if (list.operation == Operation::alltoall) return list.ranks * list.ranks;
  return has_root(list.operation) || list.operation == Operation::all_reduce ? 1 : list.ranks;
}

/// Returns how many chunks it moves.
std::int64_t read_transfer(const Field& entry, TransferList& list) {
  entry.allow_keys({"step", "from", "to", "chunk", "reduce"});
  const auto step = static_cast<std::size_t>(entry["step"].integer(0, most_steps));
  const Hop hop{entry["from"].integer(0, list.ranks - 1), entry["to"].integer(0, list.ranks - 1)};
  if (hop.from == hop.to) entry["to"].fail("a rank cannot send to itself");
  const bool reduce = entry["reduce"].present() && entry["reduce"].boolean();
  if (step >= list.steps.size()) list.steps.resize(step + 1);
  const std::vector<int> chunks = entry["chunk"].indices(list.chunks);
  for (const int chunk : chunks) list.steps[step].push_back({hop, chunk, reduce});
  return std::ssize(chunks);
}

}  // namespace

TransferList read_transfer_list(const std::string& path) {
  Value document = read_yaml_file(path);
  const Field root(document);
  root.allow_keys({"version", "op", "ranks", "chunks", "transfers"});
  check_format_version(root);
  TransferList list{.operation = root["op"].choice<Operation>(operation_names),
                    .ranks = root["ranks"].integer(2, TransferList::most_ranks),
                    .chunks = root["chunks"].integer(1, TransferList::most_chunks)};
  if (list.operation == Operation::sendrecv) {
    root["op"].fail("sendrecv has no algorithm to choose; write it as a program's sends");
  }
  if (list.chunks % chunk_unit(list) != 0) {
    root["chunks"].fail(fmt::format("{} on {} ranks needs a multiple of {}",
                                    to_string(list.operation), list.ranks, chunk_unit(list)));
  }
  std::int64_t moved = 0;
  for (const Field& entry : root["transfers"].items()) {
    moved += read_transfer(entry, list);
    if (moved > TransferList::most_moves) {
      entry.fail(fmt::format("the transfers move more than {} chunks, the limit",
                             with_commas(TransferList::most_moves)));
    }
  }
  return list;
}

void prove(const TransferList& list, std::string_view title) {
  const Schedule schedule{list.chunks, static_cast<int>(list.steps.size()),
                          [&list](int step, std::vector<Message>& out) { out = list.steps[step]; }};
  if (const auto flaw = find_flaw({list.operation}, list.ranks, schedule)) {
    throw InputError(
        fmt::format("{}: this is not a correct {}: {}", title, to_string(list.operation), *flaw));
  }
}

Schedule schedule_for(const TransferList& list, const Call& call) {
  const int root = has_root(call.operation()) ? call.collective.root : 0;
  const auto generate = [&list, root, &team = call.team](int step, std::vector<Message>& out) {
    for (Message message : list.steps[step]) {
      message.hop = team.hop_by_rail((message.hop.from + root) % list.ranks,
                                     (message.hop.to + root) % list.ranks);
      out.push_back(message);
    }
  };
  return {list.chunks, static_cast<int>(list.steps.size()), generate};
}

}  // namespace weft::collectives
