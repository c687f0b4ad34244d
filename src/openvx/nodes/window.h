// The rows around a pixel, with the image's border filled in, so that filters see no edges.
#pragma once

#include "openvx/graph/definition.h"

namespace keener::vx {

/// How a kernel sees its input's surroundings. An undefined border is replicated.
struct Surround {
  /// Pixels outside these are the border. Under a defined border, they are the valid ones.
  Rectangle bounds;
  std::optional<std::uint8_t> constant;

  static Surround of(const Image& image, const vx_border_t& border);

  /// The rows that stand in for these.
  [[nodiscard]] Range rows_for(Range rows) const;
};

/// A filter's extent to each side of its pixel.
struct Reach {
  int64_t left = 0;
  int64_t right = 0;
  int64_t above = 0;
  int64_t below = 0;

  static Reach of_radius(int64_t radius) { return {radius, radius, radius, radius}; }
};

/// A plain value that makes Windows over an image of bytes.
struct Neighbourhood {
  Neighbourhood(const Image& image, const vx_border_t& border, Reach extent);

  [[nodiscard]] Range needs(Range rows) const;
  /// A multiple of the cache line.
  [[nodiscard]] int64_t scratch_bytes() const;
  [[nodiscard]] int64_t padded_width() const;

  Surround surround;
  Reach reach;
  int64_t width;
  /// Where a filter's result is valid.
  Rectangle valid;
};

/// Copies each row once into a ring in the first cache. That costs less than the branches that it
/// saves, and lets a loop read a whole vector past a row's end.
class Window {
 public:
  Window(const Neighbourhood& shape, const PlaneView& source, std::uint8_t* scratch)
      : shape_(shape), source_(source), ring_(scratch) {}

  /// From the top row; each starts `reach.left` pixels before the image. `y` must not decrease.
  const std::uint8_t* const* around(int64_t y);

 private:
  void fill(int64_t y, std::uint8_t* padded) const;

  const Neighbourhood& shape_;
  PlaneView source_;
  std::uint8_t* ring_;
  int64_t filled_end_ = INT64_MIN;
  std::array<const std::uint8_t*, longest_filter> rows_{};
};

}  // namespace keener::vx
