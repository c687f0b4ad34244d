#include <algorithm>
#include <unordered_map>

#include "ops/elements.h"
#include "ops/quantized_linear.h"
#include "passes/codings.h"
#include "passes/passes.h"
#include "passes/pattern.h"

namespace keener {
namespace {

constexpr int sign_offset = 128;

/// A concatenation's parts are quantised one by one, where they are written into it anyway.
bool joins_coded_parts(const Rewriter& graph, const Node* concat) {
  return concat != nullptr && std::ranges::any_of(concat->inputs, [&](ValueId id) {
           return coded_source(graph, id).has_value();
         });
}

/// Nothing if the floats do not come from bytes with this coding.
std::optional<ValueId> bytes_behind(const Rewriter& graph, ValueId floats, const Coding& coding) {
  const std::optional<CodedValue> source = coded_source(graph, floats);
  return source && source->coding == coding ? std::optional(source->bytes) : std::nullopt;
}

ValueId quantize_part(Rewriter& graph, ValueId floats, const Coding& coding) {
  const std::optional<ValueId> bytes = bytes_behind(graph, floats, coding);
  return bytes ? *bytes : add_conversion(graph, "QuantizeLinear", floats, coding);
}

/// PyTorch turns the NaNs of a fully masked softmax into zeros. So does quantising, if its lowest
/// level is zero.
std::optional<ValueId> without_nan_guard(const Rewriter& graph, ValueId floats,
                                         const Coding& coding) {
  static const Pattern x;
  static const Pattern guarded("Where", {Pattern("IsNaN", {x}), Pattern(0.0), x});
  const std::optional<Match> match = Match::find(graph, guarded, floats);
  if (!match || coding.zero != coding.lowest() ||
      graph.info((*match)[x]).shape != graph.info(floats).shape) {
    return std::nullopt;
  }
  return (*match)[x];
}

/// Nothing unless there is a better way than a QuantizeLinear.
std::optional<ValueId> quantize_cheaply(Rewriter& graph, ValueId floats, const Coding& coding) {
  if (const std::optional<ValueId> unguarded = without_nan_guard(graph, floats, coding)) {
    return quantize_part(graph, *unguarded, coding);
  }
  const Node* concat = graph.sole_producer(floats, "Concat");
  if (!joins_coded_parts(graph, concat)) return bytes_behind(graph, floats, coding);
  std::vector<ValueId> parts = concat->inputs;
  for (ValueId& part : parts) part = quantize_part(graph, part, coding);
  return graph.add("Concat", parts, concat->attributes);
}

class ByteKeeper {
 public:
  Rewriter::Replacement visit(Rewriter& graph, const Node& node) {
    if (node.op == "DequantizeLinear") return read_unsigned(graph, node, 2);
    if (is_quantized_linear(node.op)) return read_unsigned(graph, node, QuantizedInput::data_zero);
    if (node.op == "QuantizeLinear") {
      const std::optional<Coding> coding = coding_of(graph, node);
      const auto bytes = coding ? quantize_cheaply(graph, node.inputs[0], *coding) : std::nullopt;
      return bytes ? Rewriter::Replacement{*bytes} : Rewriter::Replacement();
    }
    const auto source =
        only_picks(graph, node) ? coded_source(graph, node.inputs[0]) : std::nullopt;
    if (!source) return {};
    Node picker{node.op, node.inputs, {}, node.attributes};
    picker.inputs[0] = source->bytes;
    Rewriter::Replacement outputs = graph.add(std::move(picker), node.outputs.size());
    for (ValueId& id : outputs) id = add_conversion(graph, "DequantizeLinear", id, source->coding);
    return outputs;
  }

 private:
  /// The x86 dot products take unsigned inputs, and would need a copy of signed ones.
  Rewriter::Replacement read_unsigned(Rewriter& graph, const Node& reader, std::size_t zero_input) {
    const Node* writer = graph.producer(reader.inputs[0]);
    if (writer == nullptr || writer->op != "QuantizeLinear") return {};
    const std::optional<Coding> coding = coding_of(graph, *writer);
    const bool has_zero = reader.input(zero_input) != no_value;
    const Tensor zero = has_zero ? graph.info(reader.input(zero_input)).tensor : Tensor();
    const bool is_per_tensor = has_zero
                                   ? zero && zero.size() == 1
                                   : is_quantized_linear(reader.op) || coding_of(graph, reader);
    if (!coding || !coding->is_signed || !is_per_tensor) return {};

    ValueId& twin = unsigned_twins_.try_emplace(reader.inputs[0], no_value).first->second;
    if (twin == no_value || graph.reader_count(twin) == 0) {
      const Coding shifted{coding->scale, coding->zero + sign_offset};
      const std::optional<ValueId> bytes = quantize_cheaply(graph, writer->inputs[0], shifted);
      twin = bytes ? *bytes : add_conversion(graph, "QuantizeLinear", writer->inputs[0], shifted);
    }
    const int own_zero = has_zero ? static_cast<int>(widen<int64_t>(zero).front()) : 0;
    const ValueId shifted_zero = add_zero_point(graph, {.zero = own_zero + sign_offset});
    std::vector<ValueId> inputs = with_input(reader.inputs, zero_input, shifted_zero);
    inputs[0] = twin;
    return {graph.add(reader.op, inputs, reader.attributes)};
  }

  std::unordered_map<ValueId, ValueId> unsigned_twins_;
};

}  // namespace

void keep_bytes(Graph& graph) {
  ByteKeeper keeper;
  Rewriter::apply(graph, std::bind_front(&ByteKeeper::visit, &keeper));
}

}  // namespace keener
