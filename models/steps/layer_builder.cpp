#include "models/steps/layer_builder.hpp"

#include <algorithm>
#include <ranges>

namespace weft::models {

namespace {

Steps hold_activations(double bytes) {
  return hold(MemoryUse::activations, bytes);
}

double kept_by(const Module& module) {
  return Bytes::rounded(module.keeps).real();
}

}  // namespace

void LayerBuilder::enter(GraphScope scope, WeightRole role) {
  maker_->enter(scope);
  role_ = role;
}

void LayerBuilder::hold_matrix(double weights) {
  layer_.parameters.dense += weights;
  layer_.spared_weight_bytes += weights * (2 - weight_bytes(format()));
}

void LayerBuilder::add(Module module) {
  entries_.push_back({std::move(module), open_checkpoint_});
}

void LayerBuilder::add(const Pointwise& pointwise) {
  const auto run = [&](const std::string& name, double bytes) {
    return maker_->streaming(name, pointwise.kind, bytes, pointwise.kernels);
  };
  add(Module{.forward = run(pointwise.name, pointwise.forward),
             .backward = run(pointwise.name + " grad", pointwise.backward),
             .keeps = pointwise.keeps});
}

void LayerBuilder::norm(const std::string& name, double rows, double width, double output_bytes) {
  const double values = rows * width;
  const double statistics = 4 * rows * (trunk_->norm_bias ? 2 : 1);
  // PyTorch has always had a kernel for a layer norm. An RMS norm without one is cast to fp32,
  // squared, averaged, scaled, cast back and weighted, and saves its input in fp32 and its result
  // before the weights.
  const bool fused = execution().stack.fused_norm || trunk_->norm_bias;
  const auto run = [&](const std::string& title, double bytes, int kernels) {
    return maker_->streaming(title, KernelKind::elementwise, bytes * values, kernels);
  };
  add(Module{.forward = fused ? run(name, 4, 1) : run(name, 36, 8),
             .backward = fused ? run(name + " grad", 6, 2) : run(name + " grad", 92, 14),
             .keeps = (output_bytes + (fused ? 0 : 4)) * values + statistics});
  layer_.parameters.dense += trunk_->norm_bias ? 2 * width : width;
}

void LayerBuilder::input_norm(const std::string& name, double output_bytes) {
  if (execution().fuses_all_reduce && layout().tp > 1) {
    // Its bytes still move, but it starts no kernel.
    norm(name, own_tokens(), hidden(), output_bytes);
    auto& kernel = std::get<step::Kernel>(entries_.back().module.forward.front());
    kernel.duration -= Time::from_seconds(execution().gpu.graph_latency);
    kernel.launch = Time();
    return;
  }
  checkpoint(Recompute::layernorm, [&] { norm(name, own_tokens(), hidden(), output_bytes); });
}

void LayerBuilder::exchange(const std::string& name, Axis axis, collectives::Operation operation,
                            double bytes) {
  collectives::Operation adjoint = operation;
  if (operation == collectives::Operation::all_gather)
    adjoint = collectives::Operation::reduce_scatter;
  if (operation == collectives::Operation::reduce_scatter)
    adjoint = collectives::Operation::all_gather;
  add(Module{.forward = maker_->exchange(name, axis, operation, bytes),
             .backward = maker_->exchange(name + " grad", axis, adjoint, bytes)});
}

void LayerBuilder::checkpoint(bool recomputed, const std::function<void()>& modules) {
  const int outer = open_checkpoint_;
  if (recomputed && outer == 0) open_checkpoint_ = ++checkpoints_;
  modules();
  open_checkpoint_ = outer;
}

void LayerBuilder::checkpoint_selectively(const std::function<void()>& modules) {
  selective_checkpoint_ = checkpoints_ + 1;
  checkpoint(true, modules);
}

double LayerBuilder::retained_by(std::span<const Entry> run) const {
  double bytes = 0;
  for (const auto& [module, checkpoint] : run) {
    if (checkpoint == selective_checkpoint_ && module.spared)
      bytes += Bytes::rounded(module.spared->retains).real();
  }
  return bytes;
}

Steps LayerBuilder::rerun_of(std::span<const Entry> run) const {
  Steps steps = hold_activations(-retained_by(run));
  std::size_t needed = 0;  // steps up to the last that keeps something
  for (const auto& [module, checkpoint] : run) {
    const bool is_spared = checkpoint == selective_checkpoint_ && module.spared;
    steps +=
        hold_activations(kept_by(module)) + (is_spared ? module.spared->rerun : module.forward);
    if (kept_by(module) > 0) needed = steps.size();
  }
  if (execution().stack.recompute_stops_early) steps.resize(needed);
  return steps;
}

Steps LayerBuilder::backward_of(std::span<const Entry> run, bool defers) const {
  Steps steps = run.front().checkpoint == 0 ? Steps() : rerun_of(run);
  for (const auto& [module, checkpoint] : std::views::reverse(run)) {
    const bool splits = defers && module.input_gradient;
    steps += with_scratch(module.scratch, splits ? *module.input_gradient : module.backward) +
             hold_activations(-kept_by(module));
    if (splits) steps += hold_activations(module.defers);
  }
  return steps;
}

Layer LayerBuilder::finish(std::string name) {
  for (auto first = entries_.begin(); first != entries_.end();) {
    const auto end = std::find_if(first, entries_.end(), [&](const Entry& each) {
      return each.checkpoint != first->checkpoint;
    });
    const std::span<const Entry> run(first, end);
    double kept = 0;
    for (const Entry& entry : run) {
      layer_.forward += hold_activations(kept_by(entry.module)) + entry.module.forward;
      kept += kept_by(entry.module);
    }
    if (first->checkpoint != 0) {
      layer_.forward += hold_activations(retained_by(run) - kept);
      kept = retained_by(run);
    }
    layer_.saved += kept;
    if (execution().has_backward) layer_.backward = backward_of(run, false) + layer_.backward;
    if (execution().defers_weight_gradients)
      layer_.input_gradient = backward_of(run, true) + layer_.input_gradient;
    first = end;
  }
  if (!execution().has_backward) {
    std::erase_if(layer_.forward,
                  [](const Step& each) { return std::holds_alternative<step::Hold>(each); });
  }
  layer_.name = std::move(name);
  return std::move(layer_);
}

}  // namespace weft::models
