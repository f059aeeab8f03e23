#include "analysis/search/search.hpp"

#include <algorithm>
#include <functional>
#include <memory>
#include <span>

#include <fmt/core.h>

#include "analysis/search/coverage.hpp"
#include "analysis/search/oversized.hpp"
#include "analysis/search/parallel.hpp"
#include "analysis/search/standings.hpp"
#include "core/result_document.hpp"
#include "core/text.hpp"
#include "simulation/result_fields.hpp"
#include "simulation/simulate.hpp"
#include "topology/reachability.hpp"

namespace weft::analysis {
namespace {

/// Layouts get their close bounds in batches, since neighbours share most of the work.
constexpr std::size_t first_batch = 256;

class Search {
 public:
  Search(Value document, const SearchSettings& settings, const SearchOptions& options)
      : settings_(settings),
        options_(options),
        threads_(options.algorithms.empty() ? std::max(1, options.threads) : 1),
        subject_(std::move(document), options.algorithms),
        space_(subject_, settings),
        fabrics_(threads_),
        standings_(settings) {
    for (const LayoutChoice& choice : space_.choices()) entries_.push_back({&choice});
  }

  SearchOutcome run() {
    if (entries_.empty())
      throw InputError("the stack has no schedule for these pp and vp; name one with --schedule");
    outcome_.memory_limit = largest_fitting_peak(subject_.job());
    Entries all;
    for (Entry& entry : entries_) all.push_back(&entry);
    bound(all, &workload::StepBounds::quick);
    describe_space();
    std::erase_if(all, [](const Entry* entry) { return entry->state == State::invalid; });
    find_fastest(all);
    if (standings_.empty()) find_closest(all);
    count_states();
    warn_of_gaps();
    standings_.conclude(outcome_);
    simulate_baseline();
    return std::move(outcome_);
  }

 private:
  enum class State : std::uint8_t { open, invalid, simulated };
  struct Entry {
    const LayoutChoice* choice = nullptr;
    workload::StepBound bound;
    State state = State::open;
  };
  using Entries = std::vector<Entry*>;
  using Method = workload::StepBound (workload::StepBounds::*)(const workload::TrainingJob&);

  /// Only the caller's thread may.
  void tell(std::function<std::string()> describe) const {
    if (options_.on_progress)
      options_.on_progress({settled_, std::move(describe), outcome_.counts.simulated});
  }
  void tell_count() const {
    tell([this] { return counted(outcome_.counts.simulated, "layout") + " simulated"; });
  }

  [[nodiscard]] SearchCandidate simulate_layout(Value set, Value document, int thread) const {
    const simulation::Scenario scenario = simulation::read_scenario(document, options_.algorithms);
    simulation::RunOptions run{.explain_shortfalls = false, .find_culprit = false};
    if (thread == 0) run.on_progress = [this](const Progress& /*replay*/) { tell_count(); };
    SearchCandidate candidate{std::move(set), std::move(document),
                              simulation::simulate(scenario, run)};
    const simulation::Result& result = candidate.result;
    candidate.document =
        result_document(simulation::result_fields(scenario, result), result.warnings);
    candidate.peak_memory = result.training.value_or(backends::TrainingResult()).peak_memory;
    return candidate;
  }

  [[nodiscard]] bool is_promising(const Entry& entry) const {
    return entry.state == State::open && entry.bound.peak_memory <= outcome_.memory_limit &&
           !standings_.rules_out(entry.bound);
  }
  [[nodiscard]] bool is_spent() const {
    return outcome_.counts.simulated + refused_runs_ >= settings_.max_simulations;
  }

