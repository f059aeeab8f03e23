#include "collectives/files/msccl_write.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <sstream>
#include <unordered_map>

#include <fmt/core.h>
#include <pugixml.hpp>

#include "core/field.hpp"
#include "core/text.hpp"

namespace weft::collectives::msccl {
namespace {

constexpr int most_steps = 256;  // of a thread block
constexpr int most_blocks = 216;
constexpr int most_blocks_on_channel = 32;
constexpr int channel_count = 32;
constexpr int most_chunks_in_step = 72;

Action action_named(std::string_view name) {
  return *std::ranges::find(actions, name, &Action::name);
}

class Compiler {
 public:
  Compiler(const TransferList& list, int instances)
      : list_(list),
        n_(list.ranks),
        instances_(instances),
        exchanges_(list.operation == Operation::alltoall),
        program_{.operation = list.operation,
                 .protocol = list.protocol.value_or(Protocol::simple),
                 .chunks = list.chunks * instances / (exchanges_ ? n_ : 1),
                 .in_place = !exchanges_,
                 .gpus = std::vector<std::vector<ThreadBlock>>(n_)},
        on_channel_(n_),
        scratch_(n_) {}

  std::optional<Program> run() {
    if (program_.chunks > most_input_chunks / n_) return std::nullopt;
    if (exchanges_) copy_own_chunks();
    for (int instance = 0; instance < instances_; ++instance) {
      connections_.clear();
      held_.clear();
      for (const Message& message : std::views::join(list_.steps)) {
        if (!add(message, instance)) return std::nullopt;
      }
    }
    return std::move(program_);
  }

 private:
  struct Connection {
    int sender = -1;  // thread blocks
    int receiver = -1;
  };
  /// The step that last wrote a rank's copy of a chunk, and where.
  struct Held {
    Place place;
    int block = -1;
    int step = -1;
  };

  /// MSCCL keeps the chunks of one rank together, where a list deals them out in turn.
  [[nodiscard]] int offset_of(int chunk, int instance, int rank) const {
    const int per_copy = exchanges_ ? n_ * n_ : n_;
    if (has_root(list_.operation) || list_.operation == Operation::all_reduce)
      return chunk * instances_ + instance;
    return rank * (program_.chunks / n_) + chunk / per_copy * instances_ + instance;
  }

  Held& held(int rank, int chunk, int instance) {
    const Buffer buffer = list_.operation == Operation::all_gather ? Buffer::output : Buffer::input;
    const Held at_start{{buffer, offset_of(chunk, instance, chunk % n_)}};
    return held_.try_emplace(std::int64_t{rank} * list_.chunks + chunk, at_start).first->second;
  }

  void copy_own_chunks() {
    const int shard = program_.chunks / n_;
    for (int rank = 0; rank < n_; ++rank) {
      ThreadBlock& block = program_.gpus[rank].emplace_back();
      ++on_channel_[rank].front();
      for (int done = 0; done < shard; done += most_chunks_in_step) {
        block.steps.push_back({.action = action_named("cpy"),
                               .source = {Buffer::input, rank * shard + done},
                               .destination = {Buffer::output, rank * shard + done},
                               .count = std::min(most_chunks_in_step, shard - done)});
      }
    }
  }

  /// On a channel that the two have not used between them, and that has room at both ends.
  std::optional<Connection> connect(const Hop& hop) {
    std::vector<ThreadBlock>& senders = program_.gpus[hop.from];
    std::vector<ThreadBlock>& receivers = program_.gpus[hop.to];
    if (std::max(std::ssize(senders), std::ssize(receivers)) >= most_blocks) return std::nullopt;
    for (int channel = 0; channel < channel_count; ++channel) {
      int& sending = on_channel_[hop.from].at(channel);
      int& receiving = on_channel_[hop.to].at(channel);
      if (std::max(sending, receiving) >= most_blocks_on_channel) continue;
      if (!taken_.insert({hop.from, hop.to, channel}).second) continue;
      ++sending;
      ++receiving;
      senders.push_back({.send_peer = hop.to,
                         .channel = channel,
                         .via = hop.path >= 0 ? list_.paths[hop.path] : Via()});
      receivers.push_back({.receive_peer = hop.from, .channel = channel});
      return Connection{static_cast<int>(senders.size()) - 1,
                        static_cast<int>(receivers.size()) - 1};
    }
    return std::nullopt;
  }

  static Step step_after(const Held& held, int block, std::string_view action) {
    const bool waits = held.block != block;
    return {.action = action_named(action),
            .source = held.place,
            .destination = held.place,
            .count = 1,
            .awaited_block = waits ? held.block : -1,
            .awaited_step = waits ? held.step : -1};
  }

