#include "analysis/study/task.hpp"

#include <algorithm>
#include <filesystem>
#include <new>
#include <set>

#include "analysis/serving/search.hpp"
#include "analysis/study/digest.hpp"
#include "analysis/study/searching.hpp"
#include "core/field.hpp"
#include "core/file_listener.hpp"
#include "core/json.hpp"
#include "core/result_document.hpp"
#include "core/yaml.hpp"
#include "simulation/campaign/campaign.hpp"
#include "simulation/result_fields.hpp"
#include "simulation/serving/document.hpp"
#include "simulation/serving/serve.hpp"
#include "simulation/simulate.hpp"

namespace weft::analysis {
namespace {

constexpr std::array<std::string_view, 4> depth_names{"read", "resolve", "plan", "simulate"};

Value outline_of_result(const simulation::Scenario& scenario) {
  if (scenario.workload.serving) return simulation::serving_outline(scenario);
  simulation::Result blank;
  if (scenario.workload.training) blank.training.emplace();
  if (scenario.campaign) blank.campaign.emplace();
  for (const simulation::Job& job : scenario.jobs) {
    simulation::JobResult& part = blank.jobs.emplace_back();
    if (job.workload.training) part.training.emplace();
  }
  Value outline = result_document(simulation::result_fields(scenario, blank), {});
  // What these hold is known only after a run.
  outline.set("stats", Value::map());
  if (outline.find("backend")->text() == "packet") outline.set("packets", Value::map());
  return outline;
}

/// The outline comes from the scenario's own layout, which a search does not need to be valid.
void plan_service_search(Value document, const TaskOptions& options, Value& answer) {
  std::vector<std::string> warnings;
  Value& outline = answer.set("outline", Value::map());
  try {
    const simulation::Scenario scenario =
        simulation::read_scenario(std::move(document), options.algorithms);
    outline.assign(outline_of_result(scenario));
    outline.set("scenario", Value::map());  // which the search completes
    outline.set("pools", Value::list());
    warnings = scenario.warnings;
  } catch (const InputError& error) {
    warnings.push_back(std::string("only its search can tell whether another layout mends this: ") +
                       error.what());
  }
  answer.set("result", to_json(result_document(Value::map(), warnings)));
}

void run_case(Value document, Depth depth, const TaskOptions& options, Value& answer) {
  const simulation::Scenario scenario =
      simulation::read_scenario(std::move(document), options.algorithms);
  if (depth == Depth::read) return;
  if (depth == Depth::plan) {
    const auto check = scenario.workload.serving ? simulation::check_service : simulation::dry_run;
    answer.set("result",
               to_json(result_document(simulation::scenario_fields(scenario), check(scenario))));
    answer.set("outline", outline_of_result(scenario));
    return;
  }
  answer.set("scenario", to_yaml(scenario.resolved));
  if (depth == Depth::resolve) return;
  if (options.on_partial) options.on_partial(answer);
  if (scenario.workload.serving) {
    const simulation::ServingResult served =
        simulation::serve(scenario, {.on_progress = options.on_progress});
    answer.set("result", to_json(without_details(simulation::serving_document(scenario, served))));
    return;
  }
  const simulation::Result result = simulation::simulate_with_campaign(
      scenario,
      {.on_progress = options.on_progress, .compare_with_best = true, .needs_contention = true});
  answer.set("result", to_json(result_document(simulation::result_fields(scenario, result),
                                               result.warnings)));
}

/// A search only times steps. It runs no campaign, and does not look for what to blame.
void run_winner(const Value& searched, const TaskOptions& options, Value& answer) {
  run_case(*searched.find("scenario"), Depth::simulate, options, answer);
  Value result = from_json(answer.find("result")->text());
  const std::vector<std::string> known = warnings_of(result);
  for (const std::string& warning : warnings_of(searched)) {
    if (std::ranges::count(known, warning) == 0) result.find("warnings")->push(warning);
  }
  answer.set("result", to_json(result));
}

void search_case(Value document, Value settings, Depth depth, const TaskOptions& options,
                 Value& answer) {
  check_searchable(document, settings, options.algorithms);
  if (depth == Depth::plan && is_serving_scenario(document)) {
    plan_service_search(std::move(document), options, answer);
  } else if (depth == Depth::plan) {
    simulation::Scenario setting =
        simulation::read_setting(std::move(document), options.algorithms);
    setting.workload.training.emplace();
    Value& outline = answer.set("outline", outline_of_result(setting));
    outline.set("scenario", Value::map());  // which the search completes
    answer.set("result", to_json(result_document(Value::map(), setting.warnings)));
  } else if (depth == Depth::simulate) {
    if (options.on_partial) options.on_partial(answer);
    const BestLayout best =
        find_best_layout(std::move(document), std::move(settings),
                         {.on_progress = options.on_progress, .algorithms = options.algorithms});
    answer.set("layout", best.layout);
    answer.set("scenario", to_yaml(*best.result.find("scenario")));
    answer.set("result", to_json(best.result));
    if (best.result.find("step_time_s") != nullptr) run_winner(best.result, options, answer);
  }
}

/// Lists in the answer the paths that the scenario names, and any other files that are read.
FileListener::Callback file_lister(Value& answer) {
  return
      [&named = answer.set("files", Value::map()), &others = answer.set("also_read", Value::list()),
       listed = std::set<std::string>()](FileUse use, const std::string& path) mutable {
        if (use == FileUse::named && named.find(path) == nullptr)
          named.set(path, digest_of_path(path));
        const bool is_new = listed.insert(path).second;
        if (use == FileUse::read && is_new) others.push(std::filesystem::absolute(path).string());
      };
}

}  // namespace

Value make_task(Value scenario, Value search, Depth depth) {
  Value task = Value::map();
  task.set("depth", name_in(depth_names, depth));
  task.set("scenario", std::move(scenario));
  if (search.is_map()) task.set("search", std::move(search));
  return task;
}

Value answer_task(Value task, const TaskOptions& options) {
  Value answer = Value::map();
  // Whoever gets the answer judges these files. A refusal here would pass for a fault of the case.
  const FileListener hidden;
  const FileListener lister(file_lister(answer));
  const auto end = [&answer](CaseStatus status, const std::string& error) {
    answer.set("status", name_in(case_status_names, status));
    answer.set("error", error);
  };
  const auto depth = Field(task)["depth"].choice<Depth>(depth_names);
  Value& scenario = Field(task)["scenario"].value();
  try {
    if (Value* search = task.find("search")) {
      search_case(std::move(scenario), std::move(*search), depth, options, answer);
    } else {
      run_case(std::move(scenario), depth, options, answer);
    }
    end(CaseStatus::ok, "");
  } catch (const UnknownKey& error) {
    end(CaseStatus::invalid, error.what());
    answer.set("unknown_key", true);
  } catch (const InputError& error) {
    end(CaseStatus::invalid, error.what());
  } catch (const RunError& error) {
    end(CaseStatus::failed, error.what());
  } catch (const std::bad_alloc&) {
    end(CaseStatus::failed, "out of memory");
  } catch (const std::exception& error) {
    end(CaseStatus::failed,
        std::string("this is a bug in Weft; please report it: ") + error.what());
  }
  return answer;
}

CaseOutcome outcome_of(const Reply& reply) {
  const Value& answer = reply.answer;
  CaseOutcome outcome;
  if (const Value* scenario = answer.find("scenario")) outcome.scenario_yaml = scenario->text();
  if (const Value* files = answer.find("files")) outcome.files = *files;
  if (const Value* others = answer.find("also_read")) outcome.also_read = *others;
  if (reply.loss) {
    outcome.error = *reply.loss;
    return outcome;
  }
  Value status = *answer.find("status");
  outcome.status = Field(status).choice<CaseStatus>(case_status_names);
  outcome.error = answer.find("error")->text();
  outcome.unknown_key = answer.find("unknown_key") != nullptr;
  if (const Value* layout = answer.find("layout")) outcome.layout = *layout;
  if (const Value* outline = answer.find("outline")) outcome.outline = *outline;
  if (const Value* result = answer.find("result")) {
    outcome.result_json = result->text();
    outcome.result = from_json(outcome.result_json);
  }
  return outcome;
}

}  // namespace weft::analysis
