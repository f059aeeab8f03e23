#pragma once

#include <map>
#include <string>
#include <vector>

#include "models/steps/execution.hpp"
#include "models/steps/steps.hpp"

namespace weft::models {

/// An all-to-all in which each of n members sends member i `bytes` / n x shares[i], or, if not
/// `outward`, gets that much back from it. Without shares it is even.
struct UnevenExchange {
  double bytes = 0;
  std::vector<double> shares;
  bool outward = true;
  friend auto operator<=>(const UnevenExchange&, const UnevenExchange&) = default;
};

/// Prices kernels and collectives for a GPU and a software stack.
class StepMaker {
 public:
  /// `execution` must outlive it.
  explicit StepMaker(const Execution& execution)
      : execution_(&execution), pace_(slowest_speed(execution.gpu, execution.layout.ranks())) {}

  [[nodiscard]] const Execution& execution() const { return *execution_; }

  Steps gemm(const std::string& name, const GemmShape& shape, KernelKind kind = KernelKind::gemm);
  Steps attention(const std::string& name, const AttentionShape& shape);
  /// `kernels` kernels that together read and write `bytes`. Nothing if that is zero.
  [[nodiscard]] Steps streaming(const std::string& name, KernelKind kind, double bytes,
                                int kernels = 1) const;

  /// A collective that later kernels run beside. Nothing in a group of one.
  [[nodiscard]] Steps start(const std::string& name, Axis axis, collectives::Operation operation,
                            double bytes, int lane = 0) const;
  Steps start_uneven(const std::string& name, Axis axis, const UnevenExchange& exchange);
  [[nodiscard]] Steps finish(Axis axis, int lane = 0) const;
  /// A collective that later kernels wait for.
  [[nodiscard]] Steps exchange(const std::string& name, Axis axis, collectives::Operation operation,
                               double bytes) const {
    return start(name, axis, operation, bytes) + finish(axis);
  }
  /// The host reads a result from the GPU, and works for `host_seconds` before it goes on.
  [[nodiscard]] Steps sync(const std::string& name, double host_seconds = 0) const;

  /// Says which part of a layer follows, for CUDA graphs. `full` is none in particular.
  void enter(GraphScope scope) { scope_ = scope; }
  /// About the kernels that it has priced so far.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  [[nodiscard]] Time host_time(double seconds) const;
  Time measured_or(const KernelShape& shape, double fitted_seconds);

  const Execution* execution_;
  double pace_;
  GraphScope scope_ = GraphScope::full;
  bool used_measured_kernel_ = false;
  /// Shared by all the members' programs, as each matrix is large.
  std::map<UnevenExchange, collectives::Collective> uneven_;
};

}  // namespace weft::models