  bool add(const Message& message, int instance) {
    const Hop& hop = message.hop;
    Connection& connection = connections_[{hop.from, hop.to, hop.path}];
    const auto sends = [&]() -> auto& { return program_.gpus[hop.from][connection.sender].steps; };
    if (connection.sender < 0 || std::ssize(sends()) == most_steps) {
      const std::optional<Connection> fresh = connect(hop);
      if (!fresh) return false;
      connection = *fresh;
    }
    Step send = step_after(held(hop.from, message.chunk, instance), connection.sender, "s");

    Held& target = held(hop.to, message.chunk, instance);
    if (exchanges_ && hop.to == message.chunk % n_) {
      target.place = {Buffer::output, offset_of(message.chunk, instance, message.chunk / n_ % n_)};
    } else if (exchanges_) {
      target.place = {Buffer::scratch, scratch_[hop.to]++};
    }
    send.destination = target.place;
    sends().push_back(send);
    // A chunk that replaces a partial sum comes of that sum, and so need not wait for it.
    if (!message.reduce) target.block = target.step = -1;
    std::vector<Step>& receives = program_.gpus[hop.to][connection.receiver].steps;
    receives.push_back(step_after(target, connection.receiver, message.reduce ? "rrc" : "r"));
    target.block = connection.receiver;
    target.step = static_cast<int>(receives.size()) - 1;
    return true;
  }

  const TransferList& list_;
  int n_;
  int instances_;
  bool exchanges_;
  Program program_;
  std::vector<std::array<int, channel_count>> on_channel_;  // thread blocks, by rank
  std::vector<int> scratch_;                                // chunks used, by rank
  std::set<std::array<int, 3>> taken_;                      // from, to and channel
  // Of the present instance.
  std::map<std::array<int, 3>, Connection> connections_;  // by from, to and path
  std::unordered_map<std::int64_t, Held> held_;           // by rank and chunk
};

template <class T>
void set(pugi::xml_node node, const char* key, const T& value) {
  node.append_attribute(key) = fmt::format("{}", value).c_str();
}

void write_step(pugi::xml_node node, const Step& step, int index, bool is_awaited) {
  set(node, "s", index);
  set(node, "type", step.action.name);
  set(node, "srcbuf", name_in(buffer_names, step.source.buffer));
  set(node, "srcoff", step.source.offset);
  set(node, "dstbuf", name_in(buffer_names, step.destination.buffer));
  set(node, "dstoff", step.destination.offset);
  set(node, "cnt", step.count);
  set(node, "depid", step.awaited_block);
  set(node, "deps", step.awaited_step);
  set(node, "hasdep", is_awaited ? 1 : 0);
}

void write_gpu(pugi::xml_node gpu, const Program& program, int rank) {
  std::set<std::pair<int, int>> awaited;
  int scratch = 0;
  for (const ThreadBlock& block : program.gpus[rank]) {
    for (const Step& step : block.steps) {
      awaited.emplace(step.awaited_block, step.awaited_step);
      if (step.action.stores && step.destination.buffer == Buffer::scratch) ++scratch;
    }
  }
  // In place, all is done in one of the two buffers.
  const bool gathers = program.operation == Operation::all_gather;
  set(gpu, "id", rank);
  set(gpu, "i_chunks", gathers ? 0 : program.chunks);
  set(gpu, "o_chunks", gathers || !program.in_place ? program.chunks : 0);
  set(gpu, "s_chunks", scratch);
  for (int id = 0; const ThreadBlock& block : program.gpus[rank]) {
    pugi::xml_node node = gpu.append_child("tb");
    set(node, "id", id);
    set(node, "send", block.send_peer);
    set(node, "recv", block.receive_peer);
    set(node, "chan", block.channel);
    if (!block.via.empty()) set(node, "via", join(block.via, via_separator));
    for (int index = 0; const Step& step : block.steps) {
      write_step(node.append_child("step"), step, index, awaited.contains({id, index}));
      ++index;
    }
    ++id;
  }
}

}  // namespace

std::string describe_limits() {
  return fmt::format("{} thread blocks on a GPU, each with one peer and {} steps, on {} channels",
                     most_blocks, most_steps, channel_count);
}

std::optional<Program> compile(const TransferList& list, int instances) {
  return Compiler(list, instances).run();
}

std::string to_xml(const Program& program) {
  constexpr ByProtocol<std::string_view> protocols{"LL", "LL128", "Simple"};
  int channels = 0;
  for (const ThreadBlock& block : std::views::join(program.gpus))
    channels = std::max(channels, block.channel + 1);
  pugi::xml_document document;
  pugi::xml_node algo = document.append_child("algo");
  set(algo, "name", "synthesized");
  set(algo, "proto", protocols[program.protocol]);
  set(algo, "nchannels", channels);
  set(algo, "nchunksperloop", program.chunks);
  set(algo, "ngpus", program.gpus.size());
  set(algo, "coll", collective_names.at(static_cast<std::size_t>(program.operation)));
  set(algo, "inplace", program.in_place ? 1 : 0);
  set(algo, "outofplace", program.in_place ? 0 : 1);
  // Left out, these would keep the runtime from using it for large messages.
  set(algo, "minBytes", 0);
  set(algo, "maxBytes", (1024_GiB).count());
  for (int rank = 0; rank < std::ssize(program.gpus); ++rank)
    write_gpu(algo.append_child("gpu"), program, rank);
  std::ostringstream text;
  document.save(text, "  ", pugi::format_indent | pugi::format_no_declaration);
  return std::move(text).str();
}

}  // namespace weft::collectives::msccl
