#include "analysis/study/sweep.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "analysis/study/progress.hpp"
#include "analysis/study/tables.hpp"
#include "api/commands/common.hpp"
#include "api/commands/report_file.hpp"
#include "core/cores.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "reports/html/pages.hpp"
#include "tools/workers/process.hpp"

namespace weft::api {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int most_workers = 4096;
constexpr int default_tasks = 100;
constexpr std::array<std::string_view, 2> executors{"local", "slurm"};

std::optional<int> count_option(const Request& request, const std::string& name, int most) {
  if (!request.has(name)) return std::nullopt;
  Value count = request.value(name);
  return Field(count).integer(1, most);
}

struct Plan {
  std::string out;
  analysis::Shard shard;
  std::optional<int> workers;
  /// Set for --executor slurm.
  std::optional<tools::SlurmArray> array;
};

tools::SlurmArray plan_array(const Request& request, const analysis::Study& study,
                             const Plan& plan) {
  tools::SlurmArray array{
      .command = {tools::weft_program(), "sweep", std::filesystem::absolute(study.path),
                  "--out=" + plan.out},
      .shards = count_option(request, "--tasks", analysis::max_cases).value_or(default_tasks),
      .workers = plan.workers,
      .sbatch_options = request.all("--sbatch")};
  array.shards = std::min(array.shards, static_cast<int>(study.cases.size()));
  for (const std::string& option : array.sbatch_options) tools::check_sbatch_option(option);
  for (const char* option : {"--set", "--backend", "--timeout"}) {
    for (const std::string& value : request.all(option)) {
      array.command.push_back(fmt::format("{}={}", option, value));
    }
  }
  return array;
}

Plan read_plan(const Request& request, const analysis::Study& study) {
  Plan plan{
      .out = request.text("--out", std::filesystem::path(study.path).stem().string() + "-results"),
      .shard = request.parsed("--shard", analysis::parse_shard, "0/1"),
      .workers = count_option(request, "--jobs", most_workers)};
  if (plan.out.empty()) throw InputError("--out: name a folder");
  Value executor = request.value("--executor", "local");
  const bool slurm = executors.at(Field(executor).one_of(executors)) == "slurm";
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
  for (const char* option : {"--shard", "--dry-run", "--jobs", "--timeout"}) {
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
  if (slurm) plan.array = plan_array(request, study, plan);
  return plan;
}

analysis::Study load_study(const Request& request) {
  analysis::Study study = analysis::read_study(request.text("STUDY"));
  apply_overrides(request, study.scenario);
  for (const std::string_view assignment : request.all("--set")) {
    study.check_not_varied(trim(assignment.substr(0, assignment.find('='))), "--set");
  }
  if (request.has("--backend")) study.check_not_varied("simulation.backend", "--backend");
  if (request.has("--timeout"))
    study.timeout = request.parsed("--timeout", analysis::parse_timeout);
  return study;
}

analysis::SweepListener listener_for(const Context& context) {
  const auto show = [tell = context.progress(), start = Clock::now()](std::size_t done,
                                                                      std::size_t total) {
    tell(
        {.fraction = total > 0 ? static_cast<double>(done) / static_cast<double>(total) : 1,
         .describe = [&] { return analysis::describe_progress(done, total, Clock::now() - start); },
         .worth_logging = true});
  };
  return {.on_note = context.on_note, .on_progress = show};
}

/// "8 cases: 5 ok, 1 missed an expectation, 2 invalid."
std::string tally(const analysis::Summary& summary, std::size_t resumed) {
  std::vector<std::string> parts;
  const auto add = [&parts](std::size_t count, std::string_view what) {
    if (count == 0) return;
    parts.push_back(fmt::format("{} {}", with_commas(static_cast<std::int64_t>(count)), what));
  };
  add(summary.count(analysis::CaseStatus::ok) - summary.missed(), "ok");
  add(summary.missed(), "missed an expectation");
  add(summary.count(analysis::CaseStatus::invalid), "invalid");
  add(summary.count(analysis::CaseStatus::failed), "failed");
  return fmt::format("\n{}{}{}.{}\n", counted(static_cast<std::int64_t>(summary.size()), "case"),
                     parts.empty() ? "" : ": ", join(parts),
                     resumed > 0 ? fmt::format(" {} from an earlier run.",
                                               with_commas(static_cast<std::int64_t>(resumed)))
                                 : "");
}

void execute(const Request& request, const Plan& plan, const analysis::StudyFolder& folder,
             analysis::Sweep& sweep) {
  const int workers = plan.workers.value_or(available_cores());
  if (request.has("--dry-run")) {
    sweep.dry_run(plan.shard, workers);
  } else if (request.has("--merge")) {
    sweep.merge(folder);
  } else if (plan.array) {
    sweep.run_on_slurm(folder, *plan.array);
  } else {
    sweep.run(folder, plan.shard, workers);
  }
}

Value run_sweep(const Request& request, Context& context) {
  const analysis::Study study = load_study(request);
  const Plan plan = read_plan(request, study);
  const bool dry = request.has("--dry-run");
  const bool whole = !request.has("--shard");
  if (!dry) context.on_note("Output folder: " + analysis::printable(plan.out));

  const analysis::StudyFolder folder(study, plan.out);
  context.files.expect_output("the table of results", folder.path("results.csv"));
  ReportFile page(request);
  analysis::Summary summary(study, {.whole_results = true, .dry_run = dry});
  analysis::Sweep sweep(study, summary, listener_for(context));
  execute(request, plan, folder, sweep);

  const Value document = summary.take_document();
  if (whole && !dry) analysis::write_summary_files(document, folder);
  Value result = document;
  details_of(result).set("text", analysis::describe_cases(document) +
                                     tally(summary, sweep.resumed()) +
                                     (dry ? "Nothing was simulated.\n" : ""));

  try {
    // A shard cannot tell either of these from its own cases.
    if (whole) summary.check_expected_fields();
    if (whole && summary.count(analysis::CaseStatus::invalid) == summary.size()) {
      throw InputError("every case is invalid; the first: " +
                       document.find("cases")->children().front().find("error")->text());
    }
  } catch (const InputError& error) {
    record_failure(result, {Status::bad_input, {error.what()}});
    return result;
  }
  if (page.wanted()) page.write(reports::html::sweep_page(document));
  if (whole && !dry)
    context.on_note("Report: " +
                    analysis::printable(request.text("--report", folder.path("report.html"))));
  if (summary.count(analysis::CaseStatus::failed) + summary.missed() > 0)
    record_failure(result, {Status::study_failed});
  return result;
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
          .describe = ready_text};
}

}  // namespace weft::api
