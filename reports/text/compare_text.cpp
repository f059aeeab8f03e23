#include "reports/text/compare_text.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "core/printable.hpp"
#include "core/text.hpp"
#include "core/text_table.hpp"
#include "reports/data.hpp"
#include "reports/delays.hpp"
#include "reports/service_data.hpp"
#include "reports/text/bottleneck_text.hpp"
#include "reports/text/findings_text.hpp"
#include "reports/text/report_line.hpp"

namespace weft::reports {
namespace {

struct ComparedFigure {
  enum class Unit : std::uint8_t { seconds, long_seconds, bytes, fraction, count };
  std::string_view field;
  std::string_view title;
  Unit unit = Unit::seconds;

  [[nodiscard]] std::string show(double value) const {
    if (unit == Unit::seconds) return to_string(Time::from_seconds(value));
    if (unit == Unit::long_seconds) return describe_long_seconds(value);
    if (unit == Unit::bytes) return to_string(Bytes::rounded(value));
    if (unit == Unit::fraction) return fmt::format("{:.1f}%", 100 * value);
    return value < 1000 ? fmt::format("{:.4g}", value) : with_commas(std::llround(value));
  }

  [[nodiscard]] std::string show_change(double amount) const {
    if (amount == 0) return "0";
    if (unit == Unit::fraction) return fmt::format("{:+.1f} points", 100 * amount);
    return (amount < 0 ? "-" : "+") + show(std::abs(amount));
  }
};

constexpr auto compared_figures = std::to_array<ComparedFigure>({
    {"wall_time_s", "time to train", ComparedFigure::Unit::long_seconds},
    {"goodput", "goodput", ComparedFigure::Unit::fraction},
    {"interruptions", "interruptions", ComparedFigure::Unit::count},
    {"step_time_s", "step time", ComparedFigure::Unit::seconds},
    {"step_time_low_s", "  80% range from", ComparedFigure::Unit::seconds},
    {"step_time_high_s", "  to", ComparedFigure::Unit::seconds},
    {"lost_to_contention_s", "lost to contention", ComparedFigure::Unit::seconds},
    {"tokens_per_s_per_gpu", "tokens/s/GPU", ComparedFigure::Unit::count},
    {"mfu", "MFU", ComparedFigure::Unit::fraction},
    {"peak_memory_bytes", "peak memory", ComparedFigure::Unit::bytes},
    {"mean_flow_time_s", "mean flow time", ComparedFigure::Unit::seconds},
    {"ttft_s.mean", "TTFT mean", ComparedFigure::Unit::seconds},
    {"ttft_s.p99", "  p99", ComparedFigure::Unit::seconds},
    {"tpot_s.mean", "TPOT mean", ComparedFigure::Unit::seconds},
    {"tpot_s.p99", "  p99", ComparedFigure::Unit::seconds},
    {"latency_s.mean", "latency mean", ComparedFigure::Unit::seconds},
    {"latency_s.p99", "  p99", ComparedFigure::Unit::seconds},
    {"output_tokens_per_s", "output tokens/s", ComparedFigure::Unit::count},
    {"output_tokens_per_s_per_gpu", "  a GPU", ComparedFigure::Unit::count},
    {"goodput_per_s", "goodput/s", ComparedFigure::Unit::count},
    {"cost_per_million_tokens", "cost/Mtoken", ComparedFigure::Unit::count},
    {"cost", "cost", ComparedFigure::Unit::count},
    {"power_w", "watts", ComparedFigure::Unit::count},
    {"energy_per_token_j", "joules/token", ComparedFigure::Unit::count},
});

/// A column for each result, and for exactly two their difference.
class ComparisonTable {
 public:
  explicit ComparisonTable(Data comparison)
      : results_(comparison["results"].items()), difference_(comparison["difference"]) {
    for (const Data& key : comparison["details"]["settings"].items()) {
      std::vector<std::string> cells = key.texts();
      cells.insert(cells.begin(), key.key());
      rows_.push_back(std::move(cells));
    }
    rows_.emplace_back();
    add_headlines();
    add_words("limits", service_verdict);
    add_words("bottleneck", describe_bottleneck);
    rows_.emplace_back();
    const bool serves = is_service(results_.front()["result"]);
    rows_.push_back({serves ? "the mean request" : "breakdown"});
    add_parts(serves ? "request_breakdown_s" : "breakdown_s");
    if (parts_field(results_) != critical_path || serves) return;
    rows_.emplace_back();
    rows_.push_back({"critical path"});
    add_parts("critical_path_s");
  }

