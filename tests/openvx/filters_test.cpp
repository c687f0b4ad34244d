#include <numeric>

#include "openvx/support.h"

namespace keener::vx_test {
namespace {

class Filters : public SizedTest {
 protected:
  /// `cells` is by rows, and `origin` is the cell that lies on the pixel.
  struct Mask {
    int columns;
    std::vector<int> cells;
    vx_coordinates2d_t origin{static_cast<vx_uint32>(columns / 2),
                              static_cast<vx_uint32>(cells.size() / columns / 2)};
  };

  /// The products of the mask's cells that are not zero and the pixels under them.
  std::vector<int> products(const Mask& mask, int x, int y) {
    std::vector<int> all;
    for (int cell = 0; cell < std::ssize(mask.cells); ++cell) {
      const int column = x + cell % mask.columns - static_cast<int>(mask.origin.x);
      const int row = y + cell / mask.columns - static_cast<int>(mask.origin.y);
      if (mask.cells[cell] != 0) all.push_back(mask.cells[cell] * bytes.at(column, row, border));
    }
    return all;
  }

  auto mean(const Mask& mask, int divisor) {
    return [=, this](int x, int y) {
      const std::vector<int> all = products(mask, x, y);
      return std::reduce(all.begin(), all.end()) / divisor;
    };
  }

  auto ranked(const Mask& mask, int rank) {
    return [=, this](int x, int y) {
      std::vector<int> all = products(mask, x, y);
      std::nth_element(all.begin(), all.begin() + rank, all.end());
      return all[rank];
    };
  }

  // The sizes take turns, which halves the time.
  const vx_border_t border = height % 3 == 1 ? grey_border : replicated;
  const Mask square{3, std::vector(9, 1)};

