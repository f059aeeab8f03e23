#include "models/kernels/engine_profile.hpp"

#include "models/kernels/profile_keys.hpp"
#include "models/presets/presets.hpp"

namespace weft::models {
namespace {

constexpr std::string_view usual_engine = "vllm";

struct EngineKeys : ProfileKeys<EngineProfile> {
  Key<const Preset*> preset = add("preset", type::preset(engine_presets()).or_else(usual_engine),
                                  "The engine that the other keys override");

  EngineKeys() {
    using P = EngineProfile;
    add("fused_all_reduce", type::flag(), "Whether an all-reduce's kernel also does the next norm",
        &P::fused_all_reduce);
    add("trims_cache", type::flag(), "Whether a layer with a window forgets the tokens before it",
        &P::trims_cache);
    add("logit_bytes", type::number(0, 1024).from(Basis::assumed),
        "The memory that sampling keeps for each logit of a full batch", &P::logit_bytes);
    add_time("launch_time", &P::launch_time, 1e-3, Basis::fitted,
             "Host time for a kernel outside a CUDA graph");
    add_time("expert_launch_time", &P::expert_launch_time, 1e-2, Basis::fitted,
             "More for each GEMM of a layer's experts");
    add_time("exchange_wait", &P::exchange_wait, 1e-3, Basis::fitted,
             "How late the last rank reaches a collective");
    add_time("step_gap", &P::step_gap, 1e-2, Basis::fitted, "GPU idle time between two steps");
    add_time("step_host_time", &P::step_host_time, 0.1, Basis::fitted,
             "Host time to prepare a step");
    add_time("request_host_time", &P::request_host_time, 1e-3, Basis::fitted,
             "More for each request in it");
    add_time("intake_time", &P::intake_time, 0.1, Basis::fitted,
             "The front end's time to take in a request");
    add_time("tokenize_time", &P::tokenize_time, 1e-4, Basis::fitted,
             "More for each token of its prompt");
    add_time("chunk_time", &P::chunk_time, 1e-3, Basis::fitted,
             "The front end's time to send one chunk of a stream");
    add_time("response_time", &P::response_time, 1, Basis::fitted,
             "From the front end to the client");
  }
};

EngineProfile read_engine_profile(const Field& engine) {
  const auto& keys = keys_of<EngineKeys>();
  const Preset& preset = read_preset_section(engine, keys.preset, engine_presets());
  engine.value().fill_from(*parse_with_ancestors(engine_presets(), preset).find("engine"));
  EngineProfile profile = keys.read(engine);
  profile.name = preset.name;
  return profile;
}

}  // namespace

std::span<const FittedParameter<EngineProfile>> engine_parameters() {
  return keys_of<EngineKeys>().figures();
}

Type<EngineProfile> engine_type() {
  const Form forms =
      form::any_of({type::preset(engine_presets()).traits.form, form::section<EngineKeys>()});
  return Type<EngineProfile>{{forms}, read_engine_profile}.or_else(usual_engine);
}

}  // namespace weft::models
