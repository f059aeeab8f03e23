#include "analysis/compare/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/core.h>

#include "analysis/compare/settings.hpp"
#include "core/text.hpp"
#include "core/text_table.hpp"
#include "core/units.hpp"

namespace weft::analysis {
namespace {

using Unit = HeadlineFigure::Unit;
using Results = std::vector<StoredResult>;

constexpr std::size_t most_settings_in_label = 4;
constexpr std::size_t longest_heading = 20;
constexpr std::size_t longest_value = 40;

/// One figure of every result.
struct Row {
  std::string key;
  std::string title;
  Unit unit = Unit::seconds;
  std::vector<std::optional<double>> values;
};

std::vector<Row> headline_rows(const Results& results) {
  std::vector<Row> rows;
  for (const HeadlineFigure& figure : headline_figures) {
    Row row{std::string(figure.key), std::string(figure.title), figure.unit};
    for (const StoredResult& result : results) row.values.push_back(result.figure(figure.key));
    if (std::ranges::any_of(row.values, [](auto value) { return value.has_value(); }))
      rows.push_back(row);
  }
  return rows;
}

std::vector<Row> breakdown_rows(const Results& results) {
  std::vector<Row> rows;
  for (const StoredResult& source : results) {
    for (const Value& part : source.breakdown().children()) {
      if (std::ranges::count(rows, part.key(), &Row::key) > 0) continue;
      Row& row = rows.emplace_back(Row{part.key(), "  " + part.key()});
      for (const StoredResult& result : results) row.values.emplace_back(result.part(part.key()));
    }
  }
  return rows;
}

struct Change {
  double amount = 0;
  /// Of the first. There is none of zero, unless nothing changed.
  std::optional<double> percent;
};

/// From the first of exactly two results to the second.
std::optional<Change> change_in(const Row& row) {
  const std::optional<double> from = row.values.front();
  const std::optional<double> to = row.values.back();
  if (row.values.size() != 2 || !from || !to) return std::nullopt;
  if (*from == *to) return Change{0, 0};
  const double percent = 100 * (*to - *from) / *from;
  return Change{*to - *from, std::isfinite(percent) ? std::optional(percent) : std::nullopt};
}

void add_changes(const std::vector<Row>& rows, Value& fields) {
  for (const Row& row : rows) {
    const std::optional<Change> change = change_in(row);
    if (!change) continue;
    Value& entry = fields.set(row.key, Value::map());
    entry.set("change", change->amount);
    entry.set("percent", change->percent ? Value(*change->percent) : Value());
  }
}

std::string show(double value, Unit unit) {
  if (unit == Unit::seconds) return to_string(Time::from_seconds(value));
  if (unit == Unit::bytes) return to_string(Bytes::rounded(value));
  if (unit == Unit::fraction) return fmt::format("{:.1f}%", 100 * value);
  return value < 1000 ? fmt::format("{:.4g}", value) : with_commas(std::llround(value));
}

std::string show_amount(double amount, Unit unit) {
  if (amount == 0) return "0";
  if (unit == Unit::fraction) return fmt::format("{:+.1f} points", 100 * amount);
  return (amount < 0 ? "-" : "+") + show(std::abs(amount), unit);
}

/// Without control characters, and cut between characters if it is long.
std::string brief(const Value& value) {
  std::string text = show_setting(value);
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' '; }, ' ');
  if (text.size() <= longest_value) return text;
  std::size_t head = longest_value / 2;
  std::size_t tail = text.size() - head;
  while (head > 0 && (text[head] & 0xc0) == 0x80) --head;
  while ((text[tail] & 0xc0) == 0x80) ++tail;
  return text.substr(0, head) + "..." + text.substr(tail);
}

/// The last part of a key, unless that leaves it unclear.
std::string short_name(const std::string& key, const std::vector<std::string>& keys) {
  const std::vector<std::string_view> path = split(key, '.');
  const bool is_vague = path.back() == "preset" || path.back() == "name" || path.back() == "kind";
  std::string name(path.back());
  if (is_vague && path.size() > 1) name = fmt::format("{}.{}", path[path.size() - 2], name);
  const auto ends_so = [&](const std::string& other) { return other.ends_with("." + name); };
  if (std::ranges::count_if(keys, ends_so) > 1) return key;
  return name.ends_with(".preset") ? name.substr(0, name.rfind('.')) : name;
}

