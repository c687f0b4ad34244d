#include "openvx/nodes/pyramids/reduction.h"

#include <algorithm>

#include "openvx/nodes/strips.h"

namespace keener::vx {

template <typename Pixel>
int64_t Reduction<Pixel>::Axis::source_of(int64_t index) const {
  return is_halved() ? 2 * index : (2 * index + 1) * from / (2 * to);
}

template <typename Pixel>
int64_t Reduction<Pixel>::Axis::first_from(int64_t source) const {
  return is_halved() ? ceil_div(source, 2) : ceil_div(2 * to * source - from, 2 * from);
}

template <typename Pixel>
Reduction<Pixel>::Reduction(const Rectangle& from, const Rectangle& to, const Surround& surround,
                            int radius)
    : across_{from.x.size(), to.x.size()},
      down_{from.y.size(), to.y.size()},
      surround_(surround),
      radius_(radius),
      blur_(loops<PyramidLoops<Pixel>>().blur[radius]) {
  if (across_.is_halved()) return;
  for (int64_t x = 0; x < across_.to; ++x) columns_.push_back(across_.source_of(x));
}

template <typename Pixel>
Rectangle Reduction<Pixel>::taken_from(const Rectangle& part, int64_t margin) const {
  const auto along = [&](const Axis& axis, Range range) {
    return Range{axis.first_from(range.begin + margin), axis.first_from(range.end - margin)};
  };
  const Rectangle all{{0, across_.to}, {0, down_.to}};
  return all.intersection({along(across_, part.x), along(down_, part.y)});
}

template <typename Pixel>
Range Reduction<Pixel>::needs(Range rows) const {
  return surround_.rows_for(
      {down_.source_of(rows.begin) - radius_, down_.source_of(rows.end - 1) + radius_ + 1});
}

template <typename Pixel>
int64_t Reduction<Pixel>::scratch_bytes() const {
  return ScratchRows::bytes<Sum>(across_.from) + 2 * ScratchRows::bytes<Pixel>(across_.from);
}

template <typename Pixel>
void Reduction<Pixel>::sum_columns(const PlaneView& source, int64_t y, const Pixel* constants,
                                   Sum* sums) const {
  const auto& [bounds, constant] = surround_;
  std::array<const Pixel*, 2 * pyramid_radius + 1> rows{};
  for (int tap = 0; tap <= 2 * radius_; ++tap) {
    const int64_t row = y + tap - radius_;
    const int64_t nearest = std::clamp(row, bounds.y.begin, bounds.y.end - 1);
    rows[tap] =
        constant && row != nearest ? constants : source.row<Pixel>(nearest) + bounds.x.begin;
  }
  blur_.columns(rows.data(), bounds.x.size(), sums + bounds.x.begin);
  const auto beside = [&](Sum edge) -> Sum {
    return surround_.constant ? *surround_.constant << 2 * radius_ : edge;
  };
  std::fill(sums - radius_, sums + bounds.x.begin, beside(sums[bounds.x.begin]));
  std::fill(sums + bounds.x.end, sums + across_.from + radius_, beside(sums[bounds.x.end - 1]));
}

template <typename Pixel>
void Reduction<Pixel>::run(const PlaneView& source, const PlaneView& target, Range rows,
                           std::uint8_t* scratch) const {
  ScratchRows spare(scratch, across_.from);
  auto* const sums = spare.take<Sum>();
  auto* const blurred = spare.take<Pixel>();
  auto* const constants = spare.take<Pixel>();
  if (surround_.constant) std::fill_n(constants, across_.from, *surround_.constant);
  for (int64_t y = rows.begin; y < rows.end; ++y) {
    sum_columns(source, down_.source_of(y), constants, sums);
    auto* kept = target.row<Pixel>(y);
    if (across_.is_halved()) {
      blur_.at_even_pixels(sums, across_.to, kept);
    } else {
      blur_.at_every_pixel(sums, across_.from, blurred);
#pragma GCC unroll 8
      for (const std::uint16_t column : columns_) *kept++ = blurred[column];
    }
  }
}

template <typename Pixel>
void Reduction<Pixel>::run(const PlaneView& source, const PlaneView& target, Team& team) const {
  Strips(team, {{0, across_.to}, {0, down_.to}}).for_each(scratch_bytes(), [&](const Strip& strip) {
    run(source, target, strip.rows, strip.scratch);
  });
}

template class Reduction<std::uint8_t>;
template class Reduction<std::int16_t>;

}  // namespace keener::vx
