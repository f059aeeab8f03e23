// Runs an MSCCL program in rounds, in each of which a thread block sends at most once, and what it
// sends arrives for the next. The rounds are the steps of the list of transfers.

#include <algorithm>
#include <deque>
#include <map>
#include <tuple>
#include <utility>

#include <boost/dynamic_bitset.hpp>
#include <fmt/core.h>

#include "collectives/files/msccl.hpp"
#include "core/errors.hpp"
#include "core/field.hpp"

namespace weft::collectives::msccl {
namespace {

/// One of a Schedule's chunks, as the sum of some ranks' inputs.
struct Symbol {
  int chunk = 0;
  boost::dynamic_bitset<> inputs;
  bool operator==(const Symbol&) const = default;
};
using Symbols = std::vector<Symbol>;

/// What a GPU's buffers hold at the start, and must hold at the end.
class Buffers {
 public:
  Buffers(const Program& program, int rank)
      : program_(&program),
        n_(static_cast<int>(program.gpus.size())),
        rank_(rank),
        shard_(program.chunks / n_) {
    if (program.operation == Operation::broadcast && rank != 0) return;
    for (int i = 0; i < size(Buffer::input); ++i) {
      held_[resolve({Buffer::input, i})] = from_rank(input_chunk(i), rank);
    }
  }

  [[nodiscard]] int size(Buffer buffer) const {
    if (buffer == Buffer::scratch) return 2 * TransferList::most_chunks;
    const Operation sharded =
        buffer == Buffer::input ? Operation::all_gather : Operation::reduce_scatter;
    return program_->operation == sharded ? shard_ : program_->chunks;
  }

  [[nodiscard]] const Symbol* find(Place place) const {
    const auto found = held_.find(resolve(place));
    return found == held_.end() ? nullptr : &found->second;
  }
  void store(Place place, Symbol symbol) { held_[resolve(place)] = std::move(symbol); }

  [[nodiscard]] std::optional<int> first_wrong_output() const {
    if (program_->operation == Operation::reduce && rank_ != 0) return std::nullopt;
    for (int i = 0; i < size(Buffer::output); ++i) {
      const Symbol* held = find({Buffer::output, i});
      if (held == nullptr || *held != wanted(i)) return i;
    }
    return std::nullopt;
  }

 private:
  /// In place, the smaller buffer is this rank's part of the larger.
  [[nodiscard]] std::pair<Buffer, int> resolve(Place place) const {
    if (!program_->in_place || place.buffer == Buffer::scratch) return {place.buffer, place.offset};
    const bool is_part = size(place.buffer) < program_->chunks;
    return {Buffer::input, place.offset + (is_part ? rank_ * shard_ : 0)};
  }

  [[nodiscard]] Symbol from_rank(int chunk, int rank) const {
    return {chunk, boost::dynamic_bitset<>(n_).set(rank)};
  }

  /// MSCCL keeps a rank's chunks together, where a Schedule deals them out in turn.
  [[nodiscard]] int input_chunk(int offset) const {
    switch (program_->operation) {
      case Operation::all_gather:
        return offset * n_ + rank_;
      case Operation::reduce_scatter:
        return offset % shard_ * n_ + offset / shard_;
      case Operation::alltoall:
        return (offset % shard_ * n_ + rank_) * n_ + offset / shard_;
      default:
        return offset;
    }
  }

  [[nodiscard]] Symbol wanted(int offset) const {
    switch (program_->operation) {
      case Operation::all_gather:
        return from_rank(offset % shard_ * n_ + offset / shard_, offset / shard_);
      case Operation::alltoall:
        return from_rank((offset % shard_ * n_ + offset / shard_) * n_ + rank_, offset / shard_);
      case Operation::broadcast:
        return from_rank(offset, 0);
      case Operation::reduce_scatter:
        return {offset * n_ + rank_, boost::dynamic_bitset<>(n_).set()};
      default:
        return {offset, boost::dynamic_bitset<>(n_).set()};
    }
  }

