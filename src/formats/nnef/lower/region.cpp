// Regions of interest. Each output is a weighted sum or a maximum of taps, which are gathered.
#include <algorithm>

#include "base/arithmetic.h"
#include "formats/nnef/lower/operations.h"
#include "formats/nnef/lower/pooling.h"
#include "formats/nnef/lower/resampling.h"

namespace keener::nnef {
namespace {

/// One spatial axis of all the regions.
struct RegionAxis {
  /// Each is regions x 1 x 1.
  Expr begin;
  Expr end;
  /// Of the image, and of the result.
  int64_t size = 0;
  int64_t cells = 0;
};

/// Each is regions x cells x taps.
struct RegionTaps {
  Expr positions;
  Expr weights;
};

/// 0, 1, ... in this shape.
Expr counting(Builder& builder, const Shape& shape) {
  limit_table(element_count(shape));
  const AxisOrder numbers = row_major_order(element_count(shape));
  return builder.constant(Tensor::from(shape, std::vector<float>(numbers.begin(), numbers.end())));
}

Expr clipped(const Expr& x, int64_t most) {
  return x.then("Clip", {x.scalar(0), x.scalar(static_cast<double>(most))});
}

/// Cells of the region's length over their count, rounded up, as far apart as that rounded down.
RegionTaps cell_taps(Builder& builder, const RegionAxis& axis) {
  const Expr begin = clipped(rounded(axis.begin), axis.size);
  const Expr share = (clipped(rounded(axis.end), axis.size) - begin).then("Relu") /
                     static_cast<double>(axis.cells);
  const Expr length = share.then("Ceil").then("Max", {share.scalar(1)});
  const Expr starts = begin + counting(builder, {axis.cells, 1}) * share.then("Floor");
  // Taps past a cell's end repeat its last one, and weigh nothing.
  const Expr taps = counting(builder, {std::max<int64_t>(ceil_div(axis.size, axis.cells), 1)});
  return {starts + taps.then("Min", {length - 1}),
          taps.then("Less", {length}).cast(DataType::float32) / length};
}

RegionTaps linear_taps(Builder& builder, const RegionAxis& axis, Sampling sampling) {
  const Expr index = counting(builder, {axis.cells, 1});
  const Expr length = axis.end - axis.begin;
  const auto cells = static_cast<double>(axis.cells);
  const Expr offset = sampling == Sampling::symmetric ? (index + 0.5) * length / cells - 0.5
                      : sampling == Sampling::asymmetric
                          ? index * length / cells
                          : index * (length - 1) / std::max(cells - 1, 1.0);
  const Expr point = clipped(axis.begin + offset, axis.size - 1);
  const Expr positions = point.then("Floor") + counting(builder, {2});
  return {positions, point.scalar(1) - (positions - point).then("Abs")};
}

/// `cells` has a 1 for the batch and the channels.
template <typename TapsOf>
Expr over_regions(const Arguments& call, const Integers& cells, Pooling pooling,
                  const TapsOf& taps_of) {
  Builder& builder = call.builder();
  const Expr x = call.tensor("input");
  const Shape image = shape_of(x);
  const int64_t spatial = x.rank() - 2;
  const Expr rois = call.tensor("rois");
  if (rois.rank() != 2 || shape_of(rois)[1] != 2 * spatial) {
    call.reject("rois", "'rois' is {}, but must be Nx{}", shape_text(shape_of(rois)), 2 * spatial);
  }
  const int64_t regions = shape_of(rois)[0];
  const Expr batches = call.tensor("batch_index");
  if (element_count(shape_of(batches)) != regions) {
    call.reject("batch_index", "it must have one item for each of the {} regions", regions);
  }

  // Both become regions x (cells x taps) for each axis, and a pixel is a row of channels.
  Expr pixels = builder.reshaped(batches, {regions});
  Expr weights = x.scalar(1);
  Integers tap_axes;
  for (int64_t i = 0; i < spatial; ++i) {
    const auto column = [&](int64_t at) { return rois.sliced(1, at, at + 1).unsqueezed({2}); };
    const RegionTaps taps = taps_of({column(i), column(spatial + i), image[2 + i], cells[2 + i]});
    const auto placed = [&](const Expr& part) {
      Shape shape = shape_of(part);
      shape.insert(shape.begin() + 1, 2 * i, 1);
      return builder.reshaped(part, shape);
    };
    const int64_t rank = 3 + 2 * i;
    pixels = builder.padded_to(pixels, rank) * static_cast<double>(image[2 + i]) +
             placed(clipped(taps.positions, image[2 + i] - 1).cast(DataType::int64));
    weights = builder.padded_to(weights, rank) * placed(taps.weights);
    tap_axes.push_back(rank - 1);
  }
  const Expr rows =
      builder.reshaped(x.transposed(order_with_innermost(x.rank(), 1)),
                       {element_count(image) / std::max<int64_t>(image[1], 1), image[1]});
  const Expr taps = rows.then("Gather", {pixels});
  const Expr result =
      pooling == Pooling::maximum
          ? taps.reduced("ReduceMax", tap_axes, false)
          : (taps * builder.padded_to(weights, taps.rank())).reduced("ReduceSum", tap_axes, false);
  AxisOrder order = row_major_order(x.rank());
  std::rotate(order.begin() + 1, order.end() - 1, order.end());
  return result.transposed(order);
}

Pooling pooling_in_name(const Arguments& call) {
  return call.operation().starts_with("max") ? Pooling::maximum : Pooling::mean;
}

Expr resampled_regions(const Arguments& call, const Integers& cells, Sampling sampling) {
  return over_regions(call, cells, Pooling::mean, [&](const RegionAxis& axis) {
    return linear_taps(call.builder(), axis, sampling);
  });
}

Lowered lower_roi_pool(const Arguments& call) {
  return {over_regions(call, spatial_factors(call, "output_size"), pooling_in_name(call),
                       [&](const RegionAxis& axis) { return cell_taps(call.builder(), axis); })};
}

Lowered lower_roi_resample(const Arguments& call) {
  return {
      resampled_regions(call, spatial_factors(call, "output_size"), read_sampling(call, "method"))};
}

Lowered lower_roi_align(const Arguments& call) {
  const Integers rates = spatial_factors(call, "sampling_rate");
  Integers cells = spatial_factors(call, "output_size");
  std::ranges::transform(cells, rates, cells.begin(), std::multiplies());
  const Expr points = resampled_regions(call, cells, read_sampling(call, "resize_method"));
  return {pooled(call.builder(), points, automatic_window(shape_of(points), rates, rates),
                 pooling_in_name(call), Border::ignore)};
}

constexpr auto region_family = std::to_array<Operation>({
    {"avg_roi_pool max_roi_pool", lower_roi_pool},
    {"roi_resample", lower_roi_resample},
    {"avg_roi_align max_roi_align", lower_roi_align},
});

}  // namespace

Operations region_operations() { return region_family; }

}  // namespace keener::nnef
