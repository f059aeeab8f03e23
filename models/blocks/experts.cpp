// A mixture of experts: the router, the two dispatchers, and the routed and shared experts.

#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

#include "models/blocks/layer_builder.hpp"

namespace weft::models {
namespace {

// Scores, top-k, the balancing loss and the index maps are many small kernels.
constexpr int router_kernels = 12;

/// Whether tokens travel to the experts or back from them.
enum class Way : std::uint8_t { out, back };

class ExpertBlock {
 public:
  ExpertBlock(LayerBuilder& builder, const Experts& experts, const ExpertLoad& load)
      : builder_(&builder),
        job_(&builder.job()),
        experts_(experts),
        load_(&load),
        tokens_(job_->own_tokens()),
        hidden_(job_->model.hidden),
        sent_(tokens_ * experts.top_k) {
    if (const double factor = job_->routing.capacity_factor; factor > 0) {
      sent_ = experts.count * std::ceil(factor * sent_ / experts.count);
    }
    received_ = sent_ * (load.shares.empty() ? 1 : load.shares[load.position]);
  }

  void add_router() const {
    const double count = experts_.count;
    builder_->add(Linear{
        .name = "router", .tokens = tokens_, .inputs = hidden_, .outputs = count, .plain = true});
    if (job_->model.linear_bias) builder_->add_parameters(count);
    const double scores = 4 * tokens_ * count;
    builder_->add(Pointwise{"top-k", 2 * router_kernels * scores, 2 * router_kernels * scores,
                            2 * scores, KernelKind::routing, router_kernels});
  }

  void add_routed_experts() const {
    const Layout& layout = job_->layout;
    const double rows = received_ * layout.etp;
    const double here = load_->active * experts_.count / layout.ep;
    const double width = static_cast<double>(experts_.ffn) / layout.etp;
    add_dispatch(Way::out);
    builder_->keep(rows * hidden_ * builder_->input_bytes());
    builder_->add(Linear{.name = "experts up",
                         .tokens = rows / here,
                         .inputs = hidden_,
                         .outputs = width * job_->model.up_projections(),
                         .keeps_output = true,
                         .experts = here});
    builder_->checkpoint(workload::Recompute::moe_act,
                         [&] { add_activation(*builder_, "experts", rows, width); });
    builder_->add(Linear{.name = "experts down",
                         .tokens = rows / here,
                         .inputs = width,
                         .outputs = hidden_,
                         .experts = here});
    if (job_->model.linear_bias) {
      // The bias is weighted by each row's probability, added, joined and cast, all in fp32.
      const double bytes = 28 * rows * hidden_;
      builder_->add(Pointwise{"experts bias", bytes, bytes, 0, KernelKind::elementwise, 4});
    }
    add_dispatch(Way::back);
  }

  [[nodiscard]] Steps transfer(const std::string& name, Way way) const {
    const Layout& layout = job_->layout;
    StepMaker& maker = builder_->maker();
    const std::vector<double>& shares = load_->shares;
    const double row = hidden_ * (way == Way::out ? job_->routing.dispatch_bytes : 2);
    const auto start = [&](Axis axis, double bytes, const std::vector<double>& weights) {
      return maker.start_uneven(name, axis, {bytes, weights, way == Way::out});
    };
    if (job_->routing.dispatcher == workload::Dispatcher::alltoall) {
      return start(Axis::ep, sent_ * row, shares) + maker.finish(Axis::ep);
    }
    // A token crosses the network once for each domain that it visits, and is fanned out there.
    const int size = layout.ep_per_domain;
    const int domains = layout.ep / size;
    std::vector<double> of_domain;
    std::vector<double> in_own_domain;
    for (int first = 0; first < std::ssize(shares); first += size) {
      const auto begin = shares.begin() + first;
      of_domain.push_back(std::accumulate(begin, begin + size, 0.0) / size);
      if (first / size == load_->position / size) in_own_domain.assign(begin, begin + size);
    }
    const double bytes = tokens_ * row;
    return start(Axis::ep_rail, bytes * places_reached(experts_, domains), of_domain) +
           start(Axis::ep_domain, bytes * places_reached(experts_, layout.ep), in_own_domain) +
           maker.finish(Axis::ep_rail) + maker.finish(Axis::ep_domain);
  }

