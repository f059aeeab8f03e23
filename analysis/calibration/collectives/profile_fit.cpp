#include "analysis/calibration/collectives/profile_fit.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "analysis/calibration/collectives/limited_plan.hpp"
#include "analysis/calibration/least_squares.hpp"
#include "collectives/plan/over_pcie.hpp"
#include "core/field.hpp"
#include "core/text.hpp"

namespace weft::analysis {
namespace {

/// How far from its start a time or a rate may go.
constexpr double widest_factor = 30;
/// Headers take at least 1% of any link.
constexpr double best_share = 0.99;
/// Repeat runs differ by 2 to 4%.
constexpr FitOptions profile_fit_options{.noise = 0.02, .prior = 0.04};

// A parameter as a plain number: microseconds, GB/s, a share, or bytes.
double number_at(const Time* place) {
  return *place / 1_us;
}
double number_at(const Rate* place) {
  return *place / 1_GBps;
}
double number_at(const double* place) {
  return *place;
}
double number_at(const Bytes* place) {
  return place->real();
}
void store(Time* place, double number) {
  *place = (1_us).scaled(number);
}
void store(Rate* place, double number) {
  *place = 1_GBps * number;
}
void store(double* place, double number) {
  *place = number;
}
void store(Bytes* place, double number) {
  *place = Bytes::rounded(number);
}
std::string text_at(const Time* place) {
  return to_exact_string(*place);
}
std::string text_at(const Rate* place) {
  return *place == Rate::unlimited() ? "unlimited" : fmt::format("{:.6g}GB/s", number_at(place));
}
std::string text_at(const double* place) {
  return fmt::format("{}", *place);
}
std::string text_at(const Bytes* place) {
  return to_exact_string(*place);
}

/// One parameter, in the profile of every testbed that has it.
struct Knob {
  FittedValue report;
  std::vector<collectives::Parameter> copies;
  std::set<const Testbed*> testbeds;
  double start = 0;
  /// The data moved its start, and so determine it.
  bool restarted = false;

  [[nodiscard]] bool selects() const { return copies.front().selects; }
  template <class T>
  [[nodiscard]] bool is() const {
    return std::holds_alternative<T*>(copies.front().place);
  }
  [[nodiscard]] double get() const {
    return std::visit([](auto* place) { return number_at(place); }, copies.front().place);
  }
  [[nodiscard]] std::string text() const {
    return std::visit([](auto* place) { return text_at(place); }, copies.front().place);
  }
  void set(double number) const {
    for (const collectives::Parameter& copy : copies) {
      std::visit([number](auto* place) { store(place, number); }, copy.place);
    }
  }
};

struct Sample {
  Testbed* testbed;
  const Measurement* row;
  Time measured;
  double weight;
  /// Kept while only costs change, since they do not sway a library's choice.
  std::optional<collectives::Choice> choice;
};

/// Large messages repeat about twice as closely as small ones, and grade B comes with a caveat.
double weight_of(const Measurement& row) {
  return (row.size >= 256_MiB ? 2 : 1) * (row.grade == 'B' ? 0.5 : 1);
}

/// The subsection from which a testbed took its inference kernels.
std::string_view engine_of(const Testbed& testbed) {
  return name_in(collectives::library_names,
                 collectives::engine_behind(testbed.scenario.collectives.library));
}

/// Alternates between the quantities that times vary smoothly with, and the switch thresholds.
class ProfileFit {
 public:
  ProfileFit(Testbeds& testbeds, std::span<const Measurement> rows, const FitScope& scope,
             ProgressMeter& progress)
      : progress_(progress) {
    std::set<const Testbed*> seen;
    for (const Measurement& row : rows) {
      Testbed& testbed = testbeds.of(row);
      samples_.push_back({&testbed, &row, row.time.value_or(Time()), weight_of(row)});
      if (!seen.insert(&testbed).second) continue;
      for (const ProfileSection& section : parameters_in_use(testbed, row, scope)) {
        for (const collectives::Parameter& parameter : section.parameters) {
          add_knob(testbed, section.name, parameter, scope);
        }
      }
    }
  }

