#include <cmath>
#include <numbers>

#include "openvx/support.h"

namespace keener::vx_test {
namespace {

class Pointwise : public SizedTest {
 protected:
  /// Calls `check(left, right)` with each pairing of depths.
  template <typename Check>
  void for_all_depths(const Check& check) {
    check(bytes, other_bytes);
    check(bytes, words);
    check(words, bytes);
    check(words, other_words);
  }

  const Pixels<uint8_t> other_bytes = noise<uint8_t>(width, height);
  const Pixels<int16_t> words = noise<int16_t>(width, height);
  const Pixels<int16_t> other_words = noise<int16_t>(width, height);
  vx_image other = image_of(other_bytes);
};
INSTANTIATE_TEST_SUITE_P(Sizes, Pointwise, SizedTest::sizes());

TEST_P(Pointwise, Logic) {
  ASSERT_OK(vxuAnd(context, input, other, output));
  EXPECT_TRUE(holds(output, [&](int x, int y) { return bytes.at(x, y) & other_bytes.at(x, y); }));
  ASSERT_OK(vxuOr(context, input, other, output));
  EXPECT_TRUE(holds(output, [&](int x, int y) { return bytes.at(x, y) | other_bytes.at(x, y); }));
  ASSERT_OK(vxuXor(context, input, other, output));
  EXPECT_TRUE(holds(output, [&](int x, int y) { return bytes.at(x, y) ^ other_bytes.at(x, y); }));
  ASSERT_OK(vxuNot(context, input, output));
  EXPECT_TRUE(holds(output, [&](int x, int y) { return 255 - bytes.at(x, y); }));
}

TEST_P(Pointwise, AbsDiff) {
  ASSERT_OK(vxuAbsDiff(context, input, other, output));
  EXPECT_TRUE(
      holds(output, [&](int x, int y) { return std::abs(bytes.at(x, y) - other_bytes.at(x, y)); }));
  ASSERT_OK(vxuAbsDiff(context, image_of(words), image_of(other_words), wide_output));
  EXPECT_TRUE(holds<int16_t>(wide_output, [&](int x, int y) {
    return fitted<int16_t>(std::abs(words.at(x, y) - other_words.at(x, y)), saturate);
  }));
}

TEST_P(Pointwise, AddAndSubtract) {
  for (const vx_enum policy : {wrap, saturate}) {
    for (const int sign : {1, -1}) {
      const auto call = sign > 0 ? vxuAdd : vxuSubtract;
      ASSERT_OK(call(context, input, other, policy, output));
      EXPECT_TRUE(holds(output, [&](int x, int y) {
        return fitted<uint8_t>(bytes.at(x, y) + sign * other_bytes.at(x, y), policy);
      }));
      for_all_depths([&](const auto& left, const auto& right) {
        ASSERT_OK(call(context, image_of(left), image_of(right), policy, wide_output));
        EXPECT_TRUE(holds<int16_t>(wide_output, [&](int x, int y) {
          return fitted<int16_t>(left.at(x, y) + sign * right.at(x, y), policy);
        }));
      });
    }
  }
}

TEST_P(Pointwise, Multiply) {
  constexpr vx_enum down = VX_ROUND_POLICY_TO_ZERO;
  constexpr vx_enum nearest = VX_ROUND_POLICY_TO_NEAREST_EVEN;
  for (const vx_enum policy : {wrap, saturate}) {
    for (const auto& choice : {std::pair{1.0F / 64, down}, {1.0F / 8, nearest}, {3.0F, down}}) {
      const float scale = choice.first;
      const vx_enum rounding = choice.second;
      const auto product = [&](double left, double right) {
        const double exact = left * right * scale;
        return std::llrint(rounding == down ? std::trunc(exact) : exact);
      };
      ASSERT_OK(vxuMultiply(context, input, other, scale, policy, rounding, output));
      EXPECT_TRUE(holds(output, [&](int x, int y) {
        return fitted<uint8_t>(product(bytes.at(x, y), other_bytes.at(x, y)), policy);
      }));
      for_all_depths([&](const auto& left, const auto& right) {
        ASSERT_OK(vxuMultiply(context, image_of(left), image_of(right), scale, policy, rounding,
                              wide_output));
        EXPECT_TRUE(holds<int16_t>(wide_output, [&](int x, int y) {
          return fitted<int16_t>(product(left.at(x, y), right.at(x, y)), policy);
        }));
      });
    }
  }
}

TEST_P(Pointwise, WeightedAverage) {
  ASSERT_OK(vxuWeightedAverage(context, input, scalar_of(VX_TYPE_FLOAT32, 0.25F), other, output));
  EXPECT_TRUE(
      holds(output, [&](int x, int y) { return (bytes.at(x, y) + 3 * other_bytes.at(x, y)) / 4; }));
}

TEST_P(Pointwise, MagnitudeIsRoundedExactly) {
  Pixels<int16_t> across = words;
  Pixels<int16_t> down = other_words;
  across.at(0, 0) = down.at(0, 0) = INT16_MIN;
  for (int round = 0; round < 4; ++round) {
    ASSERT_OK(vxuMagnitude(context, image_of(across), image_of(down), wide_output));
    EXPECT_TRUE(holds<int16_t>(wide_output, [&](int x, int y) {
      return fitted<int16_t>(std::lround(std::hypot(across.at(x, y), down.at(x, y))), saturate);
    }));
    for (auto* slopes : {&across, &down}) {
      for (int16_t& slope : slopes->values) slope /= 8;
    }
  }
}

TEST_P(Pointwise, Phase) {
  ASSERT_OK(vxuPhase(context, image_of(words), image_of(other_words), output));
  const auto angle = [&](int x, int y) {
    const double exact = std::atan2(other_words.at(x, y), words.at(x, y)) * 128 / std::numbers::pi;
    return exact < -0.5 ? exact + 256 : exact;
  };
  const Pixels<uint8_t> found = pixels_of(output);
  const auto nearest_turn = [&](int x, int y) {
    return found.at(x, y) + std::remainder(angle(x, y) - found.at(x, y), 256);
  };
  EXPECT_TRUE(holds(output, nearest_turn, 0.505));
}

TEST_P(Pointwise, ConvertDepth) {
  for (const int shift : {0, 3, 7}) {
    ASSERT_OK(vxuConvertDepth(context, input, wide_output, wrap, shift));
    EXPECT_TRUE(holds<int16_t>(wide_output, [&](int x, int y) { return bytes.at(x, y) << shift; }));
    for (const vx_enum policy : {wrap, saturate}) {
      ASSERT_OK(vxuConvertDepth(context, image_of(words), output, policy, shift));
      EXPECT_TRUE(holds(
          output, [&](int x, int y) { return fitted<uint8_t>(words.at(x, y) >> shift, policy); }));
    }
  }
}

TEST_P(Pointwise, TableLookup) {
  for (const int count : {256, 100}) {
    std::vector<uint8_t> entries = noise<uint8_t>(count, 1).values;
    vx_lut table = vxCreateLUT(context, VX_TYPE_UINT8, count);
    ASSERT_OK(vxCopyLUT(table, entries.data(), VX_WRITE_ONLY, host));
    ASSERT_OK(vxuTableLookup(context, input, table, output));
    EXPECT_TRUE(holds(
        output, [&](int x, int y) { return entries[std::min<int>(bytes.at(x, y), count - 1)]; }));
  }
  std::vector<int16_t> entries = noise<int16_t>(1 << 16, 1).values;
  vx_lut table = vxCreateLUT(context, VX_TYPE_INT16, entries.size());
  ASSERT_OK(vxCopyLUT(table, entries.data(), VX_WRITE_ONLY, host));
  ASSERT_OK(vxuTableLookup(context, image_of(words), table, wide_output));
  EXPECT_TRUE(
      holds<int16_t>(wide_output, [&](int x, int y) { return entries[words.at(x, y) + 32768]; }));
}

TEST_P(Pointwise, Threshold) {
  for (const int16_t limit : {0, 100, 255}) {
    ASSERT_OK(vxuThreshold(context, input, threshold_of({limit}), output));
    EXPECT_TRUE(holds(output, [&](int x, int y) { return bytes.at(x, y) > limit ? 255 : 0; }));
  }
  for (const int16_t upper : {99, 100, 200, 255}) {  // The first makes an empty range.
    ASSERT_OK(vxuThreshold(context, input, threshold_of({100, upper}), output));
    EXPECT_TRUE(holds(output, [&](int x, int y) {
      return bytes.at(x, y) >= 100 && bytes.at(x, y) <= upper ? 255 : 0;
    }));
  }
  vx_threshold range = threshold_of({-9000, 500}, VX_DF_IMAGE_S16);
  vx_pixel_value_t inside{.U8 = 7};
  vx_pixel_value_t outside{.U8 = 9};
  ASSERT_OK(vxCopyThresholdOutput(range, &inside, &outside, VX_WRITE_ONLY, host));
  ASSERT_OK(vxuThreshold(context, image_of(words), range, output));
  EXPECT_TRUE(holds(output, [&](int x, int y) {
    return words.at(x, y) >= -9000 && words.at(x, y) <= 500 ? 7 : 9;
  }));
}

}  // namespace
}  // namespace keener::vx_test
