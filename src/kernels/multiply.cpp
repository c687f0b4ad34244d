// The matrix product under GEMM, GEMV, every dense convolution, Winograd and attention.
//
// A tile of sums stays in registers while each input is broadcast against a row of a weight panel.
// Inputs are read in place: a broadcast needs no packing, and at batch 1 there is too little reuse
// to pay for it. A panel block streams from the second cache, once for each tile, at a third of
// that cache's bandwidth; meanwhile the next block is fetched from memory a few bytes at a time.
#include "kernels/tile.h"

namespace keener::kernels::KEENER_ISA {
namespace {

struct PlainTiles {
  static constexpr int most_rows(int vectors) { return most_tile_rows(vectors); }
  template <int rows, int vectors>
  static constexpr auto runner = run_tiles<Tile<rows, vectors>>;
};

constexpr auto plain_tiles = TileTable<Pass>::of<PlainTiles>();

int64_t parts_of(int64_t total, int64_t part) { return (total + part - 1) / part; }

/// Some whole runs, or a piece of one.
struct DepthBlock {
  int64_t first_run;
  int64_t run_count;
  int64_t start;
  int64_t length;
};

/// Cuts the depth into blocks of nearly equal size. Pieces of a run begin at multiples of `unit`.
class DepthBlocks {
 public:
  DepthBlocks(const Windows& left, int64_t block_depth, int64_t unit)
      : runs_(left.run_count),
        run_length_(left.run_length),
        pieces_(parts_of(run_length_, block_depth)),
        piece_length_(lesser(parts_of(run_length_, pieces_ * unit) * unit, run_length_)),
        runs_per_block_(parts_of(runs_, parts_of(runs_, greater(block_depth / run_length_, 1)))) {}

  [[nodiscard]] DepthBlock first() const { return {0, runs_per_block_, 0, piece_length_}; }
  [[nodiscard]] bool is_end(const DepthBlock& block) const { return block.first_run == runs_; }

  [[nodiscard]] DepthBlock after(const DepthBlock& block) const {
    const int64_t start = block.start + block.length;
    if (start < run_length_) {
      return {block.first_run, 1, start, lesser(piece_length_, run_length_ - start)};
    }
    const int64_t run = block.first_run + block.run_count;
    return {run, lesser(runs_per_block_, runs_ - run), 0, piece_length_};
  }

 private:
  int64_t runs_;
  int64_t run_length_;
  int64_t pieces_;
  int64_t piece_length_;
  int64_t runs_per_block_;
};

/// Tiles of nearly equal height: a short last tile would leave the multipliers waiting.
struct RowTiles {
  int64_t count;
  int64_t height;
  /// How many, from the first, have one row more.
  int64_t taller;
};

const TileTable<Pass>& tiles_of(const RowBalance* balances) {
  return balances != nullptr ? paired_tiles : plain_tiles;
}

void run_pass(Pass& pass, const RowTiles& tiles, int64_t columns, const Finish& finish) {
  const auto* runners = tiles_of(pass.row_balances).by_vectors_and_rows[parts_of(columns, lanes)];
  const auto run = [&](int64_t height, int64_t count) {
    if (!finishes_late(finish)) {
      if (count > 0) runners[height](pass, count);
      return;
    }
    // Few enough tiles to be still in the first cache, and enough to pay for the call.
    constexpr int64_t tiles_at_once = 8;
    for (; count > 0; count -= tiles_at_once) {
      const int64_t first_row = pass.row;
      runners[height](pass, lesser(count, tiles_at_once));
      finish_late(advanced(finish, first_row, 0), advanced(pass.output, first_row, 0),
                  {pass.row - first_row, columns});
    }
  };
  run(tiles.height + 1, tiles.taller);
  run(tiles.height, tiles.count - tiles.taller);
}

class Multiplier {
 public:
  explicit Multiplier(const Product& product)
      : product_(product),
        left_(product.left),
        depth_(left_.run_count * left_.run_length),
        blocks_(left_, product.tiling.block_depth, left_.balances != nullptr ? paired_depth : 1),
        upcoming_(reinterpret_cast<std::uintptr_t>(product.upcoming.data)) {
    if (upcoming_ == 0) return;
    const int64_t steps = depth_ * product.stack.count *
                          parts_of(product.extent.rows, product.tiling.tile_rows) *
                          parts_of(product.extent.columns, product.tiling.panel_width);
    upcoming_step_ = parts_of(product.upcoming.count * int64_t{sizeof(float)}, steps);
  }

  /// Depth is outermost, so that one block of the inputs stays in cache for all the panels.
  void run(int64_t first_column) {
    for (DepthBlock block = blocks_.first(); !blocks_.is_end(block); block = blocks_.after(block)) {
      for (int64_t column = first_column; column < product_.extent.columns;
           column += width_at(column)) {
        run_panel(block, column);
      }
    }
  }

 private:
  [[nodiscard]] int64_t width_at(int64_t column) const {
    const int64_t rest = parts_of(product_.extent.columns - column, lanes) * lanes;
    return lesser(product_.tiling.panel_width, rest);
  }

