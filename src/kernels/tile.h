// The register tile of a matrix product, and the pass in which tiles go down a panel.
#pragma once

#include "kernels/finish.h"
#include "kernels/tile_table.h"

namespace keener::kernels::KEENER_ISA {

/// A row of the left side.
struct Cursor {
  int64_t offset;
  int64_t line;
  int64_t pixel;
};

inline bool lies_inside(const Borders& borders, int64_t run, int64_t line, int64_t pixel) {
  const RunReach& reach = borders.runs[run];
  line += borders.first_line;
  pixel += borders.first_pixel;
  return line >= reach.first_line && line < reach.end_line && pixel >= reach.first_pixel &&
         pixel < reach.end_pixel;
}

/// One block of depth of one panel, over all the rows. Tiles move its cursors on.
struct Pass {
  const float* weights;
  const int64_t* run_offsets;
  int64_t run_count;
  int64_t run_length;
  /// Start from the sums in the output, not from the bias.
  bool resumes;
  const float* bias;
  EarlyFinish finish;
  Output output;
  Tail tail;
  bool fetches_output;
  Input residual;
  /// For paired tiles: what balancing took out of the rows and columns.
  const RowBalance* row_balances;
  ColumnBalances column_balances;
  bool is_last;

  int64_t pixel_stride;
  int64_t line_length;
  /// From just past the end of a line to the start of the next.
  int64_t line_gap;
  int64_t prefetch_step;

  const float* input;
  Borders borders;
  Cursor cursor;
  int64_t row = 0;
  std::uintptr_t prefetch_address = 0;

  void advance(Cursor& at) const {
    at.offset += pixel_stride;
    if (++at.pixel == line_length) at = {at.offset + line_gap, at.line + 1, 0};
  }

  /// Where a run starts for each of some rows. False if it is outside the image for them all.
  bool find_run(int64_t run, Cursor at, const float** sources, int rows) const {
    bool any = false;
    for (int i = 0; i < rows; ++i, advance(at)) {
      const bool is_inside = lies_inside(borders, run, at.line, at.pixel);
      sources[i] = is_inside ? input + at.offset + run_offsets[run] : borders.zeros;
      any = any || is_inside;
    }
    return any;
  }
};

template <int rows, int vectors>
struct Tile {
  static constexpr int height = rows;

  Vec sums[rows][vectors];

  static Vec load_vector(const float* row, int vector, Tail tail) {
    return vector == vectors - 1 ? load(row + vector * lanes, tail) : load(row + vector * lanes);
  }

  template <typename Visit>
  [[gnu::always_inline]] void for_each(const Visit& visit) {
    KEENER_UNROLL
    for (int row = 0; row < rows; ++row) {
      KEENER_UNROLL
      for (int vector = 0; vector < vectors; ++vector) visit(sums[row][vector], row, vector);
    }
  }

  [[gnu::always_inline]] void resume(const Pass& pass) {
    const Output output = advanced(pass.output, pass.row, 0);
    for_each([&](Vec& sum, int row, int vector) {
      sum = load_vector(output.data + row * output.stride, vector, pass.tail);
    });
  }

  [[gnu::always_inline]] void start(const Pass& pass) {
    if (pass.resumes) {
      resume(pass);
    } else if (pass.bias != nullptr) {
      for_each([&](Vec& sum, int row, int vector) {
        sum = row == 0 ? load_vector(pass.bias, vector, pass.tail) : sums[0][vector];
      });
    } else {
      for_each([](Vec& sum, int /*row*/, int /*vector*/) { sum = Vec{}; });
    }
  }

  /// What the tile ends by touching has the whole of its sum in which to arrive.
  [[gnu::always_inline]] void fetch_ahead(const float* data, int64_t stride, int64_t first_row) {
    for_each([&](Vec& /*sum*/, int row, int vector) {
      if (vector * lanes % line_floats == 0) {
        __builtin_prefetch(data + (first_row + row) * stride + vector * lanes);
      }
    });
  }

  [[gnu::always_inline]] void accumulate(Pass& pass) {
    const Cursor first = pass.cursor;
    Cursor next = first;
    const float* inputs[rows];
    KEENER_UNROLL
    for (const float*& input : inputs) {
      input = pass.input + next.offset;
      pass.advance(next);
    }
    pass.cursor = next;

    const float* weights = pass.weights;
    std::uintptr_t ahead = pass.prefetch_address;
    const int64_t step = pass.prefetch_step;
    int64_t run = 0;
    do {
      int64_t at = pass.run_offsets[run];
      if (pass.borders.runs != nullptr) {
        const float* sources[rows];
        if (!pass.find_run(run, first, sources, rows)) {
          weights += pass.run_length * vectors * lanes;
          continue;
        }
        KEENER_UNROLL
        for (int row = 0; row < rows; ++row) inputs[row] = sources[row];
        at = 0;
      }
      const int64_t end = at + pass.run_length;
      do {
        Vec panel_row[vectors];
        KEENER_UNROLL
        for (int vector = 0; vector < vectors; ++vector) {
          panel_row[vector] = load(weights + vector * lanes);
        }
        weights += vectors * lanes;
        prefetch(ahead);
        ahead += step;
        for_each([&](Vec& sum, int row, int vector) {
          sum = multiply_add(splat(inputs[row][at]), panel_row[vector], sum);
        });
      } while (++at != end);
    } while (++run != pass.run_count);
    pass.prefetch_address = ahead;
  }

  [[gnu::always_inline]] void finish(const Pass& pass) {
    const Tail tail = pass.tail;
    if (const Input residual = advanced(pass.finish.residual, pass.row, 0); residual.data) {
      for_each([&](Vec& sum, int row, int vector) {
        sum += load_vector(residual.data + row * residual.stride, vector, tail);
      });
    }
    if (pass.finish.clamps) {
      for_each([&](Vec& sum, int /*row*/, int /*vector*/) {
        sum = clamp(sum, pass.finish.low, pass.finish.high);
      });
    }
    const Output output = advanced(pass.output, pass.row, 0);
    for_each([&](Vec& sum, int row, int vector) {
      float* target = output.data + row * output.stride + vector * lanes;
      if (vector == vectors - 1) {
        store(target, sum, tail);
      } else {
        store(target, sum);
      }
    });
  }
};

template <typename AnyTile>
[[gnu::flatten]] void run_tiles(Pass& pass, int64_t count) {
  for (; count > 0; --count) {
    AnyTile tile;
    if (pass.fetches_output) {
      tile.fetch_ahead(pass.output.data, pass.output.stride, pass.row);
      if (pass.residual.data != nullptr)
        tile.fetch_ahead(pass.residual.data, pass.residual.stride, pass.row);
    }
    tile.start(pass);
    tile.accumulate(pass);
    tile.finish(pass);
    pass.row += AnyTile::height;
  }
}

extern const TileTable<Pass> paired_tiles;

}  // namespace keener::kernels::KEENER_ISA
