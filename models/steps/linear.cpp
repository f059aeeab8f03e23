// A linear layer: its three GEMMs, their quantization, and the tensor-parallel collectives.

#include "models/steps/layer_builder.hpp"

namespace weft::models {
namespace {

using Split = Linear::Split;

class LinearSteps {
 public:
  LinearSteps(StepMaker& maker, const Linear& linear, bool with_bias, WeightFormat format)
      : maker_(&maker),
        execution_(&maker.execution()),
        linear_(&linear),
        precision_(linear.plain || execution_->keeps_checkpoint_formats
                       ? precision_on(execution_->gpu, format)
                       : execution_->precision),
        weight_bytes_(weight_bytes(format) < value_bytes(precision_) - 0.25 ? weight_bytes(format)
                                                                            : 0),
        has_bias_(with_bias && !linear.plain),
        count_(std::max(1.0, linear.experts)),
        inputs_(count_ * linear.tokens * linear.inputs),
        outputs_(count_ * linear.tokens * linear.outputs) {}

  [[nodiscard]] Steps forward() const {
    const Steps product = gemm("", linear_->tokens, linear_->outputs, linear_->inputs);
    if (linear_->split == Split::columns && execution_->sequence_parallel) {
      return quantize(inputs_ / execution_->layout.tp) +
             gather_then(inputs_ * value_bytes(precision_), product);
    }

    if (linear_->split != Split::rows) return quantize(inputs_) + product;
    if (execution_->sequence_parallel)
      return quantize(inputs_) + then_scatter(product, 2 * outputs_);
    return quantize(inputs_) + product + start(collectives::Operation::all_reduce, 2 * outputs_) +
           finish();
  }

  /// `weight_gradient` runs where the library would run it, and may be empty.
  [[nodiscard]] Steps backward(const Steps& weight_gradient) const {
    const Steps product = gemm(" dgrad", linear_->tokens, linear_->inputs, linear_->outputs);
    if (linear_->split == Split::rows && execution_->sequence_parallel) {
      // Scales by block differ between the orientations of dgrad and wgrad, so both travel.
      const double copies = is_quantized(precision_) && !is_scaled_per_tensor(precision_) ? 2 : 1;
      return quantize(outputs_ / execution_->layout.tp) +
             gather_then(outputs_ * copies * value_bytes(precision_), product) + weight_gradient;
    }
    if (linear_->split != Split::columns) return quantize(outputs_) + product + weight_gradient;
    if (!execution_->stack.async_tp_backward) return plain_backward(product) + weight_gradient;
    if (!execution_->sequence_parallel) {
      return quantize(outputs_) + product + start(collectives::Operation::all_reduce, 2 * inputs_) +
             weight_gradient + finish();
    }
    // Only a shard of the input was saved. It is gathered again under dgrad.
    return quantize(outputs_) +
           start(collectives::Operation::all_gather, inputs_ * value_bytes(precision_)) + product +
           finish() + start(collectives::Operation::reduce_scatter, 2 * inputs_) + weight_gradient +
           finish();
  }

  [[nodiscard]] Steps weight_gradient() const {
    const double bytes = execution_->gradient_bytes;
    const bool fused = execution_->stack.fused_accumulation;
    Steps steps =
        gemm(" wgrad", linear_->outputs, linear_->inputs, linear_->tokens, fused ? 2 * bytes : 2);
    // Sharded gradients are added up by the reduce-scatter, not here.
    if (!fused && !execution_->shards_gradients) {
      steps += maker_->streaming(linear_->name + " accumulate", KernelKind::elementwise,
                                 weights() * (2 + 2 * bytes));
    }
    if (has_bias_) {
      steps +=
          maker_->streaming(linear_->name + " bias grad", KernelKind::elementwise, 2 * outputs_);
    }
    return steps;
  }

  [[nodiscard]] double weights() const { return count_ * linear_->inputs * linear_->outputs; }
  [[nodiscard]] bool has_bias() const { return has_bias_; }
  [[nodiscard]] double output_bytes() const { return 2 * outputs_; }

