#include "simulation/jobs.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "core/field.hpp"
#include "core/text.hpp"
#include "topology/placement.hpp"
#include "workload/program/kinds.hpp"

namespace weft::simulation {
namespace {

class JobReader {
 public:
  JobReader(const Field& root, Scenario& scenario)
      : root_(root), scenario_(scenario), placer_(scenario.cluster, scenario.simulation.seed) {}

  Job read(const Field& section, const Field& size, Job job) {
    const int gpus =
        size.present() ? size.integer(1, scenario_.cluster.gpus) : scenario_.cluster.gpus;
    job.gpus = placer_.place(section["placement"].or_else("packed"), size, gpus, nodes_taken(job));
    topology::Cluster part = scenario_.cluster;
    part.gpus = gpus;
    job.workload =
        workload::read_workload({section, root_["compute"], part, scenario_.simulation.seed});
    return job;
  }

  Job read_entry(const Field& entry) {
    entry.allow_keys({"name", "gpus", "workload", "start", "after"});
    std::vector<std::string> names;
    for (const Job& earlier : scenario_.jobs) names.push_back(earlier.name);
    Job job{.name = entry["name"].text()};
    if (job.name.empty() || std::ranges::count(names, job.name) > 0) {
      entry["name"].fail("each job needs a name of its own");
    }
    if (entry["start"].present()) job.start = entry["start"].time();
    for (const Field& name :
         entry["after"].present() ? entry["after"].one_or_more() : std::vector<Field>()) {
      const auto found = std::ranges::find(names, name.text());
      if (found == names.end()) name.fail(unknown_name("earlier job", name.text(), names));
      job.after.push_back(static_cast<int>(found - names.begin()));
    }
    if (!entry["gpus"].present()) entry["gpus"].fail("this key is required");
    if (entry["workload"]["gpus"].present())
      entry["workload"]["gpus"].fail("the job's own 'gpus' says this");
    return read(entry["workload"], entry["gpus"], std::move(job));
  }

 private:
  /// A job may reuse the nodes of those that must have ended before it starts.
  [[nodiscard]] std::vector<bool> nodes_taken(const Job& job) const {
    std::set<int> ended(job.after.begin(), job.after.end());
    std::vector<bool> taken(placer_.nodes());
    for (int index = static_cast<int>(scenario_.jobs.size()) - 1; index >= 0; --index) {
      const Job& other = scenario_.jobs[index];
      if (ended.contains(index)) {
        ended.insert(other.after.begin(), other.after.end());
        continue;
      }
      for (const int gpu : other.gpus) taken[placer_.node_of(gpu)] = true;
    }
    return taken;
  }

  const Field& root_;
  Scenario& scenario_;
  topology::Placer placer_;
};

void renumber(workload::Op& op, int first_rank, int first_group, int first_flow) {
  if (auto* call = std::get_if<workload::op::Communicate>(&op.action)) call->group += first_group;
  if (auto* message = std::get_if<workload::op::Message>(&op.action)) message->group += first_group;
  if (auto* flow = std::get_if<workload::op::Flow>(&op.action)) {
    flow->destination += first_rank;
    flow->id += first_flow;
  }
}

/// Adds a job's ranks after those of `all`.
void append(const Job& job, workload::Workload& all) {
  const workload::Workload& own = job.workload;
  const int first_rank = all.ranks();
  const auto first_group = static_cast<int>(all.groups.size());
  for (const int program : own.program_of_rank) {
    all.program_of_rank.push_back(program + static_cast<int>(all.programs.size()));
  }
  for (workload::Program program : own.programs) {
    program.name = fmt::format("{}/{}", job.name, program.name);
    for (workload::Block& block : program.blocks) {
      for (workload::Op& op : block) renumber(op, first_rank, first_group, all.flow_count);
    }
    all.programs.push_back(std::move(program));
  }
  for (workload::GroupFamily family : own.groups) {
    family.job = job.name;
    for (std::vector<int>& group : family.members) {
      for (int& rank : group) rank += first_rank;
    }
    all.groups.push_back(std::move(family));
  }
  all.flow_count += own.flow_count;
  all.description.push_back(fmt::format("{} on {}: {}", job.name, counted(own.ranks(), "GPU"),
                                        own.description.empty() ? "" : own.description.front()));
  for (const std::string& warning : own.warnings) all.warnings.push_back(job.name + ": " + warning);
  all.coordinates = [before = all.coordinates, within = own.coordinates, name = job.name,
                     first_rank](int rank) {
    if (rank < first_rank) return before(rank);
    return within ? fmt::format("{}: {}", name, within(rank - first_rank)) : name;
  };
}

}  // namespace

void read_jobs(const Field& root, Scenario& scenario) {
  JobReader reader(root, scenario);
  if (!root["jobs"].present()) {
    Job job = reader.read(root["workload"], root["workload"]["gpus"], {});
    scenario.workload = std::move(job.workload);
    scenario.placement = std::move(job.gpus);
    return;
  }
  if (root["workload"].present()) root["jobs"].fail("give either 'workload' or 'jobs'");
  for (const Field& entry : root["jobs"].items()) {
    const Job& job = scenario.jobs.emplace_back(reader.read_entry(entry));
    append(job, scenario.workload);
    scenario.placement.insert(scenario.placement.end(), job.gpus.begin(), job.gpus.end());
  }
  if (scenario.jobs.empty()) root["jobs"].fail("list at least one job");
}

}  // namespace weft::simulation
