#include "models/kernels/kernel_table.hpp"

#include "core/field.hpp"
#include "core/table.hpp"
#include "models/kernels/profile_keys.hpp"

namespace weft::models {
namespace {

enum class Stage : std::uint8_t { fwd, bwd, dgrad, wgrad };
constexpr std::array<std::string_view, 4> stage_names{"fwd", "bwd", "dgrad", "wgrad"};

enum class Output : std::uint8_t { fp32, bf16, fp16 };
constexpr std::array<std::string_view, 3> output_names{"fp32", "bf16", "fp16"};

Stage read_stage(const Table& table, std::size_t row) {
  const Cell cell = table.cell(row, "stage");
  return cell.empty() ? Stage::fwd : cell.choice<Stage>(stage_names);
}

Precision read_dtype(const Cell& cell) {
  if (cell.empty()) return Precision::bf16;
  return cell.text() == "fp8" ? Precision::fp8_cs : cell.choice<Precision>(precision_names);
}

GemmShape read_gemm(const Table& table, std::size_t row) {
  const auto size = [&](std::string_view name) -> double {
    return table.cell(row, table.column(name)).integer(1);
  };
  GemmShape shape{.m = size("m"), .n = size("n"), .k = size("k")};
  shape.precision = read_dtype(table.cell(row, "dtype"));
  shape.count = table.cell(row, "b").optional_integer(1).value_or(1);

  const Cell accumulate = table.cell(row, "accumulate");
  if (!accumulate.empty() && accumulate.boolean()) {
    const Cell type = table.cell(row, "out_dtype");
    const bool wide = type.empty() || type.choice<Output>(output_names) == Output::fp32;
    shape.output_traffic = wide ? 8 : 4;
  }
  const Stage stage = read_stage(table, row);
  if (table.cell(row, "groups").empty()) return shape;

  // Grouped GEMMs are listed by the dimensions of the forward product.
  shape.count = size("groups");
  shape.grouped = true;
  if (stage == Stage::dgrad) std::swap(shape.n, shape.k);
  if (stage == Stage::wgrad) {
    shape.m = size("n");
    shape.n = size("k");
    shape.k = size("m");
  }
  return shape;
}

AttentionShape read_attention(const Table& table, std::size_t row) {
  const auto size = [&](std::string_view name, std::string_view synonym = "") -> double {
    const bool other = !synonym.empty() && table.optional_column(synonym).present();
    return table.cell(row, table.column(other ? synonym : name)).integer(1);
  };
  const Cell dtype = table.cell(row, "dtype");
  if (is_quantized(read_dtype(dtype))) dtype.fail("attention is modelled in bf16 and fp16 only");
  const double qk_dim = size("head_dim", "qk_head_dim");
  return {.batch = size("batch"),
          .queries = size("seq_len"),
          .keys = size("seq_len"),
          .heads = size("heads", "head_num"),
          .kv_heads = size("kv_heads", "kv_head_num"),
          .qk_dim = qk_dim,
          .v_dim = table.cell(row, "v_head_dim").optional_number(1).value_or(qk_dim),
          .window = table.cell(row, "window").optional_number(0).value_or(0),
          .backward = read_stage(table, row) != Stage::fwd};
}

/// Formats that run the same GEMM kernel are one key.
KernelShape key_of(KernelShape shape) {
  if (auto* gemm = std::get_if<GemmShape>(&shape)) {
    if (gemm->precision == Precision::fp16) gemm->precision = Precision::bf16;
    if (gemm->precision == Precision::fp8_delayed) gemm->precision = Precision::fp8_cs;
  }
  return shape;
}

}  // namespace

std::vector<MeasuredKernel> read_kernel_file(const std::string& path) {
  const Table table = Table::read(path, {"time_us", "m", "n", "k", "seq_len"});
  if (table.rows() == 0) throw InputError(table.name() + ": the table has no rows");
  const Table::Column time = table.column("time_us");
  const bool attention = table.optional_column("seq_len").present();
  const Clock clock = table.optional_column("stage").present() ? Clock::sustained : Clock::burst;
  std::vector<MeasuredKernel> kernels;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    kernels.push_back({attention ? KernelShape(read_attention(table, row)) : read_gemm(table, row),
                       table.cell(row, time).number(1e-3, 1e9) * 1e-6, clock});
  }
  return kernels;
}

void KernelTable::add(const MeasuredKernel& kernel) {
  Total& total = totals_[key_of(kernel.shape)];
  total.seconds += kernel.seconds;
  ++total.count;
}

std::optional<double> KernelTable::seconds(const KernelShape& shape) const {
  const auto found = totals_.find(key_of(shape));
  if (found == totals_.end()) return std::nullopt;
  return found->second.seconds / found->second.count;
}

KernelTable read_kernel_tables(const Field& compute) {
  KernelTable measured;
  const auto paths = keys_of<ComputeKeys>().kernel_tables.read_if_given(compute);
  if (!paths) return measured;
  for (const std::string& path : *paths) {
    for (const MeasuredKernel& kernel : read_kernel_file(path)) measured.add(kernel);
  }
  return measured;
}

}  // namespace weft::models