  [[nodiscard]] const float* weights_at(const DepthBlock& block, int64_t column) const {
    const int64_t rows_before = block.first_run * left_.run_length + block.start;
    return product_.weights + column * depth_ * product_.stack.count +
           rows_before * width_at(column);
  }

  /// After the very last block comes whatever follows in memory: the next task's weights, or the
  /// next layer's.
  [[nodiscard]] const float* weights_after(const DepthBlock& block, int64_t column) const {
    const int64_t next_column = column + width_at(column);
    if (next_column < product_.extent.columns) return weights_at(block, next_column);
    const DepthBlock next = blocks_.after(block);
    return blocks_.is_end(next) ? weights_at(blocks_.first(), next_column) : weights_at(next, 0);
  }

  [[nodiscard]] RowTiles tiles_for(int64_t width) const {
    const Tiling& tiling = product_.tiling;
    const int64_t rows = product_.extent.rows;
    const int vectors = static_cast<int>(width / lanes);
    const int most_rows = tiles_of(left_.balances).most_rows[vectors];
    int64_t count = parts_of(rows, width == tiling.panel_width ? tiling.tile_rows : most_rows);
    // Each tile fetches one line for each row of the panel, so it takes several to fetch the next
    // block. They are worth having while each keeps enough sums in flight.
    constexpr int64_t fewest_sums = 12;
    const int64_t lines = parts_of(width * int64_t{sizeof(float)}, line_bytes);
    if (tiling.prefetch && count < lines && rows / lines * vectors >= fewest_sums) count = lines;
    return {count, rows / count, rows % count};
  }

  void run_panel(const DepthBlock& block, int64_t column) {
    const Tiling& tiling = product_.tiling;
    const int64_t width = width_at(column);
    const int64_t columns = lesser(width, product_.extent.columns - column);
    const RowTiles tiles = tiles_for(width);
    const Finish finish = advanced(product_.finish, 0, column);
    const bool is_last = blocks_.is_end(blocks_.after(block));
    const Finish finish_now = is_last ? finish : Finish{};

    static constexpr int64_t one_run[] = {0};
    const bool has_lines = left_.line_length != INT64_MAX;
    const int64_t first_line = has_lines ? left_.first / left_.line_length : 0;
    const int64_t first_pixel = left_.first - first_line * left_.line_length;
    const int64_t bytes_per_depth =
        upcoming_ != 0 ? upcoming_step_ : parts_of(width * int64_t{sizeof(float)}, tiles.count);
    Borders borders = left_.borders;
    if (borders.runs != nullptr) borders.runs += block.first_run;
    const Pass first{
        .weights = weights_at(block, column),
        .run_offsets =
            (left_.run_offsets != nullptr ? left_.run_offsets : one_run) + block.first_run,
        .run_count = block.run_count,
        .run_length = block.length,
        .resumes = block.first_run > 0 || block.start > 0,
        .bias = finish.bias,
        .finish = EarlyFinish(finish_now),
        .output = advanced(product_.output, 0, column),
        .tail = Tail(columns - (width - lanes)),
        .fetches_output = tiling.prefetch && !tiling.output_is_near && product_.stack.count == 1,
        .residual = finish_now.residual,
        .is_last = is_last,
        .pixel_stride = left_.pixel_stride,
        .line_length = left_.line_length,
        .line_gap = has_lines ? left_.line_stride - left_.line_length * left_.pixel_stride : 0,
        .prefetch_step = tiling.prefetch ? lesser(bytes_per_depth, line_bytes) : 0,
        .input = left_.data + block.start,
        .borders = borders,
        .cursor = {first_line * left_.line_stride + first_pixel * left_.pixel_stride, first_line,
                   first_pixel},
    };

    const Stack& stack = product_.stack;
    for (int64_t layer = 0; layer < stack.count; ++layer) {
      Pass pass = first;
      pass.weights += layer * depth_ * width;
      pass.input += layer * stack.left_stride;
      pass.output.data += layer * stack.output_stride;
      if (left_.balances != nullptr) {
        const ColumnBalances& all = product_.column_balances;
        const int64_t at = layer * stack.balance_stride + column;
        pass.row_balances = left_.balances + layer * product_.extent.rows + left_.first;
        pass.column_balances = {all.scales + at, all.excesses + at};
      }
      const float* next_weights =
          layer + 1 < stack.count ? pass.weights + depth_ * width : weights_after(block, column);
      pass.prefetch_address =
          upcoming_ != 0 ? upcoming_ : reinterpret_cast<std::uintptr_t>(next_weights);
      run_pass(pass, tiles, columns, finish_now);
      if (upcoming_ != 0) upcoming_ = pass.prefetch_address;
    }
  }

  const Product& product_;
  const Windows& left_;
  int64_t depth_;
  DepthBlocks blocks_;
  std::uintptr_t upcoming_;
  int64_t upcoming_step_ = 0;
};

}  // namespace

void multiply(const Product& product) {
  const Windows& left = product.left;
  const bool is_plain_row = product.extent.rows == 1 && product.stack.count == 1 &&
                            left.run_offsets == nullptr && left.first == 0 &&
                            left.balances == nullptr;
  Multiplier(product).run(is_plain_row ? multiply_row(product) : 0);
}

}  // namespace keener::kernels::KEENER_ISA
