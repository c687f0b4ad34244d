#include "ops/formula.h"
#include "ops/quantized_linear.h"
#include "passes/codings.h"
#include "passes/passes.h"

namespace keener {
namespace {

/// Takes the place of the DequantizeLinears that a node reads.
Rewriter::Replacement read_bytes(Rewriter& graph, const Node& node) {
  const bool is_linear = is_quantized_linear(node.op);
  if (is_linear && Epilogue::read(node.attributes).residual_last) return {};
  Node fused = node;
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    const std::optional<CodedValue> source = coded_source(graph, node.inputs[i]);
    if (!source || (is_linear && i != QuantizedInput::residual)) continue;
    fused.inputs[i] = source->bytes;
    Codings::set_input(fused.attributes, i, source->coding);
  }
  if (fused.inputs == node.inputs) return {};
  return {graph.add(is_linear ? node.op : "Quantized" + node.op, fused.inputs, fused.attributes)};
}

/// Moves a QuantizeLinear into the node before it.
Rewriter::Replacement write_bytes(Rewriter& graph, ValueId floats, Coding coding) {
  const Node* writer = graph.producer(floats);
  if (writer == nullptr) return {};
  const std::optional<CodedValue> source = coded_source(graph, floats);
  const bool can_write = is_quantized_linear(writer->op) || plain_op(writer->op) == "Chain" ||
                         writer->op == "QuantizedAveragePool";
  if (!source && (!can_write || graph.reader_count(floats) != 1)) return {};

  Node fused = *writer;
  if (source) {
    fused = {"QuantizedChain", {source->bytes}, {}, program_attributes({Instruction()})};
    Codings::set_input(fused.attributes, 0, source->coding);
  } else if (writer->op == "Chain") {
    fused.op = "QuantizedChain";
  } else if (is_quantized_linear(writer->op)) {
    if (std::optional<Node> scaled = in_units_of(graph, *writer, coding.scale)) {
      fused = *std::move(scaled);
      coding.scale = 1;
    }
  }
  Codings::set_output(fused.attributes, coding);
  return {graph.add(fused.op, fused.inputs, fused.attributes)};
}

}  // namespace

void fuse_codings(Graph& graph) {
  Rewriter::apply(graph, [](Rewriter& rewriter, const Node& node) -> Rewriter::Replacement {
    if (node.op == "Chain" || node.op == "AveragePool" || is_quantized_linear(node.op)) {
      return read_bytes(rewriter, node);
    }
    const auto coding = node.op == "QuantizeLinear" ? coding_of(rewriter, node) : std::nullopt;
    return coding ? write_bytes(rewriter, node.inputs[0], *coding) : Rewriter::Replacement();
  });
}

}  // namespace keener
