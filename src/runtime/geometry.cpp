#include "runtime/geometry.h"

#include <algorithm>
#include <array>

#include "ops/pool.h"
#include "ops/reduce.h"

namespace keener {

std::vector<Tensor> parameters_of(const Workload& workload) {
  std::vector<Tensor> parameters;
  for (const Operand& input : workload.inputs) parameters.push_back(input.value);
  return parameters;
}

int64_t distinct_elements(const Layout& layout) {
  int64_t count = 1;
  for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
    if (layout.strides[axis] != 0) count *= layout.shape[axis];
  }
  return count;
}

AxisOrder elementwise_order(const Workload& workload) {
  const Operand& leader = *std::ranges::max_element(workload.inputs, {}, [](const Operand& input) {
    return std::pair(distinct_elements(input.layout), !input.is_constant);
  });
  return leader.layout.broadcast_to(workload.outputs[0].shape()).order();
}

void require_contiguous_rows(const Workload& workload, std::size_t input, Terms& terms) {
  const Layout& layout = workload.inputs[input].layout;
  if (!layout.is_contiguous_along(std::ssize(layout.shape) - 1)) {
    terms.relayout(input, Layout::dense(layout.shape));
  }
}

std::optional<Terms> channels_last_terms(const Workload& workload) {
  const Layout& input = workload.inputs[0].layout;
  if (input.rank() != 3 && input.rank() != 4) return std::nullopt;
  Terms terms{.output_order = order_with_innermost(input.rank(), 1), .spaced_rows = true};
  if (!input.is_contiguous_along(1)) {
    terms.relayout(0, Layout::dense(input.shape, terms.output_order));
  }
  return terms;
}

Window pool_window(const Workload& pool) {
  return Window::of(resolve_window(pool.attributes, spatial_sizes(pool.inputs[0]),
                                   pool.attributes.get<Integers>("kernel_shape")));
}

Window filter_window(const Workload& convolution) {
  const auto resolve =
      convolution.op.ends_with("ConvTranspose") ? resolve_transposed_window : resolve_window;
  return Window::of(resolve(convolution.attributes, spatial_sizes(convolution.inputs[0]),
                            spatial_sizes(convolution.inputs[1])));
}

std::vector<float> average_scales(const WindowAxis& axis, const Attributes& attributes) {
  const bool counts_padding = attributes.flag("count_include_pad");
  std::vector<float> scales(axis.output);
  for (int64_t position = 0; position < axis.output; ++position) {
    scales[position] = 1 / static_cast<float>(average_divisor(axis, position, counts_padding));
  }
  return scales;
}

ReducedAxes::ReducedAxes(const Workload& workload)
    : input(workload.inputs[0].layout),
      output_order(row_major_order(workload.outputs[0].layout.rank())) {
  const std::vector<bool> mask = reduced_axes(
      workload.attributes, workload.has(1) ? workload.inputs[1].value : Tensor(), input.rank());
  const bool keeps_rank = output_order.size() == input.rank();
  for (int64_t axis = 0; axis < std::ssize(mask); ++axis) {
    if (!mask[axis]) kept_in_output.push_back(keeps_rank ? axis : std::ssize(kept));
    (mask[axis] ? reduced : kept).push_back(axis);
  }
  const AxisOrder kept_order = input.permuted(kept).order();
  for (std::size_t i = 0; i < kept_order.size(); ++i) {
    output_order[kept_in_output[i]] = kept_in_output[kept_order[i]];
  }
}

Layout ReducedAxes::reduced_layout() const {
  return coalesce(std::array{input.permuted(reduced)})[0];
}

Shape attention_scores_shape(const Workload& attention) {
  Shape shape = attention.outputs[0].shape();
  shape.back() = attention.inputs[AttentionInput::keys].shape().back();
  return shape;
}

std::optional<AxisOrder> attention_order(const Workload& attention) {
  const Shape scores = attention_scores_shape(attention);
  const auto rows_of = [&](std::size_t input) { return attention.inputs[input].shape().end()[-2]; };
  if (rows_of(AttentionInput::queries) != scores.end()[-2] ||
      rows_of(AttentionInput::values) != scores.back()) {
    return std::nullopt;
  }
  // With heads side by side, the transpose that usually follows moves nothing.
  return scores.size() == 4 ? AxisOrder{0, 2, 1, 3} : row_major_order(scores.size());
}

}  // namespace keener
