// Where a group finds its part of a product's operands. For a convolution the left side's rows are
// windows on an image, and their addresses are worked out as they are loaded.

#define DEPTH (TAP_LINES * TAP_PIXELS * CHANNELS)
#define BLOCK_VECTORS (GROUP_COLUMNS * TILE_VECTORS)
#define BLOCK_COLUMNS (BLOCK_VECTORS * VECTOR)

typedef global const STORED(left) * Left;
typedef global const STORED(right) * Right;

// Where a row starts: for a window, at its first tap, which may lie in the padding.
typedef struct {
  int offset;
  int line;
  int pixel;
} Row;

// Oclgrind cannot follow a function that returns a struct.
INLINE void find_row(uint batch, uint row, Row* start) {
#if IS_WINDOW
  const int line = (int)(row / OUTPUT_PIXELS % OUTPUT_LINES) * LINE_STRIDE - LINE_PAD;
  const int pixel = (int)(row % OUTPUT_PIXELS) * PIXEL_STRIDE - PIXEL_PAD;
  const int image = row / (OUTPUT_PIXELS * OUTPUT_LINES);
  const int offset = image * left_image + line * left_line + pixel * left_pixel;
  *start = (Row){left_batch(batch) + offset, line, pixel};
#else
  *start = (Row){left_batch(batch) + left_row(row), 0, 0};
#endif
}

// A tap's CHANNELS, or `zeros` if it lies in the padding.
INLINE Left tap_at(Left left, Left zeros, Row row, uint tap) {
#if IS_WINDOW
  const int down = tap / TAP_PIXELS * LINE_DILATION;
  const int along = tap % TAP_PIXELS * PIXEL_DILATION;
  const bool is_inside =
      ((uint)(row.line + down) < INPUT_LINES) & ((uint)(row.pixel + along) < INPUT_PIXELS);
  return is_inside ? left + (row.offset + down * left_line + along * left_pixel) : zeros;
#else
  return left + row.offset;
#endif
}

// What a group is to sum.
typedef struct {
  Left left;
  Left zeros;
  Right panel;
  uint batch;
  uint first_row;
  // Rows past it repeat it, and are not stored.
  uint last_row;
  uint first_column;
  int begin;
  int end;
} Block;

// Where one of the block's vectors is in a row of its panel. Those past the end repeat the last.
INLINE uint place_in_panel(Block block, uint vector) {
  const uint place = block.first_column % PANEL_WIDTH + vector * VECTOR;
  return PANEL_WIDTH % BLOCK_COLUMNS == 0 ? place : min(place, (uint)(PANEL_WIDTH - VECTOR));
}

#define LOAD_PANEL(from) JOIN(load_whole_, right_type)(from, true)
