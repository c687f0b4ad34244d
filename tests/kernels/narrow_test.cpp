// The kernels on bytes and bfloat16. Their results are exact, so every set must give the same bits.
#include <algorithm>
#include <cmath>
#include <span>

#include "kernels/bytes_fixture.h"
#include "support/plain_dots.h"

namespace keener::kernels {
namespace {

struct Narrow : OnBytes {
  /// Every tile, against `twin`. The elements of a cell are drawn in pairs.
  template <typename Element>
  void check_dots(void (*multiply)(const DotProduct&), test::CellDot twin,
                  const std::function<int()>& input, const std::function<int()>& weight) {
    constexpr int64_t per_cell = cell_bytes / sizeof(Element);
    for_cases(int64_t{max_tile_vectors} * 12, [&](int64_t index) {
      const int vectors = static_cast<int>(index % max_tile_vectors) + 1;
      if (kernels.tile_rows[vectors] == 0) return;
      const int64_t width = vectors * lanes;
      const int64_t rows = index / max_tile_vectors + 1;
      const std::vector<int64_t> runs{0, 5 * cell_bytes, cell_bytes};
      std::vector<int64_t> row_offsets(rows);
      for (int64_t& offset : row_offsets) offset = random.between(0, 6) * int64_t{sizeof(Element)};
      std::vector<uint32_t> start(width);
      for (uint32_t& sum : start)
        sum = twin == test::add_bfloats ? 0 : INT32_MAX - random.between(0, 99);
      std::vector<uint32_t> found(rows * (width + 1), start[0]);
      std::vector<uint32_t> expected = found;
      DotProduct product{
          .inputs = reinterpret_cast<uint8_t*>(drawn<Element>(7 * per_cell + 6, input).data()),
          .row_offsets = row_offsets.data(),
          .rows = rows,
          .run_offsets = runs.data(),
          .run_count = std::ssize(runs),
          .run_cells = 2,
          .vectors = vectors,
          .weights =
              reinterpret_cast<uint32_t*>(drawn<Element>(6 * width * per_cell, weight).data()),
          .start = random.one_in(3) ? nullptr : start.data(),
          .sums = found.data(),
          .sums_stride = width + 1,
          .tile_rows = kernels.tile_rows[vectors]};
      multiply(product);
      product.sums = expected.data();
      test::multiply_plainly(product, lanes, twin);
      ASSERT_EQ(found, expected);
      memory_.clear();
    });
  }
};

TEST_P(Narrow, WordsAreExact) {
  const auto word = [&] { return often_extreme(-255, 255); };
  check_dots<std::int16_t>(kernels.dots->words, test::add_integers<std::int16_t, std::int16_t>,
                           word, word);
}

TEST_P(Narrow, BytesAreExactUpToTheirLimit) {
  const DotKernels& dots = *kernels.dots;
  if (dots.bytes == nullptr) GTEST_SKIP() << "this set widens bytes to words";
  bool is_second = true;
  int last = 0;
  const auto weight = [&] {
    is_second = !is_second;
    const int drawn = often_extreme(-128, 127);
    return last = is_second && dots.pairs_saturate ? std::clamp(drawn, -128 - last, 128 - last)
                                                   : drawn;
  };
  check_dots<uint8_t>(
      dots.bytes,
      dots.byte_offset == 0 ? test::add_integers<uint8_t, std::int8_t>
                            : test::add_integers<uint8_t, std::int8_t, 128>,
      [&] { return often_extreme(0, 255); }, weight);
}

TEST_P(Narrow, BfloatsRoundToEvenAndAddUpInFloats) {
  if (kernels.dots->bfloats == nullptr) GTEST_SKIP() << "this set has no bfloat16";
  // Sums of these are exact in any order.
  const auto number = [&] { return test::bfloat_of(static_cast<float>(random.between(-99, 99))); };
  check_dots<std::uint16_t>(kernels.dots->bfloats, test::add_bfloats, number, number);

  const std::vector<float> floats{1 + 0x1p-8F, 1 + 0x3p-8F, -0.3F};
  std::vector<std::uint16_t> found(cell_slack, 1);
  kernels.dots->to_bfloats({floats.data()}, {reinterpret_cast<uint8_t*>(found.data())}, {1, 3});
  found.resize(4);
  EXPECT_EQ(found, (std::vector<std::uint16_t>{0x3f80, 0x3f82, 0xbe9a, 0}));
}

TEST_P(Narrow, QuantizingRoundsHalvesToEvenAndSaturates) {
  for_cases(3 * lanes, [&](int64_t index) {
    const Coding coding = any_coding();
    const Matrix floats = filled({1, index + 1});
    for (float& value : std::span(floats.data, index + 1)) {
      value = random.one_in(8) ? random.among({NAN, INFINITY, -INFINITY, 1e30F})
                               : static_cast<float>(random.between(-600, 600)) / 2 * coding.scale;
    }
    const std::span bytes = drawn<uint8_t>(index + 1, [] { return 0; });
    kernels.quantize(floats.input(), {bytes.data(), 0, coding}, floats.extent);
    const auto lowest = static_cast<float>(coding.lowest() - coding.zero);
    for (int64_t i = 0; i <= index; ++i) {
      const float level = std::nearbyint(floats.data[i] / coding.scale);
      ASSERT_EQ(level_of(bytes[i], coding),
                std::isnan(level) ? lowest : std::clamp(level, lowest, lowest + 255));
    }
  });
}

TEST_P(Narrow, BytesBecomeFloatsLevelsAndWords) {
  for_cases(3 * lanes, [&](int64_t index) {
    const Coding coding = any_coding();
    const Extent extent{2, index + 1};
    const std::span bytes =
        drawn<uint8_t>(2 * extent.columns, [&] { return often_extreme(0, 255); });
    const ByteInput input{bytes.data(), extent.columns, coding};
    const Matrix floats = blank(extent, 0);
    std::vector<uint8_t> levels(bytes.size() + cell_slack);
    std::vector<std::int16_t> words(bytes.size() + cell_slack / 2);
    kernels.dequantize(input, floats.output(), extent);
    kernels.to_levels(input, {levels.data(), extent.columns}, extent);
    kernels.to_words(input, {reinterpret_cast<uint8_t*>(words.data()), 2 * extent.columns}, extent);
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      const int level = level_of(bytes[i], coding);
      ASSERT_EQ(floats.data[i], static_cast<float>(level) * coding.scale);
      ASSERT_EQ(levels[i], level + coding.zero - coding.lowest());
      ASSERT_EQ(words[i], level);
    }
  });
}

// A fused multiply-add would round some of these the other way.
TEST_P(Narrow, SumsAreFinishedAsOnThePortableSet) {
  const Kernels& portable = **supported_kernels();
  for_cases(8 * lanes, [&](int64_t index) {
    const Extent extent{3, index + 1};
    const int64_t stride = whole_vectors(extent.columns);
    const std::span sums = drawn<std::int32_t>(3 * stride, [&] {
      return random.one_in(8) ? random.among({INT32_MIN, -40'000, 40'000, INT32_MAX})
                              : random.between(-300, 300);
    });
    const Matrix scales = filled({1, extent.columns});
    const float low = random.among({-90.0F, 2.5F, 3.5F, -infinite});
    // ONNX gives NaN no byte. Here it is the lowest that the clamp and the coding allow.
    scales.at(0, index / 2) = random.among({0.5F, 1e9F, low == -infinite ? not_a_number : -1e9F});
    const std::span residual =
        drawn<uint8_t>(3 * extent.columns, [&] { return often_extreme(0, 255); });
    const Rounding rounding{-100, 155, 0.7F};
    SumsFinish problem{
        .sums = {reinterpret_cast<float*>(sums.data()), stride},
        .extent = extent,
        .scales = scales.data,
        .rounding = index % 2 == 0 ? &rounding : nullptr,
        .finish = {.bias = filled({1, extent.columns}).data,
                   .activation = {Function::clamp, low, random.among({77.5F, infinite})}},
        .byte_residual = {index % 3 == 0 ? residual.data() : nullptr, extent.columns,
                          any_coding()}};
    const auto floats_from = [&](const Kernels& set) {
      const Matrix floats = blank(extent, 0);
      problem.output = floats.output();
      set.finish_sums(problem);
      return floats;
    };
    const Matrix floats = floats_from(portable);
    ASSERT_TRUE(same_bits(floats_from(kernels), floats));

    const std::span found = drawn<uint8_t>(3 * extent.columns, [] { return 0; });
    std::vector<uint8_t> expected(found.size());
    problem.output = {};
    problem.byte_output = {found.data(), extent.columns, any_coding()};
    if (random.one_in(2)) problem.byte_output.coding.scale = 1;
    kernels.finish_sums(problem);
    portable.quantize(floats.input(), {expected.data(), extent.columns, problem.byte_output.coding},
                      extent);
    ASSERT_TRUE(std::ranges::equal(found, expected));
  });
}

TEST_P(Narrow, SumsThatOnlySaturateRoundHalvesToEven) {
  for_cases(6 * lanes, [&](int64_t index) {
    const Extent extent{1, index + 1};
    const std::span sums = drawn<std::int32_t>(whole_vectors(extent.columns), [&] {
      return random.one_in(8) ? random.among({INT32_MIN, -200'000, 200'000, INT32_MAX})
                              : random.between(-50, 1100);
    });
    const std::vector<float> scales(extent.columns, 0.25F);
    const std::span found = drawn<uint8_t>(extent.columns, [] { return 7; });
    kernels.finish_sums({.sums = {reinterpret_cast<float*>(sums.data())},
                         .extent = extent,
                         .scales = scales.data(),
                         .byte_output = {found.data()},
                         .fits_integers = true});
    for (int64_t i = 0; i < extent.columns; ++i) {
      ASSERT_EQ(found[i], std::clamp(std::nearbyint(sums[i] / 4.0), 0.0, 255.0));
    }
  });
}

INSTANTIATE_TEST_SUITE_P(, Narrow, testing::ValuesIn(dot_settings()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace keener::kernels
