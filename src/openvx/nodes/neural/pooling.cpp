// Pooling over sliding windows, and over regions of interest.
#include <numeric>

#include "openvx/nodes/neural/stride.h"

namespace keener::vx::neural {
namespace {

/// One channel of the input, seen through boxes that may reach beyond it.
template <typename T>
class Map {
 public:
  Map(const Form& form, const T* maps, int64_t index)
      : width_(form.dims[0]), height_(form.dims[1]), items_(maps + index * width_ * height_) {}

  /// Zero for a box that is wholly outside.
  [[nodiscard]] T largest(Range columns, Range rows) const {
    constexpr int none = std::numeric_limits<int>::min();
    const int found =
        fold(columns, rows, none, [](int most, int item) { return std::max(most, item); });
    return static_cast<T>(found == none ? 0 : found);
  }

  /// What is outside counts as zeros. It rounds towards zero.
  [[nodiscard]] T mean(Range columns, Range rows) const {
    const int64_t sum = fold(columns, rows, int64_t{0}, std::plus<>());
    return static_cast<T>(sum / (columns.size() * rows.size()));
  }

 private:
  template <typename Value, typename Combine>
  Value fold(Range columns, Range rows, Value value, const Combine& combine) const {
    const int64_t left = std::clamp<int64_t>(columns.begin, 0, width_);
    const int64_t right = std::clamp<int64_t>(columns.end, 0, width_);
    for (int64_t y = std::max<int64_t>(rows.begin, 0); y < std::min(rows.end, height_); ++y) {
      const T* const row = items_ + y * width_;
      value = std::accumulate(row + left, row + right, value, combine);
    }
    return value;
  }

  int64_t width_;
  int64_t height_;
  const T* items_;
};

/// A pooling layer's windows along the width (axis 0) or the height (axis 1).
struct PoolWindows {
  PoolWindows(const Call& call, int axis)
      : size(limited(call.value<vx_size>(2 + axis), "pooling size")),
        padding(limited(call.value<vx_size>(4 + axis), "padding")),
        count(chosen_size(call, 7, axis)) {
    require(size > 0, VX_ERROR_INVALID_VALUE, "the pooling size must not be 0");
    const auto input = static_cast<int64_t>(call.form(0).dims[axis]);
    stride = stride_of({input + 2 * padding, size, count, call.value<vx_enum>(6)}, axis);
  }

  [[nodiscard]] Range operator[](int64_t index) const {
    return Range{0, size}.shifted(index * stride - padding);
  }

  int64_t size;
  int64_t padding;
  int64_t count;
  int64_t stride;
};

/// The left, top, right and bottom of a region, the last two included.
constexpr vx_size region_sides = 4;

/// Part `index` of `parts` of the cells from `first` to `last`, widened to whole cells. A reversed
/// region is one cell. As in Khronos's tests, a part that starts before the map is empty.
Range region_part(int64_t first, int64_t last, int64_t parts, int64_t index) {
  const int64_t size = std::max<int64_t>(last - first, 0) + 1;
  const Range part =
      Range{index * size / parts, ceil_div((index + 1) * size, parts)}.shifted(first);
  return part.begin < 0 ? Range{} : part;
}

}  // namespace
}  // namespace keener::vx::neural

namespace keener::vx {

void check_pooling_layer(const Call& call, Wanted wanted) {
  using namespace neural;
  check_maps(call);
  Dims dims = dims_of(call, 0);
  for (const int axis : {0, 1}) dims[axis] = PoolWindows(call, axis).count;
  want(call, wanted, 7, dims);
}

void pooling_layer(const Call& call) {
  using namespace neural;
  const PoolWindows across(call, 0);
  const PoolWindows down(call, 1);
  const bool takes_largest = call.value<vx_enum>(1) == VX_NN_POOLING_MAX;
  const int64_t rows = product_of(call.form(7).sizes().subspan(1));
  produce(call, 7, [&]<typename T>(const T* input, T* output) {
    for_each_index(call.team, rows, across.count * across.size, [&](int64_t row) {
      const Map<T> map(call.form(0), input, row / down.count);
      const Range window_rows = down[row % down.count];
      for (int64_t x = 0; x < across.count; ++x) {
        output[row * across.count + x] =
            takes_largest ? map.largest(across[x], window_rows) : map.mean(across[x], window_rows);
      }
    });
  });
}

void check_roi_pooling_layer(const Call& call, Wanted wanted) {
  using namespace neural;
  check_operand(call, 0, "input");
  check_rank(call, 0, "input", 3, 4);
  require(call.value<vx_nn_roi_pool_params_t>(2).pool_type == VX_NN_POOLING_MAX,
          VX_ERROR_NOT_SUPPORTED, "regions are pooled only by VX_NN_POOLING_MAX");
  const Form& regions = call.form(1);
  require(regions.item_type == VX_TYPE_UINT8 || regions.item_type == VX_TYPE_INT8 ||
              regions.item_type == VX_TYPE_INT16,
          VX_ERROR_INVALID_TYPE, "the type of the regions must be UINT8, INT8 or INT16");
  Dims dims = dims_of(call, 0);
  check_rank(call, 1, "regions", dims.size() - 1, dims.size() - 1);
  Dims region_dims{region_sides, regions.dims[1]};
  if (dims.size() == 4) region_dims.push_back(dims.back());
  check_dims(call, 1, "regions", region_dims);
  for (const int axis : {0, 1}) dims[axis] = chosen_size(call, 3, axis);
  dims.insert(dims.begin() + 3, regions.dims[1]);
  want(call, wanted, 3, dims);
}

void roi_pooling_layer(const Call& call) {
  using namespace neural;
  // Coordinates count cells, whatever their tensor's fixed point.
  std::vector<int> sides(call.get<Tensor>(1).item_count());
  with_format(call.form(1).item_type, [&]<typename T>(T) {
    std::copy_n(items_of<T>(call, 1).get(), sides.size(), sides.begin());
  });
  const std::span<const vx_size> dims = call.form(3).sizes();
  const int64_t width = dims[0];
  const int64_t height = dims[1];
  const int64_t channels = dims[2];
  const int64_t regions_in_image = dims[3];
  produce(call, 3, [&]<typename T>(const T* input, T* output) {
    for_each_index(call.team, product_of(dims.subspan(2)), width * height, [&](int64_t pooled) {
      const int64_t region = pooled / channels;
      const int* const side = &sides[region * region_sides];
      const Map<T> map(call.form(0), input,
                       region / regions_in_image * channels + pooled % channels);
      for (int64_t y = 0; y < height; ++y) {
        const Range rows = region_part(side[1], side[3], height, y);
        for (int64_t x = 0; x < width; ++x) {
          output[(pooled * height + y) * width + x] =
              map.largest(region_part(side[0], side[2], width, x), rows);
        }
      }
    });
  });
}

}  // namespace keener::vx
