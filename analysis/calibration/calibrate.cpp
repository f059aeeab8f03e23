#include "analysis/calibration/calibrate.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "analysis/calibration/cluster_file.hpp"
#include "analysis/calibration/errors.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/text_table.hpp"

namespace weft::analysis {
namespace {

/// A table this much slower than its preset has the wrong unit.
constexpr double implausibly_slow = 100;
/// A fit that stays this far out does not describe the table.
constexpr double poor_error = 0.15;

using Rows = std::vector<Measurement>;

/// "Source: a.log (22 rows): NVIDIA H200; NCCL 2.29.2; all_reduce; 8,16 ranks".
std::string describe_source(const std::string& file, const Rows& rows) {
  std::array<std::set<std::string>, 3> facts;
  std::set<int> ranks;
  for (const Measurement& row : rows) {
    if (row.file != file) continue;
    facts[0].insert(row.device);
    facts[1].insert(row.software);
    facts[2].emplace(to_string(row.operation));
    ranks.insert(row.ranks);
  }
  std::string text =
      fmt::format("Source: {} ({}): ", file,
                  counted(std::ranges::count(rows, file, &Measurement::file), "row"));
  for (std::set<std::string>& names : facts) {
    names.erase("");
    if (!names.empty()) text += join(std::vector(names.begin(), names.end())) + "; ";
  }
  return text + format_index_list(std::vector(ranks.begin(), ranks.end())) + " ranks";
}

class Calibrator {
 public:
  Calibrator(std::span<const std::string> paths, const Value& document, FitScope scope)
      : Calibrator(read_measurements(paths), document, scope) {}

  Calibration run() {
    select_rows();
    for (const Measurement& row : rows_) start_.check_units(row);
    std::vector<Predictions> ways{predict(start_, "start_error", "before")};
    refuse_if_implausible(ways.front());

    Testbeds working(document_, rows_);
    const std::vector<FittedValue> values = fit_profile(working, rows_, scope_);
    if (std::ranges::none_of(values, &FittedValue::determined)) {
      refuse("its rows determine no parameter");
    }
    Testbeds fitted(with_values(start_.document(), values), rows_);
    ways.push_back(predict(fitted, "mean_error", "fitted"));
    if (rows_.size() >= 4) ways.push_back(cross_validate());

    const ErrorSummary summary = summarise_errors(rows_, ways);
    if (summary.means[1] > poor_error) {
      warnings_.push_back(fmt::format(
          "the fit is off by {:.0f}% on average; were an algorithm, a protocol or the NICs other "
          "than the tables say? A manifest can state them",
          100 * summary.means[1]));
    }
    for (const std::string& warning :
         topology::cluster_warnings(start_.of(rows_.front()).scenario.cluster)) {
      warnings_.push_back(warning);
    }
    for (const std::string& warning : start_.file_warnings()) warnings_.push_back(warning);
    Calibration calibration{write_cluster_file(describe_cluster(), values, notes(values, summary)),
                            report(values, summary)};
    calibration.report.rows = rows_for_report(ways, fitted);
    return calibration;
  }

 private:
  Calibrator(Measurements measured, const Value& document, FitScope scope)
      : document_(document),
        scope_(scope),
        rows_(std::move(measured.rows)),
        warnings_(std::move(measured.warnings)),
        first_(rows_.front()),
        start_(document, rows_) {}

  [[noreturn]] void refuse(std::string_view why) const {
    throw InputError(fmt::format("{}: there is nothing to fit: {}", first_.where(), why));
  }

  template <class Test>
  void leave_out(std::string_view reason, Test test) {
    const auto count = static_cast<std::int64_t>(std::erase_if(rows_, test));
    if (rows_.empty()) refuse(fmt::format("every row that is left is {}", reason));
    if (count > 0)
      warnings_.push_back(fmt::format("left out {}: {}", counted(count, "row"), reason));
  }

  void select_rows() {
    leave_out("without a time", [](const Measurement& row) { return !row.time; });
    for (const std::string& reason : distinct(&Measurement::excluded)) {
      leave_out(reason, [&](const Measurement& row) { return row.excluded == reason; });
    }
    leave_out("of one rank, where nothing is sent",
              [](const Measurement& row) { return row.ranks == 1; });

    system_ = start_.preset();
    const std::set<std::string> systems = distinct(&Measurement::preset);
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

  /// Except the empty one.
  [[nodiscard]] std::set<std::string> distinct(std::string Measurement::* name) const {
    std::set<std::string> names;
    for (const Measurement& row : rows_) names.insert(row.*name);
    names.erase("");
    return names;
  }

  void refuse_if_implausible(const Predictions& before) {
    if (start_.of(rows_.front()).scenario.collectives.profile.generation ==
        collectives::Generation::ideal) {
      refuse("the ideal cluster has no overheads; start from the preset nearest to the hardware");
    }
    std::map<std::string, std::pair<int, int>> slow_and_all;
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const double ratio = rows_[i].time.value_or(Time()) / before.times[i].value_or(Time());
      slow_and_all[rows_[i].file].first += ratio > implausibly_slow ? 1 : 0;
      slow_and_all[rows_[i].file].second += 1;
    }
    for (const Measurement& row : rows_) {
      if (slow_and_all[row.file].first < slow_and_all[row.file].second) continue;
      throw InputError(fmt::format(
          "{}: {} is over {} times the expected {}, like every time in the file. Is it in a "
          "smaller unit than its column's, such as us for ms?",
          row.where(), to_string(row.time.value_or(Time())), implausibly_slow,
          to_string(start_.predict(row))));
    }
  }

