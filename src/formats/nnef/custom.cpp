#include "formats/nnef/custom.h"

#include <algorithm>

#include "ops/custom.h"

namespace keener::nnef {
namespace {

void add_leaves(const Datum& datum, Datum::Items& leaves) {
  if (!datum.is<Datum::Items>()) return leaves.push_back(datum);
  for (const Datum& item : datum.items()) add_leaves(item, leaves);
}

/// Nested arrays and tuples become one list, and truth values integers.
Attribute attribute_of(const Datum& argument, const Datum::Items& leaves) {
  if (argument.is<std::string>()) return argument.as<std::string>();
  Integers wholes;
  Reals reals;
  for (const Datum& leaf : leaves) {
    if (leaf.is<std::string>()) fail(ErrorKind::unsupported, "an attribute cannot list strings");
    if (leaf.is<double>()) {
      reals.push_back(static_cast<float>(leaf.as<double>()));
      continue;
    }
    wholes.push_back(leaf.is<bool>() ? int64_t{leaf.as<bool>()} : leaf.as<int64_t>());
    reals.push_back(static_cast<float>(wholes.back()));
  }
  const bool is_whole = wholes.size() == leaves.size();
  if (argument.is<Datum::Items>()) return is_whole ? Attribute(wholes) : reals;
  return is_whole ? Attribute(wholes[0]) : reals[0];
}

}  // namespace

Datum call_custom_operator(const Invocation& invocation, const CustomOperator& definition,
                           Builder& builder) {
  const Fragment& declaration = invocation.operation;
  Node node;
  std::vector<CustomOperator::TypedShape> inputs;
  for (std::size_t i = 0; i < declaration.parameters.size(); ++i) {
    const Parameter& parameter = declaration.parameters[i];
    Datum::Items leaves;
    add_leaves(invocation.arguments[i], leaves);
    if (!parameter.type.has_tensor()) {
      node.attributes.set(parameter.name(), attribute_of(invocation.arguments[i], leaves));
      continue;
    }
    for (const Datum& leaf : leaves) {
      const Expr input = builder.tensor(leaf);
      node.inputs.push_back(input.id());
      inputs.push_back({input.type(), shape_of(input)});
    }
  }
  bind_custom_operator(node, definition);

  std::vector<ValueInfo> infos;
  for (const auto& [type, shape] : results_of_custom_operator(node.attributes, inputs)) {
    infos.push_back({type, to_dims(shape)});
  }
  const std::vector<Parameter>& declared = declaration.results;
  const bool is_one_array =
      declared.size() == 1 && declared[0].type.is_array() && declared[0].type.parts[0].is_tensor();
  const auto is_tensor = [](const Parameter& result) { return result.type.is_tensor(); };
  if (!is_one_array &&
      (infos.size() != declared.size() || !std::ranges::all_of(declared, is_tensor))) {
    fail(ErrorKind::invalid_input, "the {} results of its shape rule are not what '{}' declares",
         infos.size(), definition.name);
  }
  Datum::Items results;
  for (const Expr& output : builder.add_opaque(std::move(node), infos)) {
    const Type& type = is_one_array ? declared[0].type.parts[0] : declared[results.size()].type;
    const Primitive primitive = type.with_generic(invocation.generic).primitive;
    results.push_back(datum_of(output.cast(data_type_for(primitive))));
  }
  return !is_one_array && results.size() == 1 ? results[0] : Datum(std::move(results));
}

}  // namespace keener::nnef
