// How each image format lays out its channels.
#pragma once

#include <VX/vx.h>

#include <span>

namespace keener::vx {

struct Format {
  struct Plane {
    int pixel_bytes;
    /// It has one pixel for 2^shift of the image's, across and down.
    int shift = 0;
  };

  /// One of a colour format's.
  struct Channel {
    int plane;
    /// Of its first sample in a row, and from each to the next.
    int offset;
    int step;
    int shift_x = 0;
    int shift_y = 0;
  };

  vx_df_image code;
  std::span<const Plane> planes;
  /// R, G, B and perhaps A; or Y, U and V. None in a format of one channel.
  std::span<const Channel> channels;
  bool is_yuv = false;

  /// Refuses an unknown code.
  static const Format& of(vx_df_image code);

  /// Refuses a vx_channel_e that the format lacks.
  [[nodiscard]] const Channel& channel(vx_enum name) const;
  /// Sizes, and the corners of views, are multiples of these.
  [[nodiscard]] int multiple_x() const { return is_yuv ? 1 << channels[1].shift_x : 1; }
  [[nodiscard]] int multiple_y() const { return is_yuv ? 1 << channels[1].shift_y : 1; }
};

}  // namespace keener::vx
