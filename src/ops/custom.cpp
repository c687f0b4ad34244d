// Users' own operators. A Custom runs by itself, between plans, where it may call back into
// anything. A CustomKernel is planned like any other node, so that its operands stay on a device.
#include "ops/custom.h"

#include <algorithm>

#include "ops/families.h"
#include "ops/rules.h"

namespace keener {
namespace {

using TypedShape = CustomOperator::TypedShape;

struct Binding : Attachment {
  CustomOperator definition;
  CustomOperator::Attributes attributes;
  /// For each of the file's inputs: it is not left out. The node has only those.
  std::vector<bool> is_present;

  /// From the node's inputs to the file's.
  template <typename Input>
  [[nodiscard]] std::vector<Input> with_gaps(std::span<const Input> present) const {
    std::vector<Input> all;
    auto next = present.begin();
    for (const bool is_there : is_present) all.push_back(is_there ? *next++ : Input());
    return all;
  }

  [[nodiscard]] std::vector<TypedShape> outputs_for(std::span<const TypedShape> present,
                                                    std::optional<std::size_t> count = {}) const {
    std::vector<TypedShape> results = definition.shape_rule(with_gaps(present), attributes);
    if (count && results.size() != *count) {
      fail(ErrorKind::invalid_input, "the shape rule of '{}' gives {} outputs, but the node has {}",
           definition.name, results.size(), *count);
    }
    if (std::ranges::count(results, DataType::undefined, &TypedShape::type) > 0) {
      fail(ErrorKind::invalid_input, "the shape rule of '{}' gives no type", definition.name);
    }
    return results;
  }
};

const Binding& binding_in(const Attributes& attributes) {
  const auto* binding = attributes.attachment<Binding>("binding");
  // A node from the network has none: code is never sent.
  if (binding == nullptr) fail(ErrorKind::invalid_input, "a custom operator has no definition");
  return *binding;
}

void call_function(const Call& call) {
  const Binding& binding = binding_in(call.attributes);
  const CustomOperator& definition = binding.definition;
  if (!definition.function) {
    fail(ErrorKind::unsupported,
         "'{}' has only an OpenCL kernel; run it on the device opencl, or give it a function",
         definition.name);
  }
  // The function gets its own handles, so that the outputs stay what the rule has said.
  std::vector<Tensor> outputs(call.outputs.begin(), call.outputs.end());
  definition.function(binding.with_gaps(call.inputs), outputs, binding.attributes);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].data() == call.outputs[i].data()) continue;
    fail(ErrorKind::invalid_input, "'{}' replaced an output, but must set its elements",
         definition.name);
  }
}

void compute_custom(const Call& call) {
  std::vector<TypedShape> inputs;
  for (const Tensor& input : call.inputs) {
    if (input.is_sequence()) fail(ErrorKind::unsupported, "a custom operator takes no sequence");
    inputs.push_back({input.type(), input.shape()});
  }
  const auto results = binding_in(call.attributes).outputs_for(inputs, call.outputs.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    call.outputs[i] = Tensor(results[i].type, results[i].shape);
  }
  call_function(call);
}

/// The user's rule knows only numbers. While sizes are open, a stand-in for them tells the types
/// and ranks.
Results infer_custom_kernel(const ShapeQuery& query) {
  constexpr int64_t stand_in = 32;
  bool has_open_sizes = false;
  std::vector<TypedShape> inputs;
  for (const ValueInfo* info : query.inputs) {
    TypedShape& input = inputs.emplace_back(TypedShape{info->type});
    for (const Dim& size : info->shape) {
      input.shape.push_back(size.number().value_or(stand_in));
      has_open_sizes = has_open_sizes || !size.is_number();
    }
  }
  Results results;
  for (const auto& [type, shape] :
       binding_in(query.attributes).outputs_for(inputs, query.output_count)) {
    results.push_back(
        {.type = type, .shape = has_open_sizes ? unknown_dims(shape.size()) : to_dims(shape)});
  }
  return results;
}

}  // namespace

const Operator custom_operator{.name = "Custom",
                               .min_inputs = 0,
                               .max_inputs = any_number,
                               .max_outputs = any_number,
                               .compute = compute_custom,
                               .data_dependent = true,
                               .is_impure = true};

const Operator custom_kernel_operator{.name = "CustomKernel",
                                      .min_inputs = 0,
                                      .max_inputs = any_number,
                                      .max_outputs = any_number,
                                      .infer = infer_custom_kernel,
                                      .compute = call_function,
                                      .is_impure = true};

void bind_custom_operator(Node& node, const CustomOperator& definition) {
  if (!definition.shape_rule || (!definition.function && !definition.opencl_kernel)) {
    fail(ErrorKind::invalid_input, "'{}' needs a shape rule and a function or an OpenCL kernel",
         definition.name);
  }
  auto binding = std::make_shared<Binding>();
  binding->definition = definition;
  for (const auto& [name, attribute] : node.attributes.entries()) {
    const auto keep = [&, &name = name]<typename T>(const T& value) {
      if constexpr (std::is_constructible_v<CustomOperator::Attribute, T>) {
        binding->attributes.emplace(name, value);
      } else {
        fail(ErrorKind::unsupported, "a custom operator's attribute cannot be a graph");
      }
    };
    std::visit(keep, attribute);
  }
  for (const ValueId id : node.inputs) binding->is_present.push_back(id != no_value);
  std::erase(node.inputs, no_value);
  node.op = definition.opencl_kernel ? custom_kernel_operator.name : custom_operator.name;
  node.attributes = {{"binding", std::move(binding)}};
}

std::vector<TypedShape> results_of_custom_operator(const Attributes& attributes,
                                                   std::span<const TypedShape> inputs) {
  return binding_in(attributes).outputs_for(inputs);
}

CustomOperator::OpenClKernel kernel_of_custom_operator(const Attributes& attributes,
                                                       std::span<const TypedShape> inputs) {
  const Binding& binding = binding_in(attributes);
  return binding.definition.opencl_kernel(binding.with_gaps(inputs), binding.attributes);
}

}  // namespace keener
