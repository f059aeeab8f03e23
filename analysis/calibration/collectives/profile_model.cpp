#include "analysis/calibration/collectives/profile_model.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include <fmt/core.h>

#include "analysis/calibration/collectives/cluster_file.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace weft::analysis {

std::set<std::string> distinct(std::span<const Measurement> rows, std::string Measurement::* name) {
  std::set<std::string> names;
  for (const Measurement& row : rows) names.insert(row.*name);
  names.erase("");
  return names;
}

void ProfileModel::refuse(std::string_view why) const {
  throw InputError(fmt::format("{}: there is nothing to fit: {}", first_place_, why));
}

template <class Test>
void ProfileModel::leave_out(std::string_view reason, Test test) {
  const auto count = static_cast<std::int64_t>(std::erase_if(rows_, test));
  if (rows_.empty()) refuse(fmt::format("every row that is left is {}", reason));
  if (count > 0) warnings_.push_back(fmt::format("left out {}: {}", counted(count, "row"), reason));
}

void ProfileModel::select_rows() {
  leave_out("without a time", [](const Measurement& row) { return !row.time; });
  for (const std::string& reason : distinct(rows_, &Measurement::excluded)) {
    leave_out(reason, [&](const Measurement& row) { return row.excluded == reason; });
  }
  leave_out("of one rank, where nothing is sent",
            [](const Measurement& row) { return row.ranks == 1; });

  system_ = start_.preset();
  const std::set<std::string> systems = distinct(rows_, &Measurement::preset);
  if (system_.empty() && systems.size() == 1) system_ = *systems.begin();
  if (systems.contains(system_)) {
    leave_out("of other GPUs than " + system_, [this](const Measurement& row) {
      return !row.preset.empty() && row.preset != system_;
    });
  } else if (!system_.empty() && !systems.empty()) {
    warnings_.push_back(fmt::format("the rows were measured on other GPUs than {}", system_));
  } else if (systems.size() > 1) {
    warnings_.emplace_back(
        "the rows are from several kinds of GPU, so only their transports are fitted; to fit "
        "one kind, give --cluster");
    scope_.gpus = false;
  }
  if (!scope_.gpus) {
    leave_out("within one NVLink domain", [this](const Measurement& row) {
      return start_.of(row).group.team.domain_count() == 1;
    });
  }
}

ProfileModel::ProfileModel(Measurements measured, const TableTask& task, ProgressMeter& progress)
    : task_(task),
      progress_(progress),
      scope_{.gpus = task.only != ProfilePart::network, .network = task.only != ProfilePart::gpus},
      rows_(std::move(measured.rows)),
      warnings_(std::move(measured.warnings)),
      first_place_(rows_.front().where()),
      start_(task.scenario, rows_, task.algorithms) {
  select_rows();
  for (const Measurement& row : rows_) start_.check_units(row);
}

Prediction ProfileModel::predict(std::size_t row) {
  Testbeds& testbeds = fitted_ ? *fitted_ : start_;
  const collectives::Load load = testbeds.plan(rows_[row]);
  const Time time = testbeds.of(rows_[row]).time(load);
  return {time.seconds(), time / rows_[row].time.value_or(Time()) - 1,
          std::string(load.choice.algorithm->name())};
}

void ProfileModel::check_start(std::span<const Prediction> before) {
  // A table this much slower than its preset has the wrong unit.
  constexpr double implausibly_slow = 100;

  if (start_.of(rows_.front()).scenario.collectives.profile.generation ==
      collectives::Generation::ideal) {
    refuse("the ideal cluster has no overheads; start from the preset nearest to the hardware");
  }
  const auto measured = [this](std::size_t i) { return rows_[i].time.value_or(Time()); };
  std::set<std::string> plausible_files;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    if (measured(i).seconds() <= implausibly_slow * before[i].seconds) {
      plausible_files.insert(rows_[i].file);
    }
  }
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    if (plausible_files.contains(rows_[i].file)) continue;
    throw InputError(fmt::format(
        "{}: {} is over {} times the expected {}, like every time in the file. Is it in a "
        "smaller unit than its column's, such as us for ms?",
        rows_[i].where(), to_string(measured(i)), implausibly_slow,
        to_string(Time::from_seconds(before[i].seconds))));
  }
}

std::vector<FittedValue> ProfileModel::fit_to(std::span<const Measurement> rows) {
  Testbeds working(task_.scenario, rows_, task_.algorithms);
  std::vector<FittedValue> values = fit_profile(working, rows, scope_, progress_);
  // Predictions are made from the values as the file will have them.
  fitted_.emplace(with_values(start_.document(), values), rows_, task_.algorithms);
  return values;
}

std::vector<FittedValue> ProfileModel::fit() {
  std::vector<FittedValue> values = fit_to(rows_);
  if (std::ranges::none_of(values, &FittedValue::determined)) {
    refuse("its rows determine no parameter");
  }
  return values;
}

std::vector<Fold> ProfileModel::folds() const {
  if (rows_.size() < 4) return {};
  std::vector<std::size_t> order(rows_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, {}, [this](std::size_t i) { return std::tie(rows_[i].series, rows_[i].size); });
  std::vector<std::size_t> even;
  std::vector<std::size_t> odd;
  for (std::size_t i = 0; i < order.size(); ++i) (i % 2 == 0 ? even : odd).push_back(order[i]);
  return {{even, odd}, {odd, even}};
}

void ProfileModel::fit_fold(std::span<const std::size_t> rows) {
  std::vector<Measurement> seen;
  seen.reserve(rows.size());
  for (const std::size_t row : rows) seen.push_back(rows_[row]);
  fit_to(seen);
}

}  // namespace weft::analysis
