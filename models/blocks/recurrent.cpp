// Mixers that keep a state of fixed size in place of a cache: Mamba-2 (Dao and Gu, 2024), the gated
// delta rule (Yang et al., 2024), and Kimi's form of that with a gate for each channel. Each
// projects its input, convolves it along the sequence, scans it, and gates and projects the result.

#include <array>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "core/key_types.hpp"
#include "core/text.hpp"
#include "models/blocks/block.hpp"
#include "models/sharding/require_divides.hpp"

namespace weft::models {
namespace {

enum class Rule : std::uint8_t { mamba2, gated_delta, kimi_delta };
constexpr std::array<std::string_view, 3> rule_names{"mamba2", "gated_delta", "kimi_delta"};

struct Recurrence {
  Rule rule = Rule::mamba2;
  std::optional<LayerSet> layers;
  int heads = 0;
  int key_heads = 0;
  int key_dim = 0;
  int value_dim = 0;
  int conv = 0;
};

struct RecurrenceKeys : KeysOf<Recurrence> {
  RecurrenceKeys() {
    using R = Recurrence;
    add("kind", type::choice<Rule>(rule_names).required(), "How the state is updated", &R::rule);
    add("layers", layer_set_type(), "The layers that have it; by default all", &R::layers);
    add("heads", type::integer(1, 4096).required(), "Heads, each with a state", &R::heads);
    add("key_heads", type::integer(1, 4096).required(), "Heads of keys and queries: Mamba's groups",
        &R::key_heads);
    add("key_dim", type::integer(1, 1 << 12).required(), "Their width: Mamba's state size",
        &R::key_dim);
    add("value_dim", type::integer(1, 1 << 12).required(), "The width of a head's values",
        &R::value_dim);
    add("conv", type::integer(1, 64).or_else(4), "The tokens that its convolution spans", &R::conv);
  }
};

struct RecurrentKeys : KeyTable {
  Key<Field> recurrent = add("recurrent", type::section<RecurrenceKeys>(),
                             "Linear attention or a state-space mixer, in place of attention. It "
                             "keeps a state of fixed size, in fp32, and no cache");
};

class Recurrent : public Block {
 public:
  explicit Recurrent(Recurrence shape) : shape_(std::move(shape)) {}

  [[nodiscard]] std::int64_t parameters(const Trunk& trunk) const override {
    return active_weights(trunk) + small_parameters();
  }
  [[nodiscard]] std::int64_t active_weights(const Trunk& trunk) const override {
    return trunk.hidden * (projected() + values()) + gate_rank() * values();
  }
  [[nodiscard]] double mixing_products(double /*length*/) const override {
    return static_cast<double>(state_passes() * state() + convolved() * shape_.conv);
  }
  /// The state is kept in fp32.
  [[nodiscard]] double cache_bytes(const Execution& execution, double /*length*/) const override {
    return static_cast<double>(4 * state() + 2 * convolved() * (shape_.conv - 1)) /
           execution.layout.tp;
  }

  [[nodiscard]] int units_along(Axis axis) const override {
    return axis == Axis::tp ? shape_.key_heads : 0;
  }

  void check(const Division& division) const override {
    const Layout& layout = division.execution.layout;
    if (division.axis == Axis::tp) {
      const int whole = division.execution.has_backward ? shape_.key_heads : shape_.heads;
      require_divides(
          division.key, layout.tp, std::gcd(division.gpus, whole),
          fmt::format("both the {} and the recurrent layers' {}", counted(division.gpus, "GPU"),
                      counted(whole, whole < shape_.heads ? "key head" : "head")));
    } else if (division.axis == Axis::cp && shape_.heads / layout.tp % layout.cp != 0) {
      division.key.fail(fmt::format("cp must divide the {} of a tensor rank",
                                    counted(shape_.heads / layout.tp, "recurrent head")));
    }
  }

  void add_steps(LayerBuilder& builder) const override {
    const double tp = builder.layout().tp;
    const double tokens = builder.tokens();
    const auto own = [tp](std::int64_t width) { return static_cast<double>(width) / tp; };
    builder.enter(GraphScope::attn, WeightRole::mixer);
    builder.input_norm("mixer norm", builder.input_bytes());
    builder.add(Linear{"mixer in", tokens, builder.hidden(), own(projected()),
                       Linear::Split::columns, true});
    if (gate_rank() > 0) {
      builder.add(Linear{.name = "gates",
                         .tokens = tokens,
                         .inputs = static_cast<double>(gate_rank()),
                         .outputs = own(values())});
      builder.keep(4 * tokens * own(values()));
    }
    builder.parameters().dense += own(small_parameters());
    // A scan needs the whole sequence, so context ranks trade positions for heads.
    builder.exchange("mixer input", Axis::cp, collectives::Operation::alltoall,
                     2 * tokens * own(projected()));
    const double mixed = 2 * tokens * own(convolved());
    builder.add(Pointwise{"convolution", 2 * mixed, 3 * mixed, mixed});
    add_scan(builder);
    const double outputs = 2 * tokens * own(values());
    builder.exchange("mixer output", Axis::cp, collectives::Operation::alltoall, outputs);
    builder.add(
        Pointwise{"gated norm", 3 * outputs, 5 * outputs, outputs * builder.input_bytes() / 2});
    builder.enter(GraphScope::attn, WeightRole::mixer_output);
    builder.add(Linear{"mixer out", tokens, own(values()), builder.hidden(), Linear::Split::rows});
  }

