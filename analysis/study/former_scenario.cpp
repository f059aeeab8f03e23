#include "analysis/study/former_scenario.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <string_view>
#include <vector>

#include "core/text.hpp"

namespace weft::analysis {
namespace {

/// Release 1.0.0 left the user's keys first in each section, and added the rest in a fixed order.
/// So a key that is out of that order was the user's. These are facts about that release, and do
/// not change with today's keys.
struct FillOrder {
  std::string_view section;
  /// If not empty, a key that tells this kind of section from the others of its name.
  std::string_view mark;
  /// The keys that it added first.
  std::string_view keys;
};

constexpr std::string_view transport_order = "latency flush post efficiency p2p_efficiency";
constexpr auto fill_orders = std::to_array<FillOrder>({
    {"", "cluster", "version collectives simulation compute"},
    {"cluster", "",
     "gpus_per_node nodes_per_domain nvlink_bandwidth nvls pcie_bandwidth host_bandwidth "
     "nic_bandwidth transport fabric projected nvlink nics_per_node faults"},
    {"fabric", "",
     "kind link_latency routing queue_pairs sharp ports_per_leaf oversubscription radix "
     "leaves_per_pod planes"},
    {"packets", "", "mtu header buffer flow_control lanes timeout congestion_control"},
    {"ecn", "", "min max probability"},
    {"dcqcn", "", "gain notification_interval timer byte_counter increase hyper_increase min_rate"},
    {"window", "", "round_trips gain"},
    {"collectives", "", "library pxn rules profile"},
    {"profile", "", "generation channels nvls_channels launch channel_start simple_setup"},
    {"trtllm", "", "launch peer barrier handover"},
    {"infiniband", "", transport_order},
    {"roce", "", transport_order},
    {"efa", "", transport_order},
    {"simulation", "", "backend fold seed"},
    {"compute", "", "bf16_tflops fp8_tflops fp4_tflops multiprocessors memory memory_bandwidth"},
    {"workload", "micro_batch",
     "stack parallel micro_batch precision sequence_parallel context_exchange data_parallel "
     "grad_dtype moe pipeline_layout schedule overlap recompute"},
    {"workload", "op", "repeat placement"},
    {"workload", "phase", "parallel kv_dtype kv_transfer precision"},
    {"workload", "host_speed", "collectives compute_speed host_speed start step"},
    {"workload", "schedule", "vp schedule"},
    {"model", "preset", "layers hidden"},
    {"stack", "preset", "attention dropout fused_accumulation"},
    {"parallel", "", "tp cp pp vp ep etp order"},
    {"moe", "", "dispatcher capacity_factor skew"},
});

/// The key that follows the user's may be theirs too, and yet in order. These have defaults that
/// are facts or conventions, so any other value there was the user's.
constexpr std::string_view settled_keys =
    "backend fold seed gpus_per_node nodes_per_domain kind mtu flow_control pxn generation "
    "micro_batch precision repeat placement layers tp cp pp vp ep dispatcher library link_latency";
/// Those of them that a later release may still change, as they were.
constexpr std::string_view former_defaults = "library=nccl link_latency=0 link_latency=500ns";

constexpr std::string_view converted_keys = "post tree_efficiency";

/// These tell one recipe from another. A later release may correct the rest.
constexpr std::string_view defining_keys = "preset gpus model seq_length global_batch precision";

bool is_listed(std::string_view words, std::string_view word) {
  return std::ranges::count(split(words, ' '), word) > 0;
}

/// One place in each document, which any but the stored one may lack.
struct Place {
  const Value& stored;
  const Value* written;
  const Value* today;
  const Value* recipe;
  bool imported = false;
};

const Value* entry_of(const Value* map, std::string_view key) {
  return map != nullptr && map->is_map() ? map->find(key) : nullptr;
}

bool are_equal(const Value& a, const Value& b) {
  if (a.is_scalar() || b.is_scalar()) return a.text() == b.text();
  return a.kind() == b.kind() &&
         std::ranges::equal(a.children(), b.children(), [](const Value& x, const Value& y) {
           return x.key() == y.key() && are_equal(x, y);
         });
}

/// Whether the user gave this, rather than their recipe alone.
bool is_own(const Value* written, const Value* recipe) {
  return written != nullptr && (recipe == nullptr || !are_equal(*written, *recipe));
}

std::vector<std::string_view> order_of(const Place& section) {
  for (const FillOrder& order : fill_orders) {
    if (section.imported || order.section != section.stored.key()) continue;
    if (order.mark.empty() || section.stored.find(order.mark) != nullptr) {
      return split(order.keys, ' ');
    }
  }
  return {};
}

/// How many of a stored section's first keys must have been written, going by their order. No
/// preset reaches a section without an order, such as an item of a list, so all its keys count.
std::size_t count_written(const Place& section) {
  const std::vector<std::string_view> order = order_of(section);
  if (order.empty() && !section.imported) return section.stored.children().size();
  // A section that was written had a key.
  std::size_t written = section.written == nullptr && !section.imported ? 1 : 0;
  std::size_t position = 0;
  std::size_t last_unknown = 0;
  std::ptrdiff_t last_rank = 0;
  for (const Value& entry : section.stored.children()) {
    ++position;
    const Value* now = entry_of(section.written, entry.key());
    if (is_own(now, entry_of(section.recipe, entry.key()))) written = position;
    if (now != nullptr) continue;
    const std::ptrdiff_t rank = std::ranges::find(order, entry.key()) - order.begin();
    if (rank < last_rank) written = std::max(written, last_unknown);
    last_unknown = position;
    last_rank = rank;
  }
  return written;
}

class Judge {
 public:
  explicit Judge(const FormerScenario& scenario) : scenario_(scenario) {}

