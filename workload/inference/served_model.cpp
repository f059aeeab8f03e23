#include "workload/inference/served_model.hpp"

#include <fmt/format.h>

#include "models/steps/execution_keys.hpp"

namespace weft::workload {
namespace {

constexpr std::array<std::string_view, 2> cache_type_names{"bf16", "fp8"};

void read_precision(const Field& section, ServedModel& served) {
  const Field field = keys_of<ServedModelKeys>().precision.read(
      section, served.model.is_quantized() ? "checkpoint" : "bf16");
  served.keeps_checkpoint_formats = field.text() == "checkpoint";
  if (!served.keeps_checkpoint_formats) {
    served.precision = models::precision_type().read(field);
    return models::check_precision(field, served);
  }
  // That of most of the weights then sets the peak rate, and the width of dispatched tokens.
  const models::Model& model = served.model;
  const auto role = static_cast<std::size_t>(model.has_experts() ? models::WeightRole::experts
                                                                 : models::WeightRole::mlp);
  for (int layer = 0; layer < model.layers && served.precision == models::Precision::bf16; ++layer)
    served.precision = models::precision_on(served.gpu, model.formats_of(layer).at(role));
}

}  // namespace

void ServedModel::adopt_engine() {
  stack.kernel_launch = stack.collective_launch = engine.launch_time;
  stack.expert_launch = engine.expert_launch_time;
  stack.collective_wait = engine.exchange_wait;
  trims_cache = engine.trims_cache;
  fuses_all_reduce = engine.fused_all_reduce;
}

double ServedModel::weight_bytes(const models::Layer& layer) const {
  return keeps_checkpoint_formats ? plain_weight_bytes(layer)
                                  : models::value_bytes(precision) * layer.parameters.total();
}

std::string ServedModel::describe() const {
  return fmt::format("{} in {}, with {} KV cache", model.name,
                     keeps_checkpoint_formats ? "its checkpoint's formats"
                                              : name_in(models::precision_names, precision),
                     cache_value_bytes < 2 ? "an 8-bit" : "a 16-bit");
}

std::vector<std::string> ServedModel::warnings() const {
  std::vector<std::string> all = models::warnings_of(model);
  if (keeps_checkpoint_formats && !model.is_quantized())
    all.push_back(model.name +
                  " has no quantised formats, so its checkpoint is taken to be in 16 bits");
  if (!gpu.serving_measured) {
    all.push_back(
        fmt::format("no serving run on {} was fitted, so inference has another GPU's efficiencies; "
                    "`weft calibrate` can fit your own",
                    gpu.name));
  }
  return all;
}

double plain_weight_bytes(const models::Layer& layer) {
  return 2 * layer.parameters.total() - layer.spared_weight_bytes;
}

ServedModelKeys::ServedModelKeys()
    : model(add("model", models::model_type(), models::model_help)),
      engine(add("engine", models::engine_type(), "The inference engine, or its figures")),
      precision(add("precision",
                    type::field(form::any_of(
                        {models::precision_type().traits.form, form::words({"checkpoint"})})),
                    "Of the layers' weights and linear GEMMs; by default those of a quantised "
                    "checkpoint, or else bf16")),
      kv_dtype(add("kv_dtype", type::one_of(cache_type_names),
                   "Of the key/value cache; by default fp8 if the checkpoint has its scales, or "
                   "else bf16")) {}

ServedModel read_served_model(const WorkloadInput& input) {
  const auto& keys = keys_of<ServedModelKeys>();
  const Field& section = input.section;
  ServedModel served;
  served.model = keys.model.read(section);
  served.model.mtp_layers = 0;  // they serve only speculative decoding
  served.engine = keys.engine.read(section);
  served.adopt_engine();
  served.cache_value_bytes =
      keys.kv_dtype.read(section, served.model.fp8_cache ? "fp8" : "bf16") == 0 ? 2 : 1;
  models::read_compute(input.compute, input.cluster.preset, served);
  read_precision(section, served);
  served.routing.seed = input.seed;
  served.routing.dispatch_bytes = models::value_bytes(served.precision);
  return served;
}

ServedMoeKeys::ServedMoeKeys()
    : dispatcher(add("dispatcher",
                     type::choice<models::Dispatcher>(models::inference_dispatcher_names),
                     "Whether a token goes to its experts through NCCL (alltoall) or DeepEP "
                     "(deepep), or to every rank (all_gather)")),
      kernel(add("kernel", type::choice<models::ExpertKernel>(models::expert_kernel_names),
                 "How the experts' GEMMs get their rows")),
      redundant_experts(add("redundant_experts", type::integer(0, 1 << 12),
                            "Further copies of the most popular experts, in each layer. They take "
                            "memory, and even the load")) {}

void read_served_moe(const Field& moe, models::Dispatcher usual, ServedModel& served) {
  const auto& keys = keys_of<ServedMoeKeys>();
  const models::Layout& layout = served.layout;
  models::ExpertRouting& routing = served.routing;
  routing.dispatcher =
      keys.dispatcher.read(moe, name_in(models::inference_dispatcher_names, usual));
  const bool gathers = routing.dispatcher == models::Dispatcher::all_gather;
  const char* if_gathered = layout.dp > 1 ? "sorted" : "fused";
  routing.kernel = keys.kernel.read(moe, gathers ? if_gathered : "grouped");
  routing.redundant_experts = keys.redundant_experts.read_if_given(moe).value_or(0);
  if (routing.redundant_experts % layout.ep != 0 ||
      (routing.redundant_experts > 0 && layout.ep == 1))
    moe[keys.redundant_experts].fail("this needs ep above 1, and must be a multiple of it");
  // The ranks of a tensor group each dispatch a part of its tokens.
  served.sequence_parallel = !gathers && layout.ep > 1 && layout.tp > 1;
}

}  // namespace weft::workload
