// A step's operands that are bytes.
#pragma once

#include "ops/coding.h"
#include "runtime/device.h"

namespace keener::cpu {

inline const std::uint8_t* byte_input(const StepContext& context, std::size_t index) {
  return reinterpret_cast<const std::uint8_t*>(context.input(index));
}

inline std::uint8_t* byte_output(const StepContext& context) {
  return static_cast<std::uint8_t*>(context.outputs[0]);
}

/// That of a byte operand, whose zero point is the input `zero_index` or absent.
inline Coding coding_at(const StepContext& context, std::size_t zero_index, DataType type) {
  const std::uint8_t* zero = byte_input(context, zero_index);
  const bool is_signed = type == DataType::int8;
  if (zero == nullptr) return {.is_signed = is_signed};
  return {.zero = is_signed ? static_cast<std::int8_t>(*zero) : *zero, .is_signed = is_signed};
}

}  // namespace keener::cpu
