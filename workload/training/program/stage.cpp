#include "workload/training/program/stage.hpp"

#include "workload/training/program/pairing.hpp"
#include "workload/training/program/stage_plan.hpp"

namespace weft::workload {
namespace {

using Call = ProgramWriter::Call;
using Calls = ProgramWriter::Calls;

class StageWriter {
 public:
  StageWriter(LayerShelf& shelf, GroupFamilies& families, int stage, std::string name)
      : shelf_(&shelf),
        stage_(stage),
        plan_(shelf, stage),
        writer_(
            std::move(name), families,
            {plan_.launches_matter(), static_cast<float>(shelf.job().gpu.overlap_sensitivity)}) {}

  Program write() {
    Calls body;
    writer_.append(body, plan_.begin());
    writer_.append(body, plan_.first_gather());
    const Calls passes = write_pipeline(writer_, pipeline_of(*shelf_), stage_,
                                        [&](auto places) { return write_passes(places); });
    body.insert(body.end(), passes.begin(), passes.end());
    body.push_back(writer_.titled(writer_.write(plan_.end()), "optimizer"));
    return writer_.finish(body);
  }

 private:
  int layer_counter(const PassPlace& pass) {
    const Chunk& chunk = plan_.chunk(pass.chunk);
    const bool forward = pass.kind == Pass::Kind::forward;
    const auto [entry, is_new] = counters_.try_emplace({pass.kind, pass.chunk});
    if (is_new) {
      entry->second =
          writer_.add_counter({.name = "layer",
                               .first = chunk.first_layer + (forward ? 0 : chunk.layers - 1),
                               .step = forward ? 1 : -1,
                               .period = chunk.layers});
    }
    return entry->second;
  }

  /// Writes a layer's steps, or two layers' steps merged, the first time that they are needed.
  Call write_work(const models::Steps* work, const models::Steps* paired) {
    const auto [entry, is_new] = work_.try_emplace({work, paired});
    if (is_new)
      entry->second = writer_.write(paired != nullptr ? pair_steps(*work, *paired) : *work);
    return entry->second;
  }

  Call write_passes(std::span<const PassPlace> passes) {
    Calls calls;
    for (const LayerVisit& visit : plan_.visits(passes)) {
      const int counter = passes.size() == 1 ? layer_counter(passes.front()) : -1;
      writer_.append(calls, visit.before);
      if (!visit.work->empty()) {
        calls.push_back(writer_.titled(write_work(visit.work, visit.paired), visit.title,
                                       visit.numbered ? counter : -1));
      }
      writer_.append(calls, visit.after);
    }
    return writer_.sequence(calls);
  }

  const LayerShelf* shelf_;
  int stage_;
  StagePlan plan_;
  ProgramWriter writer_;
  std::map<std::pair<Pass::Kind, int>, int> counters_;
  std::map<std::pair<const models::Steps*, const models::Steps*>, Call> work_;
};

}  // namespace

Program write_stage(LayerShelf& shelf, GroupFamilies& families, int stage, std::string name) {
  return StageWriter(shelf, families, stage, std::move(name)).write();
}

}  // namespace weft::workload