  /// Raises the entries' bounds. Those with the same tp, cp and ep share a task, and their layers.
  void bound(Entries entries, Method method) {
    std::ranges::sort(entries);
    const auto family = [](const Entry* entry) {
      return std::tuple(entry->choice->tp, entry->choice->cp, entry->choice->ep);
    };
    std::vector<Entries> tasks;
    for (Entry* entry : entries) {
      if (tasks.empty() || family(tasks.back().back()) != family(entry)) tasks.emplace_back();
      tasks.back().push_back(entry);
    }
    const simulation::Scenario& setting = subject_.setting();
    std::vector<std::string> refusals(tasks.size());
    run_in_parallel(tasks.size(), threads_, [&](std::size_t task, int thread) {
      const auto describe = [&] {
        return fmt::format("bounding {}: {}%", counted(std::ssize(entries), "layout"),
                           100 * task / tasks.size());
      };
      if (thread == 0) tell(describe);
      std::unique_ptr<topology::Fabric>& fabric = fabrics_[thread];
      if (!fabric) {
        fabric = std::make_unique<topology::Fabric>(
            setting.cluster,
            topology::FabricOptions{.seed = setting.simulation.seed, .at_best = true});
        topology::Reachability(*fabric).require(setting.placement);
      }
      workload::StepBounds bounds(*fabric, setting.collectives, setting.placement);
      OversizedLayouts oversized(outcome_.memory_limit);
      const bool is_first = method == &workload::StepBounds::quick;
      for (Entry* entry : tasks[task]) {
        if (const auto peak = oversized.peak_of(*entry->choice)) {
          entry->bound.peak_memory = *peak;
          continue;
        }
        std::string refusal = raise_bound(*entry, bounds, method);
        if (is_first && entry->state != State::invalid)
          oversized.add(*entry->choice, entry->bound.peak_memory);
        if (refusals[task].empty()) refusals[task] = std::move(refusal);
      }
    });
    for (std::string& refusal : refusals) {
      if (refusal_.empty()) refusal_ = std::move(refusal);
    }
  }

  /// Returns why a layout that is valid in itself cannot be planned, if so.
  std::string raise_bound(Entry& entry, workload::StepBounds& bounds, Method method) const {
    std::optional<workload::TrainingJob> job;
    try {
      job = subject_.job_of(*entry.choice);
      const workload::StepBound found = (bounds.*method)(*job);
      entry.bound = {std::max(entry.bound.time, found.time),
                     std::max(entry.bound.peak_memory, found.peak_memory)};
    } catch (const InputError& error) {
      entry.state = State::invalid;
      if (job) return error.what();
    }
    return "";
  }

  /// Best first: a layout is simulated only when no other has a lower bound.
  void find_fastest(Entries waiting) {
    const auto time_of = [](const Entry* entry) { return entry->bound.time; };
    std::ranges::stable_sort(waiting, {}, time_of);
    Entries ready;
    auto next = waiting.begin();
    for (std::size_t size = first_batch; next != waiting.end() && !is_spent(); size *= 2) {
      Entries batch;
      for (; next != waiting.end() && batch.size() < size; ++next) {
        if (is_promising(**next)) batch.push_back(*next);
      }
      bound(batch, &workload::StepBounds::close);
      ready.insert(ready.end(), batch.begin(), batch.end());
      std::ranges::stable_sort(ready, {}, time_of);
      const Time horizon = next == waiting.end() ? Time::never() : time_of(*next);
      const auto beyond = std::ranges::upper_bound(ready, horizon, {}, time_of);
      simulate_while({ready.begin(), beyond},
                     [&](const Entry& entry) { return is_promising(entry); });
      ready.erase(ready.begin(), beyond);
      settled_ = static_cast<double>(next - waiting.begin() - std::ssize(ready)) /
                 static_cast<double>(waiting.size());
    }
  }

  void find_closest(Entries entries) {
    const auto memory_of = [](const Entry* entry) { return entry->bound.peak_memory; };
    const auto may_be_closer = [&](const Entry& entry) {
      return entry.state == State::open &&
             (!outcome_.closest || entry.bound.peak_memory < outcome_.closest->peak_memory);
    };
    std::ranges::stable_sort(entries, {}, [](const Entry* entry) {
      return std::pair(entry->bound.peak_memory, entry->bound.time);
    });
    for (auto next = entries.begin(); next != entries.end() && !is_spent();) {
      Entries batch;
      for (; next != entries.end() && batch.size() < first_batch; ++next) {
        if (may_be_closer(**next)) batch.push_back(*next);
      }
      bound(batch, &workload::StepBounds::close);
      std::ranges::stable_sort(batch, {}, memory_of);
      simulate_while(batch, may_be_closer);
    }
  }

  /// Simulates, in order, the entries that are still `wanted` when their turn comes. Threads work
  /// ahead, and a result that one thread alone would not have asked for is thrown away.
  void simulate_while(std::span<Entry* const> entries,
                      const std::function<bool(const Entry&)>& wanted) {
    for (auto next = entries.begin(); next != entries.end() && !is_spent();) {
      Entries wave;
      for (; next != entries.end() && std::ssize(wave) < threads_; ++next) {
        if (wanted(**next)) wave.push_back(*next);
      }
      tell_count();
      std::vector<std::optional<SearchCandidate>> results(wave.size());
      std::vector<std::string> errors(wave.size());
      run_in_parallel(wave.size(), threads_, [&](std::size_t i, int thread) {
        const LayoutChoice& choice = *wave[i]->choice;
        try {
          results[i] =
              simulate_layout(subject_.set_of(choice), subject_.scenario_of(choice), thread);
        } catch (const InputError& error) {
          errors[i] = error.what();
        }
      });
      for (std::size_t i = 0; i < wave.size() && !is_spent(); ++i) {
        if (wanted(*wave[i])) record(*wave[i], std::move(results[i]), errors[i]);
      }
    }
  }

