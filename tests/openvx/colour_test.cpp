#include <VX/vx_keener.h>

#include <array>

#include "openvx/support.h"

namespace keener::vx_test {
namespace {

constexpr int wide = 134;
constexpr int high = 6;
using Channels = std::vector<Pixels<uint8_t>>;

/// A format, and how many pixels share a sample of chroma.
struct Layout {
  vx_df_image format;
  int across = 1;
  int down = 1;

  [[nodiscard]] bool is_rgb() const {
    return format == VX_DF_IMAGE_RGB || format == VX_DF_IMAGE_RGBX;
  }
  [[nodiscard]] vx_enum channel(int index) const {
    return (is_rgb() ? VX_CHANNEL_R : VX_CHANNEL_Y) + index;
  }
};

constexpr Layout rgb{VX_DF_IMAGE_RGB};
constexpr std::array<Layout, 8> layouts{{rgb,
                                         {VX_DF_IMAGE_RGBX},
                                         {VX_DF_IMAGE_YUV4},
                                         {VX_DF_IMAGE_NV12, 2, 2},
                                         {VX_DF_IMAGE_NV21, 2, 2},
                                         {VX_DF_IMAGE_IYUV, 2, 2},
                                         {VX_DF_IMAGE_UYVY, 2, 1},
                                         {VX_DF_IMAGE_YUYV, 2, 1}}};

class Colour : public OpenVxTest {
 protected:
  Channels random_channels(const Layout& layout) {
    const auto chroma = [&] { return noise<uint8_t>(wide / layout.across, high / layout.down); };
    return {noise<uint8_t>(wide, high), chroma(), chroma()};
  }

  vx_image combined(const Layout& layout, const Channels& channels) {
    vx_image image = vxCreateImage(context, wide, high, layout.format);
    vx_image alpha = layout.format == VX_DF_IMAGE_RGBX ? image_of(channels[0]) : nullptr;
    EXPECT_OK(vxuChannelCombine(context, image_of(channels[0]), image_of(channels[1]),
                                image_of(channels[2]), alpha, image));
    return image;
  }

  vx_image extracted(vx_image image, const Layout& layout, int index) {
    vx_image channel = vxCreateImage(context, wide / (index > 0 ? layout.across : 1),
                                     high / (index > 0 ? layout.down : 1), VX_DF_IMAGE_U8);
    EXPECT_OK(vxuChannelExtract(context, image, layout.channel(index), channel));
    return channel;
  }

