#include "kernels/entries.h"

#define KEENER_QUOTE(text) #text
#define KEENER_NAME_OF(macro) KEENER_QUOTE(macro)

namespace keener::kernels::KEENER_ISA {

extern constinit const Kernels table{
    .name = KEENER_NAME_OF(KEENER_ISA),
    .lanes = lanes,
    .tile_rows = {0, most_tile_rows(1), most_tile_rows(2), most_tile_rows(3), most_tile_rows(4)},
    .paired_tile_rows = {0, most_paired_rows(1), most_paired_rows(2), most_paired_rows(3),
                         most_paired_rows(4)},
    .group_tiles = group_tiles,
    .multiply = multiply,
    .balance_weights = balance_weights,
    .restore_weights = restore_weights,
    .balance_rows = balance_rows,
    .depthwise = depthwise,
    .winograd_weights = winograd_weights,
    .winograd_input = winograd_input,
    .winograd_compact = winograd_compact,
    .winograd_output = winograd_output,
    .max_pool = max_pool,
    .average_pool = average_pool,
    .resize = resize,
    .map = map,
    .softmax = softmax,
    .layer_norm = layer_norm,
    .reduce_rows = reduce_rows,
    .reduce_columns = reduce_columns,
    .transpose = transpose,
#ifndef KEENER_PORTABLE
    .from_halves = from_halves,
    .to_halves = to_halves,
#endif
    .dots = &dots,
    .quantize = quantize,
    .dequantize = dequantize,
    .to_levels = to_levels,
    .to_words = to_words,
    .rows_to_word_cells = rows_to_word_cells,
    .planes_to_levels = planes_to_levels,
    .finish_sums = finish_sums,
    .max_pool_bytes = max_pool_bytes,
#ifndef KEENER_PORTABLE
    .winograd_words_input = winograd_words_input,
    .winograd_words_output = winograd_words_output,
#endif
    .vta_multiply = vta_multiply,
    .vta_combine = vta_combine,
    .saturate_multipliers = saturate_multipliers,
};

}  // namespace keener::kernels::KEENER_ISA
