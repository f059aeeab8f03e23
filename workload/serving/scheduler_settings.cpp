#include "workload/serving/scheduler_settings.hpp"

#include "core/key_types.hpp"
#include "models/presets/presets.hpp"

namespace weft::workload {
namespace {

struct SchedulerKeys : KeysOf<SchedulerSettings> {
  SchedulerKeys() {
    using S = SchedulerSettings;
    constexpr int most_steps = 1 << 16;
    add("max_batch", type::integer(1, 1 << 16), "Requests that run at once", &S::max_batch);
    add("max_tokens", type::integer(1, 1 << 24), "Tokens in a step", &S::max_tokens);
    add("mixed_steps", type::flag(),
        "Whether prompts share a step with decoding. If not, they go first", &S::mixed_steps);
    add("chunked_prefill", type::flag(), "Whether a prompt may be split among steps",
        &S::chunked_prefill);
    add("admission", type::choice<Admission>(admission_names),
        "What must fit in the cache before a request starts", &S::admission);
    add("block_size", type::integer(1, 1024), "Tokens in a block of the cache", &S::block_size);
    add("memory_fraction", type::number(0.01, 1), "A share of the GPU's memory",
        &S::memory_fraction);
    add("memory_fraction_of", type::choice<MemoryBasis>(memory_basis_names),
        "Whether that is for everything, for weights and cache, or of what is free for the cache",
        &S::memory_fraction_of);
    add("cache_tokens", type::long_integer(1, std::int64_t{1} << 36),
        "The cache's size as the engine reports it, in place of what memory leaves",
        &S::cache_tokens);
    add("prefix_cache", type::flag(),
        "Whether shared prefixes are computed once, and kept until their room is needed",
        &S::prefix_cache);
    add("overlap", type::flag(), "Whether the host prepares a step during the one before",
        &S::overlap);
    add("graph_tokens", type::integer(0, 1 << 24), "The largest step that runs as a CUDA graph",
        &S::graph_tokens);
    add("graph_prompts", type::flag(), "Whether such a step may hold prompts", &S::graph_prompts);
    add("stream_interval", type::integer(1, most_steps).or_else(1),
        "Tokens in each chunk that a client is sent. It spares the front end, and does not change "
        "ITL",
        &S::stream_interval);
    add("receive_interval", type::integer(1, most_steps).or_else(1),
        "SGLang's: while decoding, arrivals are noticed every so many steps", &S::receive_interval);
    add("batch_wait_steps", type::integer(0, most_steps).or_else(0),
        "TensorRT-LLM's: the most steps for which prompts wait for more of their kind",
        &S::batch_wait_steps);
    add("batch_wait_share", type::number(0, 1).or_else(1),
        "The share of max_tokens at which they wait no longer", &S::batch_wait_share);
    add("balance_steps", type::integer(0, most_steps).or_else(0),
        "TensorRT-LLM's: the most steps for which prompts wait until every attention rank has one",
        &S::balance_steps);
  }
};

}  // namespace

Type<Field> scheduler_type() {
  return type::section<SchedulerKeys>().or_else(Value::map());
}

Value scheduler_defaults(std::string_view engine) {
  const PresetShelf shelf = models::engine_presets();
  return *parse_with_ancestors(shelf, *shelf.find(engine)).find("scheduler");
}

SchedulerSettings read_scheduler(const Field& section, const Value& defaults) {
  section.value().fill_from(defaults);
  return keys_of<SchedulerKeys>().read(section);
}

}  // namespace weft::workload
