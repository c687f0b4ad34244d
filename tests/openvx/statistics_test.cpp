#include <cmath>
#include <numeric>

#include "openvx/support.h"

namespace keener::vx_test {
namespace {

using Statistics = SizedTest;
INSTANTIATE_TEST_SUITE_P(Sizes, Statistics, SizedTest::sizes());

TEST_P(Statistics, Histogram) {
  vx_distribution distribution = vxCreateDistribution(context, 10, 20, 200);
  ASSERT_OK(vxuHistogram(context, input, distribution));
  std::vector<vx_uint32> expected(10);
  for (const int value : bytes.values) {
    if (value >= 20 && value < 220) ++expected[(value - 20) / 20];
  }
  std::vector<vx_uint32> found(10);
  ASSERT_OK(vxCopyDistribution(distribution, found.data(), VX_READ_ONLY, host));
  EXPECT_EQ(found, expected);
}

TEST_P(Statistics, EqualizeHist) {
  Pixels<uint8_t> dull = bytes;
  for (uint8_t& value : dull.values) value = 60 + value * value / 1000;
  std::vector<double> up_to(256);
  for (const int value : dull.values) ++up_to[value];
  const double darkest = up_to[std::ranges::min(dull.values)];
  std::partial_sum(up_to.begin(), up_to.end(), up_to.begin());
  ASSERT_OK(vxuEqualizeHist(context, image_of(dull), output));
  const auto spread = [&](int x, int y) -> double {
    if (darkest == up_to.back()) return dull.at(x, y);
    return 255 * (up_to[dull.at(x, y)] - darkest) / (up_to.back() - darkest);
  };
  EXPECT_TRUE(holds(output, spread, 0.5));
}

TEST_P(Statistics, IntegralImage) {
  vx_image sums = blank(VX_DF_IMAGE_U32);
  ASSERT_OK(vxuIntegralImage(context, input, sums));
  Pixels<vx_uint32> expected(width, height);
  for (int y = 0; y < height; ++y) {
    vx_uint32 row = 0;
    for (int x = 0; x < width; ++x) {
      row += bytes.at(x, y);
      expected.at(x, y) = row + (y > 0 ? expected.at(x, y - 1) : 0);
    }
  }
  EXPECT_TRUE(holds<vx_uint32>(sums, [&](int x, int y) { return expected.at(x, y); }));
}

TEST_P(Statistics, MeanStdDev) {
  const double count = width * height;
  const double mean = std::accumulate(bytes.values.begin(), bytes.values.end(), 0.0) / count;
  double squares = 0;
  for (const int value : bytes.values) squares += (value - mean) * (value - mean);
  float found_mean = 0;
  float deviation = 0;
  ASSERT_OK(vxuMeanStdDev(context, input, &found_mean, &deviation));
  EXPECT_NEAR(found_mean, mean, 1e-4);
  EXPECT_NEAR(deviation, std::sqrt(squares / count), 1e-4);
}

TEST_P(Statistics, MinMaxLoc) {
  const auto check = [&]<typename T>(const Pixels<T>& pixels, vx_enum type) {
    constexpr vx_size room = 3;
    struct Side {
      T expected;
      vx_scalar value;
      vx_array places;
      vx_scalar count;
    };
    const auto side = [&](T expected) {
      return Side{expected, scalar_of(type, T{}),
                  vxCreateArray(context, VX_TYPE_COORDINATES2D, room),
                  scalar_of(VX_TYPE_SIZE, vx_size{})};
    };
    const Side low = side(std::ranges::min(pixels.values));
    const Side high = side(std::ranges::max(pixels.values));
    ASSERT_OK(vxuMinMaxLoc(context, image_of(pixels), low.value, high.value, low.places,
                           high.places, low.count, high.count));
    for (const Side& each : {low, high}) {
      const vx_size count = std::ranges::count(pixels.values, each.expected);
      EXPECT_EQ(value_of<T>(each.value), each.expected);
      EXPECT_EQ(value_of<vx_size>(each.count), count);
      const auto places = items_of<vx_coordinates2d_t>(each.places);
      EXPECT_EQ(places.size(), std::min(count, room));
      for (const auto& [x, y] : places) EXPECT_EQ(pixels.at(x, y), each.expected);
    }
  };
  check(bytes, VX_TYPE_UINT8);
  check(noise<int16_t>(width, height), VX_TYPE_INT16);
}

using ValidRegions = OpenVxTest;

TEST_F(ValidRegions, AreAllThatIsSummedUp) {
  Pixels<uint8_t> pixels(4, 4, 100);
  pixels.at(1, 2) = pixels.at(2, 2) = pixels.at(1, 3) = pixels.at(2, 3) = 1;
  vx_image image = image_of(pixels);
  const vx_rectangle_t ones{1, 2, 3, 4};
  ASSERT_OK(vxSetImageValidRectangle(image, &ones));
  vx_image sums = vxCreateImage(context, 4, 4, VX_DF_IMAGE_U32);
  vx_scalar highest = scalar_of(VX_TYPE_UINT8, uint8_t{});
  vx_array places = vxCreateVirtualArray(graph, 0, 0);
  vxIntegralImageNode(graph, image, sums);
  vxMinMaxLocNode(graph, image, scalar_of(VX_TYPE_UINT8, uint8_t{}), highest, places, nullptr,
                  nullptr, nullptr);
  ASSERT_OK(vxProcessGraph(graph));
  EXPECT_EQ(pixels_of<vx_uint32>(sums).at(1, 2), 1);
  EXPECT_EQ(pixels_of<vx_uint32>(sums).at(2, 3), 4);
  EXPECT_EQ(value_of<uint8_t>(highest), 1);
}

}  // namespace
}  // namespace keener::vx_test
