#pragma once

#include <string>

#include "reports/data.hpp"
#include "reports/html/page.hpp"
#include "reports/html/run/recording.hpp"

namespace weft::reports::html {

/// All that is known of one run.
struct Run {
  const simulation::Scenario& scenario;
  const simulation::Result& result;
  /// The fields of its JSON document.
  Data fields;
  const RunRecording& recording;
  /// The trace that was written with it, if any.
  std::string trace_path;

  [[nodiscard]] double share_of_step(Time time) const {
    return result.step_time > Time() ? time / result.step_time : 0;
  }
  /// Flows and several jobs have no one rank whose step tells the story.
  [[nodiscard]] bool has_breakdown() const {
    return result.step_time > Time() && scenario.workload.flow_count == 0 && result.jobs.empty();
  }
  /// "stage 2", or "rank 17" if its program has no name or another rank that is shown has it too.
  [[nodiscard]] std::string name_of(int rank) const;
  /// Where the breakdown puts a group's transfers.
  [[nodiscard]] workload::Part part_of(const std::string& group) const;
  /// What the GPUs have room for, if the workload says.
  [[nodiscard]] const workload::TrainingFacts* memory_facts() const;
};

/// The headline figures, and what bounds the step.
void add_answer(const Run& run, Page& page);
void add_timeline(const Run& run, Page& page);
void add_memory(const Run& run, Page& page);
void add_transfers(const Run& run, Page& page);
void add_links(const Run& run, Page& page);
void add_packets(const Run& run, Page& page);

}  // namespace weft::reports::html
