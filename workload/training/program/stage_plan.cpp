#include "workload/training/program/stage_plan.hpp"

#include <algorithm>
#include <utility>

namespace weft::workload {

bool is_slow_to_launch(const models::Layer& layer) {
  Time host;
  Time device;
  for (const models::Step& step : layer.forward) {
    if (const auto* start = std::get_if<models::step::Start>(&step)) host += start->launch;
    if (const auto* kernel = std::get_if<models::step::Kernel>(&step)) {
      host += kernel->launch;
      device += kernel->duration;
    }
  }
  return 2 * host > device;
}

Pipeline pipeline_of(const LayerShelf& shelf) {
  const TrainingJob& job = shelf.job();
  const models::StepMaker& maker = shelf.maker();
  const models::Layout& layout = job.layout;
  const double bytes =
      2 * (job.tokens() / job.sequence_shards()) * job.model.hidden * job.model.residual_streams;
  const bool scatters = job.stack.scatter_pipeline_sends && !job.sequence_parallel;
  Pipeline pipeline{
      .schedule = job.schedule,
      .shape = job.shape(),
      .message_size = Bytes::rounded(std::max(1.0, scatters ? bytes / layout.tp : bytes)),
      .prefetch = job.overlaps(Overlap::p2p),
      .slowdown = job.stack.send_slowdown};
  // Prediction modules send their own outputs on beside the model's.
  const auto predicting =
      std::ranges::find_if(job.chunks, [](const Chunk& each) { return each.mtp_layers > 0; });
  pipeline.widened_from = static_cast<int>(predicting - job.chunks.begin());
  pipeline.widening = 1 + job.model.mtp_layers;
  if (!pipeline.prefetch) pipeline.after_receive = maker.sync("after receive");
  if (scatters) {
    pipeline.after_receive +=
        maker.exchange("stage input", models::Axis::tp, collectives::Operation::all_gather, bytes);
  }
  return pipeline;
}

StagePlan::StagePlan(LayerShelf& shelf, int stage)
    : job_(&shelf.job()), data_(shelf.job(), shelf.maker()), stage_(stage) {
  const double size = data_.bucket_size();
  for (int own = 0; own < job_->shape().chunks; ++own) {
    const Chunk& place = job_->chunk_at(stage, own);
    StageChunk& chunk = chunks_.emplace_back(StageChunk{place, shelf.layers_of(place)});
    // Only the model's first chunk is on the critical path, so Megatron sends the others whole.
    const bool whole = !place.embedding && size > 0;
    chunk.buckets = fill_buckets(chunk.layers, whole ? std::numeric_limits<double>::max() : size);
    for (const models::Layer* layer : chunk.layers) {
      all_ += layer->parameters;
      largest_layer_ = std::max(largest_layer_, layer->parameters.total());
    }
  }
}

std::vector<StagePlan::Bucket> StagePlan::fill_buckets(
    const std::vector<const models::Layer*>& layers, double size) {
  std::vector<Bucket> buckets;
  for (int i = 0; i < std::ssize(layers); ++i) {
    if (buckets.empty() || buckets.back().parameters.total() >= size) buckets.push_back({i});
    buckets.back().last = i;
    buckets.back().parameters += layers[i]->parameters;
  }
  return buckets;
}

bool StagePlan::launches_matter() const {
  const models::Layer* previous = nullptr;
  for (const StageChunk& chunk : chunks_) {
    for (int i = 0; i < chunk.place.layers; ++i) {
      const models::Layer* layer = chunk.layers[chunk.first_transformer() + i];
      if (std::exchange(previous, layer) != layer && is_slow_to_launch(*layer)) return true;
    }
  }
  return false;
}

models::Steps StagePlan::begin() const {
  return data_.begin_step(all_, largest_layer_) +
         models::hold(models::MemoryUse::workspace, workspace());
}

models::Steps StagePlan::first_gather() const {
  const bool once = data_.prefetches_weights() && job_->sharding != Sharding::fsdp;
  return once ? gather_next_chunk(-1) : models::Steps();
}

models::Steps StagePlan::end() const {
  return data_.end_step(all_,
                        stage_ == 0 || std::ranges::count(job_->layout.table_copies, stage_) > 0);
}

/// Buffers that outlive every micro-batch.
double StagePlan::workspace() const {
  std::set<std::array<double, 2>> shapes;
  bool has_experts = false;
  const models::Layer* previous = nullptr;
  for (const StageChunk& chunk : chunks_) {
    for (const models::Layer* layer : chunk.layers) {
      if (std::exchange(previous, layer) == layer) continue;
      shapes.insert(layer->weight_shapes.begin(), layer->weight_shapes.end());
      has_experts = has_experts || layer->parameters.expert > 0;
    }
  }
  // PyTorch and TransformerEngine each have a GEMM workspace, and grouped GEMMs four more.
  double bytes = job_->gpu.gemm_workspace.real() * (has_experts ? 6 : 2);
  if (job_->stack.fused_accumulation) {
    // Autograd is handed a placeholder gradient, one for each shape of weight.
    for (const auto& [rows, columns] : shapes) bytes += 2 * rows * columns;
  }
  const double hidden_state = 2 * job_->tokens() * job_->model.hidden;
  if (job_->sequence_parallel && chunks_.back().place.loss) bytes += hidden_state;
  if (job_->sequence_parallel && job_->overlaps(Overlap::tp))
    bytes += job_->stack.tp_overlap_buffers * hidden_state;
  return bytes;
}

models::Steps StagePlan::gather_next_chunk(int chunk) const {
  for (int next = chunk + 1; next < std::ssize(chunks_); ++next) {
    const auto& buckets = chunks_[next].buckets;
    if (!buckets.empty()) return data_.start_gather(buckets.front().parameters);
  }
  return {};
}

void StagePlan::add_gathers(const PassPlace& pass, std::vector<LayerVisit>& visits) const {
  const bool forward = pass.kind == Pass::Kind::forward;
  const bool every_pass = job_->sharding == Sharding::fsdp;
  if (!data_.prefetches_weights() || pass.kind == Pass::Kind::weight_gradient) return;
  if (!every_pass && !(forward && pass.first)) return;

  std::vector<Bucket> buckets = chunks_[pass.chunk].buckets;
  if (!forward) std::ranges::reverse(buckets);
  for (std::size_t i = 0; i < buckets.size(); ++i) {
    models::Steps& before = visits[forward ? buckets[i].first : buckets[i].last].before;
    if (every_pass && i == 0) before += data_.start_gather(buckets[i].parameters);
    before += data_.finish_gather();
    if (i + 1 < buckets.size()) {
      before += data_.start_gather(buckets[i + 1].parameters);
    } else if (!every_pass) {
      before += gather_next_chunk(pass.chunk);
    }
  }
}

void StagePlan::add_reductions(const PassPlace& pass, std::vector<LayerVisit>& visits) const {
  if (!pass.adds_gradients() || !data_.reduces_in_backward(pass.last)) return;
  for (const Bucket& bucket : chunks_[pass.chunk].buckets) {
    visits[bucket.first].after += data_.start_reduce(bucket.parameters, pass.last);
  }
}

/// The layers that stay on the GPU set how far a copy may lag: each offloaded layer must be gone
/// before that many more have run, and comes back as soon as there is room for it again.
void StagePlan::add_offloads(const PassPlace& pass, std::vector<LayerVisit>& visits) const {
  const StageChunk& chunk = chunks_[pass.chunk];
  const int count = std::min(job_->offload_layers, chunk.place.layers - 1);
  const int resident = chunk.place.layers - count;
  for (int lane = 0; lane < count; ++lane) {
    const int layer = chunk.first_transformer() + lane;
    const Bytes size = Bytes::rounded(chunk.layers[layer]->saved);
    if (pass.kind == Pass::Kind::forward) {
      visits[layer].after.emplace_back(models::step::Offload{size, true, lane});
      visits[layer + resident].before.emplace_back(models::step::FinishOffload{lane});
    } else if (pass.kind == Pass::Kind::backward) {
      visits[layer + resident].after.emplace_back(models::step::Offload{size, false, lane});
      visits[layer].before.emplace_back(models::step::FinishOffload{lane});
    }
  }
}

/// In the order in which the pass runs them.
std::vector<LayerVisit> StagePlan::visits_of(const PassPlace& pass) const {
  const StageChunk& chunk = chunks_[pass.chunk];
  const auto work =
      std::array{&models::Layer::forward,
                 pass.defers ? &models::Layer::input_gradient : &models::Layer::backward,
                 &models::Layer::weight_gradient}
          .at(static_cast<std::size_t>(pass.kind));
  std::vector<LayerVisit> visits;
  visits.reserve(chunk.layers.size());
  for (int i = 0; i < std::ssize(chunk.layers); ++i) {
    const models::Layer& layer = *chunk.layers[i];
    visits.push_back({&(layer.*work), layer.name, chunk.is_transformer(i)});
  }
  add_gathers(pass, visits);
  add_offloads(pass, visits);
  add_reductions(pass, visits);
  if (pass.kind != Pass::Kind::forward) std::ranges::reverse(visits);
  return visits;
}

std::vector<LayerVisit> StagePlan::visits(std::span<const PassPlace> passes) const {
  std::vector<LayerVisit> ones = visits_of(passes.front());
  if (passes.size() == 1) return ones;
  // Transformer layers pair off; the embedding, the loss and any layers left over run alone.
  const std::vector<LayerVisit> others = visits_of(passes.back());
  std::vector<LayerVisit> merged;
  auto one = ones.begin();
  auto other = others.begin();
  while (one != ones.end() || other != others.end()) {
    if (other != others.end() && (!other->numbered || one == ones.end())) {
      merged.push_back(*other++);
    } else if (!one->numbered || other == others.end()) {
      merged.push_back(*one++);
    } else {
      merged.push_back({.work = one->work,
                        .title = "paired layers",
                        .before = one->before + other->before,
                        .after = one->after + other->after,
                        .paired = other->work});
      ++one;
      ++other;
    }
  }
  return merged;
}

}  // namespace weft::workload
