#include "formats/nnef/lower/builder.h"

#include <algorithm>

#include "base/error.h"
#include "formats/nnef/language/limits.h"
#include "ops/elements.h"

namespace keener::nnef {
namespace {

Shape without_leading_ones(const Shape& shape) {
  return {std::ranges::find_if(shape, [](int64_t size) { return size != 1; }), shape.end()};
}

/// Where `axis` of `from` lies in `to`, if a reshape keeps it whole.
std::optional<int64_t> axis_after_reshape(const Shape& from, int64_t axis, const Shape& to) {
  const int64_t outer = element_count(std::span(from).first(axis));
  for (std::size_t i = 0; i < to.size(); ++i) {
    if (to[i] == from[axis] && element_count(std::span(to).first(i)) == outer) return i;
  }
  return std::nullopt;
}

}  // namespace

DataType data_type_for(Primitive primitive) {
  if (primitive == Primitive::scalar) return DataType::float32;
  return primitive == Primitive::integer ? DataType::int64 : DataType::boolean;
}

Primitive primitive_for(DataType type) {
  if (is_float(type)) return Primitive::scalar;
  return type == DataType::boolean ? Primitive::logical : Primitive::integer;
}

Shape shape_of(const Expr& x) { return to_numbers(x.info().shape).value(); }

void limit_table(int64_t elements) {
  if (elements > limits::table_elements) {
    fail(ErrorKind::unsupported, "this needs a table of {} positions; the limit is {}", elements,
         limits::table_elements);
  }
}

void Builder::flush() {
  std::ranges::move(expansion_.take_nodes(), std::back_inserter(graph_.nodes));
  if (std::ssize(graph_.nodes) > limits::nodes) {
    fail(ErrorKind::unsupported, "the graph expands past the limit of {} nodes", limits::nodes);
  }
}

Expr Builder::tensor(const Datum& datum) {
  if (datum.is<TensorId>()) return value(static_cast<ValueId>(datum.as<TensorId>()));
  if (datum.is<bool>()) return constant(Tensor::from<bool>({}, {datum.as<bool>()}));
  if (datum.is<int64_t>()) return constant(Tensor::from<int64_t>({}, {datum.as<int64_t>()}));
  return constant(converted(Tensor::from<double>({}, {datum.as<double>()}), DataType::float32));
}

Expr Builder::constant(std::shared_ptr<Constant> constant) {
  return value(graph_.add_constant("", std::move(constant)));
}

std::vector<Expr> Builder::add_opaque(Node node, const std::vector<ValueInfo>& results) {
  flush();
  std::vector<Expr> outputs;
  for (const ValueInfo& info : results) {
    outputs.push_back(value(node.outputs.emplace_back(graph_.add_value(""))));
    graph_.values.back().info = info;
  }
  node.origins = site_.origins;
  graph_.nodes.push_back(std::move(node));
  return outputs;
}

Tensor Builder::contents_of(const Expr& x) const {
  const std::shared_ptr<Constant>& constant = graph_.values[x.id()].constant;
  return constant ? constant->load() : Tensor();
}

bool Builder::is_weights(const Expr& x) const {
  return graph_.values[x.id()].constant || quantized_weights_.contains(x.id());
}

Expr Builder::reshaped(const Expr& x, const Shape& shape) {
  const Shape own = shape_of(x);
  if (own == shape) return x;
  if (element_count(own) != element_count(shape)) {
    fail(ErrorKind::invalid_model, "{} cannot take the shape {}", shape_text(own),
         shape_text(shape));
  }
  if (const std::shared_ptr<Constant> source = graph_.values[x.id()].constant) {
    const Expr result = constant(std::make_shared<Constant>(
        source->type(), shape, [source, shape] { return source->load().reshaped(shape); }));
    graph_.values[result.id()].name = graph_.values[x.id()].name;
    return result;
  }
  if (const auto found = quantized_weights_.find(x.id()); found != quantized_weights_.end()) {
    const auto [codes, scales, zeros, axis] = found->second;
    if (const auto moved = scales.rank() == 0 ? 0 : axis_after_reshape(own, axis, shape)) {
      return dequantized(reshaped(codes, shape), scales, zeros, *moved);
    }
  }
  const bool is_empty = element_count(shape) == 0;
  return x.then("Reshape", {list(shape)}, is_empty ? Attributes{{"allowzero", 1}} : Attributes());
}

Expr Builder::padded_to(const Expr& x, int64_t rank) {
  Shape shape = shape_of(x);
  // A scalar broadcasts alike by both rules.
  if (!shape.empty()) shape.resize(std::max(rank, std::ssize(shape)), 1);
  return reshaped(x, shape);
}

std::vector<Expr> Builder::aligned(std::vector<Expr> operands) {
  Shape whole;
  for (const Expr& operand : operands) {
    const Shape shape = shape_of(operand);
    whole.resize(std::max(whole.size(), shape.size()), 1);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (whole[axis] == 1) whole[axis] = shape[axis];
      if (shape[axis] == 1 || shape[axis] == whole[axis]) continue;
      fail(ErrorKind::invalid_model,
           "the shapes {} and {} do not broadcast; NNEF lines shapes up by their first axes",
           shape_text(shape_of(operands.front())), shape_text(shape));
    }
  }
  const int64_t rank = std::ssize(whole);
  for (Expr& operand : operands) operand = padded_to(operand, rank);
  // The fusions know weights in the short form that ONNX's exporters give them.
  const auto sets_rank = [&](const Expr& x) { return x.rank() == rank && !is_weights(x); };
  if (std::ranges::none_of(operands, sets_rank)) return operands;
  for (Expr& operand : operands) {
    if (is_weights(operand)) operand = reshaped(operand, without_leading_ones(shape_of(operand)));
  }
  return operands;
}

Expr Builder::dequantized(const Expr& codes, const Expr& scales, const Expr& zeros, int64_t axis) {
  const Expr result = codes.then("DequantizeLinear", {scales, zeros},
                                 scales.rank() == 0 ? Attributes() : Attributes{{"axis", axis}});
  if (is_weights(codes)) quantized_weights_[result.id()] = {codes, scales, zeros, axis};
  return result;
}

}  // namespace keener::nnef
