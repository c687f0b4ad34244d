// The table of kernels that each instruction set exports, and the choice among the sets.
#pragma once

#include "kernels/narrow.h"
#include "kernels/problems.h"
#include "kernels/vta.h"

namespace keener::kernels {

inline constexpr int max_tile_vectors = 4;
/// A product of one row is fastest on this many panels at a time.
inline constexpr int row_panels = 4;
/// A paired product's depth comes in groups of so many vectors. Each lane of the first is paired
/// with that of the second. The third, and what follows the last group, are multiplied as usual.
inline constexpr int paired_vectors = 3;

struct Kernels {
  /// As KEENER_ISA spells it.
  const char* name;
  /// Floats in a vector.
  int lanes;
  /// The most rows that a tile of so many vectors can hold in registers; 0 if it is too wide.
  int tile_rows[max_tile_vectors + 1];
  int paired_tile_rows[max_tile_vectors + 1];
  /// The tiles in a CompactProduct.
  int group_tiles;

  void (*multiply)(const Product&);
  /// These prepare the two sides of a paired product. The weights change in place, and
  /// `restore_weights` undoes that. False means that pairs would cost these weights' results too
  /// many digits. The rows' output may be their input.
  bool (*balance_weights)(const WeightBalance&);
  void (*restore_weights)(const WeightBalance&);
  void (*balance_rows)(const Windows&, int64_t rows, const float* factors, Output, RowBalance*);
  void (*depthwise)(const DepthwiseLine&);

  /// From 9 taps of `count` floats each (whole vectors) to (side + 2)^2 positions of as many.
  void (*winograd_weights)(int side, const float* taps, float* positions, int64_t count);
  /// Fills the positions from an image that has `pad_top` and `pad_left` zeros before it.
  void (*winograd_input)(const Image&, int64_t pad_top, int64_t pad_left, const WinogradTiles&);
  void (*winograd_compact)(const CompactProduct&);
  void (*winograd_output)(const WinogradTiles&, const WinogradTarget&);

  void (*max_pool)(const ChannelwiseLine&);
  /// Pixel p's sum is multiplied by `line_scale * pixel_scales[p]`.
  void (*average_pool)(const ChannelwiseLine&, float line_scale, const float* pixel_scales);
  /// One line of a resized image: `vertical` holds this line's taps, `horizontal` every pixel's.
  void (*resize)(const float* image, Taps vertical, Taps horizontal, Output, Extent);

  /// output = formula(x, y). The output may be either input.
  void (*map)(const Formula&, Input x, Input y, Output, Extent);
  void (*softmax)(const Softmax&);
  void (*layer_norm)(const LayerNorm&);
  /// One result for each row, times `scale`, `Output::stride` apart.
  void (*reduce_rows)(Reduction, Input, Output, Extent, float scale);
  /// One result for each column, times `scale`. There is at least one row.
  void (*reduce_columns)(Reduction, Input, float* output, Extent, float scale);
  /// The extent is the input's.
  void (*transpose)(Input, Output, Extent);

  /// From and to float16. Null in the portable set, which has no instruction for it.
  void (*from_halves)(const std::uint16_t* input, float* output, int64_t count);
  void (*to_halves)(const float* input, std::uint16_t* output, int64_t count);

  const DotKernels* dots;
  /// As QuantizeLinear and DequantizeLinear. NaN becomes the lowest byte.
  void (*quantize)(Input, ByteOutput, Extent);
  void (*dequantize)(ByteInput, Output, Extent);
  /// For the dot products: unsigned bytes, with signed ones raised by 128; or words, less the zero.
  void (*to_levels)(ByteInput, CellRows, Extent);
  void (*to_words)(ByteInput, CellRows, Extent);
  /// As to_words, from each two rows to a row of whole vectors of cells. An odd one pairs with
  /// zeros.
  void (*rows_to_word_cells)(ByteInput, uint32_t* cells, int64_t stride, Extent);
  /// As to_levels, from up to four planes, which are the input's rows, to a cell for each column.
  void (*planes_to_levels)(ByteInput, uint8_t* cells, Extent);
  void (*finish_sums)(const SumsFinish&);
  /// The output has the input's coding.
  void (*max_pool_bytes)(const ByteLine&, ByteOutput);
  /// Null in the portable set, whose words are too short for them.
  void (*winograd_words_input)(const WordTiles&);
  void (*winograd_words_output)(const WordTileSums&);

  void (*vta_multiply)(const VtaProduct&);
  /// False if a shift was longer than `vta_longest_shift`.
  bool (*vta_combine)(const VtaArithmetic&);

  /// Keeps the multipliers as busy as they can be, and returns the operations done.
  double (*saturate_multipliers)(int64_t rounds);
};

/// The sets that this CPU can run, from the plainest to the best, and then a null.
const Kernels* const* supported_kernels();

}  // namespace keener::kernels
