// Audits the bytes of each collective against formulas.

#include "test/workload/training/training.hpp"

namespace weft::workload {
namespace {

using test::collective_bytes;
using test::generate;

constexpr double layers = 8;
constexpr double hidden = 1024;
constexpr double tokens = 2048;
constexpr double hidden_state = 2 * tokens * hidden;
// QKV is 1024 x 2048, the projection 1024 x 1024, the MLP 3 x 1024 x 4096, and two norms.
constexpr double layer_parameters = hidden * (2048 + 1024 + 3 * 4096 + 2);
constexpr double parameters = layers * layer_parameters + 2 * 8192 * hidden + hidden;

TEST_CASE("groups of one leave nothing behind") {
  const Workload workload = generate(1);
  CHECK(workload.groups.empty());
  CHECK(workload.programs.at(0).streams.size() == 1);
}

TEST_CASE("tensor parallelism moves the hidden state") {
  const double passes = 16;
  SECTION("with sequence parallelism, overlapped or not") {
    const Workload workload = generate(4, {"parallel.tp=4", GENERATE("overlap=[]", "overlap=tp")});
    // A layer gathers twice forward and four times backward; the head twice, the embedding once.
    CHECK(collective_bytes(workload, "tp", collectives::Operation::all_gather) ==
          passes * (6 * layers + 3) * hidden_state);
    // It scatters twice each way; the head and the embedding once each.
    CHECK(collective_bytes(workload, "tp", collectives::Operation::reduce_scatter) ==
          passes * (4 * layers + 2) * hidden_state);
    // Cross-entropy shares three floats a token.
    CHECK(collective_bytes(workload, "tp", collectives::Operation::all_reduce) ==
          passes * 12 * tokens);
  }
  SECTION("without") {
    const Workload workload = generate(4, {"parallel.tp=4", "sequence_parallel=false"});
    CHECK(collective_bytes(workload, "tp", collectives::Operation::all_reduce) ==
          passes * ((4 * layers + 2) * hidden_state + 12 * tokens));
    CHECK(collective_bytes(workload, "tp", collectives::Operation::all_gather) == 0);
  }
  SECTION("full recomputation repeats the forward collectives") {
    const Workload workload = generate(4, {"parallel.tp=4", "recompute=full"});
    CHECK(collective_bytes(workload, "tp", collectives::Operation::reduce_scatter) ==
          passes * (6 * layers + 2) * hidden_state);
  }
  SECTION("FP8 halves the layers' gathers but not their scatters") {
    const Workload workload = generate(4, {"parallel.tp=4", "precision=fp8_cs"});
    CHECK(collective_bytes(workload, "tp", collectives::Operation::all_gather) ==
          passes * (3 * layers + 3) * hidden_state);
    CHECK(collective_bytes(workload, "tp", collectives::Operation::reduce_scatter) ==
          passes * (4 * layers + 2) * hidden_state);
  }
}

TEST_CASE("context parallelism moves heads, or keys and values") {
  const double passes = 16 * layers;
  const double queries = 2 * (tokens / 4) * 1024;
  const double keys_and_values = 2 * (tokens / 4) * 2 * 512;
  // Queries, keys, values and the output, each way.
  CHECK(collective_bytes(generate(4, {"parallel.cp=4", "context_exchange=alltoall"}), "cp",
                         collectives::Operation::alltoall) ==
        passes * 2 * (2 * queries + keys_and_values));
  // Three hops forward; backward, three more and three for the gradients.
  CHECK(collective_bytes(generate(4, {"parallel.cp=4"}), "cp", collectives::Operation::sendrecv) ==
        passes * 9 * keys_and_values);
}

TEST_CASE("data parallelism moves gradients and weights") {
  const double passes = 4;
  const std::string overlap = GENERATE("overlap=[]", "overlap=[grad_reduce, param_gather]");
  const auto bytes = [&](const std::string& mode, collectives::Operation operation) {
    return collective_bytes(generate(4, {"data_parallel=" + mode, overlap}), "dp", operation);
  };
  CHECK(bytes("ddp", collectives::Operation::all_reduce) == 4 * parameters);
  CHECK(bytes("ddp", collectives::Operation::all_gather) == 0);
  CHECK(bytes("zero1", collectives::Operation::reduce_scatter) == 4 * parameters);
  CHECK(bytes("zero1", collectives::Operation::all_gather) == 2 * parameters);
  CHECK(bytes("zero2", collectives::Operation::reduce_scatter) == passes * 4 * parameters);
  CHECK(bytes("zero2", collectives::Operation::all_gather) == 2 * parameters);
  CHECK(bytes("fsdp", collectives::Operation::reduce_scatter) == passes * 4 * parameters);
  CHECK(bytes("fsdp", collectives::Operation::all_gather) == passes * 2 * 2 * parameters);

  // Replicas sum their shards once a step.
  const Workload hybrid = generate(8, {"data_parallel=fsdp", "shard_size=4", "grad_dtype=bf16"});
  CHECK(collective_bytes(hybrid, "dp_replicas", collectives::Operation::all_reduce) ==
        2 * parameters / 4);
}

TEST_CASE("experts exchange their tokens four times a layer") {
  const double exchanges = 4 * layers * 2;  // two micro-batches
  const auto with = [](const std::string& setting) {
    return generate(8, {test::with_experts, "parallel.ep=4", "cluster.gpus_per_node=2", setting});
  };
  const Workload plain = with("moe={}");
  CHECK(collective_bytes(plain, "ep", collectives::Operation::alltoall) ==
        exchanges * 2 * hidden_state);
  // Four experts of 3 x 1024 x 512 in each layer are reduced over the two expert groups.
  CHECK(collective_bytes(plain, "expert_dp", collectives::Operation::reduce_scatter) ==
        4 * layers * 4 * 3 * hidden * 512);
  // Each of 16 experts is padded to ceil(1.1 x 2048 x 2 / 16) = 282 rows.
  CHECK(collective_bytes(with("moe.capacity_factor=1.1"), "ep", collectives::Operation::alltoall) ==
        exchanges * 16 * 282 * 2 * hidden);

  // A token's second expert is on another rank with chance 12/15, and another node with 8/15.
  const Workload deepep = with("moe.dispatcher=deepep");
  CHECK(collective_bytes(deepep, "ep_domain", collectives::Operation::alltoall) ==
        Approx(exchanges * hidden_state * (1 + 12.0 / 15)));
  CHECK(collective_bytes(deepep, "ep_rail", collectives::Operation::alltoall) ==
        Approx(exchanges * hidden_state * (1 + 8.0 / 15)));

  // Two expert-tensor ranks pool their rows before the experts, and again for the gradients.
  CHECK(collective_bytes(with("parallel.etp=2"), "etp", collectives::Operation::all_gather) ==
        exchanges / 2 * 2 * 2 * hidden_state);
}

TEST_CASE("skewed routing moves work between ranks and loses none") {
  const test::Settings settings{test::with_experts, "parallel.ep=4", "moe.skew=0.5"};
  const Workload skewed = generate(4, settings);
  REQUIRE(skewed.programs.size() == 4);
  std::vector<double> seconds;
  for (int i = 0; i < 4; ++i) seconds.push_back(test::kernel_seconds(skewed, "routing", i));
  CHECK(seconds[0] != seconds[1]);
  const Workload even = generate(4, {test::with_experts, "parallel.ep=4"});
  CHECK(seconds[0] + seconds[1] + seconds[2] + seconds[3] ==
        Approx(4 * test::kernel_seconds(even, "routing")));
}

TEST_CASE("stages send the hidden state, and tied ends sum their table's gradient") {
  const Workload workload = generate(8, {"parallel={tp: 2, pp: 4}", "model.tied_embeddings=true"});
  const auto sent = [&](int stage) {
    double total = 0;
    for_each_op(workload.programs.at(stage), [&](const Op& op, double runs) {
      const auto* message = std::get_if<op::Message>(&op.action);
      if (message && message->kind == op::Message::Kind::send) total += runs * message->size.real();
    });
    return total;
  };
  CHECK(sent(0) == 16 * hidden_state / 2);
  CHECK(sent(1) == 2 * 16 * hidden_state / 2);
  CHECK(collective_bytes(workload, "embedding", collectives::Operation::all_reduce, 3) ==
        4 * 4096 * hidden);
  CHECK(collective_bytes(workload, "embedding", collectives::Operation::all_reduce, 1) == 0);
}

TEST_CASE("state takes the bytes that its sharding leaves") {
  const auto held = [](const std::string& mode, const std::string& use) {
    return test::bytes_held(generate(4, {"data_parallel=" + mode}), use);
  };
  CHECK(held("ddp", "optimizer") == 12 * parameters);
  CHECK(held("zero1", "optimizer") == 12 * parameters / 4);
  CHECK(held("zero1", "gradients") == 4 * parameters);
  // A shard, and two whole layers.
  CHECK(held("zero2", "gradients") == 4 * (parameters / 4 + 2 * layer_parameters));
  CHECK(held("fsdp", "weights") == 2 * (parameters / 4 + 2 * layer_parameters));
}

TEST_CASE("FSDP shards experts over the ranks that hold the same ones, and says it is unmeasured") {
  const auto with = [](const std::string& mode) {
    return generate(8, {test::with_experts, "parallel.ep=2", "data_parallel=" + mode});
  };
  const Workload workload = with("fsdp");
  // In a layer, 8 ranks share attention, a router and two norms, and 4 share each 8 experts.
  const double dense = hidden * (2048 + 1024 + 16 + 2);
  const double experts = 8 * 3 * hidden * 512;
  const double all_dense = layers * dense + 2 * 8192 * hidden + hidden;
  const double passes = 2;
  CHECK(collective_bytes(workload, "dp", collectives::Operation::all_gather) ==
        passes * 2 * 2 * all_dense);
  CHECK(collective_bytes(workload, "expert_dp", collectives::Operation::all_gather) ==
        passes * 2 * 2 * layers * experts);
  CHECK(collective_bytes(workload, "expert_dp", collectives::Operation::reduce_scatter) ==
        passes * 4 * layers * experts);
  const double shard = all_dense / 8 + layers * experts / 4;
  CHECK(test::bytes_held(workload, "optimizer") == 12 * shard);
  CHECK(test::bytes_held(workload, "weights") == 2 * (shard + 2 * (dense + experts)));

  const auto unmeasured = [](const Workload& each) {
    return each.training.value_or(TrainingFacts()).uncertainty.unmeasured;
  };
  CHECK(unmeasured(workload) == std::vector<std::string>{"fsdp with experts"});
  CHECK(unmeasured(with("zero1")).empty());
  CHECK(unmeasured(generate(8, {"data_parallel=fsdp"})).empty());
}

}  // namespace
}  // namespace weft::workload