 private:
  [[nodiscard]] bool is_mamba() const { return shape_.rule == Rule::mamba2; }
  [[nodiscard]] std::int64_t values() const {
    return std::int64_t{shape_.heads} * shape_.value_dim;
  }
  [[nodiscard]] std::int64_t state() const { return values() * shape_.key_dim; }
  [[nodiscard]] std::int64_t convolved() const {
    return values() + std::int64_t{2} * shape_.key_heads * shape_.key_dim;
  }
  /// Of the two low-rank gates together, where they replace a full one.
  [[nodiscard]] std::int64_t gate_rank() const {
    return shape_.rule == Rule::kimi_delta ? 2 * shape_.value_dim : 0;
  }
  [[nodiscard]] std::int64_t projected() const {
    const std::int64_t scalars = shape_.rule == Rule::gated_delta ? 2 * shape_.heads : shape_.heads;
    return convolved() + scalars + (gate_rank() > 0 ? gate_rank() : values());
  }
  /// The convolution, the norm, and each head's rates of decay.
  [[nodiscard]] std::int64_t small_parameters() const {
    const std::int64_t heads = shape_.heads;
    if (is_mamba()) return convolved() * (shape_.conv + 1) + 3 * heads + values();
    return convolved() * shape_.conv + heads + (gate_rank() > 0 ? values() : heads) +
           shape_.value_dim;
  }
  /// A token writes the state and reads it. The delta rule also reads it first.
  [[nodiscard]] int state_passes() const { return is_mamba() ? 2 : 3; }

  /// Prompts are cut into chunks, within which tokens attend to each other and between which the
  /// state goes through memory. Backward computes the states again.
  void add_scan(LayerBuilder& builder) const {
    constexpr double backward_work = 3;
    StepMaker& maker = builder.maker();
    const double share = 1.0 / builder.layout().tp;
    const double chunk = is_mamba() ? 128 : 64;
    const double decoded = builder.batch().decoded_tokens();
    if (const double chunks = std::ceil((builder.tokens() - decoded) / chunk); chunks > 0) {
      const double key = shape_.key_dim;
      const double value = shape_.value_dim;
      const double heads = shape_.heads * share * chunks;
      const auto scan = [&](const std::string& name, double times) {
        const auto product = [&](const char* part, double n, double k, double count) {
          return maker.gemm(name + part, {.m = chunk, .n = n, .k = k, .count = times * count},
                            KernelKind::attention);
        };
        return product(" scores", chunk, key,
                       is_mamba() ? shape_.key_heads * share * chunks : 2 * heads) +
               product(" within chunks", value, chunk, (is_mamba() ? 1 : 3) * heads) +
               product(" of states", value, key, state_passes() * heads);
      };
      builder.checkpoint(Recompute::core_attn, [&] {
        builder.add(Module{.forward = scan("scan", 1),
                           .backward = scan("scan grad", backward_work),
                           .scratch = 2 * 4 * heads * key * value});
      });
    }
    builder.keep(2 * builder.tokens() * share * static_cast<double>(values()));
    builder.add(
        Module{.forward = maker.streaming("state update", KernelKind::attention,
                                          8 * decoded * share * static_cast<double>(state()))});
  }

  Recurrence shape_;
};

void read_recurrent(const Field& model, const Trunk& /*trunk*/, LayerPattern& pattern) {
  const auto section = keys_of<RecurrentKeys>().recurrent.read_if_given(model);
  if (!section) return;
  const Recurrence shape = keys_of<RecurrenceKeys>().read(*section);
  if (shape.heads % shape.key_heads != 0) section->fail("key_heads must divide heads");
  pattern.claim(Place::mixer, std::make_unique<Recurrent>(shape),
                [&](int layer) { return !shape.layers || shape.layers->contains(layer); });
}

}  // namespace

BlockKind recurrent_kind() {
  return {keys_of<RecurrentKeys>(), read_recurrent};
}

}  // namespace weft::models