  void SetUp() override { use_border(border); }
};
INSTANTIATE_TEST_SUITE_P(Sizes, Filters,
                         testing::Values(std::pair{1, 1}, std::pair{1, 2}, std::pair{7, 3},
                                         std::pair{131, 19}, std::pair{97, 20}));

TEST_P(Filters, BoxGaussianAndSobel) {
  ASSERT_OK(vxuBox3x3(context, input, output));
  EXPECT_TRUE(holds(output, mean(square, 9)));
  ASSERT_OK(vxuGaussian3x3(context, input, output));
  EXPECT_TRUE(holds(output, mean({3, {1, 2, 1, 2, 4, 2, 1, 2, 1}}, 16)));
  vx_image down = blank(VX_DF_IMAGE_S16);
  ASSERT_OK(vxuSobel3x3(context, input, wide_output, down));
  EXPECT_TRUE(holds<int16_t>(wide_output, mean({3, {-1, 0, 1, -2, 0, 2, -1, 0, 1}}, 1)));
  EXPECT_TRUE(holds<int16_t>(down, mean({3, {-1, -2, -1, 0, 0, 0, 1, 2, 1}}, 1)));
  ASSERT_OK(vxuSobel3x3(context, input, nullptr, wide_output));
  EXPECT_EQ(pixels_of<int16_t>(wide_output).values, pixels_of<int16_t>(down).values);
}

TEST_P(Filters, ErodeMedianAndDilate) {
  for (const auto& [call, rank] :
       {std::pair{&vxuErode3x3, 0}, {&vxuMedian3x3, 4}, {&vxuDilate3x3, 8}}) {
    ASSERT_OK(call(context, input, output));
    EXPECT_TRUE(holds(output, ranked(square, rank)));
  }
}

TEST_P(Filters, Convolve) {
  struct Choice {
    int columns;
    int rows;
    int largest;
    vx_uint32 scale;
  };
  for (const auto [columns, rows, largest, scale] :
       {Choice{3, 3, 9, 8}, Choice{5, 5, 4, 1}, Choice{3, 9, 32767, 1 << 17},
        Choice{15, 15, 90, 64}}) {
    std::vector<int16_t> weights = noise<int16_t>(columns, rows).values;
    for (int16_t& weight : weights) weight %= largest;
    vx_convolution matrix = vxCreateConvolution(context, columns, rows);
    ASSERT_OK(vxCopyConvolutionCoefficients(matrix, weights.data(), VX_WRITE_ONLY, host));
    ASSERT_OK(vxSetConvolutionAttribute(matrix, VX_CONVOLUTION_SCALE, &scale, sizeof(scale)));
    const auto exact = mean({columns, {weights.rbegin(), weights.rend()}}, scale);
    ASSERT_OK(vxuConvolve(context, input, matrix, output));
    EXPECT_TRUE(holds(output, [&](int x, int y) { return std::clamp(exact(x, y), 0, 255); }));
    ASSERT_OK(vxuConvolve(context, input, matrix, wide_output));
    EXPECT_TRUE(holds<int16_t>(
        wide_output, [&](int x, int y) { return fitted<int16_t>(exact(x, y), saturate); }));
  }
}

TEST_P(Filters, NonLinearFilter) {
  const auto check = [&](vx_matrix matrix, const Mask& mask) {
    const auto count = static_cast<int>(std::ranges::count(mask.cells, 1));
    for (const auto& [function, rank] : {std::pair{VX_NONLINEAR_FILTER_MIN, 0},
                                         {VX_NONLINEAR_FILTER_MEDIAN, count / 2},
                                         {VX_NONLINEAR_FILTER_MAX, count - 1}}) {
      ASSERT_OK(vxuNonLinearFilter(context, function, input, matrix, output));
      EXPECT_TRUE(holds(output, ranked(mask, rank))) << count;
    }
  };
  for (const int side : {3, 5, 7}) {
    check(vxCreateMatrixFromPattern(context, VX_PATTERN_BOX, side, side),
          {side, std::vector(side * side, 1)});
  }
  check(vxCreateMatrixFromPattern(context, VX_PATTERN_CROSS, 3, 3),
        {3, {0, 1, 0, 1, 1, 1, 0, 1, 0}});
  check(vxCreateMatrixFromPatternAndOrigin(context, VX_PATTERN_BOX, 3, 2, 2, 0),
        {3, std::vector(6, 1), {2, 0}});
  for (const int count : {1, 2, 13, 21, 24}) {
    std::vector cells(25, 0);
    std::fill_n(cells.begin(), count, 1);
    std::ranges::shuffle(cells, random);
    check(matrix_of<uint8_t>(VX_TYPE_UINT8, 5, {cells.begin(), cells.end()}), {5, cells});
  }
}

TEST_P(Filters, GaussianReductions) {
  const std::vector binomial{1, 4, 6, 4, 1};
  Mask five{5, std::vector(25, 0)};
  for (int cell = 0; cell < 25; ++cell) five.cells[cell] = binomial[cell / 5] * binomial[cell % 5];
  const auto at_even = [](const auto& blur) {
    return [=](int x, int y) { return blur(2 * x, 2 * y); };
  };
  vx_image half = vxCreateImage(context, (width + 1) / 2, (height + 1) / 2, VX_DF_IMAGE_U8);
  ASSERT_OK(vxuHalfScaleGaussian(context, input, half, 1));
  EXPECT_TRUE(holds(half, at_even(mean({1, {1}}, 1))));
  ASSERT_OK(vxuHalfScaleGaussian(context, input, half, 3));
  EXPECT_TRUE(holds(half, at_even(mean({3, {1, 2, 1, 2, 4, 2, 1, 2, 1}}, 16)), 1));
  ASSERT_OK(vxuHalfScaleGaussian(context, input, half, 5));
  EXPECT_TRUE(holds(half, at_even(mean(five, 256)), 1));

  vx_pyramid pyramid =
      vxCreatePyramid(context, 2, VX_SCALE_PYRAMID_HALF, width, height, VX_DF_IMAGE_U8);
  ASSERT_OK(vxuGaussianPyramid(context, input, pyramid));
  EXPECT_EQ(pixels_of(vxGetPyramidLevel(pyramid, 0)).values, bytes.values);
  EXPECT_EQ(pixels_of(vxGetPyramidLevel(pyramid, 1)).values, pixels_of(half).values);
}

TEST_P(Filters, ALaplacianPyramidGivesItsImageBack) {
  vx_pyramid details =
      vxCreatePyramid(context, 2, VX_SCALE_PYRAMID_HALF, width, height, VX_DF_IMAGE_S16);
  vx_image rest = vxCreateImage(context, (width + 3) / 4, (height + 3) / 4, VX_DF_IMAGE_U8);
  ASSERT_OK(vxuLaplacianPyramid(context, input, details, rest));
  ASSERT_OK(vxuLaplacianReconstruct(context, details, rest, output));
  EXPECT_EQ(pixels_of(output).values, bytes.values);

  ASSERT_OK(
      vxuLaplacianPyramid(context, image_of(Pixels<uint8_t>(width, height, 92)), details, rest));
  EXPECT_TRUE(holds(rest, [](int, int) { return 92; }));
  EXPECT_TRUE(holds<int16_t>(vxGetPyramidLevel(details, 0), [](int, int) { return 0; }));
}

using Borders = OpenVxTest;

TEST_F(Borders, AnUndefinedOneShrinksTheValidRegion) {
  vx_image once = vxCreateImage(context, 20, 10, VX_DF_IMAGE_U8);
  vx_image twice = vxCreateImage(context, 20, 10, VX_DF_IMAGE_U8);
  vxBox3x3Node(graph, image_of(noise<uint8_t>(20, 10)), once);
  vxMedian3x3Node(graph, once, twice);
  ASSERT_OK(vxProcessGraph(graph));
  EXPECT_THAT(valid_region(once), ElementsAre(1, 1, 19, 9));
  EXPECT_THAT(valid_region(twice), ElementsAre(2, 2, 18, 8));
}

}  // namespace
}  // namespace keener::vx_test
