#include "devices/vta/compiler/layer.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "ops/pool.h"
#include "ops/quantized_linear.h"

namespace keener::vta {
namespace {

using Input = QuantizedInput;

constexpr std::size_t image_rank = 4;
/// 255 is 127 + 127 + 1.
constexpr int64_t terms_for_any_weight = 3;

bool is_image(const Operand& operand) {
  return operand.layout.rank() == image_rank || operand.layout.rank() == image_rank - 1;
}

bool read_product(const Workload& workload, Layer& layer) {
  for (const std::size_t input :
       {Input::weights, Input::bias, Input::scales, Input::data_zero, Input::weight_zeros}) {
    if (workload.has(input) && !workload.inputs[input].is_constant) return false;
  }
  layer.terms.packed = {Input::weights, Input::bias, Input::scales, Input::data_zero,
                        Input::weight_zeros};
  const Operand& weights = workload.inputs[Input::weights];
  if (weights.type == DataType::uint8 || workload.has(Input::weight_zeros)) {
    layer.most_terms = terms_for_any_weight;
  }
  if (workload.has(Input::residual)) layer.residual_input = Input::residual;
  layer.writes_sums = !workload.has(Input::scales);
  layer.ending = Ending::of_sums(workload.attributes, workload.has(Input::residual));
  if (!layer.writes_sums && !layer.ending) return false;
  if (workload.op == "QuantizedMatMul") return weights.layout.rank() == 2;
  if (!is_image(workload.inputs[Input::data])) return false;
  layer.window = filter_window(workload);
  layer.groups = workload.attributes.integer("group", 1);
  return true;
}

/// One multiplier must serve all the pixels.
bool divides_evenly(const WindowAxis& axis, const Attributes& attributes) {
  return std::ranges::all_of(std::array{int64_t{0}, axis.output - 1}, [&](int64_t position) {
    return average_divisor(axis, position, attributes.flag("count_include_pad")) == axis.kernel;
  });
}

bool read_pool(const Workload& workload, Layer& layer) {
  if (!is_image(workload.inputs[0])) return false;
  layer.window = pool_window(workload);
  layer.kind = workload.op == "MaxPool" ? Layer::Kind::maximum : Layer::Kind::average;
  if (layer.kind == Layer::Kind::maximum) return true;
  layer.ending = Ending::of_sums(workload.attributes, /*has_residual=*/false);
  return layer.ending && divides_evenly(layer.window.vertical, workload.attributes) &&
         divides_evenly(layer.window.horizontal, workload.attributes);
}

bool read_chain(const Workload& workload, Layer& layer) {
  layer.kind = Layer::Kind::elementwise;
  layer.ending = Ending::of_chain(workload.attributes, workload.inputs.size());
  if (workload.inputs.size() == 2) layer.residual_input = 1;
  const Shape& shape = workload.outputs[0].shape();
  if (shape.size() == image_rank) {
    layer.window = {{.input = shape[2], .output = shape[2]},
                    {.input = shape[3], .output = shape[3]}};
  }
  return layer.ending && !shape.empty() && workload.inputs[0].shape() == shape;
}

/// Nothing if a transfer cannot follow the layout.
std::optional<ImageStrides> strides_of(const Layout& layout, const AxisOrder& order,
                                       bool is_one_line) {
  if (!layout.is_contiguous_along(order.back())) return std::nullopt;
  for (const int64_t axis : std::span(order).first(order.size() - 1)) {
    const int64_t stride = layout.strides[axis];
    if (layout.shape[axis] > 1 && (stride < 0 || stride % lanes != 0)) return std::nullopt;
  }
  if (is_one_line) {
    const std::optional<int64_t> stride = layout.row_stride(order);
    return stride ? std::optional(ImageStrides{.pixel = *stride / lanes}) : std::nullopt;
  }
  const auto along = [&](std::size_t axis) {
    return layout.shape[axis] > 1 ? layout.strides[axis] / lanes : 0;
  };
  return ImageStrides{along(0), layout.rank() == image_rank ? along(2) : 0,
                      along(layout.rank() - 1)};
}

void read_operands(const Workload& workload, Layer& layer) {
  const Layout& output = workload.outputs[0].layout;
  const bool is_one_line = workload.op == "QuantizedMatMul" ||
                           (layer.kind == Layer::Kind::elementwise && output.rank() != image_rank);
  const int64_t channel_axis = is_one_line ? std::ssize(output.shape) - 1 : 1;
  layer.input_channels = workload.inputs[0].shape()[channel_axis];
  layer.output_channels = output.shape[channel_axis];
  if (is_one_line) {
    WindowAxis& rows = layer.window.horizontal;
    rows.input = rows.output = output.size() / layer.output_channels;
  } else {
    layer.images = output.shape[0];
  }

  Terms& terms = layer.terms;
  const AxisOrder& order = terms.output_order = order_with_innermost(output.rank(), channel_axis);
  terms.spaced_rows = !layer.writes_sums;
  terms.alignment = lanes;
  const auto strides_or_copy = [&](std::size_t input) {
    const Layout& layout = workload.inputs[input].layout;
    const std::optional<ImageStrides> strides = strides_of(layout, order, is_one_line);
    if (!strides) terms.relayout(input, Layout::padded(layout.shape, order, lanes));
    return strides.value_or(ImageStrides());
  };
  layer.input = strides_or_copy(0);
  if (layer.residual_input) layer.residual = strides_or_copy(*layer.residual_input);
  layer.output = strides_of(output, order, is_one_line).value_or(ImageStrides());
  layer.plane_blocks =
      output.size() / layer.output_channels * ceil_div(layer.output_channels, lanes);
}

/// A block of outputs reads the blocks that hold any of its groups' inputs.
void find_input_blocks(Layer& layer) {
  const int64_t inputs_per_group = layer.input_channels / layer.groups;
  const int64_t outputs_per_group = layer.output_channels / layer.groups;
  for (int64_t first = 0; first < layer.output_channels; first += lanes) {
    const int64_t last = std::min(first + lanes, layer.output_channels) - 1;
    const int64_t begin = first / outputs_per_group * inputs_per_group / lanes;
    const int64_t end = ceil_div((last / outputs_per_group + 1) * inputs_per_group, lanes);
    layer.first_inputs.push_back(begin);
    layer.depth = std::max(layer.depth, end - begin);
  }
  const int64_t latest = ceil_div(layer.input_channels, lanes) - layer.depth;
  for (int64_t& first : layer.first_inputs) first = std::min(first, latest);
}

}  // namespace

std::optional<Layer> Layer::of(const Workload& workload) {
  const std::string& op = workload.op;
  const auto read = is_quantized_linear(op)                           ? read_product
                    : op == "MaxPool" || op == "QuantizedAveragePool" ? read_pool
                    : op == "QuantizedChain"                          ? read_chain
                                                                      : nullptr;
  if (read == nullptr || !is_byte(workload.inputs[0].type)) return std::nullopt;
  const Layout& output = workload.outputs[0].layout;
  Layer layer;
  if (workload.inputs[0].layout.size() == 0 || output.size() == 0 || !read(workload, layer)) {
    return std::nullopt;
  }
  if (layer.residual_input && (workload.inputs[*layer.residual_input].shape() != output.shape ||
                               workload.inputs[0].layout.rank() != output.rank())) {
    return std::nullopt;
  }
  read_operands(workload, layer);
  if (layer.kind != Kind::product) layer.groups = layer.output_channels;
  find_input_blocks(layer);
  return layer;
}

}  // namespace keener::vta
