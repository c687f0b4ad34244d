#pragma once

#include <span>

#include "graph/graph.h"

namespace keener {

/// Makes the node, with the attributes that it has, one that calls the user's operator: a
/// CustomKernel if that has an OpenCL kernel, and otherwise a Custom.
void bind_custom_operator(Node& node, const CustomOperator& definition);

/// What its shape rule says, for a bound node with these attributes and inputs.
std::vector<CustomOperator::TypedShape> results_of_custom_operator(
    const Attributes& attributes, std::span<const CustomOperator::TypedShape> inputs);

/// For a CustomKernel with these attributes and inputs.
CustomOperator::OpenClKernel kernel_of_custom_operator(
    const Attributes& attributes, std::span<const CustomOperator::TypedShape> inputs);

}  // namespace keener
