// One instruction set's kernels, as they see each other. kernels.h says what each does.
#pragma once

#include "kernels/kernels.h"
#include "simd/vector.h"

namespace keener::kernels::KEENER_ISA {

/// A tile needs a register for each sum, one for each vector of weights, and one for the broadcast
/// input. Past 10 rows, their pointers no longer fit the general registers; under 4, weights are
/// loaded too often.
constexpr int most_tile_rows(int vectors) {
  const int rows = (registers - 1 - vectors) / vectors;
  if (rows < 4) return 0;
  return rows < 10 ? rows : 10;
}

/// A paired tile holds two rows of weights, two inputs, and the two sums that it multiplies.
constexpr int most_paired_rows(int vectors) {
  const int rows = (registers - 4 - 2 * vectors) / vectors;
  if (rows < 4) return 0;
  return rows < 10 ? rows : 10;
}

inline constexpr int paired_depth = paired_vectors * lanes;

/// Six positions of each tile are summed at once, beside the few registers that transform a filter.
inline constexpr int group_tiles = (registers - 4) / 6;

void multiply(const Product& product);
/// For a product of one plain row. Does its first columns, in whole panels, and returns how many.
int64_t multiply_row(const Product& product);
bool balance_weights(const WeightBalance& weights);
void restore_weights(const WeightBalance& weights);
void balance_rows(const Windows& given, int64_t rows, const float* factors, Output output,
                  RowBalance* balances);
void depthwise(const DepthwiseLine& problem);
void winograd_weights(int side, const float* taps, float* positions, int64_t count);
void winograd_input(const Image& image, int64_t pad_top, int64_t pad_left,
                    const WinogradTiles& tiles);
void winograd_compact(const CompactProduct& product);
void winograd_output(const WinogradTiles& tiles, const WinogradTarget& target);
void max_pool(const ChannelwiseLine& line);
void average_pool(const ChannelwiseLine& line, float line_scale, const float* pixel_scales);
void resize(const float* image, Taps vertical, Taps horizontal, Output output, Extent extent);
void from_halves(const std::uint16_t* input, float* output, int64_t count);
void to_halves(const float* input, std::uint16_t* output, int64_t count);
void map(const Formula& formula, Input first, Input second, Output output, Extent extent);
void softmax(const Softmax& problem);
void layer_norm(const LayerNorm& problem);
void reduce_rows(Reduction reduction, Input input, Output output, Extent extent, float scale);
void reduce_columns(Reduction reduction, Input input, float* output, Extent extent, float scale);
void transpose(Input input, Output output, Extent extent);
extern const DotKernels dots;
void quantize(Input input, ByteOutput output, Extent extent);
void dequantize(ByteInput input, Output output, Extent extent);
void to_levels(ByteInput input, CellRows output, Extent extent);
void to_words(ByteInput input, CellRows output, Extent extent);
void rows_to_word_cells(ByteInput input, uint32_t* cells, int64_t stride, Extent extent);
void planes_to_levels(ByteInput input, uint8_t* cells, Extent extent);
void finish_sums(const SumsFinish& problem);
void max_pool_bytes(const ByteLine& line, ByteOutput output);
void winograd_words_input(const WordTiles& given);
void winograd_words_output(const WordTileSums& given);
void depthwise_dots(const DepthwiseDots& problem);
void vta_multiply(const VtaProduct& product);
bool vta_combine(const VtaArithmetic& problem);
double saturate_multipliers(int64_t rounds);

}  // namespace keener::kernels::KEENER_ISA
