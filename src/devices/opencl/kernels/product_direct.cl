// Sums a tile straight from global memory: for a device whose caches are as near as its local
// memory, or where nothing is used twice.

INLINE void sum_tile(Block block, uint item, floatv sums[TILE_ROWS][TILE_VECTORS]) {
  const uint first_row = block.first_row + ITEM_ROW * TILE_ROWS;
  if (first_row > block.last_row) return;
  Row rows[TILE_ROWS];
  EACH_ROW find_row(block.batch, min(first_row + r, block.last_row), &rows[r]);
  uint places[TILE_VECTORS];
  EACH_VECTOR places[v] = place_in_panel(block, v * GROUP_COLUMNS + ITEM_COLUMN);

  for (int tap = block.begin / CHANNELS; tap * CHANNELS < block.end; ++tap) {
    Left taps[TILE_ROWS];
    EACH_ROW taps[r] = tap_at(block.left, block.zeros, rows[r], tap);
    const int begin = SPLITS == 1 ? 0 : max(block.begin - tap * CHANNELS, 0);
    const int end = SPLITS == 1 ? CHANNELS : min(block.end - tap * CHANNELS, CHANNELS);
    Right right = block.panel + (tap * CHANNELS + begin) * PANEL_WIDTH;
    for (int channel = begin; channel < end; ++channel, right += PANEL_WIDTH) {
      floatv columns[TILE_VECTORS];
      EACH_VECTOR columns[v] = LOAD_PANEL(right + places[v]);
      EACH_ROW {
        const float factor = LOAD_ONE(left, taps[r] + channel * left_column);
        EACH_VECTOR sums[r][v] += factor * columns[v];
      }
    }
  }
}
