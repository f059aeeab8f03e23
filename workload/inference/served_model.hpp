// What one inference step and a whole service have in common: a model as an engine runs it.
#pragma once

#include <string>

#include "models/architecture/model.hpp"
#include "models/kernels/engine_profile.hpp"
#include "models/steps/execution.hpp"
#include "models/steps/layer.hpp"
#include "workload/program/kinds.hpp"

namespace weft::workload {

struct ServedModel : models::Execution {
  models::Model model;
  models::EngineProfile engine;

  /// Gives the kernels the engine's habits and host times.
  void adopt_engine();
  /// Of one of the model's own layers, on one rank.
  [[nodiscard]] double weight_bytes(const models::Layer& layer) const;
  /// "llama3-70b in fp8_delayed, with an 8-bit KV cache".
  [[nodiscard]] std::string describe() const;
  [[nodiscard]] std::vector<std::string> warnings() const;
};

/// Of the embedding or the head, which are in 16 bits unless a checkpoint narrows them.
double plain_weight_bytes(const models::Layer& layer);

struct ServedModelKeys : WorkloadKeys<> {
  ServedModelKeys();

  Key<models::Model> model;
  Key<models::EngineProfile> engine;
  Key<Field> precision;
  Key<std::size_t> kv_dtype;
};

/// Reads those keys and the `compute` section. The layout is left to the caller.
ServedModel read_served_model(const WorkloadInput& input);

/// The keys of `moe` that both have.
struct ServedMoeKeys : KeyTable {
  ServedMoeKeys();

  Key<models::Dispatcher> dispatcher;
  Key<models::ExpertKernel> kernel;
  Key<int> redundant_experts;
};

/// Reads them, once the layout is known.
void read_served_moe(const Field& moe, models::Dispatcher usual, ServedModel& served);

}  // namespace weft::workload
