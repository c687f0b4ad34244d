// Sequences and optionals. An optional is its value, or no tensor at all.

#include <array>

#include "ops/axes.h"
#include "ops/cast.h"
#include "ops/elements.h"
#include "ops/families.h"
#include "ops/rules.h"

namespace keener {
namespace {

const std::vector<Tensor>& items_in(const Call& call) {
  if (!call[0].is_sequence()) reject("its first input must be a sequence");
  return call[0].items();
}

const Tensor& array_in(const Call& call, std::size_t index) {
  if (call[index].is_sequence()) reject("input {} is a sequence, but must be a tensor", index);
  return call[index];
}

int64_t position_in(const Call& call, std::size_t index, int64_t fallback) {
  if (!call.has(index)) return fallback;
  const ValueInfo position = ValueInfo::of(array_in(call, index));
  require_type(position, Types::indices);
  require_one_element(position, "the position");
  return widen<int64_t>(call[index])[0];
}

void compute_empty(const Call& call) {
  const int64_t type = call.attributes.integer("dtype", onnx_code_of(DataType::float32));
  call.outputs[0] = Tensor::sequence(data_type_from_onnx(type), {});
}

void compute_construct(const Call& call) {
  call.outputs[0] = Tensor::sequence(call[0].type(), {call.inputs.begin(), call.inputs.end()});
}

void compute_at(const Call& call) {
  const std::vector<Tensor>& items = items_in(call);
  call.outputs[0] = items[normalize_index(position_in(call, 1, 0), std::ssize(items))];
}

void compute_insert(const Call& call) {
  std::vector<Tensor> items = items_in(call);
  const int64_t size = std::ssize(items);
  const int64_t position = position_in(call, 2, size);
  items.insert(items.begin() + (position == size ? size : normalize_index(position, size)),
               array_in(call, 1));
  call.outputs[0] = Tensor::sequence(call[0].type(), std::move(items));
}

void compute_erase(const Call& call) {
  std::vector<Tensor> items = items_in(call);
  items.erase(items.begin() + normalize_index(position_in(call, 1, -1), std::ssize(items)));
  call.outputs[0] = Tensor::sequence(call[0].type(), std::move(items));
}

void compute_length(const Call& call) {
  call.outputs[0] = Tensor::from<int64_t>({}, {std::ssize(items_in(call))});
}

/// The parts' sizes along an axis of `total`.
Integers part_sizes(const Call& call, int64_t total) {
  if (call.has(1) && !array_in(call, 1).shape().empty()) {
    require_type(ValueInfo::of(call[1]), Types::indices);
    return widen<int64_t>(call[1]);
  }
  const int64_t size = position_in(call, 1, 1);
  if (size < 1) reject("the parts' size is {}, but must be positive", size);
  // An axis of an empty tensor may be of any length, at no cost to the file.
  constexpr int64_t most_parts = 1 << 24;
  if (total / size > most_parts) fail(ErrorKind::unsupported, "it has over {} parts", most_parts);
  Integers sizes(total / size, size);
  if (total % size != 0) sizes.push_back(total % size);
  return sizes;
}

void compute_split(const Call& call) {
  const Tensor& whole = array_in(call, 0);
  const int64_t axis =
      normalize_axis(call.attributes.integer("axis", 0), std::ssize(whole.shape()));
  const Integers sizes = part_sizes(call, whole.shape()[axis]);
  std::vector<Tensor> parts;
  if (!sizes.empty()) {
    parts = evaluate({.op = "Split",
                      .outputs = std::vector(sizes.size(), no_value),
                      .attributes = {{"axis", axis}}},
                     std::array{whole, list_of(sizes)});
  }
  if (!call.has(1) && !call.attributes.flag("keepdims", true)) {
    Shape shape = whole.shape();
    shape.erase(shape.begin() + axis);
    for (Tensor& part : parts) part = part.reshaped(shape);
  }
  call.outputs[0] = Tensor::sequence(whole.type(), std::move(parts));
}

void compute_concatenate(const Call& call) {
  std::vector<Tensor> items = items_in(call);
  if (items.empty()) reject("the sequence is empty");
  const int64_t axis = call.attributes.get<int64_t>("axis");
  if (call.attributes.flag("new_axis")) {
    for (Tensor& item : items) {
      Shape shape = item.shape();
      shape.insert(shape.begin() + normalize_axis(axis, std::ssize(shape) + 1), 1);
      item = item.reshaped(shape);
    }
  }
  call.outputs[0] = evaluate_one("Concat", items, {{"axis", axis}});
}

void compute_optional(const Call& call) { call.outputs[0] = call.has(0) ? call[0] : Tensor(); }

void compute_has_element(const Call& call) {
  call.outputs[0] = Tensor::from<bool>({}, {call.has(0)});
}

void compute_get_element(const Call& call) {
  if (!call.has(0)) fail(ErrorKind::invalid_input, "the optional has no value");
  call.outputs[0] = call[0];
}

struct Inputs {
  int least;
  int most;
};

constexpr Operator on_values(std::string_view name, Inputs inputs, void (*compute)(const Call&),
                             std::string_view attributes = {}) {
  return {.name = name,
          .min_inputs = inputs.least,
          .max_inputs = inputs.most,
          .attributes = attributes,
          .compute = compute,
          .data_dependent = true};
}

constexpr std::array sequence_family{
    on_values("SequenceEmpty", {0, 0}, compute_empty, "dtype"),
    on_values("SequenceConstruct", {1, any_number}, compute_construct),
    on_values("SequenceAt", {2, 2}, compute_at),
    on_values("SequenceInsert", {2, 3}, compute_insert),
    on_values("SequenceErase", {1, 2}, compute_erase),
    on_values("SequenceLength", {1, 1}, compute_length),
    on_values("SplitToSequence", {1, 2}, compute_split, "axis keepdims"),
    on_values("ConcatFromSequence", {1, 1}, compute_concatenate, "axis new_axis"),
    on_values("Optional", {0, 1}, compute_optional, "type"),
    on_values("OptionalHasElement", {0, 1}, compute_has_element),
    on_values("OptionalGetElement", {0, 1}, compute_get_element),
};

}  // namespace

Family sequence_operators() { return sequence_family; }

}  // namespace keener
