#include "workload/serving/pass_costs.hpp"

#include "models/architecture/layer_maker.hpp"

namespace weft::workload {
namespace {

/// Attention is about linear in the sequences and in their length, so doublings are enough.
using Doublings = Grid<0>;

double ModelPass::* part_of_pass(models::KernelKind kind) {
  using enum models::KernelKind;
  if (kind == attention) return &ModelPass::attention;
  return kind == expert_gemm || kind == routing ? &ModelPass::experts : &ModelPass::dense;
}

void tally(const models::Steps& steps, int count, ModelPass& pass) {
  int running = 0;
  for (const models::Step& step : steps) {
    if (const auto* kernel = std::get_if<models::step::Kernel>(&step)) {
      pass.*part_of_pass(kernel->kind) += count * kernel->duration.seconds();
      pass.launches += count * kernel->launch.seconds();
    } else if (const auto* start = std::get_if<models::step::Start>(&step)) {
      pass.exchanges.push_back({start->axis, start->operation, start->size, count, running > 0});
      if (running++ == 0) pass.waits += count * start->wait.seconds();
      pass.launches += count * start->launch.seconds();
    } else if (std::holds_alternative<models::step::Finish>(step)) {
      --running;
    }
  }
}

/// Counts repeats of a collective that runs alone as one, so that it is planned once.
void merge_repeats(std::vector<Exchange>& exchanges) {
  std::vector<Exchange> alone;
  std::vector<Exchange> together;
  for (std::size_t i = 0; i < exchanges.size(); ++i) {
    const Exchange& each = exchanges[i];
    if (each.concurrent || (i + 1 < exchanges.size() && exchanges[i + 1].concurrent)) {
      together.push_back(each);
      continue;
    }
    const auto same = std::ranges::find_if(alone, [&](const Exchange& other) {
      return other.axis == each.axis && other.operation == each.operation &&
             other.size == each.size;
    });
    if (same == alone.end()) {
      alone.push_back(each);
    } else {
      same->count += each.count;
    }
  }
  alone.insert(alone.end(), together.begin(), together.end());
  exchanges = std::move(alone);
}

template <class Make>
double look_up(std::vector<std::vector<double>>& sheet, int row, int column, const Make& make) {
  if (row >= std::ssize(sheet)) sheet.resize(row + 1);
  if (column >= std::ssize(sheet[row])) sheet[row].resize(column + 1, -1);
  if (sheet[row][column] < 0) sheet[row][column] = make();
  return sheet[row][column];
}

}  // namespace

PassCosts::PassCosts(const ServingPool& pool) : pool_(&pool), maker_(pool) {
  const models::Model& model = pool.model;
  for (int layer = 0; layer < model.layers; ++layer) ++layers_[model.first_like(layer)];
  stage_shares_ = {1};
  if (pool.layout.pp == 1 && pool.draft_tokens == 0) return;

  const models::LayerMaker usual(model, maker_,
                                 {{{.count = 64, .cached_tokens = 1024, .decoding = true}}});
  std::map<int, double> seconds;
  double total = 0;
  for (const auto& [layer, count] : layers_) {
    ModelPass pass;
    tally(usual.layer(layer).forward, 1, pass);
    seconds[layer] = pass.dense + pass.attention + pass.experts;
    total += count * seconds[layer];
  }
  stage_shares_.assign(pool.layout.pp, 0);
  for (int stage = 0; stage < pool.layout.pp; ++stage) {
    for (int layer = pool.first_layer(stage); layer < pool.first_layer(stage + 1); ++layer)
      stage_shares_[stage] += seconds[model.first_like(layer)] / total;
  }
  draft_share_ = seconds[model.first_like(model.layers - 1)] / total;
}

ModelPass PassCosts::layers_for(const models::Sequences& sequences) {
  const models::LayerMaker maker(pool_->model, maker_, {{sequences}});
  ModelPass pass;
  for (const auto& [layer, count] : layers_) tally(maker.layer(layer).forward, count, pass);
  return pass;
}

const ModelPass& PassCosts::add_pass(StepKind kind, int index) {
  const int tokens = TokenGrid::point(index);
  const models::Sequences sequences = kind == StepKind::decoding
                                          ? models::Sequences{.count = tokens, .decoding = true}
                                          : models::Sequences{.new_tokens = tokens};
  ModelPass pass = layers_for(sequences);
  const models::LayerMaker maker(pool_->model, maker_, {{sequences}});
  tally(maker.embedding().forward, 1, pass);
  const double body = std::exchange(pass.dense, 0);
  tally(maker.last_logits().forward, 1, pass);
  pass.head = std::exchange(pass.dense, body);
  if (const models::Layout& layout = pool_->layout; layout.pp > 1) {
    // Each rank of a tensor group sends a part of the hidden state.
    const double bytes =
        2.0 * tokens * pool_->model.hidden * pool_->model.residual_streams / layout.tp;
    pass.exchanges.push_back(
        {models::Axis::pp, collectives::Operation::sendrecv, Bytes::rounded(bytes), layout.pp - 1});
  }
  merge_repeats(pass.exchanges);

  auto& known = passes_.at(static_cast<std::size_t>(kind));
  if (index >= std::ssize(known)) known.resize(index + 1);
  known[index] = std::make_unique<const ModelPass>(std::move(pass));
  return *known[index];
}

double PassCosts::decode_attention(double sequences, double context) {
  const Doublings::Place length = Doublings::locate(context);
  return Doublings::locate(sequences).blend([&](int row) {
    return length.blend([&](int column) {
      return look_up(decode_attention_, row, column, [&] {
        const int queries = 1 + pool_->draft_tokens;
        return layers_for({Doublings::point(row), queries,
                           std::max(0, Doublings::point(column) - queries), true})
            .attention;
      });
    });
  });
}

double PassCosts::prompt_attention(int tokens, int cached) {
  const Doublings::Place earlier = Doublings::locate(cached + 1);
  return TokenGrid::locate(tokens).blend([&](int row) {
    const ModelPass& fresh = at(StepKind::prompts, row);
    return earlier.blend([&](int column) {
      if (column == 0) return fresh.attention;
      return look_up(prompt_attention_, row, column, [&] {
        // Latent attention expands its cached tokens in a GEMM.
        const double usual = layers_for({.new_tokens = TokenGrid::point(row)}).dense;
        const ModelPass pass = layers_for({1, TokenGrid::point(row), Doublings::point(column) - 1});
        return pass.attention + pass.dense - usual;
      });
    });
  });
}

}  // namespace weft::workload