 private:
  /// The way back undoes the stages of the way out, in reverse.
  void add_dispatch(Way way) const {
    const Layout& layout = job_->layout;
    const bool direct = job_->routing.dispatcher == workload::Dispatcher::alltoall;
    const double rows = received_ * layout.etp;
    const auto sort_own = [&] {
      if (direct) copy_rows(way == Way::out ? "permute" : "unpermute", tokens_, sent_);
    };
    const auto share = [&] {
      builder_->exchange("expert tokens", Axis::etp,
                         way == Way::out ? collectives::Operation::all_gather
                                         : collectives::Operation::reduce_scatter,
                         2 * rows * hidden_);
    };
    const auto sort_received = [&] {
      if (direct && (layout.ep == experts_.count || layout.ep * layout.etp == 1)) return;
      const double distinct = places_reached(experts_, layout.ep) / experts_.top_k;
      copy_rows(way == Way::out ? "group by expert" : "ungroup", direct ? rows : rows * distinct,
                rows);
    };
    if (way == Way::out) {
      sort_own();
      builder_->add(Module{.forward = count_tokens() + transfer("dispatch", Way::out),
                           .backward = transfer("dispatch grad", Way::back)});
      share();
      sort_received();
    } else {
      sort_received();
      share();
      builder_->add(Module{.forward = transfer("combine", Way::back),
                           .backward = transfer("combine grad", Way::out)});
      sort_own();
    }
  }

  void copy_rows(const std::string& name, double from, double to) const {
    const double bytes = 2 * hidden_ * (from + to);
    const auto run = [&](const std::string& title) {
      return builder_->maker().streaming(title, KernelKind::routing, bytes, 2);
    };
    builder_->add(Module{.forward = run(name), .backward = run(name + " grad"), .scratch = bytes});
  }

  /// Without padding, the host must learn how many tokens each expert gets before it can go on.
  [[nodiscard]] Steps count_tokens() const {
    return job_->routing.capacity_factor > 0 ? Steps() : builder_->maker().sync("count tokens");
  }

  LayerBuilder* builder_;
  const workload::TrainingJob* job_;
  Experts experts_;
  const ExpertLoad* load_;
  double tokens_;
  double hidden_;
  double sent_;          // rows that leave this rank, padding included
  double received_ = 0;  // rows that reach it
};

/// Box and Muller's transform, as the standard distributions differ between libraries.
double draw_normal(std::mt19937_64& random) {
  const auto uniform = [&] { return std::ldexp(static_cast<double>(random() >> 11U) + 1, -53); };
  const double radius = std::sqrt(-2 * std::log(uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

}  // namespace

double places_reached(const Experts& experts, int places) {
  const double elsewhere = experts.count - static_cast<double>(experts.count) / places;
  double missed = 1;
  for (int i = 0; i < experts.top_k; ++i) {
    missed *= std::max(0.0, elsewhere - i) / (experts.count - i);
  }
  return places * (1 - missed);
}

std::vector<double> draw_expert_shares(const workload::TrainingJob& job) {
  const int members = job.layout.ep;
  if (!job.model.experts || job.routing.skew == 0 || members == 1) return {};
  std::mt19937_64 random(job.routing.seed);
  std::vector<double> shares(members);
  const int count = job.model.experts->count;
  for (int expert = 0; expert < count; ++expert) {
    shares[expert / (count / members)] += std::exp(job.routing.skew * draw_normal(random));
  }
  const double mean = std::accumulate(shares.begin(), shares.end(), 0.0) / members;
  for (double& share : shares) share /= mean;
  return shares;
}

Steps move_expert_tokens(StepMaker& maker, const ExpertLoad& load, bool outward) {
  const std::optional<Experts>& experts = maker.job().model.experts;
  if (!experts) broken("only a model with experts moves tokens");
  LayerBuilder builder(maker);
  return ExpertBlock(builder, *experts, load)
      .transfer(outward ? "dispatch" : "combine", outward ? Way::out : Way::back);
}

void add_experts(LayerBuilder& builder, const ExpertLoad& load) {
  const workload::TrainingJob& job = builder.job();
  if (!job.model.experts) broken("only a model with experts has expert layers");
  const Experts& experts = *job.model.experts;
  const ExpertBlock block(builder, experts, load);
  block.add_router();
  builder.maker().enter(workload::GraphScope::full);
  block.add_routed_experts();
  if (experts.shared_ffn == 0) return;
  builder.checkpoint(workload::Recompute::shared_experts,
                     [&] { add_mlp(builder, "shared expert", experts.shared_ffn); });
  const double sum = 6 * job.own_tokens() * job.model.hidden;
  builder.add(Pointwise{"add shared expert", sum, sum});
}

}  // namespace weft::models
