#include "models/architecture/model.hpp"

namespace weft::models {
namespace {

using Count = std::int64_t;

Count attention_weights(const Model& model) {
  const Count hidden = model.hidden;
  const Count heads = model.heads;
  const Count output = heads * model.v_dim() * hidden;
  if (!model.latent) return hidden * (heads + Count{2} * model.kv_heads) * model.head_dim + output;

  const LatentAttention& latent = *model.latent;
  const Count q_width = heads * model.head_dim;
  const Count queries = latent.q_rank > 0 ? latent.q_rank * (hidden + q_width) : hidden * q_width;
  const Count kv_width = heads * (model.head_dim - latent.rope_dim + latent.v_dim);
  return queries + hidden * (latent.kv_rank + latent.rope_dim) + latent.kv_rank * kv_width + output;
}

/// The matrices of a layer's MLP: all of them, or only those that one token meets.
Count mlp_weights(const Model& model, int layer, bool active_only) {
  const Count per_column = Count{model.hidden} * (model.up_projections() + 1);
  if (!model.experts || !model.has_experts(layer)) return per_column * model.ffn;
  const Experts& experts = *model.experts;
  const Count routed = active_only ? experts.top_k : experts.count;
  return per_column * (routed * experts.ffn + experts.shared_ffn) +
         Count{model.hidden} * experts.count;
}

Count linear_biases(const Model& model, int layer) {
  if (!model.linear_bias) return 0;
  const auto mlp = [&](Count ffn) { return ffn * model.up_projections() + model.hidden; };
  const Count attention = (model.heads + Count{2} * model.kv_heads) * model.head_dim + model.hidden;
  if (!model.experts || !model.has_experts(layer)) return attention + mlp(model.ffn);
  return attention + model.experts->count * (mlp(model.experts->ffn) + 1);  // 1 for the router
}

Count norm_parameters(const Model& model, Count width) {
  return model.norm_bias ? 2 * width : width;
}

}  // namespace

std::int64_t parameter_count(const Model& model) {
  Count norm_widths = Count{2} * model.hidden;
  if (model.qk_norm) norm_widths += Count{2} * model.head_dim;
  if (model.latent) norm_widths += model.latent->q_rank + model.latent->kv_rank;

  const Count table_rows =
      Count{model.vocab} * (model.tied_embeddings ? 1 : 2) + model.learned_positions;
  Count total = table_rows * model.hidden + norm_parameters(model, model.hidden);
  for (int layer = 0; layer < model.layers; ++layer) {
    total += attention_weights(model) + mlp_weights(model, layer, false) +
             linear_biases(model, layer) + norm_parameters(model, norm_widths) +
             (model.attention_sinks ? model.heads : 0);
  }
  return total;
}

double mean_visible_keys(double sequence, double window) {
  if (window <= 0 || window >= sequence) return sequence / 2;
  return window - window * window / (2 * sequence);
}

double training_flops_per_token(const Model& model, int seq_length) {
  const double hidden = model.hidden;
  double products = (1 + model.mtp_layers) * hidden * model.vocab;
  products += model.mtp_layers * 2 * hidden * hidden;
  for (int layer = 0; layer < model.layers + model.mtp_layers; ++layer) {
    products += static_cast<double>(attention_weights(model) + mlp_weights(model, layer, true));
    products += mean_visible_keys(seq_length, model.window(layer)) * model.heads *
                (model.head_dim + model.v_dim());
  }
  return 6 * products;  // a multiply and an add, once forward and twice backward
}

}  // namespace weft::models