  Predictions predict(Testbeds& testbeds, std::string key, std::string heading) const {
    Predictions predictions{std::move(key), std::move(heading)};
    for (const Measurement& row : rows_) predictions.times.emplace_back(testbeds.predict(row));
    return predictions;
  }

  /// Fits every other size of each curve to predict the rest, and then the other way round.
  [[nodiscard]] Predictions cross_validate() const {
    std::vector<std::size_t> order(rows_.size());
    for (std::size_t i = 0; i < order.size(); ++i) order[i] = i;
    std::ranges::stable_sort(
        order, {}, [this](std::size_t i) { return std::tie(rows_[i].series, rows_[i].size); });

    Predictions predictions{"cross_validated_error", "cross-validated"};
    predictions.times.resize(rows_.size());
    for (const std::size_t fold : {0, 1}) {
      Rows seen;
      for (std::size_t i = fold; i < order.size(); i += 2) seen.push_back(rows_[order[i]]);
      Testbeds testbeds(document_, rows_);
      const std::vector<FittedValue> values = fit_profile(testbeds, seen, scope_);
      Testbeds fitted(with_values(start_.document(), values), rows_);
      for (std::size_t i = 1 - fold; i < order.size(); i += 2) {
        predictions.times[order[i]] = fitted.predict(rows_[order[i]]);
      }
    }
    return predictions;
  }

  /// The starting document, with all that the rows agree on and the range that they cover.
  [[nodiscard]] Value describe_cluster() {
    Value document = start_.document();
    Value& cluster = *document.find("cluster");
    if (system_.empty()) return document;
    cluster.set("preset", system_);
    const Value hardware = stated_hardware(rows_.front());
    for (const Value& entry : hardware.children()) {
      const bool agreed = std::ranges::all_of(rows_, [&](const Measurement& row) {
        const Value other = stated_hardware(row);
        return other.find(entry.key()) == nullptr ||
               other.find(entry.key())->text() == entry.text();
      });
      if (agreed && cluster.find(entry.key()) == nullptr) cluster.set(entry.key(), entry);
    }
    const std::set<std::string> libraries = distinct(&Measurement::library);
    if (libraries.size() == 1 && document.find("collectives")->find("library") == nullptr) {
      document.set_path("collectives.library", *libraries.begin());
    }
    document.set_path("collectives.profile.calibrated.ranks",
                      std::ranges::max(rows_, {}, &Measurement::ranks).ranks);
    document.set_path("collectives.profile.calibrated.size",
                      to_exact_string(std::ranges::max(rows_, {}, &Measurement::size).size));
    return document;
  }

  static std::string undetermined(std::span<const FittedValue> values) {
    std::vector<std::string> names;
    for (const FittedValue& value : values) {
      if (!value.determined) names.push_back(dotted_name(value));
    }
    if (names.empty()) return "";
    return fmt::format("The data cannot determine these, which are left alone: {}.", join(names));
  }

  [[nodiscard]] std::vector<std::string> notes(std::span<const FittedValue> values,
                                               const ErrorSummary& summary) const {
    std::vector<std::string> lines{
        fmt::format("{}, fitted by weft calibrate",
                    !system_.empty() ? "Collectives on " + system_ : std::string("Transports"))};
    for (const std::string& file : distinct(&Measurement::file)) {
      lines.push_back(describe_source(file, rows_));
    }
    lines.push_back(fmt::format("Mean absolute error: {:.1f}%", 100 * summary.means[1]));
    if (summary.means.size() > 2) {
      lines.back() += fmt::format(", or {:.1f}% cross-validated", 100 * summary.means[2]);
    }
    if (const std::string line = undetermined(values); !line.empty()) lines.push_back(line);
    return lines;
  }

  [[nodiscard]] TableReport report(std::span<const FittedValue> values,
                                   const ErrorSummary& summary) const {
    TableReport result{.warnings = warnings_};
    Value& fitted = result.fields.set("parameters", Value::list());
    Value& left = result.fields.set("undetermined", Value::list());
    TextTable table({"parameter", ">before", ">fitted", ""});
    for (const FittedValue& value : values) {
      if (!value.determined) {
        left.push(dotted_name(value));
        continue;
      }
      Value& entry = fitted.push(Value::map());
      entry.set("name", dotted_name(value));
      entry.set("start", value.start);
      entry.set("value", value.value);
      table.add({dotted_name(value), value.start, value.value, value.meaning});
    }
    result.fields.set("summary", summary.fields);
    const std::string alone = undetermined(values);
    result.text = table.str() + "\n" + (alone.empty() ? "" : alone + "\n\n") + summary.text;
    return result;
  }

  [[nodiscard]] std::vector<PredictedRow> rows_for_report(std::span<const Predictions> ways,
                                                          Testbeds& fitted) const {
    std::vector<PredictedRow> rows;
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const auto seconds = [&](std::size_t way) {
        return ways[way].times[i].value_or(Time()).seconds();
      };
      PredictedRow& row = rows.emplace_back(for_report(rows_[i]));
      row.algorithm = fitted.plan(rows_[i]).choice.algorithm->name();
      row.before_s = seconds(0);
      row.predicted_s = seconds(1);
      if (ways.size() > 2) row.held_out_s = seconds(2);
    }
    return rows;
  }

  const Value& document_;
  FitScope scope_;
  Rows rows_;
  std::vector<std::string> warnings_;
  Measurement first_;
  Testbeds start_;
  std::string system_;  // the preset; empty if there are several
};

}  // namespace

Calibration calibrate_collectives(std::span<const std::string> paths, const Value& document,
                                  FitScope scope) {
  return Calibrator(paths, document, scope).run();
}

}  // namespace weft::analysis
