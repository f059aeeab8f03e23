#include "models/steps/layer_builder.hpp"

#include <algorithm>

namespace weft::models {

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
  add(Module{.forward = maker_->streaming(name, KernelKind::elementwise, 4 * values),
             .backward = maker_->streaming(name + " grad", KernelKind::elementwise, 6 * values, 2),
             .keeps = output_bytes * values + statistics});
  layer_.parameters.dense += trunk_->norm_bias ? 2 * width : width;
}

void LayerBuilder::input_norm(const std::string& name, double output_bytes) {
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

Layer LayerBuilder::finish(std::string name) {
  const auto keep = [](double bytes) { return hold(MemoryUse::activations, bytes); };
  std::vector<Steps> backward;
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    const int checkpoint = entry->checkpoint;
    Steps forward;
    double kept = 0;
    std::size_t needed = 0;  // steps up to the last that keeps something
    for (; entry != entries_.end() && entry->checkpoint == checkpoint; ++entry) {
      const Module& module = entry->module;
      const double bytes = Bytes::rounded(module.keeps).real();
      forward += keep(bytes) + module.forward;
      backward.push_back(with_scratch(module.scratch, module.backward) + keep(-bytes));
      kept += bytes;
      if (bytes > 0) needed = forward.size();
    }
    layer_.forward += forward;
    if (checkpoint == 0) {
      layer_.saved += kept;
    } else {
      layer_.forward += keep(-kept);
      if (execution().stack.recompute_stops_early) forward.resize(needed);
      backward.push_back(std::move(forward));
    }
  }
  if (execution().has_backward) {
    std::ranges::reverse(backward);
    for (const Steps& steps : backward) layer_.backward += steps;
  } else {
    std::erase_if(layer_.forward,
                  [](const Step& each) { return std::holds_alternative<step::Hold>(each); });
  }
  layer_.name = std::move(name);
  return std::move(layer_);
}

}  // namespace weft::models
