#include "workload/program/kinds.hpp"

namespace weft::workload {
namespace {

constexpr std::array<std::string_view, 9> kind_names{
    "training", "program", "collective", "flows", "aicb", "chakra", "kineto", "inference", "moe"};
constexpr std::array kind_readers{
    read_training_workload, read_program_workload,   read_collective_workload,
    read_flows_workload,    read_aicb_workload,      read_chakra_workload,
    read_kineto_workload,   read_inference_workload, read_moe_workload};

}  // namespace

Workload read_workload(const WorkloadInput& input) {
  return kind_readers.at(input.section["kind"].one_of(kind_names))(input);
}

}  // namespace weft::workload
