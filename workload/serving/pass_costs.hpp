// What one pass through the model costs, by the shape of its batch. The blocks price a shape in
// tens of microseconds and a run has millions of steps, so they are asked at the points of a grid.
// That is enough because all but attention depends only on the number of tokens.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <vector>

#include "models/steps/step_maker.hpp"
#include "workload/serving/grid.hpp"
#include "workload/serving/job.hpp"

namespace weft::workload {

/// A collective that a pass makes `count` times.
struct Exchange {
  models::Axis axis = models::Axis::tp;
  collectives::Operation operation = collectives::Operation::all_reduce;
  Bytes size;
  int count = 1;
  /// Whether it runs at the same time as the one before.
  bool concurrent = false;
};

/// One pass of a batch through the model. In seconds, over all the stages.
struct ModelPass {
  /// The kernels on a rank's own tokens, but for attention and the head.
  double dense = 0;
  double attention = 0;
  /// If every rank brings as many tokens.
  double experts = 0;
  double head = 0;
  /// For the last rank to reach each collective.
  double waits = 0;
  /// Of the host, outside a CUDA graph.
  double launches = 0;
  std::vector<Exchange> exchanges;
};

/// Whether a step has any prompt, for which engines take other kernels.
enum class StepKind : std::uint8_t { decoding, prompts };

class PassCosts {
 public:
  /// The pool must outlive it.
  explicit PassCosts(const ServingPool& pool);

  /// At a point of the TokenGrid. The reference stays valid.
  const ModelPass& at(StepKind kind, int index) {
    const auto& known = passes_[static_cast<std::size_t>(kind)];
    return index < std::ssize(known) && known[index] ? *known[index] : add_pass(kind, index);
  }
  double seconds(StepKind kind, double ModelPass::* part, double tokens) {
    return TokenGrid::locate(tokens).blend([&](int index) { return at(kind, index).*part; });
  }
  /// `context` is the mean over the sequences, with the new tokens.
  double decode_attention(double sequences, double context);
  /// Of one chunk of a prompt, with all that its cached tokens add.
  double prompt_attention(int tokens, int cached);

  /// Each stage's share of the layers' time.
  [[nodiscard]] const std::vector<double>& stage_shares() const { return stage_shares_; }
  /// That of a draft layer, which is like the last.
  [[nodiscard]] double draft_share() const { return draft_share_; }
  [[nodiscard]] std::vector<std::string> warnings() const { return maker_.warnings(); }

 private:
  /// Costs by two indices, which are below zero until they are known.
  using Sheet = std::vector<std::vector<double>>;

  const ModelPass& add_pass(StepKind kind, int index);
  ModelPass layers_for(const models::Sequences& sequences);

  const ServingPool* pool_;
  models::StepMaker maker_;
  std::map<int, int> layers_;  // how many are like each
  std::vector<double> stage_shares_;
  double draft_share_ = 0;
  std::array<std::vector<std::unique_ptr<const ModelPass>>, 2> passes_;
  Sheet decode_attention_;
  Sheet prompt_attention_;
};

}  // namespace weft::workload
