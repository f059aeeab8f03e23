#include "analysis/collectives/synthesize.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "analysis/collectives/explain.hpp"
#include "analysis/collectives/link_loads.hpp"
#include "analysis/collectives/testbed.hpp"
#include "collectives/algorithms/registry.hpp"
#include "collectives/files/algorithm_file.hpp"
#include "collectives/files/msccl_write.hpp"
#include "collectives/plan/checker.hpp"
#include "collectives/synthesis/export.hpp"
#include "collectives/synthesis/synthesized.hpp"
#include "core/result_document.hpp"
#include "core/text.hpp"
#include "workload/program/rank_groups.hpp"

namespace weft::analysis {
namespace {

namespace msccl = collectives::msccl;
namespace synthesis = collectives::synthesis;

/// Of all the instances of a program together, which bounds the time spent on trying more.
constexpr int most_messages_tried = 1 << 17;

std::int64_t count_messages(const std::vector<std::vector<collectives::Message>>& steps) {
  return std::ranges::distance(std::views::join(steps));
}

class Synthesizer {
 public:
  Synthesizer(simulation::Scenario setting, int ranks, const SynthesisRequest& request)
      : request_(request),
        collective_{request.operation, request.size},
        testbed_(std::move(setting), workload::all_ranks(ranks)),
        team_(testbed_.group.team) {}

  SynthesisResult run() {
    testbed_.planner.report_to(request_.on_progress);
    if (const auto why = collectives::algorithms::synthesized().obstacle(team_))
      throw InputError(*why);
    const collectives::Rule rule{.algorithm = &collectives::algorithms::synthesized(),
                                 .where = "synthesize"};
    choice_ = testbed_.planner.choose(testbed_.group, collective_, rule);
    SynthesisResult result;
    if (request_.format == SynthesisRequest::Format::msccl) {
      result.file = write_program();
    } else {
      prove();
      if (request_.format == SynthesisRequest::Format::list) result.file = write_list();
    }
    report("timing the schedule");
    result.document = describe(testbed_.planner.plan(testbed_.group, collective_, choice_));
    return result;
  }

 private:
  void report(const std::string& doing) {
    request_.on_progress({.fraction = 1, .describe = [&] { return doing; }, .steps = ++reports_});
  }

  static const synthesis::Synthesized& form_of(const collectives::Algorithm* algorithm) {
    return dynamic_cast<const synthesis::Synthesized&>(*algorithm);
  }

  void prove() {
    report("proving the schedule");
    const collectives::Call call{team_, collective_};
    const auto flaw = collectives::find_flaw(call, choice_.algorithm->schedule(call, 0));
    ensure(!flaw, "a synthesized schedule is right");
  }

  std::string write_list() {
    report("writing the schedule");
    collectives::TransferList list = synthesis::to_list(
        form_of(choice_.algorithm).made_for(team_, collective_), team_, collective_.operation);
    list.protocol = choice_.protocol;
    list.channels = choice_.channels;
    return collectives::to_yaml(list);
  }

  /// A program runs otherwise than a list, so each form is compiled and timed afresh.
  std::string write_program() {
    report("compiling the schedule for MSCCL");
    for (const auto* form : collectives::algorithms::synthesized().forms(team_, collective_))
      try_form(form_of(form));
    if (!program_) {
      throw InputError(fmt::format(
          "no schedule that was found fits MSCCL's runtime, which allows {}; write a list of "
          "transfers instead, to a file whose name ends in .yaml",
          msccl::describe_limits()));
    }
    const auto names_path = [](const msccl::ThreadBlock& block) { return !block.via.empty(); };
    if (std::ranges::any_of(std::views::join(program_->gpus), names_path)) {
      warnings_.emplace_back(
          "some connections name their paths in `via`, which Weft follows but MSCCL's runtime "
          "leaves to the fabric's routing");
    }
    return msccl::to_xml(*program_);
  }

  void try_form(const synthesis::Synthesized& form) try {
    synthesis::Synthesis made = form.made_for(team_, collective_);
    while (!try_list(synthesis::to_list(made, team_, collective_.operation)) && made.copies > 1)
      made = synthesis::synthesize(team_, collective_, {.most_copies = made.copies / 2});
  } catch (const RunError&) {  // it leaves a pair to the fabric, which has no route for it
    if (form.names_paths()) throw;
  }

