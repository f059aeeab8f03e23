#include "analysis/study/sweep.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "analysis/study/results_csv.hpp"
#include "analysis/study/threads.hpp"
#include "api/commands/common.hpp"
#include "api/commands/report_file.hpp"
#include "core/cores.hpp"
#include "core/printable.hpp"
#include "core/text.hpp"
#include "core/whole_file.hpp"
#include "core/yaml.hpp"
#include "reports/html/pages.hpp"
#include "reports/text/sweep_text.hpp"

namespace weft::api {
namespace {

constexpr int most_workers = 4096;
constexpr int default_tasks = 100;
constexpr std::array<std::string_view, 2> executors{"local", "slurm"};

struct SweepPlan {
  std::string out;
  std::optional<analysis::Shard> shard;
  std::optional<int> workers;
  /// Set for --executor slurm.
  std::optional<JobArray> array;
};

JobArray plan_array(const Request& request, const analysis::Study& study, const SweepPlan& plan,
                    const Context& context) {
  if (context.slurm == nullptr) {
    throw InputError(
        "--executor: slurm is offered only by the `weft` command and by Python; use those, or "
        "local");
  }
  if (!context.algorithms.empty())
    throw InputError(
        "--executor: Slurm's tasks cannot call your functions; write the algorithms as files");
  if (study.path.empty()) throw InputError("--executor: slurm needs the study in a file");
  JobArray array{
      .arguments = {"sweep", std::filesystem::absolute(study.path), "--out=" + plan.out},
      .shards = count_option(request, "--tasks", analysis::max_cases).value_or(default_tasks),
      .workers = plan.workers,
      .options = request.all("--sbatch")};
  array.shards = std::min(array.shards, static_cast<int>(study.cases.size()));
  for (const std::string& option : array.options) context.slurm->check_option(option);
  for (const char* option : {"--set", "--backend", "--timeout"}) {
    for (const std::string& value : request.all(option)) {
      array.arguments.push_back(fmt::format("{}={}", option, value));
    }
  }
  return array;
}

void refuse_clashing_options(const Request& request, bool slurm) {
  for (const char* option : {"--tasks", "--sbatch"}) {
    if (request.has(option) && !slurm) {
      throw InputError(fmt::format("{} needs --executor slurm", option));
    }
  }
  for (const char* option : {"--shard", "--merge"}) {
    if (request.has(option) && slurm) {
      throw InputError(fmt::format("{}: --executor slurm shards and merges by itself", option));
    }
  }
  for (const char* option : {"--shard", "--dry-run", "--jobs", "--timeout", "--replace"}) {
    if (request.has(option) && request.has("--merge")) {
      throw InputError(fmt::format("{} has no place beside --merge, which runs nothing", option));
    }
  }
  for (const char* option : {"--shard", "--dry-run"}) {
    if (request.has(option) && request.has("--report")) {
      throw InputError(
          fmt::format("--report needs every case's result, which {} leaves out", option));
    }
  }
}

SweepPlan plan_sweep(const Request& request, const analysis::Study& study, const Context& context) {
  SweepPlan plan{.out = request.text(
                     "--out", std::filesystem::path(study.name()).stem().string() + "-results")};
  if (request.has("--shard")) plan.shard = request.parsed("--shard", analysis::parse_shard);
  plan.workers = count_option(request, "--jobs", most_workers);
  if (plan.out.empty()) throw InputError("--out: name a folder");
  Value executor = request.value("--executor", "local");
  const bool slurm = executors.at(Field(executor).one_of(executors)) == "slurm";
  refuse_clashing_options(request, slurm);
  if (slurm) plan.array = plan_array(request, study, plan, context);
  return plan;
}

analysis::Study load_study(const Request& request) {
  Value given = request.value("STUDY");
  analysis::Study study = given.is_map() ? analysis::read_inline_study(std::move(given))
                                         : analysis::read_study(given.text());
  apply_overrides(request, study.scenario);
  for (const std::string_view assignment : request.all("--set")) {
    const std::size_t equals = assignment.find('=');
    study.note_override("--set", trim(assignment.substr(0, equals)),
                        parse_yaml_option(assignment.substr(equals + 1), "--set"));
  }
  if (request.has("--backend")) {
    study.note_override("--backend", "simulation.backend", request.value("--backend"));
  }
  if (request.has("--timeout")) {
    study.timeout = request.parsed("--timeout", analysis::parse_timeout);
  }
  return study;
}

bool lies_within(const std::string& path, const std::string& folder) {
  std::error_code ignored;  // opening the file reports it
  const auto real = [&](const std::string& each) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(each, ignored), ignored)
        .string();
  };
  return real(path).starts_with(real(folder) + "/");
}

