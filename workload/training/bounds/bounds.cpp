#include "workload/training/bounds/bounds.hpp"

#include <set>

#include "core/errors.hpp"
#include "workload/training/bounds/stage_walk.hpp"

namespace weft {
namespace {

/// The replay rounds each duration to a picosecond, and holds pressures in single precision.
Time rounded_down(double seconds) {
  return Time::from_seconds(seconds * (1 - 1e-6));
}

/// Of the member of an expert group that gets the most tokens.
ExpertLoad heaviest_load(const TrainingJob& job) {
  ExpertLoad load{draw_expert_shares(job)};
  load.position = static_cast<int>(std::ranges::max_element(load.shares) - load.shares.begin());
  return load;
}

/// One micro-batch's work on a stage, in seconds.
struct StageWork {
  double busy = 0;
  double host = 0;
  /// In the stage's first chunk, which the first micro-batch enters and the last leaves.
  double fill = 0;
  double drain = 0;
  int layers = 0;
};

StageWork work_of(LayerShelf& shelf, LayerCosts& costs, int stage, double speed) {
  const TrainingJob& job = shelf.maker().job();
  // Paired passes hide each other's transfers, which leaves only their kernels certain.
  const bool paired = job.overlaps(Overlap::moe_a2a);
  StageWork work;
  const Layer* previous = nullptr;
  std::array<double, 3> times{};
  double host = 0;
  for (int chunk = stage; chunk < std::ssize(job.chunks); chunk += job.layout.pp) {
    for (const Layer* layer : shelf.layers_of(job.chunks[chunk])) {
      if (layer != std::exchange(previous, layer)) {
        const BestCase::Rank rank{speed, layer->name == "layer" && is_slow_to_launch(*layer),
                                  job.gpu.overlap_sensitivity};
        host = 0;
        for (int i = 0;
             const Steps* steps : {&layer->forward, &layer->backward, &layer->weight_gradient}) {
          const Effect& effect = costs.of(steps, nullptr, rank);
          times.at(i++) = paired ? effect.kernels : effect.from_gpu.gpu;
          host += paired ? 0 : effect.from_host.host;
        }
      }
      work.busy += times[0] + times[1] + times[2];
      work.host += host;
      work.fill += chunk == stage ? times[0] : 0;
      work.drain += chunk == stage ? times[1] : 0;
      ++work.layers;
    }
  }
  return work;
}

/// Memory reaches its steady state within a few rounds of the pipeline, and never has a lower
/// peak for having more micro-batches.
Bytes early_peak(LayerShelf& shelf, LayerCosts& costs, int stage, double speed) {
  Pipeline pipeline = pipeline_of(shelf.maker());
  PipelineShape& shape = pipeline.shape;
  shape.micro_batches = std::min(shape.micro_batches, (shape.chunks > 1 ? 2 : 1) * shape.stages);
  StageWalk walk(shelf, costs, pipeline, stage, speed);
  walk.run_alone();
  return walk.state().memory().peak;
}

}  // namespace

StepBounds::Layers::Layers(TrainingJob first)
    : job(std::move(first)), maker(job), load(heaviest_load(job)), shelf(maker, load) {}

StepBounds::StepBounds(const Fabric& fabric, const CollectiveSettings& settings,
                       const std::vector<GpuId>& placement)
    : fabric_(&fabric), placement_(&placement), planner_(fabric, settings) {
  const auto slowest =
      std::ranges::min_element(placement, {}, [&](GpuId gpu) { return fabric.speed_of(gpu); });
  slowest_rank_ = static_cast<int>(slowest - placement.begin());
}

StepBounds::Layers& StepBounds::layers_of(const TrainingJob& job) {
  const Layout& layout = job.layout;
  std::vector<int> key{layout.tp,
                       layout.cp,
                       layout.ep,
                       layout.etp,
                       layout.ep_per_domain,
                       job.micro_batch,
                       static_cast<int>(layout.shared_embedding),
                       static_cast<int>(job.sharding >= Sharding::zero2)};
  for (const Recompute part : job.recompute) key.push_back(static_cast<int>(part));
  Layers& layers = layers_.try_emplace(std::move(key), job).first->second;
  layers.job = job;
  return layers;
}

LayerCosts& StepBounds::costs_of(const Layers& layers) {
  const Layout& layout = layers.job.layout;
  std::vector<int> key{layout.tp, layout.cp, layout.pp, layout.ep, layout.etp, layout.replicas};
  if (const auto found = costs_.find(key); found != costs_.end()) return found->second;
  // Any pipeline bounds the step. The one with the most to do bounds it best.
  int anchor = slowest_rank_;
  if (!layers.load.shares.empty()) {
    anchor = 0;
    while (layout.expert_position(anchor) != layers.load.position) ++anchor;
  }
  return costs_.try_emplace(std::move(key), TransferTimes(planner_, *placement_, layout, anchor))
      .first->second;
}

std::vector<double> StepBounds::stage_speeds(const TrainingJob& job, LayerCosts& costs) const {
  std::vector<double> speeds(job.layout.pp);
  for (int stage = 0; stage < job.layout.pp; ++stage) {
    speeds[stage] = fabric_->speed_of(costs.transfers().gpu_of_stage(stage));
  }
  return speeds;
}

// A stage cannot start before the first micro-batch has come through the stages ahead of it. It
// then runs all its passes, and the last micro-batch has still to go back.
StepBound StepBounds::quick(const TrainingJob& job) {
  Layers& layers = layers_of(job);
  LayerCosts& costs = costs_of(layers);
  const std::vector<double> speeds = stage_speeds(job, costs);
  double longest = 0;
  double fill = 0;
  double drain = 0;
  std::pair<int, int> fullest;  // layers, and the stage negated
  for (int stage = 0; stage < job.layout.pp; ++stage) {
    const StageWork work = work_of(layers.shelf, costs, stage, speeds[stage]);
    const double passes =
        std::max(fill + job.micro_batches * work.busy, job.micro_batches * work.host);
    longest = std::max(longest, passes + drain);
    fill += work.fill;
    // Weight gradients that are put off run while the last micro-batch goes back.
    if (!job.schedule->splits_backward) drain += work.drain;
    fullest = std::max(fullest, {work.layers, -stage});
  }
  if (!job.schedule->splits_backward) {
    const BestCase::Rank rank{speeds.front(), false, job.gpu.overlap_sensitivity};
    longest +=
        BestCase::effect_of(StagePlan(layers.shelf, 0).end(), costs.transfers(), rank).from_gpu.gpu;
  }

  StepBound bound{rounded_down(longest)};
  for (const int stage : std::set{0, -fullest.second}) {
    bound.peak_memory =
        std::max(bound.peak_memory, early_peak(layers.shelf, costs, stage, speeds[stage]));
  }
  return bound;
}

StepBound StepBounds::close(const TrainingJob& job) {
  Layers& layers = layers_of(job);
  LayerCosts& costs = costs_of(layers);
  const Pipeline pipeline = pipeline_of(layers.maker);
  const int stages = job.layout.pp;
  std::vector<StageWalk> walks;
  walks.reserve(stages);
  for (const double speed : stage_speeds(job, costs)) {
    walks.emplace_back(layers.shelf, costs, pipeline, static_cast<int>(walks.size()), speed);
  }
  for (bool moved = true; std::exchange(moved, false);) {
    for (int stage = 0; stage < stages; ++stage) {
      moved |=
          walks[stage].advance(walks[(stage + stages - 1) % stages], walks[(stage + 1) % stages]);
    }
  }

  double meeting = 0;
  for (StageWalk& walk : walks) {
    ensure(walk.passes_done(), "a schedule respects its own dependencies");
    walk.reach_meeting();
    meeting = std::max(meeting, walk.state().now());
  }
  StepBound bound;
  for (StageWalk& walk : walks) {
    walk.finish(meeting);
    bound.time = std::max(bound.time, rounded_down(walk.state().now()));
    bound.peak_memory = std::max(bound.peak_memory, walk.state().memory().peak);
  }
  return bound;
}

}  // namespace weft
