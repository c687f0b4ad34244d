// What the kernels are asked to do: pointers, and sizes and strides counted in floats. A kernel
// touches no element outside those described. Images are channels-last.
#pragma once

#include <cstdint>

#include "kernels/function.h"

namespace keener::kernels {

using std::int64_t;

/// Rows of adjacent floats.
struct Input {
  const float* data = nullptr;
  int64_t stride = 0;
  /// Each row is one float, repeated. Only `map` takes this.
  bool repeats = false;
};

struct Output {
  float* data = nullptr;
  int64_t stride = 0;
};

struct Extent {
  int64_t rows = 0;
  int64_t columns = 0;
};

/// What happens to a result while it is in registers or the first cache. Bias and residual may be
/// null; they have the output's columns, and the residual its rows too.
struct Finish {
  const float* bias = nullptr;
  Input residual;
  Formula activation;
  /// Add the residual after the activation, not before it.
  bool residual_last = false;
};

/// The lines and pixels whose windows have a certain run inside the image.
struct RunReach {
  int64_t first_line = 0;
  int64_t end_line = 0;
  int64_t first_pixel = 0;
  int64_t end_pixel = 0;
};

/// Lets windows overhang the image. A run outside it is never read: zeros stand in for it, and a
/// tile skips it if all its rows do.
struct Borders {
  /// One for each run; null if no window overhangs.
  const RunReach* runs = nullptr;
  /// As long as a run.
  const float* zeros = nullptr;
  /// Where the product's first line and each line's first pixel lie in the runs' reaches.
  int64_t first_line = 0;
  int64_t first_pixel = 0;
};

/// What Kernels::balance_rows took out of a row. paired_tiles.cpp says why.
struct RowBalance {
  float scale = 0;
  float excess = 0;
};

/// The same for each column of the weights, from Kernels::balance_weights.
struct ColumnBalances {
  const float* scales = nullptr;
  const float* excesses = nullptr;
};

/// A product's left side. Row i is pixel `first + i` of lines that are `line_length` pixels long,
/// and its elements are `run_count` runs of `run_length` floats, at `run_offsets` from that pixel.
/// So a convolution's windows are read where they lie, and a plain matrix is one line with one run.
struct Windows {
  const float* data = nullptr;
  int64_t pixel_stride = 0;
  int64_t line_length = INT64_MAX;
  int64_t line_stride = 0;
  int64_t first = 0;
  const int64_t* run_offsets = nullptr;
  int64_t run_count = 1;
  int64_t run_length = 0;
  Borders borders;
  /// Makes the product a paired one. The rows are then a plain matrix from Kernels::balance_rows,
  /// and have one of these each; those of a stack's layers follow each other.
  const RowBalance* balances = nullptr;
};

/// How a product is cut up. It does not change the result: each sum runs in order of depth.
struct Tiling {
  /// The most rows in a register tile; Kernels::tile_rows says how many there may be.
  int tile_rows = 0;
  /// The columns in a tile and in a panel of weights: whole vectors.
  int panel_width = 0;
  /// About how much depth is summed before moving to the next panel.
  int64_t block_depth = 0;
  /// Fetch the next block of weights from memory during the present one.
  bool prefetch = false;
  /// The output and the residual are in the cache already, so `prefetch` leaves them alone.
  bool output_is_near = false;
};

/// Products of one size, each with its own left side, weights and output. Winograd's are too small
/// to pay for a call each.
struct Stack {
  int64_t count = 1;
  int64_t left_stride = 0;
  int64_t output_stride = 0;
  int64_t balance_stride = 0;
};

/// Memory to fetch while computing, in place of weights that are already in the cache.
struct Upcoming {
  const float* data = nullptr;
  int64_t count = 0;
};

/// output = finish(left x weights). The weights are panels of `panel_width` columns, one after the
/// other, each of stack x depth x width floats. The last panel is padded to whole vectors with any
/// values.
struct Product {
  Windows left;
  const float* weights = nullptr;
  Output output;
  Extent extent;
  Finish finish;
  Tiling tiling;
  Stack stack;
  Upcoming upcoming;
  /// For a paired product, padded as the weights are.
  ColumnBalances column_balances;
};

/// One layer of a Product's weights, padded with zeros, and room for what balancing takes out.
struct WeightBalance {
  /// The layer's part of the first panel is `layer` matrices from here.
  float* panels = nullptr;
  int64_t layer = 0;
  int64_t layers = 1;
  int64_t depth = 0;
  /// Both are whole vectors.
  int64_t columns = 0;
  int64_t panel_width = 0;
  /// For each step of depth: what the left side is to be multiplied by.
  float* factors = nullptr;
  float* scales = nullptr;
  float* excesses = nullptr;
};

struct Image {
  const float* data = nullptr;
  int64_t height = 0;
  int64_t width = 0;
  int64_t line_stride = 0;
  int64_t pixel_stride = 0;
};

/// A sliding window along one axis. Tap k for output p is at p * stride + k * dilation - pad.
struct Slide {
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad = 0;
};

/// Line `line` of the output of a window that slides over each channel by itself.
struct ChannelwiseLine {
  Image input;
  Slide vertical;
  Slide horizontal;
  int64_t line = 0;
  Output output;
  /// Pixels and channels.
  Extent extent;
};

struct DepthwiseLine {
  ChannelwiseLine geometry;
  /// For each turn and tap, the channels padded with zeros to whole vectors.
  const float* weights = nullptr;
  int64_t tap_stride = 0;
  Finish finish;
  /// Output pixels in a register tile; one of `depthwise_tiles`.
  int tile_pixels = 0;
  /// Groups of this many channels, which divides the lanes, are convolved densely. In turn t, input
  /// i of a group is weighed for its output (i + t) mod group_size.
  int group_size = 1;
};

inline constexpr int depthwise_tiles[] = {7, 8};

/// Winograd's F(side, 3) cuts the output into tiles of side x side, in row-major order. Each has
/// (side + 2)^2 positions, and each position is a matrix of tiles x channels.
struct WinogradTiles {
  /// 2 or 4.
  int side = 0;
  int64_t per_line = 0;
  int64_t first = 0;
  int64_t count = 0;
  int64_t channels = 0;
  /// Rows are padded to whole vectors.
  float* positions = nullptr;
  int64_t position_stride = 0;
  int64_t tile_stride = 0;
  /// For the input transform: between the vectors of a row's channels, or 0 if they are adjacent.
  int64_t vector_stride = 0;
};

/// The products of F(4,3) for one group of Kernels::group_tiles tiles and one vector of output
/// channels, from filters that are transformed as they are read.
struct CompactProduct {
  /// Vectors of input channels x 36 positions x tiles x lanes.
  const float* inputs = nullptr;
  /// Input channels x 9 taps x lanes.
  const float* filters = nullptr;
  /// 36 positions x tiles x lanes.
  float* products = nullptr;
  int64_t channels = 0;
  /// The input channels that go through all the positions together: whole vectors.
  int64_t block_depth = 0;
  Upcoming upcoming;
  /// A bit for each tile whose last line, or last column, of outputs is wanted. The last positions
  /// along that axis serve only those, so for the other tiles they may be left as zeros.
  unsigned whole_heights = ~0U;
  unsigned whole_widths = ~0U;
};

/// The image that a Winograd convolution writes. Rows of the output and the residual are pixels.
struct WinogradTarget {
  Output output;
  int64_t height = 0;
  int64_t width = 0;
  Finish finish;
};

/// Each row becomes softmax(scale * row + mask). The output may be the input.
struct Softmax {
  Input input;
  Input mask;
  Output output;
  Extent extent;
  float scale = 1;
  /// A row whose result would be NaN, as when all of it is masked, becomes zeros.
  bool zero_masked_rows = false;
};

/// Each row is brought to mean 0 and variance 1. Scale and bias may be null.
struct LayerNorm {
  Input input;
  Output output;
  Extent extent;
  const float* scale = nullptr;
  const float* bias = nullptr;
  float epsilon = 0;
};

enum class Reduction : int { sum, maximum, minimum };

/// Output pixel p is a weighted sum of `taps` input pixels: those at `offsets[p * taps + t]`.
struct Taps {
  const int64_t* offsets = nullptr;
  const float* weights = nullptr;
  int64_t taps = 0;
};

}  // namespace keener::kernels
