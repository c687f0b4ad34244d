#include "convert/site.h"

#include <algorithm>
#include <cmath>

#include "base/layout.h"
#include "convert/rules.h"
#include "formats/nnef/lower/builder.h"
#include "ops/elements.h"

namespace keener::converter {
namespace {

/// Khronos's interpreter holds integers in 32 bits.
Tensor stored_form(const Tensor& tensor, Primitive type) {
  Tensor wide = converted(tensor, nnef::data_type_for(type));
  const auto fits = [](int64_t number) { return std::in_range<std::int32_t>(number); };
  const bool is_short =
      type == Primitive::integer && std::ranges::all_of(wide.values<int64_t>(), fits);
  return is_short ? converted(wide, DataType::int32) : wide;
}

}  // namespace

Shape with_rank(Shape shape, std::size_t rank) {
  shape.insert(shape.begin(), rank - std::min(rank, shape.size()), 1);
  return shape;
}

Transcript::Transcript(Graph& source)
    : graph(source),
      script(source.inputs, source.outputs),
      producers_(source.values.size()),
      readers_(source.values.size()),
      terms_(source.values.size()) {
  for (std::size_t i = 0; i < graph.inputs.size(); ++i)
    terms_[graph.inputs[i].value] = script.input(i);
  for (const Port& output : graph.outputs) ++readers_[output.value];
  for (const Node& node : graph.nodes) {
    for (const ValueId id : node.inputs) {
      if (id != no_value) ++readers_[id];
    }
    for (const ValueId id : node.outputs) {
      if (id != no_value) producers_[id] = &node;
    }
  }
}

Shape Transcript::shape_of(ValueId id) const {
  return to_numbers(graph.values[id].info.shape).value();
}

Tensor Transcript::constant(ValueId id) const {
  return id != no_value && graph.values[id].constant ? graph.values[id].constant->load() : Tensor();
}

Term Transcript::weights(ValueId id, Primitive type, const Shape& shape) {
  if (element_count(shape) == 0) cannot_express("NNEF has no empty tensors");
  if (const Tensor contents = constant(id)) {
    return script.variable(graph.values[id].name, stored_form(contents, type).reshaped(shape),
                           type);
  }
  const Node* node = producer(id);
  return node != nullptr && type == Primitive::scalar ? quantized_weights(*this, *node, shape)
                                                      : Term();
}

Term Transcript::term(ValueId id, Primitive type, const Shape& shape) {
  const auto key = std::tuple(id, type, shape);
  if (const auto found = forms_.find(key); found != forms_.end()) return found->second;
  if (const Term stored = weights(id, type, shape)) return forms_[key] = stored;
  if (const Shape own = shape_of(id); own != shape) {
    return forms_[key] =
               script.add({"reshape", {term(id, type, own)}, "shape = " + list_text(shape), type});
  }
  if (!terms_[id]) {
    // What makes it has been refused, and the rest is only being checked.
    return forms_[key] = script.add({"missing", {}, "", type});
  }
  return forms_[key] =
             terms_[id].type == type ? terms_[id] : script.add({"cast", {terms_[id]}, "", type});
}

void Transcript::set(ValueId id, Term term, bool is_shared) {
  terms_[id] = term;
  is_shared_.resize(script.next_index());
  if (is_shared) is_shared_[term.index] = true;
}

bool Transcript::is_private(ValueId id) const {
  return readers_[id] == 1 && terms_[id] && producers_[id] != nullptr &&
         !is_shared_[terms_[id].index];
}

Shape Site::shape(std::size_t input) const { return transcript.shape_of(node.inputs[input]); }

DataType Site::type(std::size_t input) const {
  return transcript.graph.values[node.inputs[input]].info.type;
}

DataType Site::result_type() const { return transcript.graph.values[node.outputs[0]].info.type; }

Tensor Site::parameter(std::size_t input) const {
  Tensor value = transcript.constant(node.input(input));
  if (has(input) && !value) cannot_express("input {} must be a constant", input);
  return value;
}

void Site::require_parameters() const {
  for (std::size_t i = 1; i < node.inputs.size(); ++i) std::ignore = parameter(i);
}

std::vector<Tensor> Site::parameters() const {
  std::vector<Tensor> values;
  for (const ValueId id : node.inputs) values.push_back(transcript.constant(id));
  return values;
}

Term Site::input(std::size_t index) {
  return shaped(index, shape(index), nnef::primitive_for(type(index)));
}

Term Site::shaped(std::size_t index, const Shape& shape, Primitive type) {
  const DataType own = this->type(index);
  if (type == Primitive::scalar && is_integer(own) && size_of(own) > 2 && node.op != "Cast") {
    caveat = "NNEF has no integer arithmetic, so it is done in scalars, which are exact up to 2^24";
  } else if (own == DataType::float64) {
    caveat = "NNEF has one kind of real number, so float64 becomes float32";
  }
  return transcript.term(node.inputs[index], type, shape);
}

Term Site::aligned(std::size_t index, Primitive type) {
  if (element_count(shape(index)) == 1) {
    // Some other operand is no constant, and gives the result its rank.
    const Tensor given = transcript.constant(node.inputs[index]);
    const Tensor element = given ? converted(given, nnef::data_type_for(type)) : given;
    if (element && std::isfinite(widen<double>(element)[0]))
      return transcript.script.literal(element);
  }
  return shaped(index, with_rank(shape(index), result_shape().size()), type);
}

Term Site::number(double value) {
  return transcript.script.literal(Tensor::from<double>({}, {value}));
}

Term Site::call(std::string operation, std::vector<Term> inputs, std::string attributes) {
  const Primitive type = inputs.back().type;
  return call_giving(type, std::move(operation), std::move(inputs), std::move(attributes));
}

Term Site::call_giving(Primitive type, std::string operation, std::vector<Term> inputs,
                       std::string attributes) {
  return transcript.script.add({.operation = std::move(operation),
                                .inputs = std::move(inputs),
                                .attributes = std::move(attributes),
                                .type = type,
                                .caveat = caveat});
}

}  // namespace keener::converter
