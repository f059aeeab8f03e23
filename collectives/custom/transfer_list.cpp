#include "collectives/custom/transfer_list.hpp"

#include <fmt/core.h>

#include "core/field.hpp"
#include "core/text.hpp"
#include "core/yaml.hpp"

namespace weft {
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

}  // namespace weft