  const Program* program_;
  int n_;
  int rank_;
  int shard_;
  std::map<std::pair<Buffer, int>, Symbol> held_;
};

class Machine {
 public:
  Machine(const Program& program, TransferList& list) : program_(&program), list_(&list) {
    int blocks = 0;
    for (int rank = 0; rank < std::ssize(program.gpus); ++rank) {
      buffers_.emplace_back(program, rank);
      for (Cursor& cursor : cursors_.emplace_back(program.gpus[rank].size())) {
        cursor.block = blocks++;
      }
    }
  }

  /// Fills in the list's steps and its program.
  void run() {
    do {
      rounds_.emplace_back();
      for (int rank = 0; rank < std::ssize(buffers_); ++rank) run_round(rank);
    } while (!rounds_.back().empty());
    check_end();
    rounds_.pop_back();
    list_->steps = std::move(rounds_);
    list_->program = std::move(executed_);
  }

 private:
  struct Cursor {
    int block = 0;  // among those of all GPUs
    int step = 0;
    std::vector<int> instructions;  // of the steps so far
    std::size_t last_send_round = 0;
  };
  struct Packet {
    Symbols symbols;
    std::size_t round = 0;
    const Step* sender = nullptr;
    int instruction = 0;
  };

  [[noreturn]] void fail(const Step& step, std::string_view why) const {
    throw InputError(fmt::format("{}:{}: <step>: {}", program_->path, step.line, why));
  }

  std::deque<Packet>& inbox(int rank, const ThreadBlock& block) {
    return connections_[{block.receive_peer, rank, block.channel}];
  }

  bool is_ready(int rank, const ThreadBlock& block, const Cursor& cursor) {
    if (cursor.step == std::ssize(block.steps)) return false;
    const Step& step = block.steps[cursor.step];
    if (step.awaited_block >= 0 && cursors_[rank][step.awaited_block].step <= step.awaited_step) {
      return false;
    }
    if (step.action.sends && cursor.last_send_round == rounds_.size()) return false;
    if (!step.action.receives) return true;
    const std::deque<Packet>& packets = inbox(rank, block);
    return !packets.empty() && packets.front().round < rounds_.size();
  }

  void run_round(int rank) {
    for (bool moved = true; std::exchange(moved, false);) {
      for (std::size_t i = 0; const ThreadBlock& block : program_->gpus[rank]) {
        for (Cursor& cursor = cursors_[rank][i++]; is_ready(rank, block, cursor); moved = true) {
          const Step& step = block.steps[cursor.step++];
          record(rank, block, step, cursor);
          execute(rank, block, step);
          if (step.action.sends) cursor.last_send_round = rounds_.size();
        }
      }
    }
  }

  void record(int rank, const ThreadBlock& block, const Step& step, Cursor& cursor) {
    Instruction instruction{
        .block = cursor.block, .chunks = step.count, .sends = step.action.sends};
    if (step.action.receives) instruction.sender = inbox(rank, block).front().instruction;
    if (step.awaited_block >= 0) {
      instruction.awaited = cursors_[rank][step.awaited_block].instructions[step.awaited_step];
    }
    cursor.instructions.push_back(static_cast<int>(executed_.size()));
    executed_.push_back(instruction);
  }

  void execute(int rank, const ThreadBlock& block, const Step& step) {
    Symbols symbols;
    if (step.action.receives) {
      symbols = std::move(inbox(rank, block).front().symbols);
      inbox(rank, block).pop_front();
      if (std::ssize(symbols) != step.count) {
        fail(step,
             fmt::format("cnt is {}, but the matching send has {}", step.count, symbols.size()));
      }
    }
    if (step.action.reads_source) add_from(rank, step, step.source, symbols);
    if (step.action.reads_destination) add_from(rank, step, step.destination, symbols);
    for (int i = 0; step.action.stores && i < step.count; ++i) {
      buffers_[rank].store(place_at(rank, step, step.destination, i), symbols[i]);
    }
    if (!step.action.sends) return;
    const int instruction = static_cast<int>(executed_.size()) - 1;
    send(rank, block, {std::move(symbols), rounds_.size(), &step, instruction});
  }

