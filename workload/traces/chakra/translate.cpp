#include "workload/traces/chakra/translate.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "workload/traces/chakra/dependencies.hpp"

namespace weft::workload::chakra {
namespace {

using Type = Node::Type;

/// Converters also give these types to the host's calls into the library, which move nothing.
bool is_transfer(const Node& node) {
  return node.type >= Type::send && (!node.on_cpu || node.comm_size);
}

bool is_kernel(const Node& node) {
  return node.type == Type::compute && !node.on_cpu;
}

class Translator {
 public:
  Translator(const TraceFile& file, int rank, const GroupSettings& groups,
             const KernelPricer& price, recorded::Recording& recording)
      : file_(file),
        price_(price),
        recording_(recording),
        notes_(recording.notes),
        groups_(groups, file, rank, recording),
        trace_{.rank = rank, .file = file.path, .record_word = "node"} {
    for (const Node& node : file.nodes) {
      if (node.on_cpu && node.thread) host_threads_.insert(*node.thread);
    }
    trace_.ordered = file.converted || std::ranges::all_of(file.nodes, [](const Node& node) {
                       return node.stream.has_value();
                     });
  }

  recorded::RankTrace run() {
    const Dependencies dependencies = resolve_dependencies(file_, notes_);
    const auto first_kernel = std::ranges::find_if(file_.nodes, is_kernel);
    trace_.stream(first_kernel == file_.nodes.end() ? "compute" : stream_of(*first_kernel));

    std::vector<int> task_of(file_.nodes.size());
    for (const int index : dependencies.order) {
      const Node& node = file_.nodes[index];
      std::vector<int> after;
      for (const int before : dependencies.of_node[index]) after.push_back(task_of[before]);
      if (file_.converted) restore_order(node, after);
      task_of[index] =
          trace_.add(action_of(node), trace_.stream(stream_of(node)), node.name, after);
      if (is_transfer(node)) add_transfer(node, task_of[index]);
      if (is_kernel(node)) last_kernel_ = task_of[index];
    }
    check_batches();
    return std::move(trace_);
  }

 private:
  [[nodiscard]] std::optional<std::int64_t> recorded_stream(const Node& node) const {
    if (!trace_.ordered || (file_.converted && node.on_cpu)) return std::nullopt;
    if (node.stream) return node.stream;
    // Early converters put the stream where a host node has its thread.
    return node.thread && !host_threads_.contains(*node.thread) ? node.thread : std::nullopt;
  }

  std::string stream_of(const Node& node) {
    if (const auto stream = recorded_stream(node)) return fmt::format("stream {}", *stream);
    if (!is_transfer(node)) {
      if (node.on_cpu || node.type == Type::metadata) return "host";
      return node.type == Type::compute ? "compute" : "memory";
    }
    if (node.type == Type::send) return "send";
    if (node.type == Type::receive) return "receive";
    return "group " + recording_.groups[groups_.group_of(node)].name;
  }

  /// A converted GPU node depends only on its launch. Its stream orders it among its like, and
  /// PyTorch makes a transfer wait for the kernels launched before it.
  void restore_order(const Node& node, std::vector<int>& after) {
    if (node.on_cpu || node.type == Type::metadata) return;
    notes_.count(recorded_stream(node)
                     ? "GPU nodes put back in launch order on their stream"
                     : "GPU nodes without a stream, put in launch order on one for compute and "
                       "one for each group");
    if (!is_transfer(node) || !last_kernel_) return;
    after.push_back(*last_kernel_);
    notes_.count(
        "transfers made to wait for the kernel launched before them (converters also lose what "
        "waits for a transfer, so the step may come out short)");
  }

  Op::Action action_of(const Node& node) {
    if (is_transfer(node) || node.type == Type::metadata) return op::Delay{};
    if (node.type == Type::load || node.type == Type::store) {
      if (node.tensor_size > Bytes())
        return op::HostCopy{node.tensor_size, node.type == Type::store};
    } else if (node.on_cpu && node.type != Type::compute) {
      notes_.count("communication nodes on the CPU that have no size, taken as host work");
    }
    if (!is_kernel(node)) {
      if (!node.duration) notes_.count("host nodes without a duration, which take no time");
      return op::Delay{node.duration.value_or(Time()), node.part.value_or(Part::host)};
    }
    return op::Compute{.duration = duration_of(node),
                       .part = node.part.value_or(Part::compute),
                       .sensitivity = node.sensitivity};
  }

  Time duration_of(const Node& kernel) {
    if (kernel.duration) return *kernel.duration;
    if (kernel.flops > 0 || kernel.tensor_size > Bytes()) {
      notes_.count("compute nodes without a duration, priced from their FLOPs and bytes");
      return price_(kernel.flops, kernel.tensor_size);
    }
    notes_.count("compute nodes with no duration, FLOPs or bytes, which take no time");
    return {};
  }

  void add_transfer(const Node& node, int task) {
    recorded::Transfer transfer{.task = task,
                                .record = node.id,
                                .group = groups_.group_of(node),
                                .size = node.comm_size,
                                .measured = node.duration,
                                .pressure = node.pressure};
    if (node.type == Type::collective) {
      describe_collective(node, transfer);
    } else {
      using Kind = op::Message::Kind;
      const Kind send = node.rendezvous ? Kind::send : Kind::buffered_send;
      transfer.message = node.type == Type::send ? send : Kind::receive;
      transfer.peer = node.type == Type::send ? node.destination : node.source;
      transfer.tag = node.tag;
      transfer.batched = node.batched;
    }
    trace_.transfers.push_back(std::move(transfer));
  }

  void describe_collective(const Node& node, recorded::Transfer& transfer) {
    const int members = static_cast<int>(recording_.groups[transfer.group].members.size());
    if (!node.call) file_.fail(node, "a collective needs 'comm_type'");
    if (node.root >= members) file_.fail(node, "its root is outside its group");
    if (node.group.empty() && members == recording_.ranks && groups_.knows_several()) {
      notes_.count("collectives that name none of the groups, run among all ranks");
    }
    set_call(transfer, *node.call, node.comm_size, members, notes_);
    transfer.root = node.root;
    transfer.splits = node.splits;
  }

  void check_batches() const {
    const std::vector<recorded::Transfer>& transfers = trace_.transfers;
    const auto stream = [&](const auto& transfer) { return trace_.tasks[transfer.task].op.stream; };
    for (auto at = transfers.begin(); at != transfers.end(); ++at) {
      const auto continues = [&](const recorded::Transfer& next) {
        return next.message && stream(next) == stream(*at);
      };
      if (at->batched && (!trace_.ordered || std::none_of(at + 1, transfers.end(), continues))) {
        throw InputError(trace_.where(*at) + ": its batch has no further message");
      }
    }
  }

  const TraceFile& file_;
  const KernelPricer& price_;
  recorded::Recording& recording_;
  recorded::Notes& notes_;
  GroupFinder groups_;
  recorded::RankTrace trace_;
  std::set<std::int64_t> host_threads_;
  std::optional<int> last_kernel_;
};

}  // namespace

void translate(const TraceFile& file, int rank, const GroupSettings& groups,
               const KernelPricer& price, recorded::Recording& recording) {
  recording.traces.push_back(Translator(file, rank, groups, price, recording).run());
}

}  // namespace weft::workload::chakra