  std::vector<FittedValue> run() {
    // Before other costs have grown to stand in for it, and while they have their share of the
    // loss.
    find_hidden_limit(0.2);
    fit_costs();
    if (find_hidden_limit(0.5)) fit_costs();
    for (int round = 0; round < 3 && fit_thresholds(); ++round) fit_costs();

    std::vector<FittedValue> fitted;
    for (Knob& knob : knobs_) {
      if (knob.report.determined && !knob.is<Bytes>()) {
        knob.set(to_number(fmt::format("{:.4g}", knob.get())).value_or(knob.get()));
      }
      knob.report.value = knob.text();
      fitted.push_back(knob.report);
    }
    return fitted;
  }

 private:
  void add_knob(const Testbed& testbed, std::string_view section,
                const collectives::Parameter& parameter, const FitScope& scope) {
    const std::optional<std::string> key =
        scope.name_of ? scope.name_of(parameter) : std::string(parameter.key);
    if (!key) return;
    auto knob = std::ranges::find_if(knobs_, [&](const Knob& other) {
      return other.report.key == key && (scope.name_of || other.report.section == section);
    });
    if (knob == knobs_.end()) {
      knob = knobs_.insert(knob, Knob{.copies = {parameter}});
      knob->start = knob->get();
      knob->report = {std::string(section), *key, std::string(parameter.meaning), knob->text()};
    } else {
      knob->copies.push_back(parameter);
    }
    knob->testbeds.insert(&testbed);
  }

  /// A collective alone on its links takes what its load form says, so no events need be run.
  static double error_of(const Sample& sample) {
    Testbed& testbed = *sample.testbed;
    const Measurement& row = *sample.row;
    const collectives::Load load =
        sample.choice
            ? testbed.planner.plan(testbed.group, {row.operation, row.size}, *sample.choice)
            : plan_as_measured(testbed, row);
    const Time time = load.time_alone() - testbed.overlap(load);
    return sample.weight * std::log(std::max(time, 1_ns) / sample.measured);
  }

  std::vector<double> errors(std::span<const Sample> samples) {
    progress_.tick();
    std::vector<double> result(samples.size());
    std::ranges::transform(samples, result.begin(), error_of);
    return result;
  }

  /// The errors as a function of these knobs. It predicts again only the rows that a change
  /// reaches.
  Residuals errors_by(const std::vector<Knob*>& knobs) {
    std::vector<Sample> samples = samples_;
    for (Sample& sample : samples) {
      if (sample.testbed->planner.may_choose_by_time()) continue;
      sample.choice = plan_as_measured(*sample.testbed, *sample.row).choice;
    }
    return [this, knobs, samples, known = errors(samples),
            last = std::vector<double>(knobs.size())](std::span<const double> values) mutable {
      progress_.tick();
      std::set<const Testbed*> changed;
      for (std::size_t i = 0; i < knobs.size(); ++i) {
        if (std::exchange(last[i], values[i]) == values[i]) continue;
        knobs[i]->set(values[i]);
        changed.insert(knobs[i]->testbeds.begin(), knobs[i]->testbeds.end());
      }
      for (std::size_t i = 0; i < samples.size(); ++i) {
        if (changed.contains(samples[i].testbed)) known[i] = error_of(samples[i]);
      }
      return known;
    };
  }

  void fit_costs() {
    // Behind an inference engine, NCCL's launch cannot be told from the handover to it.
    const bool only_engines = std::ranges::none_of(samples_, [](const Sample& sample) {
      return !collectives::is_engine(sample.testbed->scenario.collectives.library);
    });
    std::vector<Knob*> free;
    std::vector<Unknown> unknowns;
    for (Knob& knob : knobs_) {
      // Zero and "unlimited" turn a mechanism off.
      if (knob.selects() || knob.start == 0 || std::isinf(knob.start)) continue;
      if (only_engines && knob.report.section.empty() && knob.report.key == "launch") continue;
      free.push_back(&knob);
      unknowns.push_back(knob.is<double>() ? Unknown{knob.start, 0.01, best_share}
                                           : Unknown{knob.start, knob.start / widest_factor,
                                                     knob.start * widest_factor});
    }
    const Fit fit = fit_least_squares(unknowns, errors_by(free), profile_fit_options);
    for (std::size_t i = 0; i < free.size(); ++i) {
      free[i]->set(fit.values[i]);
      free[i]->report.determined = fit.determined[i] || free[i]->restarted;
    }
  }