  /// Under sequence parallelism, whole tensors that some frameworks keep beside their shards.
  [[nodiscard]] double unsharded_bytes() const {
    if (!execution_->sequence_parallel) return 0;
    const StackProfile& stack = execution_->stack;
    if (linear_->split == Split::rows) return stack.collectives_hold_inputs ? output_bytes() : 0;
    if (linear_->split != Split::columns || stack.async_tp_backward) return 0;
    return inputs_ * value_bytes(precision_) * (1 - 1.0 / execution_->layout.tp);
  }
  /// The gradients of the output and the input. With sequence parallelism there is also the
  /// scattered gradient, and the gathered input, for which the output layer keeps a buffer.
  [[nodiscard]] double backward_bytes() const {
    const bool gathers = linear_->split == Split::columns && execution_->sequence_parallel;
    const double copies = gathers ? (linear_->plain ? 1 : 2) + 1.0 / execution_->layout.tp : 1;
    return 2 * outputs_ + 2 * copies * inputs_;
  }
  /// What a weight gradient that runs later needs: the input and the output's gradient. Of the one
  /// that tensor ranks gather, each keeps its own shard.
  [[nodiscard]] double deferred_bytes() const {
    const double spared = gathered_values() * (1 - 1.0 / execution_->layout.tp);
    return Bytes::rounded((inputs_ + outputs_ - spared) * value_bytes(precision_)).real();
  }
  [[nodiscard]] Steps input_gradient() const {
    if (linear_->split != Split::columns || !execution_->sequence_parallel) return backward({});
    return quantize(outputs_) +
           then_scatter(gemm(" dgrad", linear_->tokens, linear_->inputs, linear_->outputs),
                        2 * inputs_);
  }
  /// In a row of these, each gathers the operand of the next.
  [[nodiscard]] Steps late_weight_gradient() const {
    if (gathered_values() == 0) return weight_gradient();
    return start(collectives::Operation::all_gather, gathered_values() * value_bytes(precision_)) +
           weight_gradient() + finish();
  }

  /// torchtitan keeps the output of every other dense product, and of each reduce-scatter. Here
  /// each keeps half of its own.
  [[nodiscard]] std::optional<Module::Spared> spared() const {
    if (linear_->experts > 0 || linear_->plain) return std::nullopt;
    const Steps half = gemm("", linear_->tokens, linear_->outputs / 2, linear_->inputs);
    const bool shards = execution_->sequence_parallel;
    if (linear_->split == Split::columns && shards)
      return {{gather_then(inputs_ * value_bytes(precision_), half), outputs_}};
    return {{half, outputs_ + (linear_->split == Split::rows && shards
                                   ? output_bytes() / execution_->layout.tp
                                   : 0)}};
  }

 private:
  /// As autograd runs it: each matrix makes a whole gradient of the input, and these are added up.
  /// Without sequence parallelism, each is first all-reduced.
  [[nodiscard]] Steps plain_backward(const Steps& product) const {
    const int more = linear_->matrices - 1;
    const Steps sum = maker_->streaming(linear_->name + " grad sum", KernelKind::elementwise,
                                        8 * more * inputs_, more);
    if (execution_->sequence_parallel)
      return quantize(outputs_) + sum + then_scatter(product, 2 * inputs_);
    Steps steps = quantize(outputs_) + product;
    for (int i = 0; i <= more; ++i)
      steps += start(collectives::Operation::all_reduce, 2 * inputs_) + finish();
    return steps + sum;
  }

  [[nodiscard]] double gathered_values() const {
    if (!execution_->sequence_parallel || linear_->split == Split::none) return 0;
    return linear_->split == Split::columns ? inputs_ : outputs_;
  }
  [[nodiscard]] bool pipelined() const { return execution_->pipelines_tp && !linear_->plain; }

  [[nodiscard]] Steps gemm(const char* suffix, double m, double n, double k,
                           double output_traffic = 2) const {
    const bool grouped = linear_->experts > 0;
    return maker_->gemm(linear_->name + suffix,
                        {m, n, k, count_, grouped && !execution_->fuses_experts(), precision_,
                         output_traffic, weight_bytes_},
                        grouped ? KernelKind::expert_gemm : KernelKind::gemm);
  }

