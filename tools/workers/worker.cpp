#include "tools/workers/worker.hpp"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <new>
#include <thread>

#include <fmt/core.h>
#include <sys/prctl.h>

#include "analysis/study/digest.hpp"
#include "analysis/study/searching.hpp"
#include "core/file_listener.hpp"
#include "core/json.hpp"
#include "core/result_document.hpp"
#include "core/yaml.hpp"
#include "reports/text/run_report.hpp"
#include "simulation/simulate.hpp"
#include "tools/workers/message.hpp"

// A request holds `scenario`, `depth` and perhaps `search`. Replies fill in a CaseOutcome bit by
// bit, so that a case that crashes still has its resolved scenario. The last holds `status`.

namespace weft::tools {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int worker_descriptor = 3;

template <class Enum>
Value as_value(Enum value) {
  return static_cast<int>(value);
}

template <class Enum>
Enum as_enum(const Value& value) {
  return static_cast<Enum>(std::stoi(value.text()));
}

Value outline_of_result(const simulation::Scenario& scenario) {
  simulation::Result blank;
  if (scenario.workload.training) blank.training.emplace();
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

void search_case(Value document, Value settings, Depth depth, Value& reply) {
  analysis::check_searchable(document);
  if (depth == Depth::plan) {
    simulation::Scenario setting = simulation::read_setting(std::move(document));
    setting.workload.training.emplace();
    Value& outline = reply.set("outline", outline_of_result(setting));
    outline.set("scenario", Value::map());  // which the search completes
    reply.set("result", to_json(result_document(Value::map(), setting.warnings)));
  } else if (depth == Depth::simulate) {
    const analysis::BestLayout best =
        analysis::find_best_layout(std::move(document), std::move(settings));
    reply.set("layout", best.layout);
    reply.set("scenario", to_yaml(*best.result.find("scenario")));
    reply.set("result", to_json(best.result));
  }
}

void run_case(Value document, Depth depth, const Socket& study, Value& reply) {
  const simulation::Scenario scenario = simulation::read_scenario(std::move(document));
  if (depth == Depth::read) return;
  if (depth == Depth::plan) {
    reply.set("result", to_json(result_document(simulation::scenario_fields(scenario),
                                                simulation::dry_run(scenario))));
    reply.set("outline", outline_of_result(scenario));
    return;
  }
  Value early = Value::map();
  early.set("scenario", to_yaml(scenario.resolved));
  if (!study.send(encode_message(early))) throw RunError("the study has ended");
  const simulation::Result result = simulation::simulate(scenario);
  reply.set("result",
            to_json(result_document(simulation::result_fields(scenario, result), result.warnings)));
}

Value answer(Value request, const Socket& study) {
  Value reply = Value::map();
  Value& files = reply.set("files", Value::map());
  const FileListener listener([&files](FileUse use, const std::string& path) {
    if (use != FileUse::named) return;
    if (files.find(path) == nullptr) files.set(path, analysis::digest_of_path(path));
  });
  const auto end = [&reply](analysis::CaseStatus status, const std::string& error) {
    reply.set("status", as_value(status));
    reply.set("error", error);
  };
  try {
    const auto depth = as_enum<Depth>(*request.find("depth"));
    Value& scenario = *request.find("scenario");
    if (Value* search = request.find("search")) {
      search_case(std::move(scenario), std::move(*search), depth, reply);
    } else {
      run_case(std::move(scenario), depth, study, reply);
    }
    end(analysis::CaseStatus::ok, "");
  } catch (const UnknownKey& error) {
    end(analysis::CaseStatus::invalid, error.what());
    reply.set("unknown_key", true);
  } catch (const InputError& error) {
    end(analysis::CaseStatus::invalid, error.what());
  } catch (const RunError& error) {
    end(analysis::CaseStatus::failed, error.what());
  } catch (const std::bad_alloc&) {
    end(analysis::CaseStatus::failed, "out of memory");
  } catch (const std::exception& error) {
    end(analysis::CaseStatus::failed,
        std::string("this is a bug in Weft; please report it: ") + error.what());
  }
  return reply;
}

/// Returns whether it was the last reply.
bool absorb(const Value& reply, analysis::CaseOutcome& outcome) {
  if (const Value* scenario = reply.find("scenario")) outcome.scenario_yaml = scenario->text();
  if (const Value* layout = reply.find("layout")) outcome.layout = *layout;
  if (const Value* outline = reply.find("outline")) outcome.outline = *outline;
  if (reply.find("status") == nullptr) return false;
  outcome.status = as_enum<analysis::CaseStatus>(*reply.find("status"));
  outcome.error = reply.find("error")->text();
  outcome.unknown_key = reply.find("unknown_key") != nullptr;
  outcome.files = *reply.find("files");
  if (const Value* result = reply.find("result")) {
    outcome.result_json = result->text();
    outcome.result = from_json(outcome.result_json);
  }
  return true;
}

std::string describe_crash(Ending ending) {
  if (ending.signal == 0) return fmt::format("crashed with exit status {}", ending.exit_status);
  return fmt::format("crashed with signal {} ({}){}", ending.signal, strsignal(ending.signal),
                     ending.signal == SIGKILL ? ", as when the machine runs out of memory" : "");
}

}  // namespace

analysis::CaseOutcome Worker::run(const analysis::Case& chosen, Depth depth,
                                  const std::stop_token& stop) {
  Value request = Value::map();
  request.set("depth", as_value(depth));
  if (study_.search != nullptr) request.set("search", analysis::search_for(chosen, *study_.search));
  try {
    request.set("scenario", study_.scenario_of(chosen));
  } catch (const InputError& error) {
    return {.status = analysis::CaseStatus::invalid, .error = error.what(), .unknown_key = true};
  }
  return exchange(request, stop);
}

analysis::CaseOutcome Worker::exchange(const Value& request, const std::stop_token& stop) {
  if (!process_) {
    process_.emplace(std::vector{weft_program(), std::string(worker_argument)},
                     std::vector{worker_descriptor});
  }
  const Socket& socket = process_->socket();
  const Clock::time_point deadline =
      study_.timeout ? Clock::now() + std::chrono::nanoseconds(study_.timeout->picoseconds() / 1000)
                     : Clock::time_point::max();
  analysis::CaseOutcome outcome;
  std::string received;
  bool alive = socket.send(encode_message(request));
  while (alive && !stop.stop_requested() && Clock::now() < deadline) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    if (!socket.wait(std::clamp(left, 0ms, 100ms))) continue;
    alive = socket.receive(received);
    while (const std::optional<Value> reply = take_message(received)) {
      if (absorb(*reply, outcome)) return outcome;
    }
  }
  if (!alive) {
    const Ending ending = process_->wait();
    // Ctrl-C and schedulers signal the study as well, a moment later. That is no fault of the case.
    if (ending.signal == SIGINT || ending.signal == SIGTERM) std::this_thread::sleep_for(2s);
    outcome.error = describe_crash(ending);
  } else if (study_.timeout) {
    outcome.error = "timed out after " + to_string(*study_.timeout);
  }
  process_.reset();
  return outcome;
}

int serve_cases() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const Socket study(worker_descriptor);
  // The study may have died before that took effect, leaving a long case in the socket.
  if (!study.send(encode_message(Value::map()))) return 1;
  for (std::string received; study.receive(received);) {
    while (std::optional<Value> request = take_message(received)) {
      if (!study.send(encode_message(answer(std::move(*request), study)))) return 1;
    }
  }
  return 0;
}

}  // namespace weft::tools
