#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include <fmt/core.h>

#include "core/text.hpp"
#include "workload/program/kinds.hpp"
#include "workload/traces/kineto/step.hpp"
#include "workload/traces/recorded/assemble.hpp"
#include "workload/traces/recorded/lost_records.hpp"

namespace weft::workload::kineto {
namespace {

namespace fs = std::filesystem;

enum class Start : std::uint8_t { recorded, together };
constexpr std::array<std::string_view, 2> start_names{"recorded", "together"};

struct KinetoKeys : recorded::ReplayKeys {
  Key<std::vector<std::string>> path =
      add("path", type::one_or_more(type::path()),
          "PyTorch profiles, or folders of them, with one file for each rank");
  Key<std::int64_t> step = add("step", type::long_integer(0),
                               "The N of ProfilerStep#N. A profile without such marks is replayed "
                               "whole; by default the first");
  Key<Start> start = add("start", type::choice<Start>(start_names).or_else("recorded"),
                         "Whether each rank starts as late as it did, or all start together");
  Key<std::string> recorded_on =
      add("recorded_on", gpu_type(),
          "The preset to scale kernels from; by default the GPU that the profile names");

  Key<int> tp = add("tp", type::integer(1),
                    "The ranks in an engine's collectives that name no group; by default all");

  static Type<std::string> gpu_type() {
    const auto names = [] {
      std::vector<std::string> all = topology::cluster_presets().names();
      all.emplace_back("auto");
      return all;
    };
    Type<std::string> gpu = type::text().or_else("auto");
    gpu.traits.form = form::words(names);
    gpu.read = [](const Field& field) {
      return field.text() == "auto" ? field.text()
                                    : std::string(topology::cluster_presets().named_by(field).name);
    };
    return gpu;
  }
};

std::vector<std::string> files_in(const Field& field) {
  const std::string path = field.path();
  std::error_code error;
  if (!fs::is_directory(path, error)) return {path};
  std::vector<std::string> files;
  for (const auto& entry : fs::directory_iterator(path, error)) {
    const std::string name = lowercase(entry.path().filename().string());
    if (!name.starts_with('.') && (name.ends_with(".json") || name.ends_with(".json.gz"))) {
      files.push_back(entry.path());
    }
  }
  if (error) field.fail(fmt::format("{} cannot be read: {}", path, error.message()));
  if (files.empty()) field.fail(fmt::format("{} holds no .json or .json.gz file", path));
  std::ranges::sort(files);
  return files;
}

/// The time in which the host was active, counting the launches that the profile lacks.
Span whole_profile(const Profile& profile) {
  std::vector<double> instants;
  std::set<Correlation> calls;
  for (const HostCall& call : profile.calls) {
    instants.insert(instants.end(), {call.span.start, call.span.end});
    calls.insert(call.correlation);
  }
  for (const GpuWork& work : profile.work) {
    if (!calls.contains(work.correlation)) instants.push_back(work.span.start);
  }
  return {std::ranges::min(instants), std::ranges::max(instants)};
}

/// The first file settles which step is the default.
Span choose_step(const Profile& profile, const Field& section) {
  const auto& key = keys_of<KinetoKeys>().step;
  if (profile.steps.empty() && !section[key].present()) return whole_profile(profile);
  if (profile.steps.empty()) {
    section[key].fail(profile.path + " marks no steps; call step() on the profiler");
  }
  const auto found = profile.steps.find(key.read(section, profile.steps.begin()->first));
  if (found != profile.steps.end()) return found->second;
  std::vector<std::string> numbers;
  for (const auto& entry : profile.steps) numbers.push_back(std::to_string(entry.first));
  const Field step = section[key];
  step.fail(fmt::format("{} has no step {}. Valid: {}", profile.path, step.text(), join(numbers)));
}

void check_profile(const Profile& profile, int gpus, recorded::Timing timing) {
  if (profile.work.empty()) {
    throw InputError(profile.path + ": has no GPU work; profile with ProfilerActivity.CUDA");
  }
  const int world = profile.world_size.value_or(gpus);
  const int needed = std::max(profile.world_size.value_or(1), profile.rank.value_or(0) + 1);
  if (gpus < needed) {
    throw InputError(fmt::format("{}: its job needs cluster.gpus of at least {}, not {}",
                                 profile.path, needed, gpus));
  }
  if (gpus != world && timing == recorded::Timing::measured) {
    throw InputError(
        fmt::format("{}: its collectives were measured on {}, not {}; set cluster.gpus to {}, or "
                    "workload.collectives to simulate",
                    profile.path, counted(world, "GPU"), gpus, world));
  }
}

/// When a rank's step began by its own clock, in microseconds since 1970, and how long it took.
struct Rank {
  recorded::RankTrace trace;
  double start = 0;
  double length = 0;
};

/// The end of the first collective that all ranks leave together.
std::optional<double> first_meeting(const recorded::RankTrace& trace,
                                    const recorded::Recording& recording) {
  for (const recorded::Transfer& transfer : trace.transfers) {
    if (!transfer.message && !collectives::has_root(transfer.operation) &&
        std::ssize(recording.groups[transfer.group].members) == recording.ranks) {
      return transfer.ended;
    }
  }
  return std::nullopt;
}

/// How long after the first each rank began its step, in microseconds. Hosts' clocks disagree, so
/// where they can be, they are set by the end of a collective.
std::vector<double> late_starts(const std::map<int, Rank>& ranks, recorded::Recording& recording) {
  const bool all_meet = std::ranges::all_of(recording.traces, [&](const auto& trace) {
    return first_meeting(trace, recording).has_value();
  });
  if (!all_meet && ranks.size() > 1) {
    recording.notes.say(
        "no collective joins all ranks, so their starts are compared by their own clocks");
  }
  std::vector<double> starts;
  for (const recorded::RankTrace& trace : recording.traces) {
    starts.push_back(ranks.at(trace.rank).start -
                     (all_meet ? first_meeting(trace, recording).value_or(0) : 0));
  }
  const double first = std::ranges::min(starts);
  for (double& start : starts) start -= first;
  return starts;
}

std::string describe_recording(const std::map<int, Rank>& ranks,
                               const std::vector<double>& starts) {
  std::vector<double> lengths;
  double end = 0;
  for (const auto& [number, rank] : ranks) {
    end = std::max(end, starts[lengths.size()] + rank.length);
    lengths.push_back(rank.length);
  }
  const auto shown = [](double micros) { return to_string(from_micros(micros)); };
  if (ranks.size() == 1) return "recorded: " + shown(end);
  return fmt::format(
      "recorded: {} from the first start to the last end; ranks took {} to {} and "
      "started up to {} apart",
      shown(end), shown(std::ranges::min(lengths)), shown(std::ranges::max(lengths)),
      shown(std::ranges::max(starts)));
}

/// Reads the profiles one after another, keeping only a step of each.
class Reader {
 public:
  explicit Reader(const WorkloadInput& input)
      : input_(input),
        settings_(keys_.read(input.section)),
        start_(keys_.start.read(input.section)),
        recording_{.ranks = input.cluster.gpus} {}

