#pragma once

#include <functional>
#include <string>
#include <vector>

#include "models/blocks/layer.hpp"

namespace weft::models {

/// One differentiable operation.
struct Module {
  Steps forward;
  Steps backward;
  /// Bytes that it produces and that its own or the next module's backward needs.
  double keeps = 0;
  /// Bytes of gradients and buffers that exist only during its backward.
  double scratch = 0;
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
};

/// Records modules in forward order, and derives the backward pass, recomputation and memory.
class LayerBuilder {
 public:
  explicit LayerBuilder(StepMaker& maker) : maker_(&maker) {}

  [[nodiscard]] const workload::TrainingJob& job() const { return maker_->job(); }
  [[nodiscard]] StepMaker& maker() const { return *maker_; }
  /// Bytes for each value that is saved as the input of a linear layer.
  [[nodiscard]] double input_bytes() const { return value_bytes(job().precision); }

  void add(Module module);
  void add(const Pointwise& pointwise);
  void add(const Linear& linear);
  void keep(double bytes) { add(Module{.keeps = bytes}); }
  /// Keeps its output at `output_bytes` for each value.
  void norm(const std::string& name, double rows, double width, double output_bytes);
  /// A blocking collective, with its adjoint in the backward pass.
  void exchange(const std::string& name, Axis axis, collectives::Operation operation, double bytes);
  void add_parameters(double dense) { layer_.parameters.dense += dense; }

  /// If `recomputed`, what `modules` adds keeps nothing and runs again in the backward pass.
  void checkpoint(bool recomputed, const std::function<void()>& modules);
  void checkpoint(workload::Recompute part, const std::function<void()>& modules) {
    checkpoint(job().recomputes(part), modules);
  }

  Layer finish(std::string name);

 private:
  struct Entry {
    Module module;
    int checkpoint = 0;  ///< Neighbours with the same number, if not zero, are rerun together.
  };

  StepMaker* maker_;
  std::vector<Entry> entries_;
  Layer layer_;
  int checkpoints_ = 0;
  int open_checkpoint_ = 0;
};

/// The three parts of a transformer layer. Each takes the normed hidden state.
void add_attention(LayerBuilder& builder, int window);
void add_mlp(LayerBuilder& builder, const std::string& name, double width);
void add_experts(LayerBuilder& builder, const ExpertLoad& load);

/// The activation function between an MLP's two products.
void add_activation(LayerBuilder& builder, const std::string& name, double rows, double width);

}  // namespace weft::models
