#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "kernels/fixture.h"

namespace keener::kernels {
namespace {

struct Paired : Kernel {
  const int64_t group = paired_vectors * lanes;

  [[nodiscard]] std::vector<Tiling> paired_tilings() const {
    std::vector<Tiling> tilings;
    for (int vectors = 1; vectors <= max_tile_vectors; ++vectors) {
      for (int rows = 1; rows <= kernels.paired_tile_rows[vectors]; ++rows) {
        tilings.push_back({rows, vectors * kernels.lanes, 10'000});
      }
    }
    return tilings;
  }

  Tiling any_paired_tiling() {
    const std::vector<Tiling> tilings = paired_tilings();
    Tiling tiling = tilings[random.between(0, std::ssize(tilings) - 1)];
    tiling.block_depth = random.between(1, 3 * group);
    tiling.prefetch = random.one_in(2);
    return tiling;
  }

  /// The panels, not yet balanced.
  WeightBalance packed(const Matrix& weights, int64_t panel_width) {
    const auto [depth, columns] = weights.extent;
    const int64_t padded = whole_vectors(columns);
    float* panels = blank({1, depth * padded}).data;
    for (int64_t column = 0; column < padded; ++column) {
      const int64_t first = column - column % panel_width;
      const int64_t width = std::min(panel_width, padded - first);
      for (int64_t row = 0; row < depth; ++row) {
        panels[first * depth + row * width + column - first] =
            column < columns ? weights.at(row, column) : 0;
      }
    }
    return {.panels = panels,
            .depth = depth,
            .columns = padded,
            .panel_width = panel_width,
            .factors = blank({1, depth}).data,
            .scales = blank({1, padded}).data,
            .excesses = blank({1, padded}).data};
  }

  Matrix product(const Matrix& left, const Matrix& weights, const Tiling& tiling,
                 const Finish& finish = {}) {
    const WeightBalance right = packed(weights, tiling.panel_width);
    kernels.balance_weights(right);
    const auto [rows, depth] = left.extent;
    const Matrix balanced = blank(left.extent);
    std::vector<RowBalance> balances(rows);
    kernels.balance_rows({.data = left.data, .pixel_stride = left.stride, .run_length = depth},
                         rows, right.factors, balanced.output(), balances.data());
    const Matrix output = blank({rows, weights.extent.columns});
    kernels.multiply({.left = {.data = balanced.data,
                               .pixel_stride = balanced.stride,
                               .run_length = depth,
                               .balances = balances.data()},
                      .weights = right.panels,
                      .output = output.output(),
                      .extent = output.extent,
                      .finish = finish,
                      .tiling = tiling,
                      .column_balances = {right.scales, right.excesses}});
    return output;
  }

  static double exact(const Matrix& left, const Matrix& weights, int64_t row, int64_t column) {
    double sum = 0;
    for (int64_t i = 0; i < left.extent.columns; ++i) {
      sum += double{left.at(row, i)} * weights.at(i, column);
    }
    return sum;
  }

  static void scale_row(const Matrix& matrix, int64_t row, float factor) {
    for (int64_t i = 0; i < matrix.extent.columns; ++i) matrix.at(row, i) *= factor;
  }
  static void scale_column(const Matrix& matrix, int64_t column, float factor) {
    for (int64_t i = 0; i < matrix.extent.rows; ++i) matrix.at(i, column) *= factor;
  }

  /// Against the twin, and against the bits that another tiling gives.
  void check(Extent extent, int64_t depth, const Tiling& tiling, int64_t finish_index) {
    const Matrix left = filled({extent.rows, depth});
    const Matrix weights = filled({depth, extent.columns});
    const Finish finish = finish_of(finish_index, extent);
    const Matrix output = product(left, weights, tiling, finish);
    ASSERT_TRUE(matches(output, [&](int64_t row, int64_t column) {
      const double bias = finish.bias != nullptr ? finish.bias[column] : 0;
      const Bounded sum{exact(left, weights, row, column) + bias,
                        5e-7 * static_cast<double>(depth + 2)};
      return finished(sum, finish, row, column);
    }));
    ASSERT_TRUE(same_bits(output, product(left, weights, any_paired_tiling(), finish)));
  }
};

TEST_P(Paired, EveryRegisterTile) {
  const std::vector<Tiling> tilings = paired_tilings();
  ASSERT_FALSE(tilings.empty());
  for_cases(std::ssize(tilings), [&](int64_t index) {
    const Tiling& tiling = tilings[index];
    check({tiling.tile_rows, tiling.panel_width - random.between(0, lanes - 1)},
          group + random.between(0, group + 1), tiling, random.between(0, 11));
  });
}

TEST_P(Paired, EveryFinishOverSeveralTilesPanelsAndBlocks) {
  for_cases(finish_count, [&](int64_t index) {
    check({random.between(1, 12), random.between(1, 4 * lanes + 1)}, random.between(1, 3 * group),
          any_paired_tiling(), index);
  });
}

TEST_P(Paired, TheUnitsOfInputsRowsAndColumnsChangeNothing) {
  const Matrix left = filled({4, 2 * group + 1});
  const Matrix weights = filled({2 * group + 1, lanes + 1});
  const Matrix plain = product(left, weights, any_paired_tiling());
  for (int64_t i = 0; i < left.extent.columns; ++i) {
    const float unit = std::ldexp(1.0F, static_cast<int>(random.between(-20, 20)));
    scale_column(left, i, unit);
    scale_row(weights, i, 1 / unit);
  }
  scale_row(left, 1, 0x1p30F);
  scale_row(plain, 1, 0x1p30F);
  EXPECT_TRUE(same_bits(product(left, weights, any_paired_tiling()), plain));

  // These rows' squares overflow and vanish, and this column is lost beside its neighbours.
  scale_row(left, 2, 0x1p70F);
  scale_row(left, 3, 0x1p-80F);
  scale_column(weights, 2, 0x1p-20F);
  const std::array rows{1.0, 0x1p30, 0x1p70, 0x1p-80};
  EXPECT_TRUE(
      matches(product(left, weights, any_paired_tiling()), [&](int64_t row, int64_t column) {
        return Bounded{exact(left, weights, row, column),
                       1e-4 * rows.at(row) * (column == 2 ? 0x1p-20 : 1)};
      }));
}

TEST_P(Paired, ZerosGiveZerosAndIgnoredInputsCostNoDigits) {
  const Matrix left = filled({3, group});
  const Matrix weights = filled({group, lanes});
  scale_row(left, 1, 0);
  scale_column(weights, 2, 0);
  scale_row(weights, 3, 0);
  scale_column(left, 3, 1e12F);
  EXPECT_TRUE(
      matches(product(left, weights, any_paired_tiling()), [&](int64_t row, int64_t column) {
        return Bounded{exact(left, weights, row, column), row == 1 || column == 2 ? 0 : 2e-5};
      }));
}

TEST_P(Paired, WhatIsNotFiniteStaysInItsRowOrColumn) {
  const Matrix left = filled({4, group + 1});
  const Matrix weights = filled({group + 1, lanes});
  left.at(1, 0) = not_a_number;
  left.at(2, lanes) = infinite;
  weights.at(1, 3) = infinite;
  const Matrix output = product(left, weights, any_paired_tiling());
  for (int64_t row = 0; row < output.extent.rows; ++row) {
    for (int64_t column = 0; column < lanes; ++column) {
      const double expected = exact(left, weights, row, column);
      if (std::isfinite(expected)) {
        EXPECT_NEAR(output.at(row, column), expected, 1e-4);
      } else {
        EXPECT_FALSE(std::isfinite(output.at(row, column)));
      }
    }
  }
}

// Without the alternating signs, the excess of inputs like these would cost another digit.
TEST_P(Paired, ALongSumOfPositiveInputsErrsLikeAPlainOne) {
  constexpr int64_t depth = 2304;
  const Matrix left = filled({4, depth});
  for (int64_t i = 0; i < 4 * depth; ++i) left.at(i / depth, i % depth) = random.real(0, 1);
  const Matrix weights = filled({depth, lanes});
  const Matrix output = product(left, weights, any_paired_tiling());
  double paired_squares = 0;
  double plain_squares = 0;
  for (int64_t index = 0; index < 4 * lanes; ++index) {
    const auto [row, column] = std::div(index, lanes);
    float plain = 0;
    for (int64_t i = 0; i < depth; ++i) plain += left.at(row, i) * weights.at(i, column);
    const double expected = exact(left, weights, row, column);
    paired_squares += std::pow(output.at(row, column) - expected, 2);
    plain_squares += std::pow(plain - expected, 2);
  }
  EXPECT_LT(std::sqrt(paired_squares / plain_squares), 3);
}

TEST_P(Paired, OnlyDenseFractionsSuitIt) {
  const auto suits = [&](const std::function<float(int64_t, int64_t, float)>& change) {
    const Matrix weights = filled({100, 70});
    for (int64_t i = 0; i < 7000; ++i) {
      float& weight = weights.at(i / 70, i % 70);
      weight = change(i / 70, i % 70, weight);
    }
    return kernels.balance_weights(packed(weights, any_paired_tiling().panel_width));
  };
  EXPECT_TRUE(suits([](auto, auto, float weight) { return weight; }));
  EXPECT_TRUE(suits([](auto row, auto column, float weight) {
    return row % 3 == 0 || column % 4 == 0 ? 0 : weight * (row == 1 ? 1e-9F : 1);
  })) << "dead channels";
  EXPECT_FALSE(suits([](auto, auto, float weight) { return weight > 0 ? 3.0F : -1.0F; }));
  EXPECT_FALSE(suits([](auto row, auto column, float weight) {
    return (row + column) % 20 == 0 ? 0 : weight;
  })) << "pruned";
  EXPECT_FALSE(suits([](auto row, auto column, float weight) {
    return row == 99 && column % 8 == 0 ? weight * 1e-6F : weight;
  })) << "an input that some results ignore";
  EXPECT_FALSE(suits([](auto row, auto column, float weight) {
    return column == 69 && row % 8 == 0 ? 0 : weight;
  })) << "a result that ignores some inputs";
}

TEST_P(Paired, BalancedWeightsCanBeRestored) {
  for_cases(20, [&](int64_t) {
    const Matrix weights = filled({random.between(1, 3 * group), random.between(1, 3 * lanes)});
    scale_row(weights, 0, random.among({0.0F, 1e-20F, 1e20F}));
    scale_column(weights, 0, random.among({0.0F, 1e-10F, 1.0F}));
    const WeightBalance panels = packed(weights, any_paired_tiling().panel_width);
    const int64_t count = panels.depth * panels.columns;
    const Matrix all{panels.panels, count, {1, count}};
    const Matrix before = copy_of(all);
    kernels.balance_weights(panels);
    kernels.restore_weights(panels);
    ASSERT_TRUE(same_bits(all, before));
  });
}

KEENER_ON_EVERY_SET(Paired);

}  // namespace
}  // namespace keener::kernels
