// For kernels that boil rows of COLUMNS down to a number. GROUP_COLUMNS work-items share each row.
// Neighbouring work-items go along the row or, if IS_ACROSS, take neighbouring rows: whichever
// makes their loads neighbours too.

typedef enum { adding, greatest, least } Combining;

#define COMBINED(how, x, y) \
  ((how) == adding ? (x) + (y) : ((how) == greatest ? (y) > (x) : (y) < (x)) | isnan(y) ? (y) : (x))
#define NEUTRAL(how) ((how) == adding ? 0.0f : (how) == greatest ? -INFINITY : INFINITY)

#define ITEM ((uint)get_local_id(0))
#define PLACE_IN_ROW (IS_ACROSS ? ITEM / GROUP_ROWS : ITEM % GROUP_COLUMNS)
#define ROW_IN_GROUP (IS_ACROSS ? ITEM % GROUP_ROWS : ITEM / GROUP_COLUMNS)

// All must reach the barriers, so those past the last row repeat it and store nothing.
#define TAKE_ROW()                                                     \
  local float shared[GROUP_SIZE];                                      \
  const uint wanted_row = get_group_id(0) * GROUP_ROWS + ROW_IN_GROUP; \
  const bool is_spare = wanted_row >= count;                           \
  const uint row = min(wanted_row, (uint)count - 1)

#define EACH_COLUMN_IN(begin, end)                                   \
  for (int column = (begin) + PLACE_IN_ROW * VECTOR; column < (end); \
       column += GROUP_COLUMNS * VECTOR)
#define EACH_COLUMN EACH_COLUMN_IN(0, COLUMNS)
#define IN_ROW(name) (name##_row(row) + name##_along(column))
#define LOAD_COLUMN(name) LOAD(name, IN_ROW(name), name##_step, LANES(column, COLUMNS))
#define STORE_COLUMN(name, value) \
  STORE(name, IN_ROW(name), name##_step, LANES(column, COLUMNS), value)

// Takes in the vector at `column`, as far as it lies within the row.
INLINE floatv take_in(Combining how, floatv so_far, floatv value, int column) {
  if (LANES(column, COLUMNS) < VECTOR) {
    float each[VECTOR];
    store_vector(value, each);
    EACH_LANE if (i >= LANES(column, COLUMNS)) each[i] = NEUTRAL(how);
    value = load_vector(each);
  }
  return COMBINED(how, so_far, value);
}

// Every work-item of the row gets the result.
INLINE float combine_row(Combining how, floatv own, local float* shared) {
  float each[VECTOR];
  store_vector(own, each);
  UNROLL for (int width = VECTOR / 2; width > 0; width /= 2) {
    UNROLL for (int i = 0; i < width; ++i) each[i] = COMBINED(how, each[i], each[i + width]);
  }
#if GROUP_COLUMNS == 1
  return each[0];
#else
  const uint step = IS_ACROSS ? GROUP_ROWS : 1;
  shared[ITEM] = each[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint width = GROUP_COLUMNS / 2; width > 0; width /= 2) {
    if (PLACE_IN_ROW < width)
      shared[ITEM] = COMBINED(how, shared[ITEM], shared[ITEM + width * step]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  const float result = shared[ITEM - PLACE_IN_ROW * step];
  barrier(CLK_LOCAL_MEM_FENCE);
  return result;
#endif
}
