// A batch of matrix products, which also serves convolution. A group makes one block of the output,
// and neighbouring work-items take neighbouring vectors of it.

#define COLUMN_BLOCKS CEIL_DIV(COLUMNS, BLOCK_COLUMNS)
#define BLOCK_SLOTS (BLOCK_ROWS * BLOCK_VECTORS)
#define FINISH_IN_BLOCK(sum, down, vector)                                                  \
  if (block.first_row + (down) < count && block.first_column + (vector) * VECTOR < COLUMNS) \
  finish(sum, matrix, block.first_row + (down), block.first_column + (vector) * VECTOR,     \
         FINISH_ARGUMENTS)

// `count` is the rows. Where sums are split, the output is the partial sums, a matrix for each.
KERNEL void product(INPUT(left), INPUT(right), FINISH_PARAMETERS, int count) {
  const uint item = get_local_id(0);
  const uint group = get_group_id(0);
  const uint row_blocks = CEIL_DIV(count, BLOCK_ROWS);
  // A core keeps a panel in its cache for one group after another. Groups that run side by side
  // share their rows instead, so that those come from memory once.
  const bool is_by_panel = PANEL_WIDTH < COLUMNS;
  const uint row_block = (is_by_panel ? group : group / COLUMN_BLOCKS) % row_blocks;
  const uint first_column =
      (is_by_panel ? group / row_blocks : group) % COLUMN_BLOCKS * BLOCK_COLUMNS;
  const uint matrix = group / COLUMN_BLOCKS / row_blocks;
  const uint batch = matrix / SPLITS;
  const int begin = matrix % SPLITS * SPLIT_DEPTH;
  const Block block = {.left = POINTER(left),
                       .zeros = (Left)(POINTER(right) + ZEROS),
                       .panel = POINTER(right) + right_batch(batch) +
                                first_column / PANEL_WIDTH * (DEPTH * PANEL_WIDTH),
                       .batch = batch,
                       .first_row = row_block * BLOCK_ROWS,
                       .last_row = count - 1,
                       .first_column = first_column,
                       .begin = begin,
                       .end = min(begin + SPLIT_DEPTH, DEPTH)};

  floatv sums[TILE_ROWS][TILE_VECTORS];
  EACH_ROW EACH_VECTOR sums[r][v] = 0;
#if STAGE_DEPTH == 0
  sum_tile(block, item, sums);
#else
  local float left_stage[STAGE_DEPTH * STAGE_ROWS] __attribute__((aligned(16)));
  local floatv right_stage[RIGHT_SLOTS];
  sum_tile(block, item, sums, left_stage, right_stage);
#endif

#if GROUP_DEPTH == 1
  EACH_ROW EACH_VECTOR {
    FINISH_IN_BLOCK(sums[r][v], ITEM_ROW * TILE_ROWS + r, v * GROUP_COLUMNS + ITEM_COLUMN);
  }
#else
  local floatv layers[GROUP_DEPTH][BLOCK_SLOTS];
  EACH_ROW EACH_VECTOR {
    const uint slot = (ITEM_ROW * TILE_ROWS + r) * BLOCK_VECTORS + v * GROUP_COLUMNS + ITEM_COLUMN;
    layers[ITEM_LAYER][slot] = sums[r][v];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH_SLOT(BLOCK_SLOTS) {
    floatv sum = 0;
    UNROLL for (int layer = 0; layer < GROUP_DEPTH; ++layer) sum += layers[layer][slot];
    FINISH_IN_BLOCK(sum, slot / BLOCK_VECTORS, slot % BLOCK_VECTORS);
  }
#endif
}
