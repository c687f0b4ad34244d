// What the kernels on bytes and bfloat16 are asked to do. Strides count elements.
#pragma once

#include "kernels/problems.h"

namespace keener::kernels {

using std::uint32_t;
using std::uint8_t;

struct ByteInput {
  const uint8_t* data = nullptr;
  int64_t stride = 0;
  Coding coding;
};

struct ByteOutput {
  uint8_t* data = nullptr;
  int64_t stride = 0;
  Coding coding;
};

/// A dot product instruction multiplies a cell of inputs by one of weights, element by element,
/// and adds all of that to a 32-bit sum. A cell is four bytes, two words or two bfloat16s.
inline constexpr int64_t cell_bytes = 4;

/// Rows of cells for a DotProduct to read. Rows are written in order and in whole vectors, so
/// `cell_slack` bytes after the last are overwritten too.
struct CellRows {
  uint8_t* data = nullptr;
  int64_t stride_bytes = 0;
};

inline constexpr int64_t cell_slack = 64;

/// The columns of the widest panel on any set, and a `start` for that.
inline constexpr int64_t widest_panel = 64;
inline constexpr uint32_t no_sums[widest_panel]{};

/// sums = start + inputs x weights, for one panel. A row's inputs are `run_count` runs of
/// `run_cells`, and offsets count bytes.
struct DotProduct {
  const uint8_t* inputs = nullptr;
  const int64_t* row_offsets = nullptr;
  int64_t rows = 0;
  const int64_t* run_offsets = nullptr;
  int64_t run_count = 0;
  int64_t run_cells = 0;
  /// The panel's width. The weights are dense rows of that.
  int vectors = 0;
  const uint32_t* weights = nullptr;
  /// The rows of the panel to pass over after each run.
  int64_t skipped_cells = 0;
  /// One row for them all; or null, to add to the sums that are there.
  const uint32_t* start = nullptr;
  uint32_t* sums = nullptr;
  int64_t sums_stride = 0;
  /// The most that a register tile may have.
  int tile_rows = 0;
  /// Cells to fetch meanwhile.
  const uint32_t* upcoming = nullptr;
  int64_t upcoming_count = 0;
};

/// As a ChannelwiseLine, on bytes.
struct ByteLine {
  /// Its stride is between pixels.
  ByteInput input;
  int64_t height = 0;
  int64_t width = 0;
  int64_t line_stride = 0;
  Slide vertical;
  Slide horizontal;
  int64_t line = 0;
  /// Pixels and channels.
  Extent extent;
};

/// The sums of a depthwise convolution, whose inputs lose their zero point.
struct DepthwiseDots {
  ByteLine geometry;
  /// A cell holds four rows of one column of one channel's filter. For each four rows and each
  /// column, there are the channels in whole vectors. What pads them is zero.
  const uint32_t* weights = nullptr;
  int64_t tap_stride = 0;
  /// Their rows are whole vectors.
  uint32_t* sums = nullptr;
  int64_t sums_stride = 0;
};

constexpr bool suits_depthwise_dots(const Slide& vertical, const Slide& horizontal) {
  return (vertical.kernel == 3 || vertical.kernel == 5) && horizontal.kernel == vertical.kernel &&
         horizontal.stride <= 2 && horizontal.dilation == 1;
}

/// Winograd's F(4, 3) on words. Inputs of up to 255 grow at most 100 times, and filters, scaled so
/// that they stay whole, 144 times. The sums wrap, but come out right if the true ones lie within
/// `word_tile_limit`.
inline constexpr int word_tile_side = 4;
inline constexpr int64_t word_tile_limit = (1 << 25) - 1;
/// A filter's transform along one axis.
inline constexpr int word_filter_transform[word_tile_side + 2][3] = {
    {6, 0, 0}, {-4, -4, -4}, {-4, 4, -4}, {1, 2, 4}, {1, -2, 4}, {0, 0, 6}};

/// From tiles of a padded image of words to 36 matrices of tiles x channels. Rows are read and
/// written in whole vectors.
struct WordTiles {
  const uint8_t* image = nullptr;
  const int64_t* corners = nullptr;
  int64_t count = 0;
  int64_t line_bytes = 0;
  int64_t pixel_bytes = 0;
  uint8_t* positions = nullptr;
  int64_t position_bytes = 0;
  int64_t row_bytes = 0;
};

/// From 36 matrices of sums, of tiles x `width`, to four lines of those tiles side by side.
struct WordTileSums {
  const uint32_t* positions = nullptr;
  int64_t position_stride = 0;
  int64_t count = 0;
  /// Whole vectors.
  int64_t width = 0;
  uint32_t* sums = nullptr;
  int64_t line_stride = 0;
};

/// A set's dot products; null where it has none. Integer sums wrap.
struct DotKernels {
  /// Unsigned inputs, less `byte_offset`, by signed weights.
  void (*bytes)(const DotProduct&) = nullptr;
  int byte_offset = 0;
  /// It is exact only if neither pair of weights in a cell `can_saturate`.
  bool pairs_saturate = false;
  /// How many times as many products it does as `words` in the same time.
  float byte_gain = 1;
  /// Only where no pair saturates, and only for windows that suit it.
  void (*depthwise)(const DepthwiseDots&) = nullptr;
  /// Signed 16-bit inputs and weights, in the portable set from -255 to 255. Every set has it.
  void (*words)(const DotProduct&) = nullptr;
  /// Its sums are floats.
  void (*bfloats)(const DotProduct&) = nullptr;
  /// Rounds to even. A row of odd length ends with a zero.
  void (*to_bfloats)(Input, CellRows, Extent) = nullptr;
};

/// Whether some two unsigned bytes, times these, add up to more than 16 bits hold.
constexpr bool can_saturate(int first, int second) {
  return first + second > 128 || first + second < -128;
}

/// output = finish(rounding(sums * scales + bias)), rounded after each operation so that every set
/// gives the same bits.
struct SumsFinish {
  /// int32 unless `are_floats`. Their rows are whole vectors, and may be overwritten.
  Output sums;
  bool are_floats = false;
  Extent extent;
  /// One for each column; may be null.
  const float* scales = nullptr;
  const Rounding* rounding = nullptr;
  Finish finish;
  /// In place of the Finish's residual, and before its activation.
  ByteInput byte_residual;
  /// One of these is null.
  Output output;
  ByteOutput byte_output;
  /// The caller knows that no result reaches 2^31, or is NaN.
  bool fits_integers = false;
};

}  // namespace keener::kernels
