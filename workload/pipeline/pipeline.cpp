#include "workload/pipeline/pipeline.hpp"

#include <array>
#include <map>

#include "core/field.hpp"

namespace weft::workload {
namespace {

constexpr std::array<std::string_view, 3> pass_titles{"forward", "backward", "weight gradient"};

class PassWriter {
 public:
  PassWriter(ProgramWriter& writer, const Pipeline& pipeline, int stage, const PassWork& work)
      : writer_(&writer), pipeline_(&pipeline), stage_(stage), work_(&work) {}

  /// Counts a pass, and says where it stands among those of its chunk.
  PassPlace place(const Pass& pass) {
    const int index = tally(pass.kind, pass.chunk).passes++;
    return {pass.kind, pass.chunk, index == 0, index == pipeline_->shape.micro_batches - 1,
            pipeline_->variant ? pipeline_->variant(pass.kind, index) : 0};
  }

  ProgramWriter::Call call(const std::vector<PassPlace>& passes) {
    const auto [entry, is_new] = calls_.try_emplace(passes);
    if (is_new) entry->second = write(passes);
    return entry->second;
  }

 private:
  struct Tally {
    int passes = 0;
    int counter = -1;
    int receive_counter = -1;
    int send_counter = -1;
  };

  Tally& tally(Pass::Kind kind, int chunk) { return tallies_[{kind, chunk}]; }

  ProgramWriter::Call counted(ProgramWriter::Call call, std::string_view title, int& counter) {
    if (counter < 0) counter = writer_->add_counter({.name = "micro_batch"});
    return writer_->titled(call, title, counter);
  }

  ProgramWriter::Call numbered(ProgramWriter::Call call, const PassPlace& pass) {
    return counted(call, name_in(pass_titles, pass.kind), tally(pass.kind, pass.chunk).counter);
  }

  ProgramWriter::Call write(const std::vector<PassPlace>& passes) {
    const PipelineShape& shape = pipeline_->shape;
    // Messages lie outside their pass, so each needs its own count of micro-batches.
    ProgramWriter::Calls calls;
    ProgramWriter::Calls after;
    for (const PassPlace& pass : passes) {
      if (pass.kind == Pass::Kind::weight_gradient || shape.stages == 1) continue;
      const bool forward = pass.kind == Pass::Kind::forward;
      const models::Direction direction =
          forward ? models::Direction::forward : models::Direction::backward;
      const int position = pass.chunk * shape.stages + stage_;
      const bool at_input = position == 0;
      const bool at_loss = position == shape.chunks * shape.stages - 1;
      if (!(forward ? at_input : at_loss)) {
        models::Steps receive;
        receive.emplace_back(models::step::Receive{direction, pipeline_->message_size,
                                                   pipeline_->prefetch, pipeline_->slowdown});
        receive += pipeline_->after_receive;
        calls.push_back(
            counted(writer_->write(receive), "", tally(pass.kind, pass.chunk).receive_counter));
      }
      const bool sends = !(forward ? at_loss : at_input);
      models::Steps send;
      send.emplace_back(models::step::EndPass{direction, sends ? pipeline_->message_size : Bytes(),
                                              pipeline_->slowdown});
      after.push_back(counted(writer_->write(send), "", tally(pass.kind, pass.chunk).send_counter));
    }
    // Paired passes are one slice inside another, so that both show their micro-batch.
    ProgramWriter::Call body = numbered((*work_)(passes), passes.back());
    if (passes.size() > 1) body = numbered(writer_->sequence(std::array{body}), passes.front());

    calls.push_back(body);
    calls.insert(calls.end(), after.begin(), after.end());
    return calls.size() == 1 ? body : writer_->sequence(calls);
  }

  ProgramWriter* writer_;
  const Pipeline* pipeline_;
  int stage_;
  const PassWork* work_;
  std::map<std::pair<Pass::Kind, int>, Tally> tallies_;
  std::map<std::vector<PassPlace>, ProgramWriter::Call> calls_;
};

}  // namespace

ProgramWriter::Calls write_pipeline(ProgramWriter& writer, const Pipeline& pipeline, int stage,
                                    const PassWork& work) {
  PassWriter passes(writer, pipeline, stage, work);
  ProgramWriter::Calls calls;
  std::vector<PassPlace> together;
  for (const Pass& pass : pipeline.schedule->order(pipeline.shape, stage)) {
    together.push_back(passes.place(pass));
    if (pass.paired) continue;
    calls.push_back(passes.call(together));
    together.clear();
  }
  return calls;
}

}  // namespace weft::workload
