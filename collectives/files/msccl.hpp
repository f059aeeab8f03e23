#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collectives/files/transfer_list.hpp"

// The XML that MSCCL's runtime interprets (Cowan et al., 2023).

namespace weft::collectives::msccl {

enum class Buffer : std::uint8_t { input, output, scratch };
inline constexpr std::array<std::string_view, 3> buffer_names{"i", "o", "s"};

struct Place {
  Buffer buffer = Buffer::input;
  int offset = 0;
};

/// What a type of step does, in this order. What it reads is added to what it received.
struct Action {
  std::string_view name;
  bool receives = false;
  bool reads_source = false;
  bool reads_destination = false;
  bool stores = false;
  bool sends = false;
};

inline constexpr auto actions = std::to_array<Action>({
    {.name = "s", .reads_source = true, .sends = true},
    {.name = "r", .receives = true, .stores = true},
    {.name = "rcs", .receives = true, .stores = true, .sends = true},
    {.name = "rrs", .receives = true, .reads_source = true, .sends = true},
    {.name = "rrc", .receives = true, .reads_source = true, .stores = true},
    {.name = "rrcs", .receives = true, .reads_source = true, .stores = true, .sends = true},
    {.name = "cpy", .reads_source = true, .stores = true},
    {.name = "re", .reads_source = true, .reads_destination = true, .stores = true},
    {.name = "nop"},
});

/// In the order of Operation.
inline constexpr std::array<std::string_view, 6> collective_names{
    "allreduce", "allgather", "reduce_scatter", "alltoall", "broadcast", "reduce"};

/// Over all GPUs. Running the program keeps a few hundred bytes for each.
inline constexpr int most_input_chunks = 1 << 22;

/// Between the names in a thread block's `via`, which is Weft's own addition.
inline constexpr std::string_view via_separator = " -> ";

struct Step {
  Action action;
  Place source;
  Place destination;
  int count = 0;  ///< Of chunks.
  /// It first waits for this step of this thread block, on the same GPU, unless that is -1.
  int awaited_block = -1;
  int awaited_step = -1;
  int line = 0;
};

struct ThreadBlock {
  int send_peer = -1;
  int receive_peer = -1;
  int channel = 0;
  /// The path of what it sends, if that is named.
  Via via;
  std::vector<Step> steps;
};

struct Program {
  std::string path;
  Operation operation = Operation::all_reduce;
  Protocol protocol = Protocol::simple;
  /// In the larger of the input and the output.
  int chunks = 0;
  bool in_place = false;
  /// The runtime takes it only for these sizes of the larger buffer, both included.
  Bytes min_size;
  std::optional<Bytes> max_size;
  /// The thread blocks of each GPU.
  std::vector<std::vector<ThreadBlock>> gpus;
};

/// Throws InputError, with the line.
Program read_program(const std::string& path);

/// Runs the program on symbols instead of data, and lists the messages that it sends. Throws
/// InputError if it deadlocks, or leaves anything but the right result in an output.
TransferList run(const Program& program);

}  // namespace weft::collectives::msccl
