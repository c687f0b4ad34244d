#include <cmath>
#include <set>

#include "openvx/support.h"

namespace keener::vx_test {
namespace {

class Features : public OpenVxTest {
 protected:
  /// Large enough for several threads.
  static constexpr int width = 301;
  static constexpr int height = 260;

  static Pixels<uint8_t> drawn(const std::function<double(int, int)>& formula) {
    Pixels<uint8_t> pixels(width, height);
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) pixels.at(x, y) = std::lround(formula(x, y));
    }
    return pixels;
  }

  vx_scalar real(float value) { return scalar_of(VX_TYPE_FLOAT32, value); }

  vx_array points = vxCreateArray(context, VX_TYPE_KEYPOINT, vx_size{width} * height);
  vx_scalar count = scalar_of(VX_TYPE_SIZE, vx_size{});
};

/// The largest threshold at which nine pixels in a row on the circle all differ by more.
int fast_strength(const Pixels<uint8_t>& pixels, int x, int y) {
  constexpr int across[]{0, 1, 2, 3, 3, 3, 2, 1, 0, -1, -2, -3, -3, -3, -2, -1};
  if (x < 3 || y < 3 || x >= pixels.width - 3 || y >= pixels.height - 3) return -1;
  int best = 0;
  for (int start = 0; start < 16; ++start) {
    int brighter = 255;
    int darker = 255;
    for (int at = start; at < start + 9; ++at) {
      const int step = pixels.at(x + across[at % 16], y + across[(at + 12) % 16]) - pixels.at(x, y);
      brighter = std::min(brighter, step);
      darker = std::min(darker, -step);
    }
    best = std::max({best, brighter, darker});
  }
  return best - 1;
}

TEST_F(Features, FastCorners) {
  constexpr int threshold = 40;
  for (const int columns : {5, 20, 101}) {
    const Pixels<uint8_t> pixels = noise<uint8_t>(columns, 40);
    for (const vx_bool suppresses : {vx_false_e, vx_true_e}) {
      std::set<std::tuple<int, int, float>> expected;
      for (int at = 0; at < columns * pixels.height; ++at) {
        const int x = at % columns;
        const int y = at / columns;
        const int own = fast_strength(pixels, x, y);
        bool is_kept = own >= threshold;
        // Of equal neighbours, the later one stays.
        for (int near = 0; near < 9 && is_kept && suppresses == vx_true_e; ++near) {
          const int other = fast_strength(pixels, x + near % 3 - 1, y + near / 3 - 1);
          is_kept = near <= 4 ? own >= other : own > other;
        }
        if (is_kept) expected.emplace(x, y, own);
      }
      ASSERT_OK(
          vxuFastCorners(context, image_of(pixels), real(threshold), suppresses, points, count));
      std::set<std::tuple<int, int, float>> found;
      for (const auto& point : items_of<vx_keypoint_t>(points)) {
        found.emplace(point.x, point.y, point.strength);
      }
      EXPECT_EQ(found, expected);
      EXPECT_EQ(value_of<vx_size>(count), expected.size());
    }
  }
}

TEST_F(Features, HarrisFindsASquaresCornersAndKeepsThemApart) {
  vx_image square = image_of(
      drawn([](int x, int y) { return x >= 100 && x < 140 && y >= 110 && y < 150 ? 200 : 20; }));
  for (const int gradient : {3, 5, 7}) {
    for (const int block : {3, 5, 7}) {
      ASSERT_OK(vxuHarrisCorners(context, square, real(1e-4), real(10), real(0.04), gradient, block,
                                 points, count));
      std::set<std::pair<bool, bool>> quarters;
      for (const auto& point : items_of<vx_keypoint_t>(points)) {
        EXPECT_NEAR(std::abs(point.x - 119.5), 19.5, 3);
        EXPECT_NEAR(std::abs(point.y - 129.5), 19.5, 3);
        quarters.emplace(point.x < 120, point.y < 130);
      }
      EXPECT_EQ(quarters.size(), 4);
      EXPECT_EQ(value_of<vx_size>(count), 4);
    }
  }
  ASSERT_OK(
      vxuHarrisCorners(context, square, real(1e-4), real(45), real(0.04), 3, 3, points, count));
  EXPECT_EQ(value_of<vx_size>(count), 2);
}

