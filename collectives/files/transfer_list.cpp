#include "collectives/files/transfer_list.hpp"

#include <ranges>

#include <fmt/core.h>

#include "collectives/plan/checker.hpp"
#include "core/json.hpp"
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
  Key<Via> via = add("via", type::one_or_more(type::text()),
                     "Switches and other parts that its path passes, in order");
};

struct TransferListKeys : KeysOf<TransferList> {
  Key<int> version = add("version", type::integer(1, 1), "The version of the file's format");
  Key<Operation> op = add("op", type::choice<Operation>(operation_names), "The collective",
                          &TransferList::operation);
  Key<int> ranks = add("ranks", type::integer(2, TransferList::most_ranks), "The size of its group",
                       &TransferList::ranks);
  Key<int> chunks = add("chunks", type::integer(1, TransferList::most_chunks),
                        "The equal parts of the buffer", &TransferList::chunks);
  Key<Protocol> protocol = add("protocol", type::choice<Protocol>(protocol_names),
                               "The protocol that it runs with", &TransferList::protocol);
  Key<int> channels = add("channels", type::integer(1, most_channels),
                          "Its channels, unless a rule gives others", &TransferList::channels);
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
  const Hop hop{.from = entry[keys.from].integer(0, list.ranks - 1),
                .to = entry[keys.to].integer(0, list.ranks - 1),
                .path = list.add_path(keys.via.read_if_given(entry).value_or(Via()))};
  if (hop.from == hop.to) entry[keys.to].fail("a rank cannot send to itself");
  const bool reduce = keys.reduce.read_if_given(entry).value_or(false);
  if (step >= list.steps.size()) list.steps.resize(step + 1);
  const std::vector<int> chunks = entry[keys.chunk].indices(list.chunks);
  for (const int chunk : chunks) list.steps[step].push_back({hop, chunk, reduce});
  return std::ssize(chunks);
}

/// For each of the list's paths and each pair of ranks that takes it: its number in the team.
std::map<std::array<int, 3>, int> find_paths(const TransferList& list, const Team& team, int root,
                                             std::string_view title) {
  std::map<std::array<int, 3>, int> found;
  for (const Message& message : std::views::join(list.steps)) {
    const auto& [from, to, path] = std::array{message.hop.from, message.hop.to, message.hop.path};
    if (path < 0 || found.contains({from, to, path})) continue;
    try {
      found[{from, to, path}] = team.name_path(NamedGraph::of(team).find(
          (from + root) % list.ranks, (to + root) % list.ranks, list.paths[path]));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: the path from rank {} to rank {} via {}: {}", title, from,
                                   to, join(list.paths[path]), error.what()));
    }
  }
  return found;
}

}  // namespace

int TransferList::add_path(Via via) {
  if (via.empty()) return -1;
  const auto [known, added] = path_numbers.try_emplace(via, paths.size());
  if (added) paths.push_back(std::move(via));
  return known->second;
}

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

std::string to_yaml(const TransferList& list) {
  std::string text = fmt::format("version: 1\nop: {}\nranks: {}\nchunks: {}\n",
                                 to_string(list.operation), list.ranks, list.chunks);
  if (list.protocol) text += fmt::format("protocol: {}\n", to_string(*list.protocol));
  if (list.channels) text += fmt::format("channels: {}\n", *list.channels);
  std::vector<std::string> paths;
  for (const Via& via : list.paths) {
    std::vector<std::string> names;
    for (const std::string& name : via) names.emplace_back(trim(to_json(name)));
    paths.push_back(fmt::format(", via: [{}]", join(names)));
  }
  const auto kind = [](const Message& message) {
    return std::tuple(message.hop.from, message.hop.to, message.hop.path, message.reduce);
  };
  text += "transfers:\n";
  for (int step = 0; const std::vector<Message>& messages : list.steps) {
    for (auto next = messages.begin(); next != messages.end();) {
      const Message& first = *next;
      std::vector<int> chunks;
      for (; next != messages.end() && kind(*next) == kind(first); ++next)
        chunks.push_back(next->chunk);
      text += fmt::format("  - {{step: {}, from: {}, to: {}, chunk: \"{}\"{}{}}}\n", step,
                          first.hop.from, first.hop.to, format_index_list(chunks),
                          first.reduce ? ", reduce: true" : "",
                          first.hop.path >= 0 ? paths[first.hop.path] : "");
    }
    ++step;
  }
  return text;
}

void prove(const TransferList& list, std::string_view title) {
  const Schedule schedule{list.chunks, static_cast<int>(list.steps.size()),
                          [&list](int step, std::vector<Message>& out) { out = list.steps[step]; }};
  if (const auto flaw = find_flaw({list.operation}, list.ranks, schedule)) {
    throw InputError(
        fmt::format("{}: this is not a correct {}: {}", title, to_string(list.operation), *flaw));
  }
}

Schedule schedule_for(const TransferList& list, const Call& call, std::string_view title) {
  const int root = has_root(call.operation()) ? call.collective.root : 0;
  const Team& team = call.team;
  const auto& paths =
      team.remember(&list, root, [&] { return find_paths(list, team, root, title); });
  const auto generate = [&list, root, &team, &paths](int step, std::vector<Message>& out) {
    for (Message message : list.steps[step]) {
      const Hop given = message.hop;
      const int from = (given.from + root) % list.ranks;
      const int to = (given.to + root) % list.ranks;
      message.hop =
          given.path < 0
              ? team.hop_by_rail(from, to)
              : Hop{.from = from, .to = to, .path = paths.at({given.from, given.to, given.path})};
      out.push_back(message);
    }
  };
  return {.chunks = list.chunks,
          .steps = static_cast<int>(list.steps.size()),
          .generate = generate,
          .channels_as_one = !list.program.empty()};
}

}  // namespace weft::collectives
