// For kernels whose groups are GROUP_ROWS x GROUP_COLUMNS work-items, each of which sums
// TILE_ROWS x TILE_VECTORS vectors in registers.

#define BLOCK_ROWS (GROUP_ROWS * TILE_ROWS)
#define EACH_ROW UNROLL for (int r = 0; r < TILE_ROWS; ++r)
#define EACH_VECTOR UNROLL for (int v = 0; v < TILE_VECTORS; ++v)

// Neighbours are in a column two at a time, and those pairs in a row. Each vector that they load
// from local memory is then wanted by one of the two next work-items, which halves a GPU's work.
#define PAIR (GROUP_ROWS % 2 == 0 ? 2 : 1)
#define ITEM_ROW (item / (PAIR * GROUP_COLUMNS) % (GROUP_ROWS / PAIR) * PAIR + item % PAIR)
#define ITEM_COLUMN (item / PAIR % GROUP_COLUMNS)

// Shares out `slots` pieces of work. `slot` is this work-item's `i`th.
#define SHARE_OF(slots) CEIL_DIV(slots, GROUP_SIZE)
#define EACH_SLOT(slots)                                    \
  UNROLL for (uint i = 0, slot = item; i < SHARE_OF(slots); \
              ++i, slot += GROUP_SIZE) if ((slots) % GROUP_SIZE == 0 || slot < (slots))
