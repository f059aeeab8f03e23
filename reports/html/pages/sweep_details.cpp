#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "core/text.hpp"
#include "reports/delays.hpp"
#include "reports/html/pages/services.hpp"
#include "reports/html/pages/sweep_cases.hpp"
#include "reports/html/parts.hpp"
#include "reports/text/bottleneck_text.hpp"

namespace weft::reports::html {
namespace {

// These bound what one case adds to the page. Its result has the rest.
constexpr std::size_t most_warnings_of_case = 6;
constexpr std::size_t longest_detail = 500;

Html detail(const std::string& name, const Html& value) {
  return value.empty() ? Html() : tag("dt", name) + tag("dd", value);
}

Html titled(const std::string& heading, const Html& body) {
  return body.empty() ? Html() : tag("div", tag("h3", heading) + body);
}

Html settings_of_case(const Sweep& sweep, const SweptCase& each) {
  Html list;
  for (const std::string& key : sweep.keys) {
    const Data value = each.fields["settings"][key];
    if (value.present()) list += detail(key, shortened(setting_text(value), longest_detail));
  }
  return wrap("dl", "", list + detail("best layout", layout_name(each.fields["layout"])));
}

Html figures_of_case(const SweptCase& each) {
  if (!each.ran()) return {};
  const Data result = each.result();
  Html list = detail(std::string(each.measure.title), tag("b", each.measure.text(result)));
  if (const auto low = result["step_time_low_s"].number()) {
    list += detail("80% range of the step",
                   show(*low, Unit::seconds) + " to " +
                       show(result["step_time_high_s"].number_or_zero(), Unit::seconds));
  }
  list += detail("bottleneck", describe_bottleneck(result));
  if (const auto lost = contention_of(result)) {
    list += detail("lost to contention",
                   lost->is_notable() ? fmt::format("{} ({})", show(lost->seconds, Unit::seconds),
                                                    show(lost->share, Unit::share))
                                      : "none");
  }
  for (const Metric& metric : metrics) {
    if (metric != each.measure) list += detail(std::string(metric.title), metric.text(result));
  }
  for (const Data& job : result["jobs"].items()) {
    list += detail("job " + job["name"].text(),
                   fmt::format("{}, {} its time alone", step_time.text(job),
                               show(job["slowdown"].number_or_zero(), Unit::factor)));
  }
  return tag("dl", list + detail("GPUs", with_commas(result["gpus"].integer())));
}

Html shares_of(const std::vector<Segment>& parts) {
  double whole = 0;
  for (const Segment& part : parts) whole += part.value;
  Html list;
  for (const Segment& part : parts) {
    if (part.value <= 0) continue;
    const Html bar = element(
        "i", {{"class", part.colour}, {"style", "width:" + percent_of(part.value / whole)}});
    list += detail(part.name, tag("span", bar) + show(part.value, Unit::seconds));
  }
  return wrap("dl", "shares", list);
}

Html breakdowns_of_case(const SweptCase& each) {
  const Data result = each.result();
  if (is_service(result)) return titled("The mean request", shares_of(request_segments(result)));
  Html run = titled("The whole run", shares_of(campaign_segments(result)));
  if (!has_breakdown(result)) return run;
  return run +
         titled("The step, along its critical path",
                shares_of(breakdown_segments(result, critical_path))) +
         titled("The step of the busiest rank", shares_of(breakdown_segments(result)));
}

Html standing_of_case(const Sweep& sweep, const SweptCase& each) {
  if (!each.behind) return {};
  const std::string work = describe_work(sweep.works[each.work.value_or(0)]["work"]);
  const std::string among = work.empty() ? "" : " with " + work;
  const bool is_tied = sweep.works[each.work.value_or(0)]["fastest"].value().children().size() > 1;
  if (each.is_fastest)
    return fmt::format("It {} fastest{}. ", is_tied ? "ties as the" : "is the", among);
  return fmt::format("It takes {} the time of the fastest{}. ", show(*each.behind, Unit::factor),
                     among);
}

Html troubles_of_case(const SweptCase& each) {
  const std::string reason = shortened(each.fields["reason"].text(), longest_detail);
  Html warnings;
  std::vector<std::string> texts = each.result()["warnings"].texts();
  if (texts.size() > most_warnings_of_case) {
    texts.resize(most_warnings_of_case);
    texts.back() = "Its result has more.";
  }
  for (const std::string& text : texts) warnings += tag("li", shortened(text, longest_detail));
  const std::string verdict = each.ran() ? "This case: " : capitalised(each.status()) + ": ";
  return (reason.empty() ? Html() : tag("p", "bad", verdict + reason)) +
         wrap("ul", "warnings", warnings);
}

Html files_of_case(const SweptCase& each, const std::string& out, bool has_scenario) {
  const std::filesystem::path folder = std::filesystem::path(out) / each.fields["folder"].text();
  const std::string scenario = folder / "scenario.yaml";
  const std::string command =
      fmt::format("weft run {} --report case.html",
                  shell_word(scenario.starts_with('-') ? "./" + scenario : scenario));
  return titled("Its result",
                each.ran() ? tag("pre", "path", (folder / "result.json").string()) : Html()) +
         titled("To run it again, with a page of its own",
                has_scenario ? tag("pre", "rerun", command) : Html());
}

}  // namespace

Html case_details(const Sweep& sweep) {
  const Data details = sweep.document["details"];
  std::set<std::size_t> rerunnable;
  for (const Data& place : details["unfinished_with_scenario"].items())
    rerunnable.insert(place.integer());
  Html dialogs;
  for (const std::size_t place : sweep.linked()) {
    const SweptCase& each = sweep.cases[place];
    const Html body =
        tag("div", "title",
            tag("h3", each.name()) + element("button", {{"aria-label", "Close"}}, "×")) +
        wrap("p", "", standing_of_case(sweep, each)) + troubles_of_case(each) +
        tag("div", "facts",
            titled("Figures", figures_of_case(each)) +
                titled("Settings", settings_of_case(sweep, each)) + breakdowns_of_case(each)) +
        files_of_case(each, details["folder"].text(), each.ran() || rerunnable.contains(place));
    dialogs +=
        element("dialog", {{"id", fmt::format("case-{}", place)}, {"aria-label", each.name()}},
                tag("div", body)) +
        "\n";
  }
  return dialogs;
}

}  // namespace weft::reports::html
