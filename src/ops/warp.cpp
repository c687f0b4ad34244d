// Sampling images at computed positions.

#include <algorithm>
#include <array>

#include "ops/elements.h"
#include "ops/expansion.h"
#include "ops/families.h"
#include "ops/grid_sampler.h"
#include "ops/rules.h"

namespace keener {
namespace {

/// An element of an image, and its share in a sample.
struct Tap {
  int64_t offset;
  double weight;
};

Results infer_grid_sample(const ShapeQuery& query) {
  const GridSampler checked(query.attributes);
  require_type(query[1], Types::floats);
  require_min_rank(query[0], 3, "the input");
  // Each axis multiplies the taps.
  constexpr int64_t most_axes = 6;
  const int64_t axes = query[0].rank() - 2;
  if (axes > most_axes) fail(ErrorKind::unsupported, "it samples at most {} axes", most_axes);
  Dims grid = unknown_dims(query[0].rank());
  grid.front() = query[0].shape[0];
  grid.back() = axes;
  require_shape(query[1], grid, "the grid");
  Dims shape = query[0].shape;
  std::copy_n(query[1].shape.begin() + 1, axes, shape.begin() + 2);
  return single(query[0].type, std::move(shape));
}

void compute_grid_sample(const Call& call) {
  if (call[0].size() == 0) return fill_with(0, call.outputs[0]);
  const GridSampler sampler(call.attributes);
  const Shape& shape = call[0].shape();
  const std::span sizes = std::span(shape).subspan(2);
  const int64_t plane = element_count(sizes);
  const int64_t points = element_count(std::span(call.outputs[0].shape()).subspan(2));
  const std::vector<double> images = widen<double>(call[0]);
  const std::vector<double> grid = widen<double>(call[1]);
  std::vector<double> results(call.outputs[0].size());
  std::vector<Tap> taps;
  std::vector<Tap> longer;
  for (int64_t point = 0; point < shape[0] * points; ++point) {
    taps = {{0, 1}};
    for (std::size_t axis = 0; axis < sizes.size(); ++axis, taps.swap(longer)) {
      // A point lists its coordinates from the innermost axis outwards.
      const auto along = sampler.along(grid[(point + 1) * sizes.size() - 1 - axis], sizes[axis]);
      longer.clear();
      for (int i = 0; i < along.count; ++i) {
        for (const Tap& tap : taps) {
          longer.push_back(
              {tap.offset * sizes[axis] + along.pixels[i], tap.weight * along.weights[i]});
        }
      }
    }
    for (int64_t channel = 0; channel < shape[1]; ++channel) {
      const int64_t index = point / points * shape[1] + channel;
      double& sum = results[index * points + point % points];
      for (const Tap& tap : taps) sum += images[index * plane + tap.offset] * tap.weight;
    }
  }
  narrow(results, call.outputs[0]);
}

void expand_affine_grid(Expansion& node) {
  const Expr matrices = node.input(0, 3, "the matrices");
  const Expr sizes = node.input(1, 1, "the size");
  const std::optional<int64_t> length = sizes.info().shape[0].number();
  const int64_t axes = matrices.info().shape[1].number().value_or(length.value_or(0) - 2);
  if (axes != 2 && axes != 3) fail(ErrorKind::unsupported, "it needs a fixed 2 or 3 spatial axes");
  require_shape(matrices.info(), {Dim::unknown(), axes, axes + 1}, "the matrices");

  // Each column is a direction, laid out as batch x 1 ... 1 x coordinates.
  const auto column = [&](int64_t index) {
    return matrices.at(2, index).unsqueezed(axes == 2 ? Integers{1, 2} : Integers{1, 2, 3});
  };
  Expr grid = column(axes);
  for (int64_t axis = 0; axis < axes; ++axis) {
    const Expr count = sizes.sliced(0, 2 + axis, 3 + axis);
    const Expr size = count.cast(matrices.type());
    const Expr doubled = node.count_to(count).cast(matrices.type()) * 2;
    const Expr positions = node.attributes().flag("align_corners")
                               ? doubled / (size - 1).then("Max", {size.scalar(1)}) - 1
                               : (doubled + 1) / size - 1;
    std::vector<Size> along_axis(axes + 2, 1);
    along_axis[1 + axis] = count;
    grid = grid + positions.reshaped(along_axis) * column(axes - 1 - axis);
  }
  node.give(0, grid);
}

/// Each tap of each window is sampled, and the samples are a matrix for the filters to multiply.
void expand_deformable_convolution(Expansion& node) {
  const Expr x = node[0];
  const Expr filters = node.input(1, x.rank(), "the filters");
  const Expr offsets = node.input(2, x.rank(), "the offsets");
  require_min_rank(x.info(), 3, "the input");
  const Attributes& attributes = node.attributes();
  const int64_t axes = x.rank() - 2;
  const Integers strides = attributes.integers("strides", Integers(axes, 1));
  const Integers dilations = attributes.integers("dilations", Integers(axes, 1));
  const Integers pads = attributes.integers("pads", Integers(2 * axes));
  if (std::ssize(strides) != axes || std::ssize(dilations) != axes ||
      std::ssize(pads) != 2 * axes) {
    reject("its attributes are not for {} spatial axes", axes);
  }
  const Expr groups = node.list({attributes.integer("group", 1)});
  const Expr offset_groups = node.list({attributes.integer("offset_group", 1)});
  const Expr images = x.size(0) * offset_groups;
  const Expr kernel = filters.shape().sliced(0, 2);
  const Expr output = offsets.shape().sliced(0, 2);
  Expr taps = node.list({1});
  Expr places = node.list({1});
  for (int64_t axis = 0; axis < axes; ++axis) {
    taps = taps * filters.size(2 + axis);
    places = places * offsets.size(2 + axis);
  }

  const Expr shifts = offsets.reshaped({images, taps, axes, places}).cast(DataType::float64);
  std::vector<Expr> coordinates;
  for (int64_t axis = axes - 1; axis >= 0; --axis) {
    // Each element's coordinate along the axis, in a row.
    const auto ramp = [&](const Expr& shape, const Expr& count) {
      std::vector<Size> along_axis(axes, 1);
      along_axis[axis] = shape.sliced(0, axis, axis + 1);
      return node.count_to(std::get<Expr>(along_axis[axis]))
          .reshaped(along_axis)
          .then("Expand", {shape})
          .reshaped({count})
          .cast(DataType::float64);
    };
    const Expr positions =
        (ramp(kernel, taps) * static_cast<double>(dilations[axis])).unsqueezed({1}) +
        ramp(output, places) * static_cast<double>(strides[axis]) -
        static_cast<double>(pads[axis]) + shifts.at(2, axis);
    const Expr size = x.size(2 + axis).cast(DataType::float64);
    coordinates.push_back(((positions * 2 + 1) / size - 1).unsqueezed({3}));
  }
  std::vector<Size> grid_shape(axes + 2, 1);
  grid_shape[0] = images;
  grid_shape[1] = taps * places;
  grid_shape.back() = axes;
  const Expr channels = x.size(1) / offset_groups;
  Expr samples =
      x.reshaped({images, channels, x.shape().sliced(0, 2)})
          .then("GridSample", {node.add("Concat", coordinates, {{"axis", 3}}).reshaped(grid_shape)})
          .reshaped({images, channels, taps, places});
  if (node[4]) samples = samples * node[4].reshaped({images, 1, taps, places});

  const Expr depth = filters.size(1) * taps;
  Expr result = filters.reshaped({groups, filters.size(0) / groups, depth})
                    .then("MatMul", {samples.reshaped({x.size(0), groups, depth, places})})
                    .reshaped({x.size(0), filters.size(0), places});
  if (node[3]) result = result + node[3].unsqueezed({1});
  node.give(0, result.reshaped({x.size(0), filters.size(0), output}));
}

constexpr auto warp_family = std::to_array<Operator>({
    {.name = "GridSample",
     .min_inputs = 2,
     .max_inputs = 2,
     .attributes = "align_corners mode padding_mode",
     .infer = infer_grid_sample,
     .compute = compute_grid_sample},
    compound("AffineGrid", expand_affine_grid, {2, 2}, "align_corners"),
    compound("DeformConv", expand_deformable_convolution, {3, 5},
             "dilations group kernel_shape offset_group pads strides"),
});

}  // namespace

Family warp_operators() { return warp_family; }

}  // namespace keener