  void record(Entry& entry, std::optional<SearchCandidate> candidate, const std::string& error) {
    entry.state = candidate ? State::simulated : State::invalid;
    if (!candidate) {
      ++refused_runs_;
      if (refusal_.empty()) refusal_ = error;
      return;
    }
    ++outcome_.counts.simulated;
    beat_bound_ = beat_bound_ || candidate->result.step_time < entry.bound.time ||
                  candidate->peak_memory < entry.bound.peak_memory;
    if (candidate->peak_memory <= outcome_.memory_limit) {
      outcome_.closest.reset();
      standings_.add(std::move(*candidate));
    } else if (standings_.empty() &&
               (!outcome_.closest || candidate->peak_memory < outcome_.closest->peak_memory)) {
      outcome_.closest = std::move(candidate);
    }
  }

  void describe_space() {
    std::vector<bool> valid;
    for (const Entry& entry : entries_) valid.push_back(entry.state != State::invalid);
    outcome_.space = survey_space(subject_, settings_, space_, valid, outcome_.warnings);
  }

  void count_states() {
    SearchCounts& counts = outcome_.counts;
    counts.considered = std::ssize(entries_);
    for (const Entry& entry : entries_) {
      if (entry.state == State::invalid) ++counts.invalid;
      if (entry.state != State::open) continue;
      if (entry.bound.peak_memory > outcome_.memory_limit) {
        ++counts.pruned_by_memory;
      } else if (standings_.rules_out(entry.bound)) {
        ++counts.pruned_by_time;
      } else {
        ++counts.undecided;
        lowest_undecided_ = std::min(lowest_undecided_, entry.bound.time);
      }
    }
  }

  void warn_of_gaps() {
    const SearchCounts& counts = outcome_.counts;
    if (counts.simulated == 0) throw InputError("no layout can be simulated: " + refusal_);
    if (!refusal_.empty())
      outcome_.warnings.push_back(
          "some layouts count as invalid because they cannot be simulated: " + refusal_);
    if (counts.undecided > 0) {
      doubt(
          fmt::format("it stopped after {} with {} undecided, of which none takes less than {}; "
                      "raise max_simulations or narrow the search",
                      counted(counts.simulated, "simulation"), counted(counts.undecided, "layout"),
                      to_string(lowest_undecided_)));
    } else if (standings_.empty() && is_spent()) {
      doubt("it reached max_simulations, so another layout may come closer to fitting");
    }
    if (subject_.setting().campaign)
      outcome_.warnings.emplace_back(
          "a search ranks layouts by their healthy step; weft run gives the campaign of one");
    if (const auto why = why_bounds_may_fail(subject_.setting())) {
      doubt(*why);
    } else if (beat_bound_) {
      doubt("a simulation came out below its bound, which is a bug in Weft; please report it");
    }
  }

  void doubt(const std::string& why) {
    outcome_.exact = false;
    outcome_.warnings.push_back("the search is not exact: " + why);
  }

  void simulate_baseline() {
    const std::optional<LayoutChoice>& own = subject_.own();
    try {
      outcome_.baseline =
          simulate_layout(own ? subject_.set_of(*own) : Value(), subject_.document(), 0);
    } catch (const InputError& error) {
      outcome_.baseline_error = error.what();
    }
  }

  const SearchSettings& settings_;
  const SearchOptions& options_;
  int threads_;
  SearchSubject subject_;
  LayoutSpace space_;
  /// By thread, since a fabric fills caches as it is used.
  std::vector<std::unique_ptr<topology::Fabric>> fabrics_;
  std::vector<Entry> entries_;
  Standings standings_;
  SearchOutcome outcome_;
  /// Why the first layout that is valid in itself could not be planned or replayed.
  std::string refusal_;
  int refused_runs_ = 0;
  /// The share of the valid layouts that have been simulated or pruned.
  double settled_ = 0;
  Time lowest_undecided_ = Time::never();
  bool beat_bound_ = false;
};

}  // namespace

SearchOutcome search_layouts(Value scenario_document, const SearchSettings& settings,
                             const SearchOptions& options) {
  return Search(std::move(scenario_document), settings, options).run();
}

}  // namespace weft::analysis