  [[nodiscard]] Steps quantize(double values) const {
    if (!execution_->has_backward) {
      // A checkpoint brings the scale of a whole tensor, so the kernel before can apply it. The
      // experts' input is quantized once, before it is routed.
      if (!is_quantized(precision_) || is_scaled_per_tensor(precision_) || linear_->experts > 0)
        return {};
      return maker_->streaming(linear_->name + " quantize", KernelKind::quantization,
                               values * (2 + value_bytes(precision_)));
    }
    const double traffic =
        quantization_traffic(precision_, execution_->gpu.orientations(precision_));
    return maker_->streaming(linear_->name + " quantize", KernelKind::quantization,
                             values * traffic, quantization_passes(precision_));
  }

  [[nodiscard]] Steps start(collectives::Operation operation, double bytes) const {
    Steps steps = maker_->start(linear_->name, Axis::tp, operation, bytes);
    if (pipelined() && !steps.empty()) {
      std::get<step::Start>(steps.front()).slowdown = execution_->stack.tp_overlap_slowdown;
    }
    return steps;
  }
  [[nodiscard]] Steps finish() const { return maker_->finish(Axis::tp); }

  /// Divides a GEMM into the slice on the rank's own tokens and the rest.
  [[nodiscard]] std::array<Steps, 2> slice(const Steps& product) const {
    auto own = std::get<step::Kernel>(product.front());
    auto rest = own;
    own.duration = own.duration / execution_->layout.tp;
    own.launch = Time();
    rest.duration -= own.duration;
    return {Steps{own}, Steps{rest}};
  }

  /// When pipelined, the last slice of the GEMM cannot start until the gather is done,
  [[nodiscard]] Steps gather_then(double bytes, const Steps& product) const {
    if (!pipelined()) return start(collectives::Operation::all_gather, bytes) + finish() + product;
    const auto [one, rest] = slice(product);
    return start(collectives::Operation::all_gather, bytes) + rest + finish() + one;
  }

  /// and the scatter cannot start until the first slice is. The pieces are summed afterwards.
  [[nodiscard]] Steps then_scatter(const Steps& product, double bytes) const {
    if (!pipelined())
      return product + start(collectives::Operation::reduce_scatter, bytes) + finish();
    const auto [one, rest] = slice(product);
    return one + start(collectives::Operation::reduce_scatter, bytes) + rest + finish() +
           maker_->streaming(linear_->name + " sum", KernelKind::elementwise,
                             bytes + bytes / execution_->layout.tp);
  }

  StepMaker* maker_;
  const Execution* execution_;
  const Linear* linear_;
  Precision precision_;
  double weight_bytes_;  // if that is well below the precision's
  bool has_bias_;
  double count_;
  double inputs_;   // values in the whole input
  double outputs_;  // and output
};

}  // namespace

void LayerBuilder::add(const Linear& linear) {
  const WeightFormat stored = linear.plain ? WeightFormat::unquantized : format();
  const LinearSteps steps(*maker_, linear, trunk_->linear_bias || linear.has_bias, stored);
  Module module{.forward = steps.forward(),
                .keeps = (linear.keeps_output ? steps.output_bytes() : 0) + steps.unsharded_bytes(),
                .scratch = steps.backward_bytes()};
  if (execution().has_backward) module.backward = steps.backward(steps.weight_gradient());
  if (execution().recomputes(Recompute::selective_op)) module.spared = steps.spared();
  if (execution().defers_weight_gradients) {
    module.input_gradient = steps.input_gradient();
    module.defers = steps.deferred_bytes();
    layer_.weight_gradient +=
        steps.late_weight_gradient() + hold(MemoryUse::activations, -module.defers);
  }
  add(std::move(module));

  layer_.weight_shapes.insert({linear.outputs, linear.inputs});
  if (!linear.owns_weights) return;
  const double held = linear.experts > 0 ? linear.held_experts : 1;
  const double weights = held * linear.inputs * linear.outputs;
  (linear.experts > 0 ? layer_.parameters.expert : layer_.parameters.dense) +=
      weights + (steps.has_bias() ? held * linear.outputs : 0);
  layer_.spared_weight_bytes += weights * (2 - weight_bytes(stored));
}

}  // namespace weft::models
