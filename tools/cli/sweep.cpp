#include "tools/study/sweep.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "core/json.hpp"
#include "core/text.hpp"
#include "tools/cli/common.hpp"
#include "tools/cli/report_file.hpp"
#include "tools/report/html/pages.hpp"
#include "tools/study/process.hpp"
#include "tools/study/progress.hpp"
#include "tools/study/tables.hpp"

namespace weft {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int study_failed = 3;
constexpr int most_workers = 4096;
constexpr int default_tasks = 100;
constexpr std::array<std::string_view, 2> executors{"local", "slurm"};

std::optional<int> count_option(const Arguments& arguments, const std::string& name, int most) {
  if (!arguments.has(name)) return std::nullopt;
  Value count = arguments.value(name);
  return Field(count).integer(1, most);
}

struct Plan {
  std::string out;
  Shard shard;
  std::optional<int> workers;
  /// Set for --executor slurm.
  std::optional<SlurmArray> array;
};

SlurmArray plan_array(const Arguments& arguments, const Study& study, const Plan& plan) {
  SlurmArray array{.command = {weft_program(), "sweep", std::filesystem::absolute(study.path),
                               "--out=" + plan.out},
                   .shards = count_option(arguments, "--tasks", max_cases).value_or(default_tasks),
                   .workers = plan.workers,
                   .sbatch_options = arguments.all("--sbatch")};
  array.shards = std::min(array.shards, static_cast<int>(study.cases.size()));
  for (const std::string& option : array.sbatch_options) check_sbatch_option(option);
  for (const char* option : {"--set", "--backend", "--timeout"}) {
    for (const std::string& value : arguments.all(option)) {
      array.command.push_back(fmt::format("{}={}", option, value));
    }
  }
  return array;
}

Plan read_plan(const Arguments& arguments, const Study& study) {
  Plan plan{.out = arguments.text("--out",
                                  std::filesystem::path(study.path).stem().string() + "-results"),
            .shard = arguments.parsed("--shard", parse_shard, "0/1"),
            .workers = count_option(arguments, "--jobs", most_workers)};
  if (plan.out.empty()) throw InputError("--out: name a folder");
  Value executor = arguments.value("--executor", "local");
  const bool slurm = executors.at(Field(executor).one_of(executors)) == "slurm";
  for (const char* option : {"--tasks", "--sbatch"}) {
    if (arguments.has(option) && !slurm) {
      throw InputError(fmt::format("{} needs --executor slurm", option));
    }
  }
  for (const char* option : {"--shard", "--merge"}) {
    if (arguments.has(option) && slurm) {
      throw InputError(fmt::format("{}: --executor slurm shards and merges by itself", option));
    }
  }
  for (const char* option : {"--shard", "--dry-run", "--jobs", "--timeout"}) {
    if (arguments.has(option) && arguments.has("--merge")) {
      throw InputError(fmt::format("{} has no place beside --merge, which runs nothing", option));
    }
  }
  for (const char* option : {"--shard", "--dry-run"}) {
    if (arguments.has(option) && arguments.has("--report")) {
      throw InputError(
          fmt::format("--report needs every case's result, which {} leaves out", option));
    }
  }
  if (slurm) plan.array = plan_array(arguments, study, plan);
  return plan;
}

Study load(const Arguments& arguments) {
  Study study = read_study(arguments.text("STUDY"));
  apply_overrides(arguments, study.scenario);
  for (const std::string_view assignment : arguments.all("--set")) {
    study.check_not_varied(trim(assignment.substr(0, assignment.find('='))), "--set");
  }
  if (arguments.has("--backend")) study.check_not_varied("simulation.backend", "--backend");
  if (arguments.has("--timeout")) study.timeout = arguments.parsed("--timeout", parse_timeout);
  return study;
}

/// Progress is redrawn on a terminal. A log gets a line a minute.
SweepListener listener_for(Console& console) {
  const auto show = [&console, start = Clock::now(), shown = Clock::now()](
                        std::size_t done, std::size_t total) mutable {
    const bool redraw = console.wants_progress();
    if (!redraw && Clock::now() - shown < 1min) return;
    shown = Clock::now();
    const std::string line = describe_progress(done, total, shown - start);
    redraw ? console.show_progress(line) : console.note(line);
  };
  return {.on_note = [&console](const std::string& line) { console.note(line); },
          .on_progress = show};
}

/// "8 cases: 5 ok, 1 missed an expectation, 2 invalid."
std::string tally(const Summary& summary, std::size_t resumed) {
  std::vector<std::string> parts;
  const auto add = [&parts](std::size_t count, std::string_view what) {
    if (count == 0) return;
    parts.push_back(fmt::format("{} {}", with_commas(static_cast<std::int64_t>(count)), what));
  };
  add(summary.count(CaseStatus::ok) - summary.missed(), "ok");
  add(summary.missed(), "missed an expectation");
  add(summary.count(CaseStatus::invalid), "invalid");
  add(summary.count(CaseStatus::failed), "failed");
  return fmt::format("\n{}{}{}.{}\n", counted(static_cast<std::int64_t>(summary.size()), "case"),
                     parts.empty() ? "" : ": ", join(parts),
                     resumed > 0 ? fmt::format(" {} from an earlier run.",
                                               with_commas(static_cast<std::int64_t>(resumed)))
                                 : "");
}

void execute(const Arguments& arguments, const Plan& plan, const StudyFolder& folder,
             Sweep& sweep) {
  const int workers = plan.workers.value_or(available_cores());
  if (arguments.has("--dry-run")) {
    sweep.dry_run(plan.shard, workers);
  } else if (arguments.has("--merge")) {
    sweep.merge(folder);
  } else if (plan.array) {
    sweep.run_on_slurm(folder, *plan.array);
  } else {
    sweep.run(folder, plan.shard, workers);
  }
}

int sweep(const Arguments& arguments, Console& console) {
  const Study study = load(arguments);
  const Plan plan = read_plan(arguments, study);
  const bool json = arguments.has("--json");
  const bool dry = arguments.has("--dry-run");
  const bool whole = !arguments.has("--shard");
  if (!dry) {
    const std::string line = "Output folder: " + printable(plan.out);
    json ? console.note(line) : console.print(line + "\n\n");
  }

  const StudyFolder folder(study, plan.out);
  ReportFile page(arguments, {"STUDY", "--out"}, {folder.path("results.csv")});
  Summary summary(study, {.whole_results = json, .dry_run = dry});
  Sweep sweep(study, summary, listener_for(console));
  execute(arguments, plan, folder, sweep);

  const Value document = summary.take_document();
  if (whole && !dry) write_summary_files(document, folder);
  for (const Value& warning : document.find("warnings")->children()) console.warn(warning.text());
  console.print(json ? to_json(document)
                     : describe_cases(document) + tally(summary, sweep.resumed()) +
                           (dry ? "Nothing was simulated.\n" : ""));

  // A shard cannot tell either of these from its own cases.
  if (whole) summary.check_expected_fields();
  if (whole && summary.count(CaseStatus::invalid) == summary.size()) {
    throw InputError("every case is invalid; the first: " +
                     document.find("cases")->children().front().find("error")->text());
  }
  if (page.wanted()) page.write(html::sweep_page(document));
  if (whole && !dry)
    console.note("Report: " + printable(arguments.text("--report", folder.path("report.html"))));
  return summary.count(CaseStatus::failed) + summary.missed() > 0 ? study_failed : 0;
}

}  // namespace

Command sweep_command() {
  return {
      .name = "sweep",
      .summary = "Run the many cases of a study, and resume one that was stopped",
      .example = "weft sweep examples/studies/rails.yaml --out rails",
      .options = {{"STUDY", "", "A study file, in YAML or JSON", Option::Count::required},
                  {"--out", "DIR", "The output folder (default: the study's name with -results)"},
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
      .run = sweep};
}

}  // namespace weft
