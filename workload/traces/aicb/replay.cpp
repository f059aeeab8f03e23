// Turns an AICB workload into one program for each pipeline stage.

#include <algorithm>
#include <ranges>
#include <set>

#include <fmt/core.h>

#include "core/text.hpp"
#include "workload/pipeline/pipeline.hpp"
#include "workload/program/kinds.hpp"
#include "workload/traces/aicb/astra_pass.hpp"

namespace weft::workload {
namespace {

using Rows = std::span<const AicbRow>;

/// The file's rows by when they run.
struct Sections {
  Rows opening;  ///< The step's parameter and gradient exchanges.
  std::vector<Rows> micro_batches;
  Rows closing;  ///< The loss and the optimizer.
};

bool opens_step(const AicbRow& row) {
  return row.name.starts_with("grad_") || row.name.starts_with("moe_grad_") ||
         row.name == "layernorm" || row.name == "embedding_grads";
}

bool closes_step(const AicbRow& row) {
  return row.name.starts_with("cross_entropy") || row.name.starts_with("optimizer");
}

/// Equally many rows with the same names, or nothing. Their times may differ.
std::vector<Rows> split_evenly(Rows rows, std::size_t parts) {
  const std::size_t length = rows.size() / parts;
  std::vector<Rows> pieces;
  for (std::size_t i = 0; i < parts && length > 0; ++i) {
    pieces.push_back(rows.subspan(i * length, length));
    if (!std::ranges::equal(pieces.front(), pieces.back(), {}, &AicbRow::name, &AicbRow::name))
      return {};
  }
  return pieces;
}

Sections find_sections(const AicbFile& file) {
  const Rows all = file.rows;
  const Rows opening(all.begin(), std::ranges::find_if_not(all, opens_step));
  Rows middle = all.subspan(opening.size());
  while (!middle.empty() && closes_step(middle.back())) middle = middle.first(middle.size() - 1);

  // A row left over, such as a lone `embedding_norm`, belongs with the loss.
  if (auto pieces = split_evenly(middle, file.micro_batches); !pieces.empty()) {
    const Rows closing = all.subspan(opening.size() + pieces.size() * pieces.front().size());
    return {opening, std::move(pieces), closing};
  }
  // Without a pipeline, one long pass takes as long as many short ones.
  if (file.pp == 1) return {opening, {middle}, all.subspan(opening.size() + middle.size())};
  throw InputError(fmt::format(
      "{}: a pipeline needs ga = {} micro-batches between the gradient rows and "
      "the loss, but "
      "the {} from row {} on do not repeat their names so often",
      file.path, file.micro_batches, counted(std::ssize(middle), "row"), opening.size() + 1));
}

/// The file does not say what kind of kernel a time belongs to.
Program without_categories(Program program) {
  for (Block& block : program.blocks) {
    for (Op& op : block) {
      if (auto* kernel = std::get_if<op::Compute>(&op.action)) kernel->category = 0;
    }
  }
  return program;
}

class StageWriter {
 public:
  StageWriter(const AicbFile& file, const models::Layout& layout, GroupFamilies& families,
              int stage)
      : file_(&file),
        layout_(layout),
        stage_(stage),
        writer_(fmt::format("stage {}", stage), families, {}) {}

  Program write(const Sections& sections, const Pipeline& pipeline) {
    ProgramWriter::Calls body;
    writer_.append(body, forward(sections.opening));
    const ProgramWriter::Calls passes =
        write_pipeline(writer_, pipeline, stage_, [&](std::span<const PassPlace> places) {
          const PassPlace& place = places.front();
          return writer_.write(pass(sections.micro_batches[place.variant], place, pipeline));
        });
    body.insert(body.end(), passes.begin(), passes.end());

    models::Steps end = forward(sections.closing) + backward(sections.closing, true);
    end += backward(sections.opening, true);
    for (const models::Axis axis : unawaited_) end.emplace_back(models::step::Finish{axis});
    writer_.append(body, end);
    return without_categories(writer_.finish(body));
  }

 private:
  models::Steps pass(Rows micro_batch, const PassPlace& place, const Pipeline& pipeline) {
    const auto edge = [&](int chunk) { return micro_batch.size() * chunk / pipeline.shape.chunks; };
    const Rows rows =
        micro_batch.subspan(edge(place.chunk), edge(place.chunk + 1) - edge(place.chunk));
    if (place.kind == Pass::Kind::forward) return forward(rows);
    if (place.kind == Pass::Kind::backward) return backward(rows, !place.defers);
    models::Steps steps;
    for (const AicbRow& row : std::views::reverse(rows)) steps += weight_gradient(row);
    return steps;
  }

  [[nodiscard]] models::Steps forward(Rows rows) const {
    models::Steps steps;
    for (const AicbRow& row : rows) steps += run(row.name, row.forward);
    return steps;
  }

  models::Steps backward(Rows rows, bool with_weights) {
    models::Steps steps;
    for (const AicbRow& row : std::views::reverse(rows)) {
      const std::ptrdiff_t index = &row - file_->rows.data();
      steps += forward(Rows(file_->rows).subspan(index - row.recomputed_rows, row.recomputed_rows));
      steps += run(row.name + " dgrad", row.input_gradient);
      if (with_weights) steps += weight_gradient(row);
    }
    return steps;
  }

  /// Nothing before the end of the step needs a weight gradient's collective.
  models::Steps weight_gradient(const AicbRow& row) {
    const AicbWork& work = row.weight_gradient;
    if (work.collective && moves_data(work, layout_)) unawaited_.insert(work.collective->axis);
    return start(row.name + " wgrad", work);
  }

