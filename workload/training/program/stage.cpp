#include "workload/training/program/stage.hpp"

#include <algorithm>

#include "workload/training/program/data_parallel.hpp"
#include "workload/training/program/pairing.hpp"
#include "workload/training/program/pipeline.hpp"

namespace weft {
namespace {

using Call = ProgramWriter::Call;
using Calls = ProgramWriter::Calls;

/// Consecutive layers of a chunk whose weights and gradients travel together.
struct Bucket {
  int first = 0;
  int last = 0;
  Parameters parameters;
};

struct StageChunk {
  Chunk place;
  std::vector<const Layer*> layers;
  std::vector<Bucket> buckets;

  [[nodiscard]] int first_transformer() const { return place.embedding ? 1 : 0; }
  [[nodiscard]] bool is_transformer(int index) const {
    return index >= first_transformer() && index < first_transformer() + place.layers;
  }
};

/// A layer's part in one pass, with the traffic around it.
struct Visit {
  const Steps* work = nullptr;
  std::string_view title;
  bool numbered = false;
  Steps before;
  Steps after;
};

std::vector<Bucket> fill_buckets(const std::vector<const Layer*>& layers, double size) {
  std::vector<Bucket> buckets;
  for (int i = 0; i < std::ssize(layers); ++i) {
    if (buckets.empty() || buckets.back().parameters.total() >= size) buckets.push_back({i});
    buckets.back().last = i;
    buckets.back().parameters += layers[i]->parameters;
  }
  return buckets;
}

std::vector<StageChunk> chunks_of_stage(LayerShelf& shelf, int stage) {
  const TrainingJob& job = shelf.maker().job();
  const double size = DataParallel(shelf.maker()).bucket_size();
  std::vector<StageChunk> chunks;
  for (int i = stage; i < std::ssize(job.chunks); i += job.layout.pp) {
    StageChunk& chunk =
        chunks.emplace_back(StageChunk{job.chunks[i], shelf.layers_of(job.chunks[i])});
    // Only the model's first chunk is on the critical path, so Megatron sends the others whole.
    const bool whole = i > 0 && size > 0;
    chunk.buckets = fill_buckets(chunk.layers, whole ? std::numeric_limits<double>::max() : size);
  }
  return chunks;
}

/// Whether the host takes more than half as long to launch a layer as the GPU takes to run it.
bool launches_matter(const std::vector<StageChunk>& chunks) {
  for (const StageChunk& chunk : chunks) {
    for (int i = 0; i < chunk.place.layers; ++i) {
      Time host;
      Time device;
      for (const Step& step : chunk.layers[chunk.first_transformer() + i]->forward) {
        if (const auto* start = std::get_if<step::Start>(&step)) host += start->launch;
        if (const auto* kernel = std::get_if<step::Kernel>(&step)) {
          host += kernel->launch;
          device += kernel->duration;
        }
      }
      if (2 * host > device) return true;
    }
  }
  return false;
}

Pipeline pipeline_of(const StepMaker& maker) {
  const TrainingJob& job = maker.job();
  const Layout& layout = job.layout;
  const double bytes = 2 * job.own_tokens() * job.model.hidden;
  const bool scatters = job.stack.scatter_pipeline_sends && !job.sequence_parallel;
  Pipeline pipeline{
      .schedule = job.schedule,
      .shape = {layout.pp, layout.vp, job.micro_batches, job.overlaps(Overlap::moe_a2a)},
      .message_size = Bytes::rounded(std::max(1.0, scatters ? bytes / layout.tp : bytes)),
      .prefetch = job.overlaps(Overlap::p2p),
      .slowdown = job.stack.send_slowdown};
  if (!pipeline.prefetch) pipeline.after_receive = maker.sync("after receive");
  if (scatters) {
    pipeline.after_receive += maker.exchange("stage input", Axis::tp, Operation::all_gather, bytes);
  }
  return pipeline;
}

class StageWriter {
 public:
  StageWriter(LayerShelf& shelf, GroupFamilies& families, int stage, std::string name)
      : maker_(&shelf.maker()),
        job_(&maker_->job()),
        data_(*maker_),
        stage_(stage),
        chunks_(chunks_of_stage(shelf, stage)),
        writer_(std::move(name), families,
                {launches_matter(chunks_), static_cast<float>(job_->gpu.overlap_sensitivity)}) {}

