#include "openvx/nodes/channels.h"

namespace keener::vx {

ChannelRows ChannelAccess::read_colours(int64_t y, const std::array<uint8_t*, 3>& spare) const {
  if (format.code == VX_DF_IMAGE_RGB) {
    loop.split(planes[0].row(y), width, spare.data());
    return {spare[0], spare[1], spare[2]};
  }
  ChannelRows rows{};
  for (vx_size index = 0; index < spare.size(); ++index) {
    rows[index] = read(format.channels[index], y, spare[index]);
  }
  return rows;
}

void ChannelAccess::write(int plane, int64_t y, const ChannelRows& rows, uint8_t* spare) const {
  const auto [pixel_bytes, shift] = format.planes[plane];
  ChannelRows by_offset{};
  for (vx_size index = 0; index < format.channels.size(); ++index) {
    if (format.channels[index].plane == plane)
      by_offset[format.channels[index].offset] = rows[index];
  }
  if (format.is_yuv && format.planes.size() == 1) {
    // In 4:2:2, U and V take turns as the second channel.
    loop.merge[2](&rows[1], width / 2, spare);
    by_offset[format.channels[1].offset] = spare;
  }
  loop.merge[pixel_bytes](by_offset.data(), width >> shift, planes[plane].row(y >> shift));
}

}  // namespace keener::vx
