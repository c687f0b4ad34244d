// How operators' operands line up, on any device.
#pragma once

#include <span>
#include <vector>

#include "ops/window.h"
#include "runtime/device.h"

namespace keener {

/// For each input: its value if it is one of the operator's parameters.
std::vector<Tensor> parameters_of(const Workload& workload);

/// Without those that a broadcast repeats.
int64_t distinct_elements(const Layout& layout);

/// An element-wise output follows the input that has the most elements of its own.
AxisOrder elementwise_order(const Workload& workload);

/// A product's left side needs contiguous rows.
void require_contiguous_rows(const Workload& workload, std::size_t input, Terms& terms);

/// Channels-last in and out, or nothing if the first input is not a batch of images.
std::optional<Terms> channels_last_terms(const Workload& workload);

/// A window on an image. That on a line has one tap downwards.
struct Window {
  WindowAxis vertical;
  WindowAxis horizontal;

  /// From one or two axes.
  static Window of(const std::vector<WindowAxis>& axes) {
    return {axes.size() == 2 ? axes.front() : WindowAxis(), axes.back()};
  }
};

inline std::span<const int64_t> spatial_sizes(const Operand& operand) {
  return std::span(operand.shape()).subspan(2);
}

Window pool_window(const Workload& pool);
/// For Conv or ConvTranspose, quantised or not.
Window filter_window(const Workload& convolution);

/// For each position along an axis of AveragePool: its factor of what the sum is multiplied by.
std::vector<float> average_scales(const WindowAxis& axis, const Attributes& attributes);

/// The axes of a reduction's input, in two sets.
struct ReducedAxes {
  explicit ReducedAxes(const Workload& workload);

  /// The reduced axes alone, with as few as will do.
  [[nodiscard]] Layout reduced_layout() const;

  const Layout& input;
  AxisOrder reduced;
  AxisOrder kept;
  AxisOrder kept_in_output;
  /// The one in which the kept axes lie as they do in the input.
  AxisOrder output_order;
};

/// The operands of ScaledAttention.
struct AttentionInput {
  enum : std::size_t { queries, keys, values, mask };
};

Shape attention_scores_shape(const Workload& attention);
/// The order in which its output should be dense. Nothing if the mask widens the scores.
std::optional<AxisOrder> attention_order(const Workload& attention);

}  // namespace keener
