#include "openvx/objects/format.h"

#include <algorithm>

#include "openvx/objects/form.h"

namespace keener::vx {
namespace {

template <int pixel_bytes>
constexpr Format::Plane one_plane[]{{pixel_bytes}};
constexpr Format::Plane paired_planes[]{{1}, {2, 1}};
constexpr Format::Plane halved_planes[]{{1}, {1, 1}, {1, 1}};
constexpr Format::Plane full_planes[]{{1}, {1}, {1}};

constexpr Format::Channel rgb[]{{0, 0, 3}, {0, 1, 3}, {0, 2, 3}};
constexpr Format::Channel rgbx[]{{0, 0, 4}, {0, 1, 4}, {0, 2, 4}, {0, 3, 4}};
constexpr Format::Channel nv12[]{{0, 0, 1}, {1, 0, 2, 1, 1}, {1, 1, 2, 1, 1}};
constexpr Format::Channel nv21[]{{0, 0, 1}, {1, 1, 2, 1, 1}, {1, 0, 2, 1, 1}};
constexpr Format::Channel uyvy[]{{0, 1, 2}, {0, 0, 4, 1}, {0, 2, 4, 1}};
constexpr Format::Channel yuyv[]{{0, 0, 2}, {0, 1, 4, 1}, {0, 3, 4, 1}};
constexpr Format::Channel iyuv[]{{0, 0, 1}, {1, 0, 1, 1, 1}, {2, 0, 1, 1, 1}};
constexpr Format::Channel yuv4[]{{0, 0, 1}, {1, 0, 1}, {2, 0, 1}};

constexpr Format formats[]{
    {VX_DF_IMAGE_U8, one_plane<1>},
    {VX_DF_IMAGE_U16, one_plane<2>},
    {VX_DF_IMAGE_S16, one_plane<2>},
    {VX_DF_IMAGE_U32, one_plane<4>},
    {VX_DF_IMAGE_S32, one_plane<4>},
    {VX_DF_IMAGE_RGB, one_plane<3>, rgb},
    {VX_DF_IMAGE_RGBX, one_plane<4>, rgbx},
    {VX_DF_IMAGE_RGBA, one_plane<4>, rgbx},
    {VX_DF_IMAGE_NV12, paired_planes, nv12, true},
    {VX_DF_IMAGE_NV21, paired_planes, nv21, true},
    {VX_DF_IMAGE_UYVY, one_plane<2>, uyvy, true},
    {VX_DF_IMAGE_YUYV, one_plane<2>, yuyv, true},
    {VX_DF_IMAGE_IYUV, halved_planes, iyuv, true},
    {VX_DF_IMAGE_YUV4, full_planes, yuv4, true},
};

}  // namespace

const Format& Format::of(vx_df_image code) {
  const Format* const found = std::ranges::find(formats, code, &Format::code);
  require(code != VX_DF_IMAGE_U1, VX_ERROR_NOT_SUPPORTED,
          "no kernel or access takes images of one bit");
  require(found != std::end(formats), VX_ERROR_INVALID_FORMAT, "{:#x} is not an image format",
          code);
  return *found;
}

const Format::Channel& Format::channel(vx_enum name) const {
  for (const vx_enum first : {VX_CHANNEL_0, is_yuv ? VX_CHANNEL_Y : VX_CHANNEL_R}) {
    if (name >= first && name - first < std::ssize(channels)) return channels[name - first];
  }
  refuse(VX_ERROR_INVALID_PARAMETERS, "the format {} has no channel {:#x}", format_name(code),
         name);
}

}  // namespace keener::vx
