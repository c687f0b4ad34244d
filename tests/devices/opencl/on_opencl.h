// Running built graphs on the first OpenCL device.
#pragma once

#include "api/loaded_model.h"
#include "devices/opencl/opencl_device.h"
#include "ops/custom.h"
#include "support/graph.h"

namespace keener::test {

/// It interprets, and so suits many small cases. A driver that compiles suits few, of any size.
inline bool is_on_oclgrind() { return opencl::list_devices().at(0).name.starts_with("Oclgrind"); }

inline Feeds feeds_of(const GraphBuilder& builder) {
  Feeds feeds;
  for (const Tensor& sample : builder.samples()) {
    feeds.emplace("in" + std::to_string(feeds.size()), sample);
  }
  return feeds;
}

inline LoadedModel on_opencl(Graph graph, Options options = {}) {
  options.device = "opencl";
  return {{std::move(graph)}, options};
}

/// The operators of a run's steps, with "cpu " before those on the host.
inline std::vector<std::string> step_names(const LoadedModel& model, const Feeds& feeds) {
  std::vector<std::string> names;
  std::ignore = model.run(feeds, [&](const PlannedStep& step, auto /*start*/, auto /*end*/) {
    names.push_back((step.side == Side::host ? "cpu " : "") + step.workload.op);
  });
  return names;
}

/// The graph, with a user's kernel in place of each Neg.
inline Graph with_kernel(const GraphBuilder& builder, const CustomOperator::OpenClKernel& kernel) {
  using Inputs = std::span<const CustomOperator::TypedShape>;
  const CustomOperator definition{
      .name = "Neg",
      .shape_rule = [](Inputs inputs, const auto&) { return std::vector{inputs[0]}; },
      .opencl_kernel = [=](Inputs, const auto&) { return kernel; }};
  Graph graph = builder.graph();
  for (Node& node : graph.nodes) {
    if (node.op == definition.name) bind_custom_operator(node, definition);
  }
  return graph;
}

}  // namespace keener::test
