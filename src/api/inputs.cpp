#include "api/inputs.h"

#include <algorithm>

#include "base/error.h"
#include "base/layout.h"
#include "base/quoted_names.h"
#include "ops/elements.h"

namespace keener {
namespace {

std::string declared_text(const std::vector<Dimension>& shape) {
  std::string text;
  for (const auto& [size, name] : shape) {
    text += text.empty() ? "" : " x ";
    if (size) {
      text += std::to_string(*size);
    } else {
      text += name.empty() ? "?" : name;
    }
  }
  return shape.empty() ? "a scalar" : text;
}

std::size_t position_of(const std::vector<TensorSpec>& inputs, const std::string& name) {
  const auto found = std::ranges::find(inputs, name, &TensorSpec::name);
  if (found != inputs.end()) return found - inputs.begin();
  fail(ErrorKind::invalid_input, "the model has no input '{}'; it takes {}", name,
       quoted_names(inputs));
}

void check_shape(const TensorSpec& input, const Shape& shape) {
  const auto fits = [](const Dimension& declared, int64_t size) {
    return size >= 0 && declared.size.value_or(size) == size;
  };
  if (input.shape && !std::ranges::equal(*input.shape, shape, fits)) {
    fail(ErrorKind::invalid_input, "input '{}' has shape {}, but the model takes {}", input.name,
         shape_text(shape), declared_text(*input.shape));
  }
}

void check_type(const TensorSpec& input, DataType type) {
  if (type == input.type) return;
  fail(ErrorKind::invalid_input, "input '{}' is {}, but the model takes {}", input.name,
       name_of(type), name_of(input.type));
}

void check_array(const TensorSpec& input, const Tensor& tensor) {
  check_type(input, tensor.type());
  // Files give a sequence's items the shape of one of them, or none.
  if (!input.is_sequence) check_shape(input, tensor.shape());
  const auto address = reinterpret_cast<std::uintptr_t>(tensor.data());
  if (tensor.size() > 0 && (address == 0 || address % size_of(tensor.type()) != 0)) {
    fail(ErrorKind::invalid_input, "input '{}' has a null or misaligned address", input.name);
  }
}

void check_value(const TensorSpec& input, const Tensor& value) {
  if (!value && input.is_optional) return;
  if (!value) fail(ErrorKind::invalid_input, "input '{}' is missing", input.name);
  if (value.is_sequence() != input.is_sequence) {
    fail(ErrorKind::invalid_input, "input '{}' must {}be a sequence", input.name,
         input.is_sequence ? "" : "not ");
  }
  check_array(input, value);
  if (!value.is_sequence()) return;
  for (const Tensor& item : value.items()) check_array(input, item);
}

}  // namespace

std::vector<TensorSpec> specs_of(const std::vector<Port>& ports) {
  std::vector<TensorSpec> specs;
  specs.reserve(ports.size());
  for (const Port& port : ports) specs.push_back(port.spec);
  return specs;
}

void fix_input_shapes(Graph& graph, const std::map<std::string, Shape>& shapes) {
  const std::vector<TensorSpec> inputs = specs_of(graph.inputs);
  for (const auto& [name, shape] : shapes) {
    const std::size_t index = position_of(inputs, name);
    TensorSpec spec = inputs[index];
    check_shape(spec, shape);
    if (!spec.shape) spec.shape.emplace(shape.size());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) (*spec.shape)[axis].size = shape[axis];
    graph.declare_input(static_cast<int>(index), std::move(spec));
  }
}

std::vector<Tensor> check_feeds(const std::vector<TensorSpec>& inputs, const Feeds& feeds) {
  std::vector<Tensor> tensors(inputs.size());
  for (const auto& [name, tensor] : feeds) tensors[position_of(inputs, name)] = tensor;
  for (std::size_t i = 0; i < inputs.size(); ++i) check_value(inputs[i], tensors[i]);
  return tensors;
}

Feeds with_integers_widened(const std::vector<TensorSpec>& inputs, Feeds feeds) {
  for (auto& [name, tensor] : feeds) {
    TensorSpec input = inputs[position_of(inputs, name)];
    if (input.type != DataType::int64 || !is_integer(tensor.type())) continue;
    input.type = tensor.type();
    check_value(input, tensor);
    tensor = converted(tensor, DataType::int64);
  }
  return feeds;
}

DeviceFeeds check_device_feeds(const std::vector<TensorSpec>& inputs,
                               const std::map<std::string, OpenClTensor>& feeds) {
  DeviceFeeds checked{std::vector<Tensor>(inputs.size()), std::vector<void*>(inputs.size())};
  for (const auto& [name, tensor] : feeds) {
    const std::size_t index = position_of(inputs, name);
    check_type(inputs[index], tensor.type);
    check_shape(inputs[index], tensor.shape);
    checked.shapes[index] = Tensor::borrow(tensor.type, tensor.shape, nullptr);
    checked.buffers[index] = tensor.buffer;
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].is_sequence) {
      fail(ErrorKind::unsupported, "input '{}' is a sequence, so use `run`", inputs[i].name);
    }
    if (!checked.shapes[i]) fail(ErrorKind::invalid_input, "input '{}' is missing", inputs[i].name);
  }
  return checked;
}

std::string shapes_text(const std::map<std::string, Shape>& shapes) {
  std::string text;
  for (const auto& [name, shape] : shapes) {
    text += fmt::format("{}'{}' of shape {}", text.empty() ? "" : ", ", name, shape_text(shape));
  }
  return text.empty() ? "no inputs" : text;
}

}  // namespace keener