TEST_F(Features, HarrisStrengthsAreTheSpecifiedScoresStrongestFirst) {
  const Pixels<uint8_t> pixels = noise<uint8_t>(70, 30);
  ASSERT_OK(vxuHarrisCorners(context, image_of(pixels), real(0), real(0), real(0.1), 3, 3, points,
                             count));
  const auto found = items_of<vx_keypoint_t>(points);
  EXPECT_GT(found.size(), 50);
  EXPECT_TRUE(std::ranges::is_sorted(found, std::greater(), &vx_keypoint_t::strength));
  for (const vx_keypoint_t& point : found) {
    double xx = 0;
    double xy = 0;
    double yy = 0;
    for (int cell = 0; cell < 9; ++cell) {
      const auto at = [&](int x, int y) {
        return pixels.at(point.x + cell % 3 - 1 + x, point.y + cell / 3 - 1 + y) / (4 * 3 * 255.0);
      };
      const double x = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1);
      const double y = at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1);
      xx += x * x;
      xy += x * y;
      yy += y * y;
    }
    EXPECT_NEAR(point.strength, xx * yy - xy * xy - 0.1 * (xx + yy) * (xx + yy), 1e-7);
  }
}

TEST_F(Features, CannyFollowsAWeakEdgeOnlyFromAStrongOne) {
  // Two steps, each with a column halfway. The left one is weak but for its last rows.
  vx_image steps = image_of(drawn([](int x, int y) {
    const double strong = std::clamp((y - 200) / 2, 0, 20);
    return 50 + (10 + strong) * std::clamp(x - 100, -1, 1) + 10 * std::clamp(x - 200, -1, 1);
  }));
  vx_image edges = vxCreateImage(context, width, height, VX_DF_IMAGE_U8);
  for (const vx_enum norm : {VX_NORM_L1, VX_NORM_L2}) {
    for (const auto& [size, gain] : {std::pair{3, 8}, {5, 96}, {7, 1280}}) {
      const auto limit = [&, gain = gain](int step) { return static_cast<int16_t>(step * gain); };
      ASSERT_OK(vxuCannyEdgeDetector(
          context, steps, threshold_of({limit(7), limit(20)}, VX_DF_IMAGE_S16), size, norm, edges));
      const int margin = size / 2 + 1;
      EXPECT_THAT(valid_region(edges),
                  ElementsAre(margin, margin, width - margin, height - margin));
      EXPECT_TRUE(holds(edges, [&](int x, int y) {
        return x == 100 && y >= margin && y < height - margin ? 255 : 0;
      })) << size;
    }
  }
}

TEST_F(Features, OpticalFlowFollowsAShiftAndLosesWhatIsFlat) {
  const auto pyramid_of = [&](int right, int down) {
    vx_pyramid pyramid =
        vxCreatePyramid(context, 3, VX_SCALE_PYRAMID_HALF, width, height, VX_DF_IMAGE_U8);
    const auto hills = [=](int x, int y) {
      return x > 220 ? 128
                     : 128 + 50 * std::sin((x - right) / 9.0) + 50 * std::sin((y - down) / 8.0);
    };
    EXPECT_OK(vxuGaussianPyramid(context, image_of(drawn(hills)), pyramid));
    return pyramid;
  };
  const std::vector<vx_keypoint_t> starts{{.x = 70, .y = 88, .tracking_status = 1},
                                          {.x = 127, .y = 163, .tracking_status = 1},
                                          {.x = 260, .y = 130, .tracking_status = 1},
                                          {.x = -500, .y = 1 << 30, .tracking_status = 1}};
  ASSERT_OK(vxAddArrayItems(points, starts.size(), starts.data(), sizeof(vx_keypoint_t)));
  vx_array moved = vxCreateArray(context, VX_TYPE_KEYPOINT, starts.size());
  for (const vx_size window : {9, 21}) {
    ASSERT_OK(vxuOpticalFlowPyrLK(context, pyramid_of(0, 0), pyramid_of(7, -4), points, points,
                                  moved, VX_TERM_CRITERIA_BOTH, real(0.001),
                                  scalar_of(VX_TYPE_UINT32, 30),
                                  scalar_of<vx_bool>(VX_TYPE_BOOL, vx_false_e), window));
    const auto found = items_of<vx_keypoint_t>(moved);
    ASSERT_EQ(found.size(), starts.size());
    for (const int index : {0, 1}) {
      EXPECT_THAT((std::vector{found[index].x, found[index].y, found[index].tracking_status}),
                  ElementsAre(starts[index].x + 7, starts[index].y - 4, 1));
      EXPECT_EQ(found[index + 2].tracking_status, 0);
    }
  }
}

}  // namespace
}  // namespace keener::vx_test