std::vector<std::string> label_results(const Results& results,
                                       const std::vector<std::string>& keys) {
  std::vector<std::string> plain;
  for (const StoredResult& result : results) {
    std::vector<std::string> parts;
    for (const std::string& key :
         std::span(keys).first(std::min(keys.size(), most_settings_in_label))) {
      parts.push_back(short_name(key, keys) + "=" + brief(setting_of(result.scenario(), key)));
    }
    if (keys.size() > parts.size()) parts.emplace_back("...");
    plain.push_back(keys.empty() ? result.file : join(parts));
  }
  std::vector<std::string> labels = plain;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (std::ranges::count(plain, plain[i]) > 1) labels[i] += fmt::format(" ({})", i + 1);
  }
  return labels;
}

/// What would make a difference between the figures misleading.
std::vector<std::string> caveats(const Results& results) {
  std::vector<std::string> warnings;
  std::set<std::string> releases;
  for (const StoredResult& result : results) {
    releases.insert(brief(*result.document.find("weft_version")));
    const Value* fits = result.document.find("fits_in_memory");
    if (fits != nullptr && fits->text() == "false") {
      warnings.push_back(result.file + ": this layout does not fit in memory");
    }
  }
  if (releases.size() > 1) {
    warnings.push_back(
        "the results are from different releases of Weft, whose models may differ: " +
        join(std::vector(releases.begin(), releases.end())));
  }
  return warnings;
}

void add_row(const Row& row, TextTable& table) {
  std::vector<std::string> cells{row.title};
  for (const std::optional<double>& value : row.values)
    cells.push_back(value ? show(*value, row.unit) : "-");
  if (row.values.size() == 2) {
    const std::optional<Change> change = change_in(row);
    cells.push_back(change ? show_amount(change->amount, row.unit) : "");
    cells.push_back(change && change->percent ? fmt::format("{:+.1f}%", *change->percent) : "-");
  }
  table.add(std::move(cells));
}

}  // namespace

ResultComparison compare_results(std::vector<StoredResult> results) {
  ResultComparison comparison{.settings = differing_settings(results),
                              .warnings = caveats(results)};
  comparison.labels = label_results(results, comparison.settings);
  comparison.results = std::move(results);
  return comparison;
}

Value comparison_fields(const ResultComparison& comparison) {
  Value fields = Value::map();
  Value& results = fields.set("results", Value::list());
  for (std::size_t i = 0; const StoredResult& result : comparison.results) {
    Value& entry = results.push(Value::map());
    entry.set("file", result.file);
    entry.set("label", comparison.labels[i++]);
    Value& set = entry.set("set", Value::map());
    for (const std::string& key : comparison.settings)
      set.set(key, setting_of(result.scenario(), key));
    entry.set("result", result.document);
  }
  if (comparison.results.size() == 2) {
    Value& difference = fields.set("difference", Value::map());
    add_changes(headline_rows(comparison.results), difference);
    add_changes(breakdown_rows(comparison.results), difference.set("breakdown_s", Value::map()));
  }
  return fields;
}

std::string describe_comparison(const ResultComparison& comparison) {
  const Results& results = comparison.results;
  std::vector<std::string> headings{""};
  std::string legend;
  const bool numbered = std::ranges::any_of(
      results, [](const StoredResult& result) { return result.file.size() > longest_heading; });
  for (int number = 1; const StoredResult& result : results) {
    if (numbered) legend += fmt::format("({}) {}\n", number, result.file);
    headings.push_back(">" + (numbered ? fmt::format("({})", number++) : result.file));
  }
  if (results.size() == 2) headings.insert(headings.end(), {">difference", ">"});
  TextTable table(headings);
  const auto add_line = [&](std::vector<std::string> cells) {
    cells.resize(headings.size());
    table.add(std::move(cells));
  };
  for (const std::string& key : comparison.settings) {
    std::vector<std::string> cells{key};
    for (const StoredResult& result : results)
      cells.push_back(brief(setting_of(result.scenario(), key)));
    add_line(cells);
  }
  add_line({});
  for (const Row& row : headline_rows(results)) add_row(row, table);
  add_line({});
  add_line({"breakdown"});
  for (const Row& row : breakdown_rows(results)) {
    if (std::ranges::any_of(row.values, [](auto value) { return value != 0; })) add_row(row, table);
  }
  return (numbered ? legend + "\n" : "") + table.str() +
         (comparison.settings.empty() ? "\nNo setting differs.\n" : "");
}

}  // namespace weft::analysis
