// Matrix products on cells. As in multiply.cpp, a tile of sums stays in registers while each input
// is broadcast against a row of the panel. Unlike there, the sums are stored as they are: their
// finish takes ten instructions, beside which one more trip through the first cache is free. Tiles
// that finish in registers are no faster, even at a depth of 16, and slower with a residual.
#include "kernels/tile_table.h"

namespace keener::kernels::KEENER_ISA {
namespace {

using Dot = Bits (*)(Bits sums, Bits inputs, Bits weights);

/// A product, as far as its tiles have come.
struct Progress {
  const DotProduct& product;
  int64_t row;
  std::uintptr_t ahead;
  int64_t step;
};

Bits splat_cell(const uint8_t* source) {
  uint32_t cell = 0;
  __builtin_memcpy(&cell, source, sizeof(cell));
  return cell - Bits{};
}

template <int rows, int vectors, typename Visit>
[[gnu::always_inline]] inline void for_each_sum(const Progress& progress, const Visit& visit) {
  const int64_t stride = progress.product.sums_stride;
  uint32_t* start = progress.product.sums + progress.row * stride;
  KEENER_UNROLL
  for (int row = 0; row < rows; ++row, start = opaque(start + stride)) {
    KEENER_UNROLL
    for (int vector = 0; vector < vectors; ++vector) {
      visit(row * vectors + vector, start + vector * lanes);
    }
  }
}

template <Dot dot, int rows, int vectors>
[[gnu::always_inline]] inline void run_tile(Progress& progress) {
  const DotProduct& product = progress.product;
  Bits sums[rows * vectors];
  const uint8_t* inputs[rows];
  KEENER_UNROLL
  for (int row = 0; row < rows; ++row) {
    inputs[row] = product.inputs + product.row_offsets[progress.row + row];
  }
  if (product.start != nullptr) {
    KEENER_UNROLL
    for (int i = 0; i < rows * vectors; ++i) {
      sums[i] = i < vectors ? load_cells(product.start + i * lanes) : sums[i % vectors];
    }
  } else {
    for_each_sum<rows, vectors>(progress, [&](int i, uint32_t* at) { sums[i] = load_cells(at); });
  }

  const uint32_t* weights = product.weights;
  std::uintptr_t ahead = progress.ahead;
  const int64_t step = progress.step;
  int64_t run = 0;
  do {
    int64_t at = product.run_offsets[run];
    const int64_t end = at + product.run_cells * cell_bytes;
    do {
      Bits panel_row[vectors];
      KEENER_UNROLL
      for (int vector = 0; vector < vectors; ++vector) {
        panel_row[vector] = load_cells(weights + vector * lanes);
      }
      weights += vectors * lanes;
      prefetch(ahead);
      ahead += step;
      KEENER_UNROLL
      for (int i = 0; i < rows * vectors; ++i) {
        // Pinned, or g++ does all the multiplications first and runs out of registers.
        sums[i] =
            in_register(dot(sums[i], splat_cell(inputs[i / vectors] + at), panel_row[i % vectors]));
      }
    } while ((at += cell_bytes) != end);
    weights += product.skipped_cells * vectors * lanes;
  } while (++run != product.run_count);

  for_each_sum<rows, vectors>(progress, [&](int i, uint32_t* at) { store_cells(at, sums[i]); });
  progress.ahead = ahead;
  progress.row += rows;
}

template <Dot dot, int rows, int vectors>
[[gnu::flatten]] void run_tiles(Progress& progress, int64_t count) {
  for (; count > 0; --count) run_tile<dot, rows, vectors>(progress);
}

/// `spare` registers are what a dot needs beside the broadcast, if it is several instructions.
template <Dot dot, int spare>
struct CellTiles {
  static constexpr int most_rows(int vectors) {
    const int room = (registers - 1 - spare - vectors) / vectors;
    return room < most_tile_rows(vectors) ? room : most_tile_rows(vectors);
  }
  template <int rows, int vectors>
  static constexpr auto runner = run_tiles<dot, rows, vectors>;
};

template <Dot dot, int spare>
void multiply_cells(const DotProduct& product) {
  static constexpr auto table = TileTable<Progress>::of<CellTiles<dot, spare>>();
  const int64_t most = lesser(product.tile_rows, table.most_rows[product.vectors]);
  // Tiles of nearly equal height: a short last tile would leave the multipliers waiting.
  const int64_t count = (product.rows + most - 1) / most;
  const int64_t height = product.rows / count;
  const int64_t taller = product.rows % count;
  const int64_t steps = count * product.run_count * product.run_cells;
  const int64_t step =
      lesser((product.upcoming_count * cell_bytes + steps - 1) / steps, line_bytes);
  const uint32_t* ahead = step > 0 ? product.upcoming : product.weights;
  Progress progress{product, 0, reinterpret_cast<std::uintptr_t>(ahead), step};
  const auto* runners = table.by_vectors_and_rows[product.vectors];
  if (taller > 0) runners[height + 1](progress, taller);
  runners[height](progress, count - taller);
}

#ifdef KEENER_HAS_BFLOATS
void to_bfloats(Input input, CellRows output, Extent extent) {
  for (int64_t row = 0; row < extent.rows; ++row) {
    const float* source = input.data + row * input.stride;
    uint8_t* target = output.data + row * output.stride_bytes;
    for_each_vector(extent.columns, [&](int64_t at, auto part) {
      store_bfloats(target + 2 * at, load(source + at, part));
    });
  }
}
#endif

}  // namespace

constinit const DotKernels dots{
#ifdef KEENER_HAS_BYTE_DOT
    .bytes = multiply_cells<dot_bytes, byte_dot.spare_registers>,
    .byte_offset = byte_dot.offset,
    .pairs_saturate = byte_dot.pairs_saturate,
    .byte_gain = byte_dot.gain,
    .depthwise = byte_dot.pairs_saturate ? nullptr : depthwise_dots,
#endif
    .words = multiply_cells<dot_words, word_dot_registers>,
#ifdef KEENER_HAS_BFLOATS
    .bfloats = multiply_cells<dot_bfloats, 0>,
    .to_bfloats = to_bfloats,
#endif
};

}  // namespace keener::kernels::KEENER_ISA