  void add(const Profile& profile) {
    check_profile(profile, recording_.ranks, settings_.collectives);
    check_same_job(profile);
    recording_.notes.count("GPU events of an unknown category, left out",
                           profile.unknown_gpu_events);
    gpu_name_ = profile.gpu_name;
    world_size_ = profile.world_size;
    const Span window = choose_step(profile, input_.section);
    GpuChange gpu(profile, keys_.recorded_on.read(input_.section), settings_.collectives, input_,
                  recording_.notes);
    Step step = rebuild_step(profile, window, gpu, recording_,
                             {keys_.tp.read_if_given(input_.section),
                              settings_.collectives == recorded::Timing::simulate});
    if (ranks_.empty()) gpu.report(recording_.notes);
    queued_ = std::max(queued_, step.queued);
    const double start = profile.time_origin + window.start + step.queued;
    ranks_[profile.rank.value_or(0)] = {std::move(step.trace), start, step.length};
  }

  Workload finish() {
    if (ranks_.empty()) input_.section[keys_.path].fail("name at least one file or folder");
    if (world_size_.value_or(recording_.ranks) != recording_.ranks) {
      recording_.notes.say(fmt::format(
          "the job ran on {} GPUs; any groups of all ranks now span {}, with the same buffers",
          world_size_.value_or(0), recording_.ranks));
    }
    if (queued_ > 0) {
      recording_.notes.say(fmt::format(
          "left out: {} at the step's start, in which the GPU was still at earlier work",
          to_string(from_micros(queued_))));
    }
    for (auto& [number, rank] : ranks_) recording_.traces.push_back(std::move(rank.trace));
    set_aside_lost_records(recording_);  // before the clocks are set by a collective that one lacks
    const std::vector<double> starts = late_starts(ranks_, recording_);
    const std::string as_recorded = describe_recording(ranks_, starts);
    for (std::size_t i = 0; i < starts.size() && start_ == Start::recorded; ++i) {
      std::get<op::Delay>(recording_.traces[i].tasks.front().op.action).duration =
          from_micros(starts[i]);
    }
    Workload workload = assemble(std::move(recording_), settings_, input_.cluster, title());
    workload.description.push_back(as_recorded);
    return workload;
  }

 private:
  void check_same_job(const Profile& profile) const {
    if (const auto twin = ranks_.find(profile.rank.value_or(0)); twin != ranks_.end()) {
      throw InputError(
          fmt::format("{}: is rank {}, and so is {}; list one file for each rank in workload.path",
                      profile.path, twin->first, twin->second.trace.file));
    }
    if (!ranks_.empty() && profile.world_size != world_size_) {
      throw InputError(fmt::format("{}: its world_size differs from that of {}", profile.path,
                                   ranks_.begin()->second.trace.file));
    }
  }

  [[nodiscard]] std::string title() const {
    const Field step = input_.section[keys_.step];
    return fmt::format(
        "PyTorch profile of {}{}, {}", counted(std::ssize(ranks_), "rank"),
        gpu_name_.empty() ? "" : " on " + gpu_name_,
        step.present() ? "step " + step.value().text() : "whole (it marks no steps)");
  }

  const KinetoKeys& keys_ = keys_of<KinetoKeys>();
  const WorkloadInput& input_;
  recorded::ReplaySettings settings_;
  Start start_;
  recorded::Recording recording_;
  std::map<int, Rank> ranks_;
  std::string gpu_name_;
  std::optional<int> world_size_;
  double queued_ = 0;
};

Workload read_profiles(const WorkloadInput& input) {
  Reader reader(input);
  for (const Field& path : input.section[keys_of<KinetoKeys>().path].one_or_more()) {
    for (const std::string& file : files_in(path)) reader.add(read_profile(file));
  }
  return reader.finish();
}

}  // namespace
}  // namespace weft::workload::kineto

namespace weft::workload {

WorkloadKind kineto_kind() {
  return {"kineto", keys_of<kineto::KinetoKeys>(), kineto::read_profiles};
}

}  // namespace weft::workload
