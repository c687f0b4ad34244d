// How a layer is cut to fit a core's buffers: its schedules, and which of them are likely best.
#pragma once

#include "base/arithmetic.h"
#include "devices/vta/compiler/layer.h"

namespace keener::vta {

/// A tile of outputs stays in the accumulators while its sums are taken, a part at a time.
struct Tiling {
  /// Of a tile.
  int64_t lines = 1;
  int64_t pixels = 1;
  int64_t blocks = 1;
  /// Of a part: lines of the window, and blocks of inputs.
  int64_t window_lines = 1;
  int64_t depth = 1;

  static Tiling of(const Schedule& schedule);
  [[nodiscard]] Schedule schedule() const;

  bool operator==(const Tiling&) const = default;
};

/// What some outputs read along one axis, through some of the window's taps.
struct InputRun {
  InputRun(const WindowAxis& axis, Range outputs, Range taps);

  /// Which of the `count` lie within the image.
  [[nodiscard]] Range inside(const WindowAxis& axis) const;

  /// In the image. It may be negative.
  int64_t first;
  /// With one tap, what lies between its inputs is skipped.
  int64_t step;
  int64_t count;
};

/// The input blocks that some output blocks read, over part of the depth.
Range input_blocks(const Layer& layer, Range output_blocks, Range depth);

/// Whether it cuts the layer, into pieces that each fit half of every buffer.
bool fits(const Layer& layer, const Tiling& tiling);
/// Whether some tiling fits, and one image is not too much for a program.
bool can_be_tiled(const Layer& layer);

/// The best `count` of those that fit, by rising estimate of their cycles.
std::vector<Tiling> likeliest_tilings(const Layer& layer, std::size_t count);
/// Those that fit and differ from it in one size, by one notch.
std::vector<Tiling> tilings_beside(const Layer& layer, const Tiling& tiling);

}  // namespace keener::vta
