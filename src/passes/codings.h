// What the passes ask of QuantizeLinear and DequantizeLinear nodes.
#pragma once

#include "ops/coding.h"
#include "passes/rewriter.h"

namespace keener {

/// Nothing unless the node converts between float32 and bytes, by one constant scale that is
/// positive and ordinary, and one constant zero point.
std::optional<Coding> coding_of(const Rewriter& graph, const Node& node);

struct CodedValue {
  ValueId bytes;
  Coding coding;
};

/// What `id` is dequantised from, if it has a Coding and is no constant.
std::optional<CodedValue> coded_source(const Rewriter& graph, ValueId id);

/// Whether the node only picks among its first input's elements, so that it can pick bytes.
bool only_picks(const Rewriter& graph, const Node& node);

ValueId add_zero_point(Rewriter& graph, const Coding& coding);
/// `op` is QuantizeLinear or DequantizeLinear.
ValueId add_conversion(Rewriter& graph, std::string op, ValueId id, const Coding& coding);

/// A QuantizedConv or QuantizedMatMul whose result is this one's divided by `unit`, if its
/// constants can take that in. Then a kernel need not divide.
std::optional<Node> in_units_of(Rewriter& graph, const Node& linear, float unit);

}  // namespace keener
