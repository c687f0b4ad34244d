#include "openvx/nodes/features/tracker.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace keener::vx {
namespace {

/// Whether a pixel nearest to `point` is within `margin` of the area. False for NaN.
bool is_within(const Rectangle& area, Tracker::Point point, float margin = 0) {
  const auto holds = [&](Range range, float place) {
    return place + 0.5F + margin >= static_cast<float>(range.begin) &&
           place + 0.5F - margin < static_cast<float>(range.end);
  };
  return holds(area.x, point.x) && holds(area.y, point.y) && area.area() > 0;
}

/// Whether a window has enough texture in both directions to be found again.
bool is_trackable(const FlowLoops::Moments& moments, int64_t window) {
  // The specification's limits come without units. Custom has it that slopes are in 32 grey levels
  // per pixel, and that the eigenvalue is per pixel of the window.
  constexpr double least_determinant = 1e-7;
  constexpr double least_eigenvalue = 1e-4;
  constexpr double unit = 32 * 32;
  const double xx = moments.xx / unit;
  const double xy = moments.xy / unit;
  const double yy = moments.yy / unit;
  const double eigenvalue = (xx + yy - std::sqrt((xx - yy) * (xx - yy) + 4 * xy * xy)) / 2;
  return xx * yy - xy * xy >= least_determinant &&
         eigenvalue >= least_eigenvalue * static_cast<double>(window * window);
}

}  // namespace

std::optional<FlowLoops::Samples> Tracker::square_around(const FlowProblem::Frame& frame,
                                                         Point centre, int64_t side) {
  const float half = static_cast<float>(side - 1) / 2;
  const Rectangle& valid = frame.valid;
  if (!is_within(valid, centre, half)) return std::nullopt;
  const auto left = static_cast<int64_t>(std::floor(centre.x - half));
  const auto top = static_cast<int64_t>(std::floor(centre.y - half));
  FlowLoops::Samples samples{padded_[0], sizeof(padded_[0]),
                             centre.x - half - static_cast<float>(left),
                             centre.y - half - static_cast<float>(top)};
  // Pixels that only fill up a vector need not be valid, but must be in the image.
  if (left >= valid.x.begin && left + side < valid.x.end && top >= valid.y.begin &&
      top + side < valid.y.end && left + ((side - 1) | (code_.lanes - 1)) + 1 < frame.width) {
    samples.corner = frame.pixels.row(top) + left;
    samples.stride = frame.pixels.stride;
    return samples;
  }
  const int64_t begin = std::clamp<int64_t>(valid.x.begin - left, 0, side + 1);
  const int64_t end = std::clamp<int64_t>(valid.x.end - left, 0, side + 1);
  for (int64_t y = 0; y <= side; ++y) {
    const uint8_t* row = frame.pixels.row(std::clamp(top + y, valid.y.begin, valid.y.end - 1));
    std::fill(padded_[y], padded_[y] + begin, row[valid.x.begin]);
    std::copy_n(row + std::max(left, valid.x.begin), end - begin, padded_[y] + begin);
    std::fill(padded_[y] + end, padded_[y] + side + 1, row[valid.x.end - 1]);
  }
  return samples;
}

std::optional<Tracker::Point> Tracker::refine(const FlowProblem::Level& level, Point start,
                                              Point guess) {
  const int64_t window = problem_.window;
  const auto known = square_around(level.before, start, window + 2);
  if (!known) return std::nullopt;
  const FlowLoops::Moments moments = code_.learn(*known, window, pattern_);
  if (!is_trackable(moments, window)) return std::nullopt;
  const auto inverse =
      static_cast<float>(1 / (double{moments.xx} * moments.yy - double{moments.xy} * moments.xy));

  const auto is_no_longer = [](Point step, float length) {
    return step.x * step.x + step.y * step.y <= length * length;
  };
  Point last{};
  for (int64_t iteration = 0; iteration < problem_.iterations; ++iteration) {
    const auto seen = square_around(level.after, guess, window);
    if (!seen) return std::nullopt;
    const auto [x, y] = code_.compare(*seen, window, pattern_);
    const Point step{(moments.yy * x - moments.xy * y) * inverse,
                     (moments.xx * y - moments.xy * x) * inverse};
    // Steps that undo each other would go on for ever, on both sides of the answer.
    constexpr float negligible = 0.01F;
    if (is_no_longer({step.x + last.x, step.y + last.y}, negligible)) {
      return Point{guess.x + step.x / 2, guess.y + step.y / 2};
    }
    guess = {guess.x + step.x, guess.y + step.y};
    if (is_no_longer(step, problem_.epsilon)) break;
    last = step;
  }
  return guess;
}

std::optional<Tracker::Point> Tracker::track(Point start, Point guess) {
  const FlowProblem::Level& base = problem_.levels.front();
  if (!is_within(base.before.valid, start)) return std::nullopt;
  const auto scaled = [](Point point, float by) { return Point{point.x * by, point.y * by}; };
  // A small level that has lost sight of the point only leaves the guess as it was.
  for (const auto& level : std::span(problem_.levels).subspan(1) | std::views::reverse) {
    const auto better = refine(level, scaled(start, level.scale), scaled(guess, level.scale));
    if (better) guess = scaled(*better, 1 / level.scale);
  }
  const std::optional<Point> found = refine(base, start, guess);
  return found && is_within(base.after.valid, *found) ? found : std::nullopt;
}

}  // namespace keener::vx
