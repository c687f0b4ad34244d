// Sums a tile through local memory, STAGE_DEPTH terms at a time. The next stage is fetched while
// this one is multiplied, which hides global memory's latency. A group has GROUP_DEPTH layers of
// work-items, each of which takes a part of every stage.

// A work-item fetches runs of channels, which never straddle a tap or the end of a split.
#define RUN (VECTOR <= 4 && CHANNELS % VECTOR == 0 ? VECTOR : 1)
#define RUNS (STAGE_DEPTH / RUN)
#define LEFT_SLOTS (BLOCK_ROWS * RUNS)
#define RIGHT_SLOTS (STAGE_DEPTH * BLOCK_VECTORS)
// The extra floats spread a transposing store over the banks, and keep each line aligned.
#define STAGE_ROWS (BLOCK_ROWS + 4)
#define STAGES_ARE_WHOLE (DEPTH % STAGE_DEPTH == 0 && SPLIT_DEPTH % STAGE_DEPTH == 0)
#define LAYER_DEPTH (STAGE_DEPTH / GROUP_DEPTH)
#define ITEM_LAYER (item / (GROUP_ROWS * GROUP_COLUMNS) % GROUP_DEPTH)

// A work-item's share of one stage, on its way from global to local memory.
typedef struct {
  Row rows[SHARE_OF(LEFT_SLOTS)];
  float left[SHARE_OF(LEFT_SLOTS)][RUN];
  floatv right[SHARE_OF(RIGHT_SLOTS)];
} Share;

INLINE void fetch(Block block, uint item, uint start, Share* share) {
  EACH_SLOT(LEFT_SLOTS) {
    const uint depth = start + slot % RUNS * RUN;
    const bool is_within = STAGES_ARE_WHOLE || depth < block.end;
    // Often the whole stage lies in one tap, which is then worked out once.
    const bool is_in_one = STAGES_ARE_WHOLE && CHANNELS % STAGE_DEPTH == 0;
    const uint tap = IS_WINDOW ? (is_in_one ? start : depth) / CHANNELS : 0;
    Left run = tap_at(block.left, block.zeros, share->rows[i], tap) +
               (int)(depth - tap * CHANNELS) * left_column;
#if RUN == 1
    share->left[i][0] = is_within ? LOAD_ONE(left, run) : 0;
#else
    const floatv loaded =
        is_within ? JOIN(load_, left_type)(run, left_column, RUN, IS_ALIGNED(LEFT_STRIDES)) : 0;
    store_vector(loaded, share->left[i]);
#endif
  }
  EACH_SLOT(RIGHT_SLOTS) {
    const uint depth = start + slot / BLOCK_VECTORS;
    Right row = block.panel + depth * PANEL_WIDTH;
    const bool is_within = STAGES_ARE_WHOLE || depth < block.end;
    share->right[i] = is_within ? LOAD_PANEL(row + place_in_panel(block, slot % BLOCK_VECTORS)) : 0;
  }
}

INLINE void sum_tile(Block block, uint item, floatv sums[TILE_ROWS][TILE_VECTORS],
                     local float* left_stage, local floatv* right_stage) {
  Share share;
  EACH_SLOT(LEFT_SLOTS) {
    find_row(block.batch, min(block.first_row + slot / RUNS, block.last_row), &share.rows[i]);
  }
  local const float* left =
      left_stage + ITEM_LAYER * LAYER_DEPTH * STAGE_ROWS + ITEM_ROW * TILE_ROWS;
  local const floatv* right = right_stage + ITEM_LAYER * LAYER_DEPTH * BLOCK_VECTORS + ITEM_COLUMN;

  fetch(block, item, block.begin, &share);
  for (int start = block.begin; start < block.end; start += STAGE_DEPTH) {
    EACH_SLOT(LEFT_SLOTS) {
      UNROLL for (int c = 0; c < RUN; ++c) {
        left_stage[(slot % RUNS * RUN + c) * STAGE_ROWS + slot / RUNS] = share.left[i][c];
      }
    }
    EACH_SLOT(RIGHT_SLOTS) right_stage[slot] = share.right[i];
    barrier(CLK_LOCAL_MEM_FENCE);

    if (start + STAGE_DEPTH < block.end) fetch(block, item, start + STAGE_DEPTH, &share);
    UNROLL for (int depth = 0; depth < LAYER_DEPTH; ++depth) {
      floatv columns[TILE_VECTORS];
      EACH_VECTOR columns[v] = right[depth * BLOCK_VECTORS + v * GROUP_COLUMNS];
      EACH_ROW {
        const float factor = left[depth * STAGE_ROWS + r];
        EACH_VECTOR sums[r][v] += factor * columns[v];
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
