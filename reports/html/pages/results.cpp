#include "reports/html/pages/results.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"
#include "reports/delays.hpp"
#include "reports/html/pages/services.hpp"
#include "reports/html/parts.hpp"
#include "reports/service_data.hpp"
#include "reports/text/findings_text.hpp"

namespace weft::reports::html {

bool has_breakdown(Data result) {
  return result["breakdown_s"].present() && !result["jobs"].present() &&
         !mean_flow_time.of(result) &&
         result["breakdown_s"]["other"].number() != step_time.of(result);
}

Metric metric_for(std::string_view field) {
  const auto* known = std::ranges::find(metrics, field, &Metric::field);
  if (known != metrics.end()) return *known;
  return field == mean_latency.field ? mean_latency : Metric{field, field};
}

void add_ends(Data document, Page& page) {
  const bool is_sweep = document["cases"].present();
  const std::vector<Data> entries = document[is_sweep ? "cases" : "results"].items();
  const Data work = document["findings"]["works"].first();
  const Metric measure = metric_for(work["measure"].value().text());
  for (const std::string end : {"fastest", "slowest"}) {
    const std::vector<Data> tied = work[end].items();
    if (tied.empty()) continue;
    const Data first = entries.at(tied[0].integer());
    std::string among(measure.title);
    if (end == "fastest" && work["fall_short"].first().present()) among = "within its limits";
    if (work["too_large"].first().present()) among = "that fits";
    page.figure(capitalised(end) + " " + among, measure.text(first["result"]),
                tied.size() > 1 ? counted(std::ssize(tied), is_sweep ? "case" : "result") + " tie"
                                : shortened(first[is_sweep ? "name" : "label"].text(), 60));
  }
}

void conclude_findings(Data document, const std::function<std::string(std::size_t)>& link,
                       Page& page) {
  page.use("cases");
  const TimeWriter write_time = [](double seconds) { return show(seconds, Unit::seconds); };
  for (const Paragraph& paragraph : findings_in_words(document, write_time)) {
    Html words =
        paragraph.subject.empty() ? Html() : tag("span", "subject", paragraph.subject + ": ");
    for (const auto& [text, style, place] : paragraph.phrases) {
      if (style == Phrase::Style::plain) {
        words += text;
      } else if (style == Phrase::Style::gap) {
        words += tag("span", "gap", {});
      } else if (style != Phrase::Style::name) {
        words += tag("b", style == Phrase::Style::bad ? "bad" : "", text);
      } else {
        words +=
            link ? element("a", {{"href", link(place)}}, tag("code", text)) : tag("code", text);
      }
    }
    page.conclude(tag("span", "finding", words));
  }
}

std::string Metric::text(Data result) const {
  const std::optional<double> value = of(result);
  return value ? show(*value, unit()) : "";
}

void add_metric_headings(std::vector<std::string>& headings) {
  for (const Metric& metric : metrics) headings.push_back(capitalised(std::string(metric.title)));
  headings.emplace_back("Limits");
}

void add_metric_cells(Data result, std::vector<Cell>& cells) {
  for (const Metric& metric : metrics) {
    cells.push_back(quantity(metric.of(result), metric.unit()));
    if (metric.field == peak_memory.field && result["fits_in_memory"].is_false())
      cells.back().classes = "bad";
  }
  cells.push_back(verdict_cell(result));
}

Bar step_bar(const std::string& label, Data result, std::string_view parts) {
  if (is_service(result)) return request_bar(label, result);
  Bar bar{label, {{"", "muted", step_time.of(result).value_or(0)}}, step_time.text(result)};
  if (has_breakdown(result)) bar.segments = breakdown_segments(result, parts);
  if (result["fits_in_memory"].is_false()) bar.remark = "does not fit";
  return bar;
}

Bar time_bar(const std::string& label, Data result, const Metric& measure, std::string_view parts) {
  Bar bar = step_bar(label, result, parts);
  if (measure != wall_time) return bar;
  return {label, campaign_segments(result), wall_time.text(result), bar.remark};
}

std::string guide_to_bars(std::span<const Data> entries) {
  const auto shows_a_step = [](Data entry) {
    return has_breakdown(entry["result"]) && !wall_time.of(entry["result"]);
  };
  if (std::ranges::none_of(entries, shows_a_step)) return "";
  return parts_field(entries) == critical_path
             ? "A step is divided along its critical path: the chain "
               "of work, across all GPUs, that sets its length."
             : "A step is divided as its busiest GPU spends it. That "
               "shows where it waits, and not why.";
}

Html largest_part(const std::string& whose, Data result) {
  const double step = step_time.of(result).value_or(0);
  if (!has_breakdown(result) || step <= 0) return {};
  const std::vector<Segment> parts = breakdown_segments(result);
  const auto largest = std::ranges::max_element(parts, {}, &Segment::value);
  return fmt::format("{} step is {} {}.", whose, show(largest->value / step, Unit::share),
                     all_parts.at(largest - parts.begin()).phrase);
}

std::vector<std::string> keys_in(std::span<const Data> entries, std::string_view section) {
  std::vector<std::string> keys;
  for (const Data& entry : entries) {
    for (const Data& item : entry[section].items()) {
      if (std::ranges::count(keys, item.key()) == 0) keys.push_back(item.key());
    }
  }
  return keys;
}

std::string choice_text(Data choice) {
  if (!choice.present() || !choice.value().is_list()) {
    return choice.text() == "embedding_and_loss_count_as_layers" ? "ends count" : choice.text();
  }
  std::vector<std::string> items;
  for (const Data& item : choice.items()) items.push_back(item.text());
  if (items.empty()) return "none";
  if (!to_integer(items[0])) return join(items, "+");
  if (items.size() > 4) items = {items[0], items[1], "…", items.back()};
  return join(items, ", ");
}

std::string layout_name(Data choices) {
  std::vector<std::string> parts;
  for (const Data& choice : choices.items()) {
    const std::string_view key = split(choice.key(), '.').back();
    const std::string text = choice_text(choice);
    if ((text == "1" && key != "replicas") || text == "none" || text == "even") continue;
    if (choice.key().starts_with("workload.prefill.")) {
      parts.push_back(fmt::format("prefill {} {}", key, text));
    } else if (key == "data_parallel") {
      parts.push_back(text);
    } else if (key == "pipeline_layout") {
      parts.push_back("split " + text);
    } else if (text != "true" && text != "false") {
      parts.push_back(fmt::format("{} {}", key == "micro_batch" ? "micro-batch" : key, text));
    }
  }
  return join(parts, " · ");
}

void warn_from(Data document, Page& page) {
  std::vector<std::string> warnings;
  for (const Data& warning : document["warnings"].items()) warnings.push_back(warning.text());
  page.warn(warnings);
}

}  // namespace weft::reports::html