  /// A link that binds nowhere at its starting efficiency gives the fit no slope to follow, though
  /// it may be what is slow. Restarts the one whose lowering removes most of the loss, if any
  /// removes this share.
  bool find_hidden_limit(double share) {
    double least = robust_loss(errors(samples_), profile_fit_options.noise) * (1 - share);
    Knob* found = nullptr;
    double best = 0;
    for (Knob& knob : knobs_) {
      if (knob.report.determined || !knob.is<double>()) continue;
      const double before = knob.get();
      for (int step = 1; step <= 15; ++step) {
        knob.set(before * std::pow(0.9, step));
        const double loss = robust_loss(errors(samples_), profile_fit_options.noise);
        if (loss < least) std::tie(least, found, best) = std::tuple(loss, &knob, knob.get());
      }
      knob.set(before);
    }
    if (found == nullptr) return false;
    found->start = best;
    found->restarted = true;
    return true;
  }

  /// Returns whether any moved.
  bool fit_thresholds() {
    bool moved = false;
    for (Knob& knob : knobs_) {
      if (knob.selects()) moved = fit_threshold(knob) || moved;
    }
    return moved;
  }

  /// A size limit is tried at every measured size; a rate, at steps of a factor of 1.4.
  static std::set<double> trial_values(const Knob& knob, std::span<const Sample> samples) {
    std::set<double> values;
    if (!knob.is<Bytes>()) {
      for (int step = -4; step <= 4; ++step) values.insert(knob.start * std::exp2(step / 2.0));
      return values;
    }
    values.insert(0);
    for (const Sample& sample : samples) values.insert(sample.row->size.real());
    return values;
  }

  bool fit_threshold(Knob& knob) {
    std::vector<Sample> samples = samples_;
    std::erase_if(samples,
                  [&](const Sample& sample) { return !knob.testbeds.contains(sample.testbed); });
    const double before = knob.get();
    const double present = robust_loss(errors(samples), profile_fit_options.noise);
    // A threshold moves only for a gain that noise would not give.
    double least = present - std::max(0.05 * profile_fit_options.noise, 0.01 * present);
    double best = before;
    for (const double value : trial_values(knob, samples)) {
      knob.set(value);
      const double loss = robust_loss(errors(samples), profile_fit_options.noise);
      knob.report.determined = knob.report.determined || loss != present;
      if (loss < least) {
        least = loss;
        best = value;
      }
    }
    knob.set(best);
    return best != before;
  }

  ProgressMeter& progress_;
  std::vector<Sample> samples_;
  std::vector<Knob> knobs_;
};

}  // namespace

std::vector<ProfileSection> parameters_in_use(Testbed& testbed, const Measurement& row,
                                              const FitScope& scope) {
  collectives::CollectiveSettings& settings = testbed.scenario.collectives;
  std::vector<ProfileSection> sections;
  if (scope.gpus) sections.push_back({"", collectives::parameters_of(settings.profile)});
  if (scope.gpus &&
      (collectives::is_engine(settings.library) || row.algorithm.ends_with("_shot"))) {
    sections.push_back(
        {engine_of(testbed), collectives::parameters_of(settings.profile.inference)});
  }
  if (scope.gpus && collectives::pcie_reach(testbed.group.team) != collectives::PcieReach::none)
    sections.push_back({"pcie", collectives::parameters_of(settings.profile.pcie)});
  if (scope.network && testbed.group.team.domain_count() > 1) {
    sections.push_back({name_in(topology::transport_names, testbed.scenario.cluster.transport),
                        collectives::parameters_of(settings.profile.network)});
  }
  return sections;
}

std::vector<FittedValue> fit_profile(Testbeds& testbeds, std::span<const Measurement> rows,
                                     const FitScope& scope, ProgressMeter& progress) {
  return ProfileFit(testbeds, rows, scope, progress).run();
}

}  // namespace weft::analysis