  [[nodiscard]] models::Steps start(const std::string& name, const AicbWork& work) const {
    models::Steps steps;
    if (work.compute > Time())
      steps.emplace_back(models::step::Kernel{.name = name, .duration = work.compute});
    if (work.collective && moves_data(work, layout_)) {
      const auto [operation, axis, size] = *work.collective;
      steps.emplace_back(
          models::step::Start{.name = name, .axis = axis, .operation = operation, .size = size});
    }
    return steps;
  }

  [[nodiscard]] models::Steps run(const std::string& name, const AicbWork& work) const {
    models::Steps steps = start(name, work);
    if (work.collective && moves_data(work, layout_))
      steps.emplace_back(models::step::Finish{work.collective->axis});
    return steps;
  }

  const AicbFile* file_;
  models::Layout layout_;
  int stage_;
  ProgramWriter writer_;
  std::set<models::Axis> unawaited_;
};

/// The first micro-batch that equals the n-th to run. Backward passes go up the file.
int first_equal(const std::vector<Rows>& micro_batches, Pass::Kind kind, int n) {
  const Rows rows = kind == Pass::Kind::forward ? micro_batches[n] : micro_batches.rbegin()[n];
  const auto first = std::ranges::find_if(
      micro_batches, [&](Rows other) { return std::ranges::equal(other, rows); });
  return static_cast<int>(first - micro_batches.begin());
}

enum class Simulator : std::uint8_t { simai, astra_sim };
constexpr std::array<std::string_view, 2> simulator_names{"simai", "astra_sim"};

struct AicbKeys : WorkloadKeys<> {
  Key<Simulator> written_for =
      add("written_for", type::choice<Simulator>(simulator_names),
          "Whose conventions the file follows; by default as its header suggests");
  Key<std::string> file = add("file", type::path(), "A workload in AICB's format");
  Key<Field> schedule = add("schedule", schedule_type(), schedule_help);
  Key<int> vp = add("vp", type::integer(1).or_else(1),
                    "Virtual stages: chunks of the model on each pipeline stage");
};

Pipeline read_pipeline(const Field& section, const AicbFile& file, const Sections& sections) {
  const std::vector<Rows>& micro_batches = sections.micro_batches;
  const int count = static_cast<int>(micro_batches.size());
  const auto& keys = keys_of<AicbKeys>();
  const Field vp = keys.vp.entry().in(section);
  const int chunks = vp.integer(1, std::max(1, static_cast<int>(micro_batches.front().size())));
  if (chunks > 1 && (file.pp == 1 || count % file.pp != 0)) {
    vp.fail(
        fmt::format("interleaving needs pp above 1 and ga a multiple of it, but the file has "
                    "pp {} and ga {}; use 1",
                    file.pp, file.micro_batches));
  }
  const PipelineSchedule& schedule = read_pipeline_schedule(section[keys.schedule], chunks);
  if (schedule.fold != Fold::none)
    section[keys.schedule].fail("this needs a model's layers; use kind: training");
  return {.schedule = &schedule,
          .shape = {file.pp, chunks, count},
          // Stages wait for each other even if the file gives no size.
          .message_size = std::max(file.stage_transfer, 1_B),
          .variant = [micro_batches](Pass::Kind kind, int n) {
            return first_equal(micro_batches, kind, n);
          }};
}

AicbFile read_named_file(const Field& section) {
  const auto& keys = keys_of<AicbKeys>();
  AicbFile file = read_aicb_file(keys.file.read(section));
  if (const std::optional<Simulator> simulator = keys.written_for.read_if_given(section)) {
    file.is_for_astra = simulator == Simulator::astra_sim;
    if (file.is_for_astra ? file.pp > 1 || file.ep > 1 : file.policy > AicbPolicy::micro) {
      section[keys.written_for].fail("that simulator has no such header as " + file.path + "'s");
    }
  }
  return file;
}

Workload read_aicb_workload(const WorkloadInput& input) {
  const Field& section = input.section;
  AicbFile file = read_named_file(section);
  const models::Layout layout = section[keys_of<AicbKeys>().file].parsed([&](const std::string&) {
    return file.is_for_astra ? lay_out_for_astra(file, input.cluster)
                             : aicb_layout(file, input.cluster.gpus);
  });
  const Sections sections = find_sections(file);
  const Pipeline pipeline = read_pipeline(section, file, sections);

  Workload workload;
  GroupFamilies families(layout);
  if (file.is_for_astra) {
    ProgramWriter writer("stage 0", families, {});
    workload.programs.push_back(
        without_categories(writer.finish(std::array{writer.write(astra_pass(file, layout))})));
  }
  for (int stage = 0; stage < layout.pp && !file.is_for_astra; ++stage) {
    workload.programs.push_back(
        StageWriter(file, layout, families, stage).write(sections, pipeline));
  }
  for (int rank = 0; rank < layout.ranks(); ++rank) {
    workload.program_of_rank.push_back(layout.coordinate(rank, models::Dimension::pp));
  }
  workload.description = describe_aicb(file, layout);
  workload.groups = families.take();
  workload.idle_part = layout.pp > 1 ? Part::pipeline_bubble : Part::other;
  workload.coordinates = [layout](int rank) { return layout.describe_rank(rank); };
  workload.warnings = aicb_warnings(file, layout);
  return workload;
}

}  // namespace

WorkloadKind aicb_kind() {
  return {"aicb", keys_of<AicbKeys>(), read_aicb_workload};
}

}  // namespace weft::workload
