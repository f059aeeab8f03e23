#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/kernels/weight_format.hpp"
#include "models/steps/batch.hpp"
#include "models/steps/layer.hpp"
#include "models/steps/step_maker.hpp"
#include "models/steps/trunk.hpp"

namespace weft::models {

/// One differentiable operation.
struct Module {
  Steps forward;
  Steps backward;
  /// Bytes that it produces and that its own or the next module's backward needs.
  double keeps = 0;
  /// Bytes of gradients and buffers that exist only during its backward.
  double scratch = 0;

  /// Under selective recomputation: what still runs again, and the bytes that spare it the rest.
  struct Spared {
    Steps rerun;
    double retains = 0;
  };
  std::optional<Spared> spared;
  /// Its backward without the weight gradient, and the bytes that then stay for that.
  std::optional<Steps> input_gradient;
  double defers = 0;
};

/// A bandwidth-bound operation, by the bytes that it reads and writes each way.
struct Pointwise {
  std::string name;
  double forward = 0;
  double backward = 0;
  double keeps = 0;
  KernelKind kind = KernelKind::elementwise;
  int kernels = 1;
};

/// A product with weights, in the dimensions that one rank sees.
struct Linear {
  /// How tensor parallelism divides the weights.
  enum class Split : std::uint8_t { none, columns, rows };

  std::string name;
  double tokens = 0;
  double inputs = 0;
  double outputs = 0;
  Split split = Split::none;
  bool keeps_output = false;
  /// For routed experts, how many there are here. `tokens` is then what each receives.
  double experts = 0;
  /// Routers and the output layer stay in 16 bits, and do not pipeline their collectives.
  bool plain = false;
  bool owns_weights = true;
  /// Whatever the trunk says.
  bool has_bias = false;
  /// With those that get no token.
  double held_experts = 0;
  /// The GEMMs among which the stack divides its outputs.
  int matrices = 1;
};

/// Records modules in forward order, and derives the backward pass, recomputation and memory.
class LayerBuilder {
 public:
  /// The first four must outlive it.
  LayerBuilder(StepMaker& maker, const Trunk& trunk, const Batch& batch, const ExpertLoad& load,
               const WeightFormats& formats = {})
      : maker_(&maker), trunk_(&trunk), batch_(&batch), load_(&load), formats_(formats) {}

  [[nodiscard]] StepMaker& maker() const { return *maker_; }
  [[nodiscard]] const Execution& execution() const { return maker_->execution(); }
  [[nodiscard]] const Layout& layout() const { return execution().layout; }
  [[nodiscard]] const Trunk& trunk() const { return *trunk_; }
  [[nodiscard]] const Batch& batch() const { return *batch_; }
  [[nodiscard]] const ExpertLoad& expert_load() const { return *load_; }

  [[nodiscard]] double hidden() const { return trunk_->hidden; }
  /// The tokens of the batch that a rank's GEMMs see,
  [[nodiscard]] double tokens() const { return batch_->tokens() / layout().cp; }
  /// and those that it holds between them.
  [[nodiscard]] double own_tokens() const { return tokens() / execution().sequence_shards(); }
  /// Bytes for each value that is saved as the input of a linear layer.
  [[nodiscard]] double input_bytes() const { return value_bytes(execution().precision); }

  /// Says which part of a layer follows.
  void enter(GraphScope scope, WeightRole role);
  /// The same part's last matrix follows.
  void enter_output() { role_ = output_of(role_); }
  /// Counts weights of the current role that no linear layer does.
  void hold_matrix(double weights);

  void add(Module module);
  void add(const Pointwise& pointwise);
  void add(const Linear& linear);
  void keep(double bytes) { add(Module{.keeps = bytes}); }
  /// Keeps its output at `output_bytes` for each value.
  void norm(const std::string& name, double rows, double width, double output_bytes);
  /// The norm of the hidden state, with which a block starts.
  void input_norm(const std::string& name, double output_bytes);
  /// A blocking collective, with its adjoint in the backward pass.
  void exchange(const std::string& name, Axis axis, collectives::Operation operation, double bytes);
  /// Those of the layer so far. Linear layers and norms count their own.
  Parameters& parameters() { return layer_.parameters; }

  /// If `recomputed`, what `modules` adds keeps nothing and runs again in the backward pass.
  void checkpoint(bool recomputed, const std::function<void()>& modules);
  void checkpoint(Recompute part, const std::function<void()>& modules) {
    checkpoint(execution().recomputes(part), modules);
  }

  /// The same, but modules that can be spared are.
  void checkpoint_selectively(const std::function<void()>& modules);

  Layer finish(std::string name);

 private:
  struct Entry {
    Module module;
    int checkpoint = 0;  ///< Neighbours with the same number, if not zero, are rerun together.
  };

  [[nodiscard]] WeightFormat format() const {
    return execution().keeps_checkpoint_formats ? formats_.at(static_cast<std::size_t>(role_))
                                                : WeightFormat::unquantized;
  }
  [[nodiscard]] Steps backward_of(std::span<const Entry> run, bool defers) const;
  [[nodiscard]] Steps rerun_of(std::span<const Entry> run) const;
  [[nodiscard]] double retained_by(std::span<const Entry> run) const;

  StepMaker* maker_;
  const Trunk* trunk_;
  const Batch* batch_;
  const ExpertLoad* load_;
  WeightFormats formats_;
  WeightRole role_ = WeightRole::mixer;
  std::vector<Entry> entries_;
  Layer layer_;
  int checkpoints_ = 0;
  int open_checkpoint_ = 0;
  int selective_checkpoint_ = -1;
};

}  // namespace weft::models
