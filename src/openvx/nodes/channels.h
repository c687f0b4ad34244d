// The rows of a colour image as one row for each channel, whatever its format.
#pragma once

#include "openvx/graph/definition.h"
#include "openvx/pixels/colour.h"

namespace keener::vx {

using ChannelRows = std::array<const uint8_t*, 4>;

/// `y` and `width` count the image's pixels, also for a subsampled channel.
struct ChannelAccess {
  const Format& format;
  const ImageView& planes;
  int64_t width;
  const ColourLoops& loop = loops<ColourLoops>();

  void copy(const Format::Channel& channel, int64_t y, uint8_t* target) const {
    loop.gather[channel.step](first_sample(channel, y), width >> channel.shift_x, target);
  }

  /// In place if it can be, and otherwise in `spare`.
  const uint8_t* read(const Format::Channel& channel, int64_t y, uint8_t* spare) const {
    if (channel.step == 1) return first_sample(channel, y);
    copy(channel, y, spare);
    return spare;
  }

  /// Likewise, for the first three channels.
  [[nodiscard]] ChannelRows read_colours(int64_t y, const std::array<uint8_t*, 3>& spare) const;

  /// One plane's row, from those of `rows` that it holds.
  void write(int plane, int64_t y, const ChannelRows& rows, uint8_t* spare) const;

 private:
  [[nodiscard]] const uint8_t* first_sample(const Format::Channel& channel, int64_t y) const {
    return planes[channel.plane].row(y >> channel.shift_y) + channel.offset;
  }
};

}  // namespace keener::vx