  /// With ever more instances, while that is quicker. Returns whether it fits at all.
  bool try_list(const collectives::TransferList& list) {
    Time before = Time::never();
    for (int instances = 1;; instances *= 2) {
      const std::optional<msccl::Program> program = msccl::compile(list, instances);
      if (!program) return instances > 1;
      const Time time = try_program(*program);
      if (time > before.scaled(0.99) && instances > 1) return true;
      if (2 * instances * count_messages(list.steps) > most_messages_tried) return true;
      before = time;
    }
  }

  Time try_program(const msccl::Program& program) {
    collectives::TransferList list = msccl::run(program);
    list.protocol.reset();
    const int channels = list.channels.value_or(1);
    // Kept to the end, since the group knows its patterns by their algorithms' addresses.
    const auto& algorithm =
        tried_.emplace_back(collectives::proved_algorithm(std::move(list), "synthesized"));
    Time least = Time::never();
    for (const collectives::Protocol protocol : std::views::reverse(collectives::all_protocols)) {
      const collectives::Choice choice{algorithm.get(), protocol, channels};
      const Time time = testbed_.planner.plan(testbed_.group, collective_, choice).time_alone();
      least = std::min(least, time);
      if (program_ && time >= program_time_.scaled(0.999)) continue;
      program_ = program;
      program_->protocol = protocol;
      program_time_ = time;
      choice_ = choice;
    }
    return least;
  }

  Value describe(const collectives::Load& load) {
    const collectives::Cut cut = collectives::tightest_cut(team_, collective_);
    const collectives::Call call{team_, collective_, choice_.channels};
    const collectives::Schedule schedule = choice_.algorithm->schedule(call, 0);
    const Time time = testbed_.time(load);
    const LinkLoads loads(team_, load, time);

    Value fields = Value::map();
    fields.set("op", to_string(collective_.operation));
    fields.set("ranks", team_.size());
    fields.set("bytes", collective_.size.count());
    fields.set("time_s", time.seconds());
    fields.set("lower_bound_s", cut.time(collective_.size).seconds());
    fields.set("algbw_bytes_per_s", collective_.size.real() / time.seconds());
    fields.set("bottleneck", loads.busiest())
        .set("cut", cut_fields(testbed_.fabric, cut, collective_.size));
    fields.set("protocol", to_string(choice_.protocol));
    fields.set("channels", choice_.channels);
    fields.set("chunks", schedule.chunks);
    fields.set("steps", schedule.steps);
    fields.set("tiers", loads.by_tier());

    std::vector<std::string> warnings = testbed_.warnings();
    std::ranges::move(testbed_.unreached(), std::back_inserter(warnings));
    warnings.insert(warnings.end(), warnings_.begin(), warnings_.end());
    Value document = result_document(fields, warnings);
    Value& details = details_of(document);
    details.set("cluster", topology::describe_cluster(testbed_.scenario.cluster));
    if (request_.for_page) details.set("page", loads.drawing());
    return document;
  }

  const SynthesisRequest& request_;
  collectives::Collective collective_;
  Testbed testbed_;
  const collectives::Team& team_;
  collectives::Choice choice_;
  std::vector<std::string> warnings_;
  std::int64_t reports_ = 0;

  std::vector<std::shared_ptr<const collectives::Algorithm>> tried_;
  std::optional<msccl::Program> program_;  // the quickest so far
  Time program_time_;
};

}  // namespace

SynthesisResult synthesize_collective(simulation::Scenario setting,
                                      const SynthesisRequest& request) {
  const int ranks = setting.cluster.gpus;
  if (ranks < 2) throw InputError("a schedule needs at least 2 GPUs");
  if (request.size == Bytes()) throw InputError("a collective of no bytes needs no schedule");
  if (request.operation == collectives::Operation::sendrecv)
    throw InputError("sendrecv has no schedule to make; `weft collective sendrecv` times it");
  if (!setting.collectives.rules.empty())
    throw InputError(setting.collectives.rules.front().where + ": a synthesis follows no rules");
  return Synthesizer(std::move(setting), ranks, request).run();
}

}  // namespace weft::analysis
