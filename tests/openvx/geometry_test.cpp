#include <cmath>

#include "openvx/support.h"

namespace keener::vx_test {
namespace {

constexpr vx_enum nearest = VX_INTERPOLATION_NEAREST_NEIGHBOR;
constexpr vx_enum bilinear = VX_INTERPOLATION_BILINEAR;

class Geometry : public SizedTest {
 protected:
  using Place = std::function<vx_coordinates2df_t(float, float)>;

  [[nodiscard]] double between(double x, double y, const vx_border_t& border) const {
    const auto left = static_cast<int>(std::floor(x));
    const auto top = static_cast<int>(std::floor(y));
    const auto row = [&](int at) {
      return std::lerp(bytes.at(left, at, border), bytes.at(left + 1, at, border), x - left);
    };
    return std::lerp(row(top), row(top + 1), y - top);
  }

  /// No place may be near to halfway between two pixels.
  void check_warp(const std::function<vx_status(vx_enum)>& warp, const Place& place) {
    for (const vx_border_t& border : {replicated, grey_border}) {
      use_border(border);
      ASSERT_OK(warp(nearest));
      EXPECT_TRUE(holds(output, [&](int x, int y) {
        const auto from = place(x, y);
        return bytes.at(std::lround(from.x), std::lround(from.y), border);
      }));
      ASSERT_OK(warp(bilinear));
      const auto mixed = [&](int x, int y) {
        return between(place(x, y).x, place(x, y).y, border);
      };
      EXPECT_TRUE(holds(output, mixed, 0.6));
    }
  }

  /// Down by a little and by a lot, up, and by whole ratios.
  std::vector<std::pair<int, int>> targets{{width * 2 / 3 + 1, height * 2 / 3 + 1},
                                           {width / 9 + 1, height / 5 + 1},
                                           {width * 3 / 2, height + 2},
                                           {width, height},
                                           {(width + 1) / 2, (height + 1) / 2}};
};
INSTANTIATE_TEST_SUITE_P(Sizes, Geometry,
                         testing::Values(std::pair{1, 1}, std::pair{1, 5}, std::pair{7, 1},
                                         std::pair{131, 37}, std::pair{600, 26}));

TEST_P(Geometry, ScaleToNearestAndBilinearly) {
  for (const auto& size : targets) {
    vx_image scaled = vxCreateImage(context, size.first, size.second, VX_DF_IMAGE_U8);
    ASSERT_OK(vxuScaleImage(context, input, scaled, nearest));
    EXPECT_TRUE(holds(scaled, [&](int x, int y) {
      return bytes.at((2 * x + 1) * width / (2 * size.first),
                      (2 * y + 1) * height / (2 * size.second));
    }));
    for (const vx_border_t& border : {replicated, grey_border}) {
      use_border(border);
      ASSERT_OK(vxuScaleImage(context, input, scaled, bilinear));
      const auto mixed = [&](int x, int y) {
        return between((x + 0.5) * width / size.first - 0.5, (y + 0.5) * height / size.second - 0.5,
                       border);
      };
      EXPECT_TRUE(holds(scaled, mixed, 1.01));
    }
  }
}

TEST_P(Geometry, ScaleByArea) {
  const auto overlap = [](int pixel, int index, double ratio) {
    return std::max(
               std::min(pixel + 1.0, (index + 1) * ratio) - std::max(1.0 * pixel, index * ratio),
               0.0) /
           ratio;
  };
  for (const auto& size : targets) {
    vx_image scaled = vxCreateImage(context, size.first, size.second, VX_DF_IMAGE_U8);
    ASSERT_OK(vxuScaleImage(context, input, scaled, VX_INTERPOLATION_AREA));
    const double across = 1.0 * width / size.first;
    const double down = 1.0 * height / size.second;
    const auto mean = [&](int x, int y) {
      double sum = 0;
      for (auto row = static_cast<int>(y * down); row < (y + 1) * down; ++row) {
        for (auto column = static_cast<int>(x * across); column < (x + 1) * across; ++column) {
          sum += bytes.at(column, row, replicated) * overlap(column, x, across) *
                 overlap(row, y, down);
        }
      }
      return sum;
    };
    EXPECT_TRUE(holds(scaled, mean, 0.51));
  }
}

TEST_P(Geometry, WarpAffine) {
  vx_matrix matrix = matrix_of<float>(VX_TYPE_FLOAT32, 2, {1.25, 0.0625, -0.5, 0.75, -3.01, -2.03});
  check_warp([&](vx_enum type) { return vxuWarpAffine(context, input, matrix, type, output); },
             [](float x, float y) {
               return vx_coordinates2df_t{1.25F * x - y / 2 - 3.01F, x / 16 + 0.75F * y - 2.03F};
             });
}

TEST_P(Geometry, WarpPerspective) {
  vx_matrix matrix = matrix_of<float>(VX_TYPE_FLOAT32, 3, {3, 0, 0, 1, 9, 2, -4, -2, 1});
  check_warp([&](vx_enum type) { return vxuWarpPerspective(context, input, matrix, type, output); },
             [](float x, float y) {
               return vx_coordinates2df_t{(3 * x + y - 4) / (2 * y + 1), (9 * y - 2) / (2 * y + 1)};
             });
}

TEST_P(Geometry, Remap) {
  Pixels<vx_coordinates2df_t> places(width, height, {});
  for (auto& [x, y] : places.values) {
    x = static_cast<float>(random() % (3 * width + 12)) / 3 - 2;
    y = static_cast<float>(random() % (3 * height + 12)) / 3 - 2;
  }
  vx_remap table = vxCreateRemap(context, width, height, width, height);
  const vx_rectangle_t all{0, 0, static_cast<vx_uint32>(width), static_cast<vx_uint32>(height)};
  ASSERT_OK(vxCopyRemapPatch(table, &all, width * sizeof(vx_coordinates2df_t), places.values.data(),
                             VX_TYPE_COORDINATES2DF, VX_WRITE_ONLY, host));
  check_warp([&](vx_enum type) { return vxuRemap(context, input, table, type, output); },
             [&](float x, float y) { return places.at(static_cast<int>(x), static_cast<int>(y)); });
}

TEST_P(Geometry, APlaceThatIsNoNumberOrFarAwayIsOutside) {
  use_border(grey_border);
  for (const float wild : {NAN, INFINITY, -1e30F, 3e9F}) {
    vx_matrix matrix = matrix_of<float>(VX_TYPE_FLOAT32, 2, {1, 0, 0, 1, wild, 0});
    for (const vx_enum type : {nearest, bilinear}) {
      ASSERT_OK(vxuWarpAffine(context, input, matrix, type, output));
      EXPECT_TRUE(holds(output, [](int, int) { return grey_border.constant_value.U8; }));
    }
  }
}

}  // namespace
}  // namespace keener::vx_test
