#include "devices/vta/compiler/patches.h"

#include "base/arithmetic.h"
#include "devices/vta/isa.h"
#include "ops/elements.h"
#include "ops/quantized_linear.h"
#include "ops/window.h"

namespace keener::vta {
namespace {

/// One axis of the window, over patches.
struct PatchAxis {
  explicit PatchAxis(const WindowAxis& pixels)
      : size(pixels.stride),
        count(pixels.input / size),
        pad_begin(ceil_div(pixels.pad_begin, size)),
        shift(pad_begin * size - pixels.pad_begin),
        kernel(ceil_div(pixels.kernel + shift, size)),
        pad_end(pixels.output - 1 + kernel - pad_begin - count),
        is_exact(pixels.dilation == 1 && pixels.input % size == 0 && pad_end >= 0) {}

  int64_t size;
  int64_t count;
  int64_t pad_begin;
  /// Where the old window starts in the new one.
  int64_t shift;
  int64_t kernel;
  int64_t pad_end;
  bool is_exact;
};

/// Channels go by the old channel, and then by the place in the patch. New taps are zeros.
Tensor patch_weights(const Tensor& weights, const PatchAxis& down, const PatchAxis& across) {
  const Shape& shape = weights.shape();
  Tensor result(weights.type(),
                {shape[0], shape[1] * down.size * across.size, down.kernel, across.kernel});
  fill_with(0.0, result);
  const auto* next = static_cast<const uint8_t*>(weights.data());
  for (int64_t filter = 0; filter < shape[0] * shape[1]; ++filter) {
    for (int64_t y = down.shift; y < down.shift + shape[2]; ++y) {
      for (int64_t x = across.shift; x < across.shift + shape[3]; ++x) {
        const int64_t plane = (filter * down.size + y % down.size) * across.size + x % across.size;
        const int64_t at = (plane * down.kernel + y / down.size) * across.kernel + x / across.size;
        static_cast<uint8_t*>(result.data())[at] = *next++;
      }
    }
  }
  return result;
}

}  // namespace

Rewriter::Replacement convolve_patches(Rewriter& graph, const Node& node) {
  constexpr int64_t rank_of_images = 4;
  const Dims input = graph.info(node.inputs[QuantizedInput::data]).shape;
  if (node.op != "QuantizedConv" || std::ssize(input) != rank_of_images ||
      node.attributes.integer("group", 1) != 1 ||
      node.input(QuantizedInput::weight_zeros) != no_value) {
    return {};
  }
  const std::optional<Shape> image = to_numbers(std::span(input).subspan(2));
  const Shape filters = graph.value(node.inputs[QuantizedInput::weights]).constant->shape();
  const int64_t channels = filters[1];
  if (!image || element_count(*image) == 0 || channels >= lanes) return {};
  const std::vector<WindowAxis> window =
      resolve_window(node.attributes, *image, std::span(filters).subspan(2));
  const PatchAxis down(window[0]);
  const PatchAxis across(window[1]);
  if (!down.is_exact || !across.is_exact) return {};
  const int64_t depth = channels * down.size * across.size;
  if (ceil_div(depth, lanes) * down.kernel * across.kernel >= filters[2] * filters[3]) return {};

  std::vector<ValueId> inputs = node.inputs;
  ValueId& data = inputs[QuantizedInput::data];
  const auto reshape = [&](const Shape& shape) {
    data = graph.add("Reshape", {data, graph.add_constant(list_of(shape))});
  };
  reshape({0, channels, down.count, down.size, across.count, across.size});
  data = graph.add("Transpose", {data}, {{"perm", Integers{0, 1, 3, 5, 2, 4}}});
  reshape({0, depth, down.count, across.count});
  ValueId& weights = inputs[QuantizedInput::weights];
  weights = graph.add_constant(patch_weights(graph.constant(weights), down, across));

  Attributes attributes = node.attributes;
  for (const char* name : {"auto_pad", "kernel_shape", "strides"}) attributes.erase(name);
  attributes.set("pads", Integers{down.pad_begin, across.pad_begin, down.pad_end, across.pad_end});
  return {graph.add(node.op, inputs, attributes)};
}

}  // namespace keener::vta