/// So that an input among them is refused before the work.
void expect_sweep_outputs(const Request& request, const analysis::StudyFolder& folder,
                          FileLog& files) {
  files.expect_output("the table of results", folder.path(analysis::results_file));
  files.expect_output("the folder's mark", folder.path(analysis::owner_file));
  files.expect_output("the folder's lock", folder.path(analysis::lock_file));
  if (request.has("--report") && lies_within(request.text("--report"), folder.path("cases"))) {
    throw InputError("--report: the folder `cases` is the study's own; write somewhere else");
  }
  const std::string report = folder.path(analysis::report_file);
  if (!request.has("--report") || !same_file(request.text("--report"), report)) {
    files.expect_output("the folder's report", report);
  }
}

/// Takes the summary's document, with the exit status that it earns.
Value conclude_sweep(analysis::Summary& summary, const SweepPlan& plan) {
  Value document = summary.take_document();
  // A shard cannot tell from its own cases that the study is bad.
  const std::optional<std::string> fault = plan.shard ? std::nullopt : summary.fault_of_study();
  if (fault) {
    record_failure(document, {Status::bad_input, {*fault}});
  } else if (summary.count(analysis::CaseStatus::failed) + summary.missed() > 0) {
    record_failure(document, {Status::study_failed});
  }
  return document;
}

/// The places of the cases that have no result, but whose scenario can be run again.
Value unfinished_with_scenario(const Value& document, const analysis::StudyFolder& folder) {
  Value places = Value::list();
  for (std::size_t place = 0; const Value& each : document.find("cases")->children()) {
    if (each.find("result") == nullptr &&
        folder.has(fmt::format("{}/{}", each.find("folder")->text(), analysis::case_scenario)))
      places.push(place);
    ++place;
  }
  return places;
}

void write_summaries(const Request& request, const Value& document,
                     const analysis::StudyFolder& folder, ReportFile& copy,
                     const Context& context) {
  const std::string path = folder.path(analysis::report_file);
  write_file(folder.path(analysis::results_file), analysis::results_csv(document));
  const std::string page = reports::html::sweep_page(document);
  write_file(path, page);
  if (failure_of(document).status == Status::bad_input) return;
  if (copy.wanted()) copy.write(page);
  context.on_note("Report: " + printable(request.text("--report", path)));
}

Value run_sweep(const Request& request, Context& context) {
  const analysis::Study study = load_study(request);
  const SweepPlan plan = plan_sweep(request, study, context);
  const bool dry = request.has("--dry-run");
  const analysis::ThreadExecutor threads(context.algorithms);
  const Executor& executor = context.executor != nullptr ? *context.executor : threads;
  analysis::Summary summary(study, {.whole_results = !context.summary_only, .dry_run = dry});
  analysis::Sweep sweep(study, executor, summary,
                        {.shard = plan.shard,
                         .workers = plan.workers.value_or(available_cores()),
                         .on_note = context.on_note,
                         .on_progress = context.progress(),
                         .stop = context.stop});
  if (dry) {
    sweep.dry_run();
    return conclude_sweep(summary, plan);
  }

  const analysis::StudyFolder folder(
      study, plan.out,
      analysis::digest_of_build(executor, context.algorithms, context.algorithms_may_change));
  expect_sweep_outputs(request, folder, context.files);
  sweep.choose_folder(folder, request.has("--replace"));
  ReportFile page(request, context);
  if (!context.summary_only) context.on_note("Output folder: " + printable(plan.out));
  if (request.has("--merge")) {
    sweep.merge();
  } else if (plan.array) {
    sweep.run_as_job(*context.slurm, *plan.array);
  } else {
    sweep.run();
  }

  Value document = conclude_sweep(summary, plan);
  details_of(document).set("folder", plan.out);
  details_of(document).set("resumed", sweep.resumed());
  details_of(document).set("unfinished_with_scenario", unfinished_with_scenario(document, folder));
  if (!plan.shard) write_summaries(request, document, folder, page, context);
  return document;
}

}  // namespace

Command sweep_command() {
  return {.name = "sweep",
          .summary = "Run the many cases of a study, and resume one that was stopped",
          .example = "weft sweep examples/studies/rails.yaml --out rails",
          .options = {{"STUDY", "", "A study file, in YAML or JSON", Option::Count::required,
                       Option::Kind::document},
                      Option::output("--out", "DIR",
                                     "The output folder (default: the study's name with -results)"),
                      {"--replace", "", "Write over another study's results in that folder"},
                      report_option(),
                      set_option(),
                      backend_option(),
                      {"-j,--jobs", "N", "Cases at once (default: one for each core)"},
                      {"--timeout", "TIME", "Fail a case that takes longer, such as 10min"},
                      {"--dry-run", "", "List and check every case without simulating any"},
                      {"--shard", "I/N", "Run only every Nth case, from I; I counts from 0"},
                      {"--merge", "", "Sum up what the shards have written, and run nothing"},
                      {"--executor", "NAME", "local (the default), or slurm for a job array"},
                      {"--tasks", "N", "Tasks in the job array (default: one a case, up to 100)"},
                      {"--sbatch", "OPTION", "For sbatch, as in --sbatch=--time=60; repeatable",
                       Option::Count::any}},
          .run = run_sweep,
          .describe = reports::describe_sweep};
}

}  // namespace weft::api
