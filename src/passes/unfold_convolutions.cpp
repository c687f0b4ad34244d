#include <algorithm>
#include <numeric>
#include <ranges>

#include "ops/expansion.h"
#include "ops/window.h"
#include "passes/linear.h"
#include "passes/passes.h"

namespace keener {
namespace {

constexpr int64_t first_spatial_axis = 2;
constexpr int64_t most_spatial_axes = 3;
/// Along one axis. Each takes a few nodes, and a copy of the input.
constexpr int64_t most_taps = 64;

/// Empty if the taps or the padding depend on open sizes. Its input and output sizes mean nothing.
std::vector<WindowAxis> window_of(Expansion& node, decltype(resolve_window) resolve) {
  const Dims input = node[0].info().shape;
  const Dims filters = node[1].info().shape;
  const std::optional<Shape> sizes = to_numbers(std::span(input).subspan(first_spatial_axis));
  std::optional<Shape> kernel = to_numbers(std::span(filters).subspan(first_spatial_axis));
  if (!kernel && node.attributes().has("kernel_shape")) {
    kernel = node.attributes().integers("kernel_shape");
  }
  const bool pads_by_size = node.attributes().text("auto_pad", "").starts_with("SAME") ||
                            !node.attributes().integers("output_shape").empty();
  if (!kernel || std::ranges::max(*kernel) > most_taps || (!sizes && pads_by_size)) return {};
  return resolve(node.attributes(), sizes.value_or(Shape(kernel->size(), INT32_MAX)), *kernel);
}

/// Of the sizes from `first_axis` on.
Expr product_of_sizes(const Expr& x, int64_t first_axis) {
  Expr product = x.size(first_axis);
  for (int64_t axis = first_axis + 1; axis < x.rank(); ++axis) product = product * x.size(axis);
  return product;
}

void give_with_bias(Expansion& node, const Expr& result) {
  Integers spatial_axes(result.rank() - first_spatial_axis);
  std::iota(spatial_axes.begin(), spatial_axes.end(), 1);
  const Expr bias = node[Epilogue::bias_input];
  node.give(0, bias ? result + bias.unsqueezed(spatial_axes) : result);
}

/// Batch x channels x the kernel's axes x the output's axes.
Expr windows_of(Expansion& node, std::span<const WindowAxis> window) {
  const int64_t rank = node[0].rank();
  Integers pads(2 * rank);
  for (int64_t axis = first_spatial_axis; axis < rank; ++axis) {
    pads[axis] = window[axis - first_spatial_axis].pad_begin;
    pads[rank + axis] = window[axis - first_spatial_axis].pad_end;
  }
  Expr windows = std::ranges::max(pads) > 0 ? node[0].then("Pad", {node.list(pads)}) : node[0];
  // Each round adds an axis in front, which moves the next spatial axis to the same place.
  for (const WindowAxis& axis : std::views::reverse(window)) {
    std::vector<Expr> taps;
    for (int64_t first = 0; first < axis.extent(); first += axis.dilation) {
      const int64_t beyond = axis.extent() - 1 - first;
      taps.push_back(windows.sliced(rank - 1, first, beyond > 0 ? -beyond : INT64_MAX, axis.stride)
                         .unsqueezed({first_spatial_axis}));
    }
    windows = node.add("Concat", taps, {{"axis", first_spatial_axis}});
  }
  return windows;
}

void unfold_convolution(Expansion& node) {
  const std::vector<WindowAxis> window = window_of(node, resolve_window);
  if (window.empty()) return;
  const Expr filters = node[1];
  const Expr windows = windows_of(node, window);
  const Expr groups = node.list({node.attributes().integer("group", 1)});
  const Expr depth = product_of_sizes(filters, 1);
  const Expr pixels = product_of_sizes(windows, filters.rank());
  give_with_bias(
      node,
      filters.reshaped({groups, filters.size(0) / groups, depth})
          .then("MatMul", {windows.reshaped({windows.size(0), groups, depth, pixels})})
          .reshaped({windows.size(0), filters.size(0), windows.shape().sliced(0, filters.rank())}));
}

// `patches` is what each input pixel adds to the output: batch x groups x pixels x taps x channels.

/// For patches that touch without overlapping. The result is channels-last.
Expr tiled(Expansion& node, const Expr& patches, std::span<const WindowAxis> window) {
  const Expr x = node[0];
  const int64_t axes = std::ssize(window);
  Integers interleaving{0};
  Integers channels_first{0, axes + 1};
  std::vector<Size> sizes{x.size(0)};
  for (int64_t axis = 0; axis < axes; ++axis) {
    interleaving.insert(interleaving.end(), {2 + axis, 2 + axes + axis});
    channels_first.push_back(1 + axis);
    sizes.emplace_back(x.size(first_spatial_axis + axis) * node.list({window[axis].kernel}));
  }
  interleaving.insert(interleaving.end(), {1, 2 + 2 * axes});
  sizes.emplace_back(patches.size(1) * patches.size(4));
  return patches
      .reshaped({x.size(0), patches.size(1), x.shape().sliced(0, first_spatial_axis),
                 node[1].shape().sliced(0, first_spatial_axis), patches.size(4)})
      .transposed(interleaving)
      .reshaped(sizes)
      .transposed(channels_first);
}

Expr overlaid(Expansion& node, const Expr& patches, std::span<const WindowAxis> window,
              const Integers& output_padding) {
  Integers kernel;
  Integers pads(2 * window.size());
  std::vector<Size> sizes;
  for (int64_t i = 0; i < std::ssize(window); ++i) {
    const WindowAxis& axis = window[i];
    kernel.push_back(axis.kernel);
    pads[i] = axis.pad_begin;
    pads[window.size() + i] = axis.pad_end;
    const int64_t rest =
        axis.extent() - axis.stride + output_padding[i] - axis.pad_begin - axis.pad_end;
    sizes.emplace_back(node[0].size(first_spatial_axis + i) * node.list({axis.stride}) +
                       node.list({rest}));
  }
  const Integers ones(window.size(), 1);
  const Expr rows = patches.size(1) * patches.size(4) * patches.size(3);
  return patches.transposed({0, 1, 4, 3, 2})
      .reshaped({patches.size(0), rows, patches.size(2)})
      .then("Col2Im", {node.list_of(sizes), node.list(kernel)},
            {{"pads", pads},
             {"strides", node.attributes().integers("strides", ones)},
             {"dilations", node.attributes().integers("dilations", ones)}});
}

void unfold_transposed_convolution(Expansion& node) {
  const std::vector<WindowAxis> window = window_of(node, resolve_transposed_window);
  if (window.empty()) return;
  Integers output_padding = node.attributes().integers("output_padding");
  output_padding.resize(window.size());  // An empty list means zeros, as an absent one does.
  bool tiles = true;
  for (std::size_t i = 0; i < window.size(); ++i) {
    const WindowAxis& axis = window[i];
    // Col2Im has no output that is longer than the windows that fit it.
    if (axis.pad_end < 0 || output_padding[i] >= axis.stride) return;
    tiles = tiles && axis.kernel == axis.stride && axis.extent() == axis.stride &&
            axis.pad_begin + axis.pad_end + output_padding[i] == 0;
  }

  const Expr x = node[0];
  const Expr filters = node[1];
  const Expr groups = node.list({node.attributes().integer("group", 1)});
  const Expr depth = filters.size(0) / groups;
  const Expr channels = filters.size(1);
  const Expr taps = product_of_sizes(filters, first_spatial_axis);
  const Expr pixels = product_of_sizes(x, first_spatial_axis);
  const Expr patches = x.reshaped({x.size(0), groups, depth, pixels})
                           .transposed({0, 1, 3, 2})
                           .then("MatMul", {filters.reshaped({groups, depth, channels, taps})
                                                .transposed({0, 1, 3, 2})
                                                .reshaped({groups, depth, taps * channels})})
                           .reshaped({x.size(0), groups, pixels, taps, channels});
  give_with_bias(
      node, tiles ? tiled(node, patches, window) : overlaid(node, patches, window, output_padding));
}

}  // namespace

void unfold_convolutions(Graph& graph) {
  bool has_unfolded = false;
  Rewriter::apply(graph, [&](Rewriter& rewriter, const Node& node) {
    const bool is_transposed = node.op == "ConvTranspose";
    if ((!is_transposed && node.op != "Conv") || has_epilogue(node) ||
        !is_float32(rewriter.info(node.outputs[0]))) {
      return Rewriter::Replacement();
    }
    const int64_t axes = rewriter.info(node.outputs[0]).rank() - first_spatial_axis;
    if (axes <= most_spatial_axes && (!rewriter.value(node.inputs[1]).constant ||
                                      (is_transposed && axes == most_spatial_axes))) {
      const auto rule = is_transposed ? unfold_transposed_convolution : unfold_convolution;
      has_unfolded = rewriter.expand(node, rule) || has_unfolded;
    }
    return Rewriter::Replacement();
  });
  if (has_unfolded) fold_constants(graph);
}

}  // namespace keener
