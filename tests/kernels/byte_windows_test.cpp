// Windows on bytes, against plain loops. All of it is exact.
#include <algorithm>

#include "kernels/bytes_fixture.h"

namespace keener::kernels {
namespace {

struct ByteWindows : OnBytes {
  std::span<uint8_t> any_bytes(int64_t count) {
    return drawn<uint8_t>(count, [&] { return often_extreme(0, 255); });
  }

  ByteLine any_line(int64_t kernel, int64_t channels) {
    const int64_t height = random.between(1, 6);
    const int64_t width = random.between(1, 9);
    return {.input = {any_bytes(height * width * channels).data(), channels, any_coding()},
            .height = height,
            .width = width,
            .line_stride = width * channels,
            .vertical = {kernel, random.between(1, 3), random.between(1, 2), random.between(0, 6)},
            .horizontal = {kernel, random.between(1, 2), 1, random.between(0, kernel)},
            .line = random.between(0, 2),
            .extent = {random.between(1, 8), channels}};
  }
};

/// Calls `visit(row, column, level)` for each tap that lies inside the image.
void for_each_tap(const ByteLine& line, int64_t pixel, int64_t channel, const auto& visit) {
  for (int64_t row = 0; row < line.vertical.kernel; ++row) {
    for (int64_t column = 0; column < line.horizontal.kernel; ++column) {
      const int64_t y =
          line.line * line.vertical.stride + row * line.vertical.dilation - line.vertical.pad;
      const int64_t x = pixel * line.horizontal.stride + column - line.horizontal.pad;
      if (y < 0 || y >= line.height || x < 0 || x >= line.width) continue;
      const uint8_t byte = line.input.data[y * line.line_stride + x * line.input.stride + channel];
      visit(row, column, level_of(byte, line.input.coding));
    }
  }
}

TEST_P(ByteWindows, DepthwiseSumsAreExact) {
  if (kernels.dots->depthwise == nullptr) GTEST_SKIP() << "this set convolves bytes as floats";
  for_cases(11 * lanes, [&](int64_t index) {
    const int64_t kernel = index % 2 == 0 ? 3 : 5;
    const ByteLine line = any_line(kernel, index / 2 + 1);
    const int64_t stride = whole_vectors(line.extent.columns);
    const std::span weights = any_bytes((kernel + 3) / 4 * kernel * stride * cell_bytes);
    std::vector<uint32_t> sums(line.extent.rows * stride);
    kernels.dots->depthwise(
        {line, reinterpret_cast<const uint32_t*>(weights.data()), stride, sums.data(), stride});
    for (int64_t pixel = 0; pixel < line.extent.rows; ++pixel) {
      for (int64_t channel = 0; channel < line.extent.columns; ++channel) {
        int expected = 0;
        for_each_tap(line, pixel, channel, [&](int64_t row, int64_t column, int level) {
          const int64_t cell = (row / 4 * kernel + column) * stride + channel;
          expected += level * static_cast<std::int8_t>(weights[cell * cell_bytes + row % 4]);
        });
        ASSERT_EQ(static_cast<int>(sums[pixel * stride + channel]), expected);
      }
    }
  });
}

TEST_P(ByteWindows, MaxPoolingKeepsTheOrderOfSignedBytesToo) {
  for_cases(9 * lanes, [&](int64_t index) {
    const ByteLine line = any_line(random.between(1, 3), index + 1);
    const Coding& coding = line.input.coding;
    const std::span found = any_bytes(line.extent.rows * line.extent.columns);
    kernels.max_pool_bytes(line, {found.data(), line.extent.columns});
    for (int64_t at = 0; at < std::ssize(found); ++at) {
      int most = coding.lowest() - coding.zero;
      for_each_tap(line, at / line.extent.columns, at % line.extent.columns,
                   [&](int64_t, int64_t, int level) { most = std::max(most, level); });
      ASSERT_EQ(level_of(found[at], coding), most);
    }
  });
}

TEST_P(ByteWindows, PlanesBecomeCells) {
  for_cases(3 * lanes, [&](int64_t index) {
    const Extent extent{index % 4 + 1, index + 1};
    const Coding coding = any_coding();
    const std::span planes = any_bytes(extent.rows * extent.columns);
    std::vector<uint8_t> cells(extent.columns * cell_bytes + cell_slack);
    kernels.planes_to_levels({planes.data(), extent.columns, coding}, cells.data(), extent);
    for (int64_t at = 0; at < std::ssize(planes); ++at) {
      ASSERT_EQ(cells[at % extent.columns * cell_bytes + at / extent.columns],
                level_of(planes[at], coding) + coding.zero - coding.lowest());
    }
  });
}

// Each lane is a channel of its own, with one filter for all.
TEST_P(ByteWindows, WinogradIsExactUpToItsLimit) {
  if (kernels.winograd_words_input == nullptr) GTEST_SKIP() << "this set's words are too short";
  constexpr int64_t span = word_tile_side + 2;
  constexpr int64_t corner = 0;
  const int64_t words = 2 * lanes;
  for_cases(8, [&](int64_t index) {
    // As many channels would give, with the most that a filter and a tile can.
    constexpr int repeats = word_tile_limit / (9 * 128 * 255);
    const std::span filter =
        drawn<int>(9, [&] { return index == 0 ? -128 : often_extreme(-128, 127); });
    const std::span image = drawn<std::int16_t>(
        span * span * words, [&] { return index == 0 ? 255 : often_extreme(-255, 255); });
    std::vector<std::int16_t> positions(image.size());
    kernels.winograd_words_input(
        {reinterpret_cast<const uint8_t*>(image.data()), &corner, 1, 2 * span * words, 2 * words,
         reinterpret_cast<uint8_t*>(positions.data()), 2 * words, 2 * words});
    std::vector<uint32_t> products(positions.size());
    for (int64_t at = 0; at < std::ssize(products); ++at) {
      for (int tap = 0; tap < 9; ++tap) {
        const int64_t weight = filter[tap] * word_filter_transform[at / words / span][tap / 3] *
                               word_filter_transform[at / words % span][tap % 3];
        products[at] += repeats * weight * positions[at];
      }
    }
    std::vector<uint32_t> sums(word_tile_side * (word_tile_side * words));
    kernels.winograd_words_output(
        {products.data(), words, 1, words, sums.data(), word_tile_side * words});
    for (int64_t at = 0; at < std::ssize(sums); ++at) {
      int expected = 0;
      for (int tap = 0; tap < 9; ++tap) {
        const int64_t y = at / words / word_tile_side + tap / 3;
        const int64_t x = at / words % word_tile_side + tap % 3;
        expected += repeats * filter[tap] * image[(y * span + x) * words + at % words];
      }
      ASSERT_EQ(static_cast<int>(sums[at]), expected);
    }
  });
}

INSTANTIATE_TEST_SUITE_P(, ByteWindows, testing::ValuesIn(dot_settings()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace keener::kernels