  /// The first bytes of a plane.
  static std::vector<int> start_of(vx_image image, int plane) {
    const vx_rectangle_t corner{0, 0, 4, 2};
    vx_map_id id = 0;
    vx_imagepatch_addressing_t addressing{};
    void* data = nullptr;
    EXPECT_OK(
        vxMapImagePatch(image, &corner, plane, &id, &addressing, &data, VX_READ_ONLY, host, 0));
    std::vector<int> first(static_cast<uint8_t*>(data), static_cast<uint8_t*>(data) + 4);
    EXPECT_OK(vxUnmapImagePatch(image, id));
    return first;
  }
};

/// By the specification's figures for BT.709.
std::array<double, 3> converted(std::array<double, 3> pixel, const Layout& from, const Layout& to) {
  const auto [a, b, c] = pixel;
  if (from.is_rgb() == to.is_rgb()) return pixel;
  if (from.is_rgb()) {
    return {0.2126 * a + 0.7152 * b + 0.0722 * c, -0.1146 * a - 0.3854 * b + 0.5 * c + 128,
            0.5 * a - 0.4542 * b - 0.0458 * c + 128};
  }
  return {a + 1.5748 * (c - 128), a - 0.1873 * (b - 128) - 0.4681 * (c - 128),
          a + 1.8556 * (b - 128)};
}

TEST_F(Colour, ChannelsComeBackOutOfEveryFormat) {
  for (const Layout& layout : layouts) {
    const Channels channels = random_channels(layout);
    vx_image image = combined(layout, channels);
    for (const int index : {0, 1, 2}) {
      EXPECT_EQ(pixels_of(extracted(image, layout, index)).values, channels[index].values);
    }
  }
}

TEST_F(Colour, BytesLieAsTheFormatsSay) {
  const auto made = [&](const Layout& layout) {
    Channels channels = random_channels(layout);
    for (const int index : {0, 1, 2}) std::ranges::fill(channels[index].values, index + 1);
    return combined(layout, channels);
  };
  EXPECT_THAT(start_of(made(rgb), 0), ElementsAre(1, 2, 3, 1));
  EXPECT_THAT(start_of(made({VX_DF_IMAGE_UYVY, 2}), 0), ElementsAre(2, 1, 3, 1));
  EXPECT_THAT(start_of(made({VX_DF_IMAGE_YUYV, 2}), 0), ElementsAre(1, 2, 1, 3));
  EXPECT_THAT(start_of(made({VX_DF_IMAGE_NV12, 2, 2}), 1), ElementsAre(2, 3, 2, 3));
  EXPECT_THAT(start_of(made({VX_DF_IMAGE_NV21, 2, 2}), 1), ElementsAre(3, 2, 3, 2));
}

TEST_F(Colour, EveryFormatConvertsToEveryOther) {
  for (const Layout& from : layouts) {
    const Channels channels = random_channels(from);
    for (const Layout& to : layouts) {
      vx_image target = vxCreateImage(context, wide, high, to.format);
      ASSERT_OK(vxuColorConvert(context, combined(from, channels), target));
      for (const int index : {0, 1, 2}) {
        const Layout cell = index > 0 ? to : rgb;
        const auto mean = [&](int left, int top) {
          double sum = 0;
          for (int y = top * cell.down; y < (top + 1) * cell.down; ++y) {
            for (int x = left * cell.across; x < (left + 1) * cell.across; ++x) {
              const auto chroma = [&](int at) {
                return 1.0 * channels[at].at(x / from.across, y / from.down);
              };
              const auto pixel =
                  converted({1.0 * channels[0].at(x, y), chroma(1), chroma(2)}, from, to);
              sum += std::clamp(pixel[index], 0.0, 255.0);
            }
          }
          return sum / cell.across / cell.down;
        };
        EXPECT_TRUE(holds(extracted(target, to, index), mean, cell.across > 1 ? 1.3 : 0.6))
            << std::hex << from.format << " to " << to.format << ", channel " << index;
      }
    }
  }
}

TEST_F(Colour, TheYuvImageChoosesTheColourSpace) {
  const Channels channels = random_channels(rgb);
  const Layout yuv{VX_DF_IMAGE_YUV4};
  vx_image target = vxCreateImage(context, wide, high, yuv.format);
  const vx_enum space = VX_COLOR_SPACE_BT601_625;
  ASSERT_OK(vxSetImageAttribute(target, VX_IMAGE_SPACE, &space, sizeof(space)));
  ASSERT_OK(vxuColorConvert(context, combined(rgb, channels), target));
  const auto luma = [&](int x, int y) {
    return 0.299 * channels[0].at(x, y) + 0.587 * channels[1].at(x, y) +
           0.114 * channels[2].at(x, y);
  };
  EXPECT_TRUE(holds(extracted(target, yuv, 0), luma, 0.6));
}

TEST_F(Colour, AnImageBecomesANormalisedTensorInEitherLayout) {
  const Channels channels = random_channels(rgb);
  const std::array mean{0.4F, 0.5F, 0.6F};
  const std::array deviation{0.2F, 0.3F, 0.25F};
  vx_tensor first = tensor_of<float>({1, 3, high, wide}, VX_TYPE_FLOAT32, {});
  vx_tensor last = tensor_of<float>({1, high, wide, 3}, VX_TYPE_FLOAT32, {});
  vxImageToTensorNode(graph, combined(rgb, channels), mean.data(), deviation.data(), first);
  vxImageToTensorNode(graph, combined({VX_DF_IMAGE_RGBX}, channels), nullptr, nullptr, last);
  ASSERT_OK(vxProcessGraph(graph));
  const std::vector planar = items_of<float>(first);
  const std::vector interleaved = items_of<float>(last);
  for (const int channel : {0, 1, 2}) {
    for (int at = 0; at < wide * high; ++at) {
      const double value = channels[channel].values[at] / 255.0;
      ASSERT_NEAR(planar[channel * wide * high + at], (value - mean[channel]) / deviation[channel],
                  1e-5);
      ASSERT_NEAR(interleaved[3 * at + channel], value, 1e-6);
    }
  }
}

TEST_F(Colour, ASpaceSurvivesAChangeOfLayout) {
  const Layout nv12{VX_DF_IMAGE_NV12, 2, 2};
  vx_image source = combined(nv12, random_channels(nv12));
  const vx_enum space = VX_COLOR_SPACE_BT601_625;
  ASSERT_OK(vxSetImageAttribute(source, VX_IMAGE_SPACE, &space, sizeof(space)));
  vx_image direct = vxCreateImage(context, wide, high, rgb.format);
  vx_image indirect = vxCreateImage(context, wide, high, rgb.format);
  vx_image between = virtual_image(VX_DF_IMAGE_IYUV);
  vxColorConvertNode(graph, source, direct);
  vxColorConvertNode(graph, source, between);
  vxColorConvertNode(graph, between, indirect);
  ASSERT_OK(vxProcessGraph(graph));
  EXPECT_EQ(pixels_of(extracted(indirect, rgb, 0)).values,
            pixels_of(extracted(direct, rgb, 0)).values);
}

TEST_F(Colour, EvenAnUnusedChannelMustHaveTheRightSize) {
  vx_image plane = vxCreateImage(context, wide, high, VX_DF_IMAGE_U8);
  EXPECT_EQ(vxuChannelCombine(context, plane, plane, plane,
                              vxCreateImage(context, wide, 2 * high, VX_DF_IMAGE_U8),
                              vxCreateImage(context, wide, high, rgb.format)),
            VX_ERROR_INVALID_DIMENSION);
}

TEST_F(Colour, ImagesFillABatchThroughItsViews) {
  vx_tensor batch = tensor_of<float>({2, 1, 3, 2}, VX_TYPE_FLOAT32, {});
  for (const vx_size index : {0, 1}) {
    const vx_pixel_value_t colour{.RGB = {0, 255, static_cast<uint8_t>(255 * index)}};
    const std::array<vx_size, 4> start{0, 0, 0, index};
    const std::array<vx_size, 4> end{2, 1, 3, index + 1};
    vxImageToTensorNode(graph, vxCreateUniformImage(context, 2, 1, rgb.format, &colour), nullptr,
                        nullptr, vxCreateTensorFromView(batch, 4, start.data(), end.data()));
  }
  ASSERT_OK(vxProcessGraph(graph));
  EXPECT_THAT(items_of<float>(batch), ElementsAre(0, 0, 1, 1, 0, 0, 0, 0, 1, 1, 1, 1));
}

}  // namespace
}  // namespace keener::vx_test