  [[nodiscard]] std::string str() const {
    constexpr std::size_t longest_heading = 20;
    const bool by_number = std::ranges::any_of(
        results_, [](Data entry) { return entry["file"].text().size() > longest_heading; });
    std::vector<std::string> headings{""};
    std::string legend;
    for (const Data& entry : results_) {
      const std::string number = fmt::format("({})", headings.size());
      legend += fmt::format("{} {}\n", number, entry["file"].text());
      headings.push_back(">" + (by_number ? number : entry["file"].text()));
    }
    if (difference_.present()) headings.insert(headings.end(), {">difference", ">"});
    TextTable table(headings);
    for (std::vector<std::string> cells : rows_) {
      cells.resize(headings.size());
      table.add(std::move(cells));
    }
    return (by_number ? legend + "\n" : "") + table.str();
  }

 private:
  using Values = std::vector<std::optional<double>>;

  void add_headlines() {
    for (const ComparedFigure& figure : compared_figures) {
      Values values;
      for (const Data& entry : results_)
        values.push_back(entry["result"].at(figure.field).number());
      if (std::ranges::any_of(values, [](auto value) { return value.has_value(); }))
        add_row(figure, values, difference_.at(figure.field));
    }
  }

  void add_words(const char* title, std::string (*words_for)(Data)) {
    std::vector<std::string> cells{title};
    for (const Data& entry : results_) cells.push_back(printable(words_for(entry["result"])));
    if (std::ranges::count(cells, "") < std::ssize(results_)) rows_.push_back(std::move(cells));
  }

  void add_parts(std::string_view breakdown) {
    std::vector<std::string> parts;
    for (const Data& entry : results_) {
      for (const Data& part : entry["result"][breakdown].items()) {
        if (std::ranges::count(parts, part.key()) == 0) parts.push_back(part.key());
      }
    }
    for (const std::string& part : parts) {
      Values values;
      for (const Data& entry : results_)
        values.emplace_back(entry["result"][breakdown][part].number_or_zero());
      if (std::ranges::any_of(values, [](auto value) { return value != 0; }))
        add_row({part, "  " + part}, values, difference_[breakdown][part]);
    }
  }

  void add_row(const ComparedFigure& figure, const Values& values, Data change) {
    std::vector<std::string>& cells = rows_.emplace_back(1, std::string(figure.title));
    for (const std::optional<double>& value : values)
      cells.push_back(value ? figure.show(*value) : "-");
    if (!difference_.present()) return;
    const std::optional<double> percent = change["percent"].number();
    cells.push_back(change.present() ? figure.show_change(change["change"].number_or_zero()) : "");
    cells.push_back(
        percent
            ? fmt::format("{:+.1f}%", *percent)
            : (figure.field.ends_with("_low_s") || figure.field.ends_with("_high_s") ? "" : "-"));
  }

  std::vector<Data> results_;
  Data difference_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace

std::string describe_ties(Data comparison) {
  constexpr std::size_t most_named = 10;
  const std::vector<Data> results = comparison["results"].items();
  const std::vector<Data> ties = comparison["ties"].items();
  if (ties.empty()) return "";
  if (ties.size() == results.size() * (results.size() - 1) / 2)
    return "These step times cannot be told apart, within the model's error.";
  std::vector<std::string> pairs;
  for (const Data& tie : std::span(ties).first(std::min(most_named, ties.size()))) {
    const std::vector<Data> pair = tie.items();
    pairs.push_back(results.at(pair.front().integer())["file"].text() + " and " +
                    results.at(pair.back().integer())["file"].text());
  }
  if (ties.size() > most_named)
    pairs.push_back(counted(std::ssize(ties) - std::ssize(pairs), "more pair"));
  return fmt::format("These cannot be told apart, within the model's error: {}.",
                     join(pairs, "; "));
}

std::string describe_comparison(const Value& document) {
  const Data comparison(document);
  const bool any_differs = comparison["details"]["settings"].first().present();
  const std::string remark = any_differs ? describe_ties(comparison) : "No setting differs.";
  std::string findings = describe_findings(comparison);
  if (remark.empty() && !findings.empty()) findings.pop_back();
  return ComparisonTable(comparison).str() + "\n" + findings +
         (remark.empty() ? "" : remark + "\n") + report_line(comparison);
}

}  // namespace weft::reports
