// Harris corners: the peaks of det - k * trace^2 of the gradients' moments, kept apart.
#include <algorithm>
#include <bit>
#include <cmath>

#include "openvx/nodes/features/corners.h"
#include "openvx/nodes/features/gradient_rows.h"
#include "openvx/nodes/kernels.h"

namespace keener::vx {
namespace {

struct HarrisSlot {
  enum : int { input, threshold, distance, sensitivity, gradient_size, block_size, corners };
};

class HarrisScorer {
 public:
  static int64_t scratch_bytes(const GradientShape& shape) {
    return Rows::scratch_bytes(shape) + 3 * ScratchRows::bytes<float>(shape.width());
  }

  HarrisScorer(const GradientShape& shape, float sensitivity, uint8_t* scratch)
      : shape_(shape),
        rows_(shape, code_.differentiate[shape.radius - 1], scratch),
        sensitivity_(sensitivity) {
    ScratchRows spare(scratch + Rows::scratch_bytes(shape), shape.width());
    moments_ = {spare.take<float>(), spare.take<float>(), spare.take<float>()};
    // The specification divides each gradient by this, and a score is of their fourth power.
    const double divisor = (1 << 2 * shape.radius) * 255.0 * shape.rows();
    scale_ = static_cast<float>(std::pow(divisor, -4));
  }

  void operator()(int64_t y, float* scores) {
    code_.score[shape_.margin - 1](rows_.around(y), shape_.area().x.size(), moments_, sensitivity_,
                                   scale_, scores);
  }

 private:
  using Rows = GradientRows<HarrisLoops::Gradients, float, float>;

  const HarrisLoops& code_ = loops<HarrisLoops>();
  const GradientShape& shape_;
  Rows rows_;
  HarrisLoops::Moments moments_{};
  float sensitivity_;
  float scale_;
};

/// Equals stay in the order of their rows and columns.
void sort_strongest_first(std::vector<Corner>& corners) {
  // Positive floats are in the order of their bits.
  std::ranges::sort(corners, {}, [](const Corner& corner) {
    return std::uint64_t{~std::bit_cast<uint32_t>(corner.strength)} << 32 |
           uint32_t{corner.y} << 16 | corner.x;
  });
}

/// Keeps each corner that is at least `distance` from all those kept before it. These are chained
/// by cells at least that wide, so that a corner meets only a few.
std::vector<Corner> keep_apart(std::span<const Corner> corners, const Image& image,
                               double distance) {
  constexpr int32_t no_corner = -1;
  // With smaller cells, clearing the grid would cost more than searching it.
  constexpr int least_cell_shift = 3;
  const auto reach = static_cast<int64_t>(std::min<double>(distance, longest_side));
  const int shift = std::max<int>(least_cell_shift, std::bit_width(static_cast<uint32_t>(reach)));
  const int64_t columns = (image.width() >> shift) + 1;
  std::vector<int32_t> latest(columns * ((image.height() >> shift) + 1), no_corner);
  std::vector<int32_t> previous;
  std::vector<Corner> kept;

  const auto cells_around = [&](int64_t place, int64_t side) {
    return Range{std::max<int64_t>(place - reach, 0) >> shift,
                 (std::min(place + reach, side) >> shift) + 1};
  };
  const auto is_crowded = [&](const Corner& corner) {
    const Range across = cells_around(corner.x, image.width());
    const Range down = cells_around(corner.y, image.height());
    for (int64_t row = down.begin; row < down.end; ++row) {
      for (int64_t column = across.begin; column < across.end; ++column) {
        for (int32_t at = latest[row * columns + column]; at != no_corner; at = previous[at]) {
          const double x = kept[at].x - corner.x;
          const double y = kept[at].y - corner.y;
          if (x * x + y * y < distance * distance) return true;
        }
      }
    }
    return false;
  };
  for (const Corner& corner : corners) {
    if (is_crowded(corner)) continue;
    int32_t& cell = latest[(corner.y >> shift) * columns + (corner.x >> shift)];
    previous.push_back(std::exchange(cell, static_cast<int32_t>(kept.size())));
    kept.push_back(corner);
  }
  return kept;
}

}  // namespace

void check_harris_corners(const Call& call, Wanted wanted) {
  const auto distance = call.value<vx_float32>(HarrisSlot::distance);
  const auto sensitivity = call.value<vx_float32>(HarrisSlot::sensitivity);
  require(!std::isnan(call.value<vx_float32>(HarrisSlot::threshold)), VX_ERROR_INVALID_VALUE,
          "the threshold is not a number");
  require(distance >= 0, VX_ERROR_INVALID_VALUE,
          "the minimum distance is {}, but must be at least 0", distance);
  require(std::isfinite(sensitivity), VX_ERROR_INVALID_VALUE,
          "the sensitivity is {}, but must be finite", sensitivity);
  // No two peaks touch.
  const Image& image = call.image(HarrisSlot::input);
  make_room_for_corners(call, wanted, HarrisSlot::corners,
                        ceil_div(image.width(), 2) * ceil_div(image.height(), 2));
}

void harris_corners(const Call& call) {
  const Image& image = call.image(HarrisSlot::input);
  const GradientShape shape(image, call.border, call.value<vx_int32>(HarrisSlot::gradient_size) / 2,
                            call.value<vx_int32>(HarrisSlot::block_size) / 2);
  const auto sensitivity = call.value<vx_float32>(HarrisSlot::sensitivity);
  const CornerSearch<float> search{
      .area = shape.area(),
      .floor = std::max(call.value<vx_float32>(HarrisSlot::threshold), 0.0F),
      .scratch_bytes = HarrisScorer::scratch_bytes(shape),
      .make_scorer = [&](uint8_t* scratch) { return HarrisScorer(shape, sensitivity, scratch); }};
  std::vector<Corner> corners = search.run(call.team);
  sort_strongest_first(corners);
  constexpr float nearest_peaks = 2;
  const auto distance = call.value<vx_float32>(HarrisSlot::distance);
  if (distance > nearest_peaks) corners = keep_apart(corners, image, distance);
  report_corners(call, HarrisSlot::corners, corners);
}

}  // namespace keener::vx
