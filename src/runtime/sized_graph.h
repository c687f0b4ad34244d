// A stage with numbers for all its sizes: the planner's first product.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/stage.h"
#include "runtime/workload.h"

namespace keener {

struct SizedValue {
  DataType type = DataType::undefined;
  Shape shape;
  /// Set for the model's constants.
  std::shared_ptr<Constant> constant;
  /// Set for small constants and for what planning has computed.
  Tensor known;

  /// resolve_sizes has checked that it does not overflow.
  [[nodiscard]] int64_t bytes() const {
    return element_count(shape) * static_cast<int64_t>(size_of(type));
  }
};

struct SizedNode {
  /// Gives the operator and its attributes.
  const Node* node = nullptr;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  /// Those of the graph that it results from.
  std::vector<std::size_t> decisions;
  /// For a Pipeline, which has no inputs but theirs.
  std::vector<SizedNode> links;
};

/// A choice that spans nodes: a Fusion or BatchSlices, and its schedule.
struct Decision {
  Workload workload;
  Schedule schedule;
};

struct SizedGraph {
  std::vector<SizedValue> values;
  /// Those that are left to run.
  std::vector<SizedNode> nodes;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  /// Empty until make_plan takes them.
  std::vector<Decision> decisions;
};

/// Runs the shape rules on numbers, which checks them, and computes the values that they need, or
/// that follow from sizes alone. It reads the elements of only those inputs that the stage needs to
/// plan.
SizedGraph resolve_sizes(const Stage& stage, std::span<const Tensor> inputs);

/// Such a node needs no step.
bool gives_no_elements(const SizedGraph& graph, const SizedNode& node);

/// With every operand row-major, for asking a device before strides are known. They do not decide
/// what it takes or links.
Workload dense_workload(const SizedGraph& graph, const SizedNode& node);

}  // namespace keener
