#pragma once

#include <string>

namespace weft::test {

/// Two replicas on ideal GPUs. A step takes under a millisecond, so the limits are far away, and
/// one GPU would do.
inline const std::string small_service = R"(
cluster: {preset: ideal, gpus: 2}
workload:
  kind: serving
  model: {preset: llama3-8b, layers: 4}
  requests: {count: 64, rate: 20/s, input: 256, output: 16}
  limits: {ttft: 1s, tpot: 40ms}
)";

/// The second row has too few GPUs for its workers. The times are made up.
inline const std::string small_serving_table =
    "id,system,gpus,engine,model,weight_dtype,tp,isl,osl,concurrency,ttft_ms,tpot_ms\n"
    "<b>first</b>,h100,1,vllm,llama3-8b,bf16,1,128,16,2,30,8\n"
    "second,h100,1,vllm,llama3-8b,bf16,2,128,16,2,30,8\n";

}  // namespace weft::test
