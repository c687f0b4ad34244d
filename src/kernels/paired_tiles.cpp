// Tiles that put the CPU's adders to work beside its multipliers, by Winograd's inner product:
//
//     a0 b0 + a1 b1 = (a0 + b1) (a1 + b0) - a0 a1 - b0 b1
//
// The last two terms, the excess, belong to a row or a column alone and are summed beforehand. So
// two additions save a multiplication. AMD's Zen has as many adders as multipliers, and all are
// busy when one pair goes with one plain step: three steps of depth in the time of two. A CPU that
// adds on its multipliers loses by it.
//
// Adding an input to a weight loses the smaller one's digits, so balance.cpp first brings both to
// about 1. An error is then relative to the sizes of the whole row and column, not of each term.
#include "kernels/tile.h"

namespace keener::kernels::KEENER_ISA {
namespace {

template <int rows, int vectors>
struct PairedTile : Tile<rows, vectors> {
  using Plain = Tile<rows, vectors>;
  using Plain::for_each;
  using Plain::sums;

  [[gnu::always_inline]] void start(const Pass& pass) {
    if (pass.resumes) return Plain::resume(pass);
    const RowBalance* balances = pass.row_balances + pass.row;
    for_each([&](Vec& sum, int row, int vector) {
      sum = -load(pass.column_balances.excesses + vector * lanes) - balances[row].excess;
    });
  }

  [[gnu::always_inline]] void accumulate(Pass& pass) {
    const float* inputs[rows];
    KEENER_UNROLL
    for (const float*& input : inputs) {
      input = opaque(pass.input + pass.cursor.offset);
      pass.cursor.offset += pass.pixel_stride;
    }

    const float* weights = pass.weights;
    std::uintptr_t ahead = pass.prefetch_address;
    const int64_t step = pass.prefetch_step;
    const auto next_row = [&](Vec(&panel_row)[vectors]) {
      KEENER_UNROLL
      for (Vec& weight : panel_row) {
        weight = in_register(load(weights));
        weights += lanes;
      }
      prefetch(ahead);
      ahead += step;
    };
    const auto plain_step = [&](int64_t at) {
      Vec panel_row[vectors];
      next_row(panel_row);
      KEENER_UNROLL
      for (int row = 0; row < rows; ++row) {
        const Vec input = in_register(splat(inputs[row][at]));
        KEENER_UNROLL
        for (int i = 0; i < vectors; ++i) add_product(sums[row][i], input, panel_row[i]);
      }
    };
    const auto paired_step = [&](int64_t at) {
      Vec b0[vectors];
      Vec b1[vectors];
      next_row(b0);
      next_row(b1);
      KEENER_UNROLL
      for (int row = 0; row < rows; ++row) {
        const Vec a0 = in_register(splat(inputs[row][at]));
        const Vec a1 = in_register(splat(inputs[row][at + lanes]));
        KEENER_UNROLL
        for (int i = 0; i < vectors; ++i) add_product(sums[row][i], a0 + b1[i], a1 + b0[i]);
      }
    };

    const int64_t length = pass.run_length;
    int64_t at = 0;
    for (; at + paired_depth <= length; at += paired_depth - lanes) {
      const int64_t end = at + lanes;
      do {
        paired_step(at);
        plain_step(at + 2 * lanes);
        at = opaque(at + 1);
      } while (at != end);
    }
    for (; at != length; at = opaque(at + 1)) plain_step(at);
    pass.prefetch_address = ahead;
  }

  [[gnu::always_inline]] void finish(const Pass& pass) {
    if (pass.is_last) {
      const RowBalance* balances = pass.row_balances + pass.row;
      KEENER_UNROLL
      for (int i = 0; i < vectors; ++i) {
        const Vec scale = load(pass.column_balances.scales + i * lanes);
        const Vec bias = pass.bias != nullptr ? Plain::load_vector(pass.bias, i, pass.tail) : Vec{};
        KEENER_UNROLL
        for (int row = 0; row < rows; ++row) {
          sums[row][i] = multiply_add(sums[row][i] * scale, splat(balances[row].scale), bias);
        }
      }
    }
    Plain::finish(pass);
  }
};

struct PairedTiles {
  static constexpr int most_rows(int vectors) { return most_paired_rows(vectors); }
  template <int rows, int vectors>
  static constexpr auto runner = run_tiles<PairedTile<rows, vectors>>;
};

}  // namespace

constinit const TileTable<Pass> paired_tiles = TileTable<Pass>::of<PairedTiles>();

}  // namespace keener::kernels::KEENER_ISA