  [[nodiscard]] Place place_at(int rank, const Step& step, Place first, int index) const {
    const Place place{first.buffer, first.offset + index};
    if (place.offset >= buffers_[rank].size(place.buffer)) {
      fail(step, fmt::format("buffer '{}' ends before chunk {}",
                             name_in(buffer_names, place.buffer), place.offset));
    }
    return place;
  }

  void add_from(int rank, const Step& step, Place first, Symbols& sums) const {
    for (int i = 0; i < step.count; ++i) {
      const Symbol* held = buffers_[rank].find(place_at(rank, step, first, i));
      if (held == nullptr) fail(step, "it reads a chunk that nothing has written yet");
      if (i == std::ssize(sums)) {
        sums.push_back(*held);
        continue;
      }
      if (sums[i].chunk != held->chunk) fail(step, "it adds up different parts of the data");
      if (sums[i].inputs.intersects(held->inputs)) fail(step, "it adds a rank's input twice");
      sums[i].inputs |= held->inputs;
    }
  }

  void send(int rank, const ThreadBlock& block, Packet packet) {
    const Operation operation = program_->operation;
    const bool sums = operation == Operation::all_reduce ||
                      operation == Operation::reduce_scatter || operation == Operation::reduce;
    const Hop hop{.from = rank, .to = block.send_peer, .path = list_->add_path(block.via)};
    for (const Symbol& symbol : packet.symbols) {
      // A sum without the receiver's input will be added to it, even if by way of scratch.
      rounds_.back().push_back({.hop = hop,
                                .chunk = symbol.chunk,
                                .reduce = sums && !symbol.inputs[block.send_peer],
                                .channel = block.channel});
    }
    connections_[{rank, block.send_peer, block.channel}].push_back(std::move(packet));
  }

  void check_end() const {
    for (std::size_t rank = 0; rank < buffers_.size(); ++rank) {
      for (std::size_t i = 0; const ThreadBlock& block : program_->gpus[rank]) {
        const int step = cursors_[rank][i++].step;
        if (step < std::ssize(block.steps)) {
          fail(block.steps[step], "deadlock: the message or step that it waits for never comes");
        }
      }
    }
    for (const auto& [connection, packets] : connections_) {
      if (!packets.empty()) fail(*packets.front().sender, "nothing receives what it sends");
    }
    for (std::size_t rank = 0; rank < buffers_.size(); ++rank) {
      if (const auto chunk = buffers_[rank].first_wrong_output()) {
        throw InputError(
            fmt::format("{}: this is not a correct {}: chunk {} of GPU {}'s output ends wrong",
                        program_->path, to_string(program_->operation), *chunk, rank));
      }
    }
  }

  const Program* program_;
  TransferList* list_;
  std::vector<Buffers> buffers_;
  std::vector<std::vector<Cursor>> cursors_;                             // by rank and thread block
  std::map<std::tuple<int, int, int>, std::deque<Packet>> connections_;  // by from, to and channel
  std::vector<std::vector<Message>> rounds_;
  std::vector<Instruction> executed_;
};

/// Weft's channel is one thread block on each GPU; MSCCL's may have many.
int sending_blocks(const Program& program) {
  std::ptrdiff_t most = 1;
  for (const std::vector<ThreadBlock>& blocks : program.gpus) {
    most = std::max(most, std::ranges::count_if(blocks, [](const ThreadBlock& block) {
                      return block.send_peer >= 0;
                    }));
  }
  return std::min(static_cast<int>(most), most_channels);
}

}  // namespace

TransferList run(const Program& program) {
  const int ranks = static_cast<int>(program.gpus.size());
  TransferList list{
      .operation = program.operation,
      .ranks = ranks,
      .chunks = program.chunks * (program.operation == Operation::alltoall ? ranks : 1),
      .protocol = program.protocol,
      .channels = sending_blocks(program)};
  Machine(program, list).run();
  return list;
}

}  // namespace weft::collectives::msccl
