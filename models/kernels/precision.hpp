#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace weft::models {

/// The number format of the layers' linear GEMMs. Everything else stays in 16 bits.
enum class Precision : std::uint8_t { bf16, fp16, fp8_delayed, fp8_cs, fp8_block, fp8_mx, nvfp4 };
inline constexpr std::array<std::string_view, 7> precision_names{
    "bf16", "fp16", "fp8_delayed", "fp8_cs", "fp8_block", "fp8_mx", "nvfp4"};

constexpr bool is_quantized(Precision precision) {
  return precision != Precision::bf16 && precision != Precision::fp16;
}

/// Whether one scale serves a whole tensor, so that a quantized copy can be transposed.
constexpr bool is_scaled_per_tensor(Precision precision) {
  return precision == Precision::fp8_delayed || precision == Precision::fp8_cs;
}

/// Bytes for each value, its share of a scale included.
constexpr double value_bytes(Precision precision) {
  if (!is_quantized(precision)) return 2;
  if (is_scaled_per_tensor(precision)) return 1;
  return precision == Precision::nvfp4 ? 0.5 + 1.0 / 16 : 1 + 1.0 / 32;
}

/// A scale taken from the whole of the current tensor costs a pass to find its maximum.
constexpr int quantization_passes(Precision precision) {
  if (!is_quantized(precision)) return 0;
  return precision == Precision::fp8_cs || precision == Precision::nvfp4 ? 2 : 1;
}

/// Bytes moved to quantize one 16-bit value into `copies` orientations.
constexpr double quantization_traffic(Precision precision, int copies) {
  if (!is_quantized(precision)) return 0;
  return 2 * quantization_passes(precision) + copies * value_bytes(precision);
}

}  // namespace weft::models