  /// For a place that the user writes now, or evidently wrote then.
  [[nodiscard]] bool agrees(const Place& place) const {
    if (place.today == nullptr) return converted_key_agrees(place);
    if (place.stored.is_map()) return section_agrees(place);
    if (place.stored.is_list()) return list_agrees(place);
    return scalar_agrees(place.stored, *place.today) ||
           (place.written != nullptr && scalar_agrees(place.stored, *place.written));
  }

 private:
  /// Reading turns it into other keys. Unless the study writes it, it is from a cluster file.
  [[nodiscard]] bool converted_key_agrees(const Place& place) const {
    return is_listed(converted_keys, place.stored.key()) &&
           (place.written == nullptr || scalar_agrees(place.stored, *place.written));
  }

  /// Stored paths are absolute. Other files in the same place were edited; in another place they
  /// are another study's.
  [[nodiscard]] bool scalar_agrees(const Value& stored, const Value& now) const {
    if (now.is_map() || now.is_list()) return false;
    if (stored.text() == now.text()) return true;
    if (const auto number = to_number(stored.text())) return number == to_number(now.text());
    return scenario_.same_files && stored.text().starts_with('/') && names_file(stored, now.text());
  }

  [[nodiscard]] bool list_agrees(const Place& place) const {
    const Value& today = *place.today;
    if (!today.is_list() || today.children().size() != place.stored.children().size()) return false;
    // A graph may list thousands of links, so the lists are walked side by side.
    const bool in_step =
        place.written != nullptr && place.written->children().size() == today.children().size();
    auto written = (in_step ? *place.written : today).children().begin();
    auto now = today.children().begin();
    return std::ranges::all_of(place.stored.children(), [&](const Value& item) {
      return agrees({item, &*written++, &*now++, nullptr, place.imported});
    });
  }

  [[nodiscard]] bool section_agrees(const Place& place) const {
    if (place.written != nullptr && place.written->is_scalar()) return short_form_agrees(place);
    return has_what_is_written(place) && entries_agree(place);
  }

  /// `model: NAME` stands for a preset, or for a file, whose contents are compared apart.
  [[nodiscard]] bool short_form_agrees(const Place& place) const {
    const Value* preset = place.stored.find("preset");
    if (preset == nullptr) {
      if (place.stored.key() != "model") return are_equal(place.stored, *place.today);
      return entry_of(place.today, "preset") == nullptr;
    }
    Value written = Value::map();
    written.set("preset", *place.written);
    const Value* today = place.today->is_map() ? place.today : &written;
    return entries_agree({place.stored, &written, today, nullptr});
  }

  /// A key that reading replaces, such as `file`, is in neither resolved scenario.
  [[nodiscard]] static bool has_what_is_written(const Place& place) {
    if (place.written == nullptr) return true;
    return std::ranges::all_of(place.written->children(), [&](const Value& entry) {
      return place.stored.find(entry.key()) != nullptr || entry.key() == "file" ||
             entry_of(place.today, entry.key()) == nullptr ||
             !is_own(&entry, entry_of(place.recipe, entry.key()));
    });
  }

  [[nodiscard]] bool entries_agree(const Place& place) const {
    const std::size_t written = count_written(place);
    std::size_t index = 0;
    return std::ranges::all_of(place.stored.children(), [&](const Value& entry) {
      const Place inner = within(place, entry);
      const std::size_t at = index++;
      if (inner.written != nullptr) {
        const bool counts = is_own(inner.written, inner.recipe) || entry.is_map() ||
                            is_listed(defining_keys, entry.key());
        return !counts || agrees(inner);
      }
      if (at < written) return agrees(inner);
      return at > written || inner.imported || next_key_agrees(inner);
    });
  }

  [[nodiscard]] Place within(const Place& section, const Value& entry) const {
    const std::string& key = entry.key();
    const Value* written = entry_of(section.written, key);
    const bool imported =
        (key == "cluster" && scenario_.cluster_is_imported) ||
        (key == "model" && entry.find("preset") == nullptr && entry_of(written, "file") != nullptr);
    return {entry, written, entry_of(section.today, key), entry_of(section.recipe, key),
            section.imported || imported};
  }

  /// For the first key that is where a default would be.
  [[nodiscard]] bool next_key_agrees(const Place& place) const {
    const Value& stored = place.stored;
    if (stored.is_map()) {
      const Value nothing = Value::map();
      return order_of(place).empty() || entries_agree({stored, &nothing, place.today, nullptr});
    }
    return !is_listed(settled_keys, stored.key()) ||
           is_listed(former_defaults, stored.key() + "=" + stored.text()) || agrees(place);
  }

  const FormerScenario& scenario_;
};

}  // namespace

bool is_from_same_words(const FormerScenario& scenario) {
  return Judge(scenario).agrees({scenario.stored, &scenario.written, &scenario.today,
                                 scenario.recipe.is_map() ? &scenario.recipe : nullptr});
}

bool names_file(const Value& resolved, const std::string& path) {
  namespace fs = std::filesystem;
  if (resolved.text().starts_with('/')) {
    return fs::path(resolved.text()).filename() == fs::path(path).filename();
  }
  return std::ranges::any_of(resolved.children(),
                             [&](const Value& child) { return names_file(child, path); });
}

}  // namespace weft::analysis
