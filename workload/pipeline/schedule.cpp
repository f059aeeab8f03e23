#include "workload/pipeline/schedule.hpp"

#include <array>

#include "core/key_types.hpp"

namespace weft::workload {

std::span<const PipelineSchedule> schedules() {
  static constexpr auto all = std::to_array<PipelineSchedule>({
      {.name = "1f1b", .order = one_f_one_b_order},
      {.name = "gpipe", .order = gpipe_order},
      {.name = "interleaved", .order = interleaved_order, .interleaves = true},
      {.name = "zero_bubble", .order = zero_bubble_order, .splits_backward = true},
  });
  return all;
}

Type<Field> schedule_type() {
  std::vector<std::string> names;
  for (const PipelineSchedule& schedule : schedules()) names.emplace_back(schedule.name);
  return type::field(form::words(std::move(names)));
}

const PipelineSchedule& read_pipeline_schedule(const Field& name, int chunks) {
  const Field field = name.or_else(chunks > 1 ? "interleaved" : "1f1b");
  std::vector<std::string_view> names;
  for (const PipelineSchedule& schedule : schedules()) names.push_back(schedule.name);
  const PipelineSchedule& schedule = schedules()[field.one_of(names)];
  if (schedule.interleaves != (chunks > 1)) {
    field.fail(field.text() + (chunks > 1 ? " needs vp of 1" : " needs vp above 1"));
  }
  return schedule;
}

}  // namespace weft::workload
