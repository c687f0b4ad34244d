#include "openvx/nodes/window.h"

namespace keener::vx {

Surround Surround::of(const Image& image, const vx_border_t& border) {
  const bool has_valid_edge = border.mode != VX_BORDER_UNDEFINED && image.valid().area() > 0;
  Surround surround{has_valid_edge ? image.valid() : image.bounds()};
  if (border.mode == VX_BORDER_CONSTANT) surround.constant = border.constant_value.U8;
  return surround;
}

Range Surround::rows_for(Range rows) const {
  const auto [top, end] = bounds.y;
  return {std::clamp(rows.begin, top, end - 1), std::clamp(rows.end, top + 1, end)};
}

Neighbourhood::Neighbourhood(const Image& image, const vx_border_t& border, Reach extent)
    : surround(Surround::of(image, border)),
      reach(extent),
      width(image.width()),
      valid(image.valid()) {
  if (border.mode != VX_BORDER_UNDEFINED) return;
  valid = valid.intersection({{valid.x.begin + reach.left, valid.x.end - reach.right},
                              {valid.y.begin + reach.above, valid.y.end - reach.below}});
}

Range Neighbourhood::needs(Range rows) const {
  return surround.rows_for({rows.begin - reach.above, rows.end + reach.below});
}

int64_t Neighbourhood::padded_width() const {
  // A line before the row keeps its pixels aligned, and two after it hold the border and slack.
  return round_up(width, cache_line) + 3 * cache_line;
}

int64_t Neighbourhood::scratch_bytes() const {
  return (reach.above + 1 + reach.below) * padded_width();
}

const std::uint8_t* const* Window::around(int64_t y) {
  const Reach& reach = shape_.reach;
  const int64_t count = reach.above + 1 + reach.below;
  const int64_t stride = shape_.padded_width();
  int64_t place = y % count;
  for (int64_t index = 0; index < count; ++index) {
    std::uint8_t* const pixels = ring_ + place * stride + cache_line;
    const int64_t row = y - reach.above + index;
    if (row >= filled_end_) fill(row, pixels);
    rows_[index] = pixels - reach.left;
    if (++place == count) place = 0;
  }
  filled_end_ = y + reach.below + 1;
  return rows_.data();
}

void Window::fill(int64_t y, std::uint8_t* padded) const {
  const auto& [bounds, constant] = shape_.surround;
  std::uint8_t* const first = padded - shape_.reach.left;
  std::uint8_t* const end = padded + shape_.width + shape_.reach.right;
  const int64_t nearest = std::clamp(y, bounds.y.begin, bounds.y.end - 1);
  if (constant && nearest != y) return std::fill(first, end, *constant);
  const std::uint8_t* const row = source_.row(nearest);
  std::memcpy(padded + bounds.x.begin, row + bounds.x.begin, bounds.x.size());
  std::fill(first, padded + bounds.x.begin, constant.value_or(row[bounds.x.begin]));
  std::fill(padded + bounds.x.end, end, constant.value_or(row[bounds.x.end - 1]));
}

}  // namespace keener::vx
