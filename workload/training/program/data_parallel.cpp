#include "workload/training/program/data_parallel.hpp"

#include "models/architecture/layer_maker.hpp"

namespace weft::workload {
namespace {

constexpr int gather_lane = 1;
constexpr int reduce_lane = 2;

constexpr double weight_bytes = 2;
constexpr double master_bytes = 4;

}  // namespace

bool DataParallel::prefetches_weights() const {
  return job_->sharding == Sharding::fsdp ||
         (job_->sharding != Sharding::ddp && job_->overlaps(Overlap::param_gather));
}

bool DataParallel::reduces_in_backward(bool last_micro_batch) const {
  return job_->sharding >= Sharding::zero2 ||
         (last_micro_batch && job_->overlaps(Overlap::grad_reduce));
}

double DataParallel::bucket_size() const {
  if (job_->sharding >= Sharding::zero2) return 0;
  // Megatron grows buckets with the group, to keep each rank's piece large.
  return std::max(static_cast<double>(job_->stack.bucket_parameters),
                  1e6 * job_->layout.group_size(models::Axis::dp));
}

double DataParallel::owned(const models::Parameters& all) const {
  if (job_->sharding == Sharding::ddp) return all.total();
  return all.dense / job_->layout.group_size(models::Axis::dp) +
         all.expert / job_->layout.group_size(models::Axis::expert_dp);
}

double DataParallel::updated(const models::Parameters& all) const {
  return owned(all) /
         (job_->sharding == Sharding::ddp ? 1 : job_->layout.group_size(models::Axis::mirror));
}

models::Steps DataParallel::start_gather(const models::Parameters& bucket) const {
  // Microscaled weights need both orientations, so they travel in 16 bits and are quantized after.
  const bool travels_narrow = job_->fp8_param_gather && job_->precision < models::Precision::fp8_mx;
  const double bytes = travels_narrow ? 1 : weight_bytes;
  const auto gather = [&](models::Axis axis, double count) {
    if (count == 0) return models::Steps();
    return maker_->start("gather weights", axis, collectives::Operation::all_gather, count * bytes,
                         gather_lane);
  };
  return gather(models::Axis::dp, bucket.dense) + gather(models::Axis::expert_dp, bucket.expert);
}

models::Steps DataParallel::finish_gather() const {
  const models::Steps dense = maker_->finish(models::Axis::dp, gather_lane);
  return job_->model.has_experts() ? dense + maker_->finish(models::Axis::expert_dp, gather_lane)
                                   : dense;
}

models::Steps DataParallel::start_reduce(const models::Parameters& bucket,
                                         bool last_micro_batch) const {
  const bool whole = job_->sharding == Sharding::ddp ||
                     (job_->sharding == Sharding::zero1 && job_->stack.zero1_all_reduces);
  const collectives::Operation operation =
      whole ? collectives::Operation::all_reduce : collectives::Operation::reduce_scatter;
  const auto reduce = [&](models::Axis axis, models::Axis replicas, double count) {
    if (count == 0) return models::Steps();
    const double bytes = count * job_->gradient_bytes;
    models::Steps steps = maker_->start("reduce gradients", axis, operation, bytes, reduce_lane);
    if (last_micro_batch && job_->layout.replicas > 1) {
      models::Steps across =
          maker_->start("reduce replicas", replicas, collectives::Operation::all_reduce,
                        bytes / job_->layout.group_size(axis), reduce_lane);
      if (!steps.empty()) std::get<models::step::Start>(across.front()).after = axis;
      steps += across;
    }
    return steps;
  };
  models::Steps steps =
      reduce(models::Axis::dp, models::Axis::dp_replicas, bucket.dense) +
      reduce(models::Axis::expert_dp, models::Axis::expert_replicas, bucket.expert);
  if (steps.empty()) return steps;
  // Gradients are scaled by the size of the group first.
  steps = optimizer_pass("scale gradients", 2 * bucket.total() * job_->gradient_bytes) + steps;
  const bool blocks = job_->sharding == Sharding::zero2 && !job_->overlaps(Overlap::grad_reduce);
  return blocks ? steps + finish_reduce() : steps;
}

models::Steps DataParallel::finish_reduce() const {
  const auto finish = [&](models::Axis axis) { return maker_->finish(axis, reduce_lane); };
  models::Steps steps = finish(models::Axis::dp) + finish(models::Axis::dp_replicas);
  if (job_->model.has_experts())
    steps += finish(models::Axis::expert_dp) + finish(models::Axis::expert_replicas);
  return steps;
}

models::Steps DataParallel::optimizer_pass(const char* name, double bytes) const {
  return maker_->streaming(name, models::KernelKind::optimizer, bytes);
}

models::Steps DataParallel::begin_step(const models::Parameters& all, double largest_layer) const {
  const double gradient_bytes = job_->gradient_bytes;
  double weights = all.total();
  double gradients = all.total();
  if (job_->sharding >= Sharding::zero2 && owned(all) < all.total()) {
    // Whole layers are resident while one computes and its neighbour is in transit.
    gradients = std::min(gradients, owned(all) + 2 * largest_layer);
    if (job_->sharding == Sharding::fsdp) weights = gradients;
  }
  const double quantized =
      models::is_quantized(job_->precision) ? job_->gpu.orientations(job_->precision) : 0;
  return models::hold(models::MemoryUse::weights,
                      weights * (quantized + (job_->fp8_param_gather ? 0 : weight_bytes))) +
         models::hold(models::MemoryUse::gradients,
                      gradients * (gradient_bytes +
                                   (job_->stack.separate_accumulators ? weight_bytes : 0))) +
         models::hold(models::MemoryUse::optimizer,
                      updated(all) * (master_bytes + 2 * job_->moment_bytes)) +
         optimizer_pass("zero gradients", gradients * gradient_bytes);
}

models::Steps DataParallel::end_step(const models::Parameters& all,
                                     bool holds_shared_embedding) const {
  const double gradient_bytes = job_->gradient_bytes;
  models::Steps steps = reduces_in_backward(true) ? models::Steps() : start_reduce(all, true);
  steps += finish_reduce();
  if (holds_shared_embedding) {
    steps += maker_->exchange(
        "embedding gradients", models::Axis::embedding, collectives::Operation::all_reduce,
        models::embedding_table_size(job_->model, job_->layout) * gradient_bytes);
  }
  const bool shards = job_->sharding != Sharding::ddp;
  steps += maker_->exchange(
      "mirror gradients", models::Axis::mirror,
      shards ? collectives::Operation::reduce_scatter : collectives::Operation::all_reduce,
      owned(all) * gradient_bytes);
  const double mine = updated(all);
  if (gradient_bytes < 4) {
    steps += models::with_scratch(4 * mine,
                                  optimizer_pass("widen gradients", mine * (gradient_bytes + 4)));
  }
  steps += optimizer_pass("gradient norm", 4 * mine);
  // The norm is summed over all ranks. Only the stages have not already been brought into step.
  steps +=
      maker_->exchange("gradient norm", models::Axis::pp, collectives::Operation::all_reduce, 4);
  steps.emplace_back(models::step::Sync{
      "between steps", Time::from_seconds(job_->stack.step_overhead * job_->gpu.host_slowness)});
  steps += optimizer_pass("clip gradients", 8 * mine) +
           optimizer_pass("adam", (12 + 4 * job_->moment_bytes) * mine) +
           optimizer_pass("cast weights", 6 * mine);
  if (shards)
    steps += maker_->exchange("mirror weights", models::Axis::mirror,
                              collectives::Operation::all_gather, owned(all) * weight_bytes);
  if (shards && !prefetches_weights()) {
    steps += start_gather(all) + finish_gather();
  }
  return steps + maker_->streaming(
                     "quantize weights", models::KernelKind::quantization,
                     all.total() * models::quantization_traffic(
                                       job_->precision, job_->gpu.orientations(job_->precision)));
}

}  // namespace weft::workload
