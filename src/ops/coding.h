// Floats that are stored as bytes, with one fixed scale: how fused nodes' attributes say so.
#pragma once

#include <optional>

#include "kernels/function.h"
#include "ops/operator.h"

namespace keener {

using kernels::Coding;

constexpr bool is_byte(DataType type) { return type == DataType::uint8 || type == DataType::int8; }

constexpr DataType type_of(const Coding& coding) {
  return coding.is_signed ? DataType::int8 : DataType::uint8;
}

/// As QuantizeLinear and DequantizeLinear take it.
Tensor zero_point_of(const Coding& coding);

/// "Conv" for "QuantizedConv", and so on: the operator on floats that has the same shapes.
constexpr std::string_view plain_op(std::string_view op) {
  constexpr std::string_view prefix = "Quantized";
  return op.starts_with(prefix) ? op.substr(prefix.size()) : op;
}

/// The codings of a node's operands. One that has none is what its type says.
struct Codings {
  static std::optional<Coding> of_input(const Attributes& attributes, std::size_t input);
  static std::optional<Coding> of_output(const Attributes& attributes);
  static void set_input(Attributes& attributes, std::size_t input, const Coding& coding);
  static void set_output(Attributes& attributes, const Coding& coding);
};

// For shape rules and references that work on the floats.

/// The input as floats, if it has a coding; else as it is.
ValueInfo decoded_input(const ShapeQuery& query, std::size_t input);
Tensor decoded_input(const Call& call, std::size_t input);
/// The float32 result as the output has it.
ValueInfo encoded_output(const ShapeQuery& query, ValueInfo result);
void encode_output(const Call& call, const Tensor& result);

}  // namespace keener
