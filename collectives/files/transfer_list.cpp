#include "collectives/files/transfer_list.hpp"

#include <fmt/core.h>

#include "collectives/plan/checker.hpp"
#include "core/key_types.hpp"
#include "core/text.hpp"
#include "core/yaml.hpp"

namespace weft::collectives {
namespace {

constexpr int most_steps = 1 << 20;

struct TransferKeys : KeyTable {
  Key<int> step = add("step", type::integer(0, most_steps), "The step in which it happens");
  Key<int> from = add("from", type::integer(0), "The rank that sends");
  Key<int> to = add("to", type::integer(0), "The rank that receives");
  Key<Field> chunk = add("chunk", type::indices(), "The chunks that move");
  Key<bool> reduce = add("reduce", type::flag(), "Whether the receiver adds them to its own");
};

struct TransferListKeys : KeysOf<TransferList> {
  Key<int> version = add("version", type::integer(1, 1), "The version of the file's format");
  Key<Operation> op = add("op", type::choice<Operation>(operation_names), "The collective",
                          &TransferList::operation);
  Key<int> ranks = add("ranks", type::integer(2, TransferList::most_ranks), "The size of its group",
                       &TransferList::ranks);
  Key<int> chunks = add("chunks", type::integer(1, TransferList::most_chunks),
                        "The equal parts of the buffer", &TransferList::chunks);
  Key<std::vector<Field>> transfers =
      add("transfers", type::list_of(type::section<TransferKeys>()), "What moves, and when");
};

/// The number of chunks is a multiple of this.
int chunk_unit(const TransferList& list) {
  if (list.operation == Operation::alltoall) return list.ranks * list.ranks;
  return has_root(list.operation) || list.operation == Operation::all_reduce ? 1 : list.ranks;
}

/// Returns how many chunks it moves.
std::int64_t read_transfer(const Field& entry, TransferList& list) {
  const auto& keys = keys_of<TransferKeys>();
  const auto step = static_cast<std::size_t>(keys.step.read(entry));
  const Hop hop{entry[keys.from].integer(0, list.ranks - 1),
                entry[keys.to].integer(0, list.ranks - 1)};
  if (hop.from == hop.to) entry[keys.to].fail("a rank cannot send to itself");
  const bool reduce = keys.reduce.read_if_given(entry).value_or(false);
  if (step >= list.steps.size()) list.steps.resize(step + 1);
  const std::vector<int> chunks = entry[keys.chunk].indices(list.chunks);
  for (const int chunk : chunks) list.steps[step].push_back({hop, chunk, reduce});
  return std::ssize(chunks);
}

}  // namespace

TransferList read_transfer_list(const std::string& path) {
  Value document = read_yaml_file(path);
  const Field root(document);
  const auto& keys = keys_of<TransferListKeys>();
  keys.check(root);
  check_format_version(root);
  TransferList list = keys.read(root);
  if (list.operation == Operation::sendrecv) {
    root[keys.op].fail("sendrecv has no algorithm to choose; write it as a program's sends");
  }
  if (list.chunks % chunk_unit(list) != 0) {
    root[keys.chunks].fail(fmt::format("{} on {} ranks needs a multiple of {}",
                                       to_string(list.operation), list.ranks, chunk_unit(list)));
  }
  std::int64_t moved = 0;
  for (const Field& entry : keys.transfers.read(root)) {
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
  return {.chunks = list.chunks,
          .steps = static_cast<int>(list.steps.size()),
          .generate = generate,
          .channels_as_one = !list.program.empty()};
}

}  // namespace weft::collectives
