// 3 x 3 convolution by Winograd's method: tiles of 2 x 2 or 4 x 4 outputs from 16 or 36 products,
// in place of 36 or 144.
#include <algorithm>
#include <array>

#include "base/arithmetic.h"
#include "base/copy.h"
#include "devices/opencl/images.h"

namespace keener::opencl {
namespace {

constexpr int64_t taps = 3;

/// What each point takes of a line's taps, to match the kernels' transforms.
using Shares = std::array<double, taps>;
constexpr std::array<Shares, 4> shares_for_2{
    {{1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}}};
constexpr std::array<Shares, 6> shares_for_4{{{1.0 / 4, 0, 0},
                                              {-1.0 / 6, -1.0 / 6, -1.0 / 6},
                                              {-1.0 / 6, 1.0 / 6, -1.0 / 6},
                                              {1.0 / 24, 1.0 / 12, 1.0 / 6},
                                              {1.0 / 24, -1.0 / 12, 1.0 / 6},
                                              {0, 0, 1}}};

struct Tiles {
  Tiles(const Workload& workload, Algorithm algorithm)
      : side(algorithm == Algorithm::winograd2 ? 2 : 4),
        lines(ceil_div(workload.outputs[0].shape()[2], side)),
        pixels(ceil_div(workload.outputs[0].shape()[3], side)),
        size{(side + 2) * (side + 2), workload.outputs[0].shape()[0] * lines * pixels,
             workload.outputs[0].shape()[1], workload.inputs[0].shape()[1]} {}

  /// With fewer, the larger weights take longer to fetch than the products save.
  [[nodiscard]] bool are_plenty() const { return size.rows >= 16; }

  int64_t side;
  int64_t lines;
  int64_t pixels;
  ProductSize size;
};

/// From dense taps x inputs x outputs to the same with points in place of the taps.
Tensor transformed(const Tensor& filters, std::span<const Shares> shares) {
  const std::span<const float> from = filters.values<float>();
  const std::size_t size = from.size() / (taps * taps);
  Tensor result(DataType::float32, {static_cast<int64_t>(shares.size() * shares.size() * size)});
  float* to = result.values<float>().data();
  for (const Shares& down : shares) {
    for (const Shares& along : shares) {
      for (std::size_t i = 0; i < size; ++i) {
        double sum = 0;
        for (int64_t tap = 0; tap < taps * taps; ++tap) {
          sum += down[tap / taps] * along[tap % taps] * from[tap * size + i];
        }
        *to++ = static_cast<float>(sum);
      }
    }
  }
  return result;
}

KernelCall start_transform(const Recipe& recipe, std::string_view kernel, const Tiles& tiles,
                           const View& points) {
  const int64_t columns = points.layout.shape.back();
  // A work-item holds a whole tile, so a GPU's has no registers to spare for vectors.
  const Schedule schedule = element_way(recipe.hardware(), tiles.size.rows, columns).guess;
  KernelCall call(kernel, recipe.hardware().has_near_local_memory ? 1 : schedule.vector,
                  std::min<int64_t>(schedule.group_rows, 64));
  call.define("SIDE", tiles.side)
      .define("TILE_LINES", tiles.lines)
      .define("TILE_PIXELS", tiles.pixels)
      .define("points_matrix", points.layout.strides[0]);
  define_window(call, filter_window(recipe.workload));
  return call;
}

/// A matrix for each point. A transform touches them all at once, so they are an odd number of
/// cache lines apart, or they would compete for the same sets.
View spare_points(Recipe& recipe, const Tiles& tiles, int64_t columns) {
  constexpr int64_t line = 16;
  const int64_t stride = (ceil_div(tiles.size.rows * columns, line) | 1) * line;
  return recipe.spare(ElementType::of(DataType::float32), {tiles.size.matrices, stride})
      .as({{tiles.size.matrices, tiles.size.rows, columns}, {stride, columns, 1}});
}

}  // namespace

std::vector<Way> winograd_ways(const Workload& workload, const Machine& machine) {
  const Window window = filter_window(workload);
  const auto suits = [](const WindowAxis& axis) {
    return axis.kernel == taps && axis.stride == 1 && axis.dilation == 1;
  };
  // The transforms magnify rounding errors, beyond what halves can bear.
  if (workload.op != "Conv" || workload.attributes.integer("group", 1) != 1 ||
      !workload.inputs[filters_input].is_constant || machine.stores_halves ||
      !suits(window.vertical) || !suits(window.horizontal)) {
    return {};
  }
  std::vector<Way> ways;
  for (const Algorithm algorithm : {Algorithm::winograd2, Algorithm::winograd4}) {
    const Tiles tiles(workload, algorithm);
    const auto& [matrices, rows, columns, depth] = tiles.size;
    if (matrices * rows * std::max(columns, depth) > most_elements / 2) continue;
    Way way = product_way(machine.hardware(), tiles.size);
    way.guess.algorithm = algorithm;
    if (way.cost > 0) {
      way.cost += kernel_cost(machine.hardware(), matrices * rows * depth) +
                  kernel_cost(machine.hardware(), matrices * rows * columns);
    }
    ways.insert(tiles.are_plenty() ? ways.begin() : ways.end(), std::move(way));
  }
  return ways;
}

bool favours_winograd(const Workload& workload) {
  // With few channels, the transforms cost more than the products save.
  constexpr int64_t fewest_channels = 32;
  const Tiles tiles(workload, Algorithm::winograd2);
  return tiles.are_plenty() && std::min(tiles.size.columns, tiles.size.depth) >= fewest_channels;
}

void add_winograd(Recipe& recipe, const Layout& filters) {
  const Tiles tiles(recipe.workload, recipe.schedule.algorithm);
  const auto& [matrices, rows, columns, depth] = tiles.size;
  const View input = recipe.input(0);
  const View points = spare_points(recipe, tiles, depth);
  const View sums = spare_points(recipe, tiles, columns);

  KernelCall first = start_transform(recipe, "winograd_input", tiles, points);
  pass_images(first, "input", input.as(as_pixels(input.layout)));
  add_for_each_vector(recipe, first.pass("points", points.array), rows, depth);

  const int64_t width = panel_width(recipe, columns);
  const Panels weights = pack_transformed(
      recipe, filters_input, {Layout::dense({matrices, depth, columns}), 1, width},
      {.source = filters, .panel_width = width, .winograd_side = tiles.side},
      [&](const Tensor& stored) {
        return transformed(gather_elements(stored, filters),
                           tiles.side == 2 ? std::span<const Shares>(shares_for_2) : shares_for_4);
      });
  add_product(recipe,
              {.left = points, .right = weights, .finish = {.output = sums, .batch_axes = 1}},
              recipe.schedule);

  KernelCall last = start_transform(recipe, "winograd_output", tiles, sums);
  Finish::of(recipe, 1, 0, as_pixels).pass_to(last.pass("points", sums.array));
  add_for_each_vector(recipe, last, rows, columns);
}

}  // namespace keener::opencl