  Program write() {
    Parameters all;
    double largest = 0;
    for (const StageChunk& chunk : chunks_) {
      for (const Layer* layer : chunk.layers) {
        all += layer->parameters;
        largest = std::max(largest, layer->parameters.total());
      }
    }
    Calls body;
    writer_.append(body, data_.begin_step(all, largest) + hold(MemoryUse::workspace, workspace()));
    if (data_.prefetches_weights() && job_->sharding != Sharding::fsdp) {
      writer_.append(body, gather_next_chunk(-1));
    }
    const Calls passes = write_pipeline(writer_, pipeline_of(*maker_), stage_,
                                        [&](auto places) { return write_passes(places); });
    body.insert(body.end(), passes.begin(), passes.end());

    const Layout& layout = job_->layout;
    const bool at_an_end = stage_ == 0 || stage_ == layout.pp - 1;
    const Steps end = data_.end_step(all, layout.shared_embedding && at_an_end);
    body.push_back(writer_.titled(writer_.write(end), "optimizer"));
    return writer_.finish(body);
  }

 private:
  /// Buffers that outlive every micro-batch.
  [[nodiscard]] double workspace() const {
    std::set<std::array<double, 2>> shapes;
    bool has_experts = false;
    for (const StageChunk& chunk : chunks_) {
      for (const Layer* layer : chunk.layers) {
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
    // Pipelined collectives have registered buffers: four forward and six backward.
    if (job_->sequence_parallel && job_->overlaps(Overlap::tp)) bytes += 10 * hidden_state;
    return bytes;
  }

  [[nodiscard]] Steps gather_next_chunk(int chunk) const {
    for (int next = chunk + 1; next < std::ssize(chunks_); ++next) {
      const auto& buckets = chunks_[next].buckets;
      if (!buckets.empty()) return data_.start_gather(buckets.front().parameters);
    }
    return {};
  }

  void add_gathers(const PassPlace& pass, std::vector<Visit>& visits) const {
    const bool forward = pass.kind == Pass::Kind::forward;
    const bool every_pass = job_->sharding == Sharding::fsdp;
    if (!data_.prefetches_weights() || pass.kind == Pass::Kind::weight_gradient) return;
    if (!every_pass && !(forward && pass.first)) return;

    std::vector<Bucket> buckets = chunks_[pass.chunk].buckets;
    if (!forward) std::ranges::reverse(buckets);
    for (std::size_t i = 0; i < buckets.size(); ++i) {
      Steps& before = visits[forward ? buckets[i].first : buckets[i].last].before;
      if (every_pass && i == 0) before += data_.start_gather(buckets[i].parameters);
      before += data_.finish_gather();
      if (i + 1 < buckets.size()) {
        before += data_.start_gather(buckets[i + 1].parameters);
      } else if (!every_pass) {
        before += gather_next_chunk(pass.chunk);
      }
    }
  }

  void add_reductions(const PassPlace& pass, std::vector<Visit>& visits) const {
    const Pass::Kind fills_gradients =
        job_->schedule->splits_backward ? Pass::Kind::weight_gradient : Pass::Kind::backward;
    if (pass.kind != fills_gradients || !data_.reduces_in_backward(pass.last)) return;
    for (const Bucket& bucket : chunks_[pass.chunk].buckets) {
      visits[bucket.first].after += data_.start_reduce(bucket.parameters, pass.last);
    }
  }

  /// The layers that stay on the GPU set how far a copy may lag: each offloaded layer must be gone
  /// before that many more have run, and comes back as soon as there is room for it again.
  void add_offloads(const PassPlace& pass, std::vector<Visit>& visits) const {
    const StageChunk& chunk = chunks_[pass.chunk];
    const int count = std::min(job_->offload_layers, chunk.place.layers - 1);
    const int resident = chunk.place.layers - count;
    for (int lane = 0; lane < count; ++lane) {
      const int layer = chunk.first_transformer() + lane;
      const Bytes size = Bytes::rounded(chunk.layers[layer]->saved);
      if (pass.kind == Pass::Kind::forward) {
        visits[layer].after.emplace_back(step::Offload{size, true, lane});
        visits[layer + resident].before.emplace_back(step::FinishOffload{lane});
      } else if (pass.kind == Pass::Kind::backward) {
        visits[layer + resident].after.emplace_back(step::Offload{size, false, lane});
        visits[layer].before.emplace_back(step::FinishOffload{lane});
      }
    }
  }

  /// In the order in which the pass runs them.
  [[nodiscard]] std::vector<Visit> visits_of(const PassPlace& pass) const {
    const StageChunk& chunk = chunks_[pass.chunk];
    const auto work = std::array{&Layer::forward, &Layer::backward, &Layer::weight_gradient}.at(
        static_cast<std::size_t>(pass.kind));
    std::vector<Visit> visits;
    for (int i = 0; i < std::ssize(chunk.layers); ++i) {
      const Layer& layer = *chunk.layers[i];
      visits.push_back({&(layer.*work), layer.name, chunk.is_transformer(i)});
    }
    add_gathers(pass, visits);
    add_offloads(pass, visits);
    add_reductions(pass, visits);
    if (pass.kind != Pass::Kind::forward) std::ranges::reverse(visits);
    return visits;
  }

  int layer_counter(const PassPlace& pass) {
    const Chunk& chunk = chunks_[pass.chunk].place;
    const bool forward = pass.kind == Pass::Kind::forward;
    const auto [entry, is_new] = counters_.try_emplace({pass.kind, pass.chunk});
    if (is_new) {
      entry->second =
          writer_.add_counter({.name = "layer",
                               .first = chunk.first_layer + (forward ? 0 : chunk.layers - 1),
                               .step = forward ? 1 : -1,
                               .period = chunk.layers});
    }
    return entry->second;
  }

  /// Writes a layer's steps, or two layers' steps merged, the first time that they are needed.
  Call write_work(const Steps* work, const Steps* paired = nullptr) {
    const auto [entry, is_new] = work_.try_emplace({work, paired});
    if (is_new)
      entry->second = writer_.write(paired != nullptr ? pair_steps(*work, *paired) : *work);
    return entry->second;
  }

  void append_visit(Calls& calls, const Visit& visit, int counter) {
    writer_.append(calls, visit.before);
    if (!visit.work->empty()) {
      calls.push_back(
          writer_.titled(write_work(visit.work), visit.title, visit.numbered ? counter : -1));
    }
    writer_.append(calls, visit.after);
  }

  Call write_passes(std::span<const PassPlace> passes) {
    Calls calls;
    const std::vector<Visit> visits = visits_of(passes.front());
    if (passes.size() == 1) {
      for (const Visit& visit : visits) append_visit(calls, visit, layer_counter(passes.front()));
      return writer_.sequence(calls);
    }
    // Transformer layers pair off; the embedding, the loss and any layers left over run alone.
    const std::vector<Visit> others = visits_of(passes.back());
    auto one = visits.begin();
    auto other = others.begin();
    while (one != visits.end() || other != others.end()) {
      if (other != others.end() && (!other->numbered || one == visits.end())) {
        append_visit(calls, *other++, -1);
      } else if (!one->numbered || other == others.end()) {
        append_visit(calls, *one++, -1);
      } else {
        writer_.append(calls, one->before + other->before);
        calls.push_back(writer_.titled(write_work(one->work, other->work), "paired layers"));
        writer_.append(calls, one++->after + other++->after);
      }
    }
    return writer_.sequence(calls);
  }

  const StepMaker* maker_;
  const TrainingJob* job_;
  DataParallel data_;
  int stage_;
  std::vector<StageChunk> chunks_;
  ProgramWriter writer_;
  std::map<std::pair<Pass::Kind, int>, int> counters_;
  std::map<std::pair<const Steps*, const Steps*>, Call> work_;
};

}  // namespace

Program write_stage(LayerShelf& shelf, GroupFamilies& families, int stage, std::string name) {
  return StageWriter(shelf, families, stage, std::move(name)).write();
}

}  // namespace weft
