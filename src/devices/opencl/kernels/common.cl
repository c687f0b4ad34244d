// What comes before every kernel. The host has defined VECTOR, and for each array NAME_type. It
// defines STARTS_ARE_ALIGNED where that matters, if every array starts at a multiple of 16 bytes.
//
// All kernels run on one dimension of work-items. Their last argument, `count`, is the outermost
// size, which is left open so that other batches can use the same program.

#define JOIN_NOW(left, right) left##right
#define JOIN(left, right) JOIN_NOW(left, right)
#define UNROLL _Pragma("unroll")
#define INLINE static inline __attribute__((always_inline))
#define KERNEL __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) kernel
#define CEIL_DIV(dividend, divisor) (((dividend) + (divisor) - 1) / (divisor))

#if VECTOR == 1
typedef float floatv;
#define load_vector(from) (*(from))
#define store_vector(value, to) (*(to) = (value))
#define load_halves(from) vload_half(0, from)
#define store_halves(value, to) vstore_half_rte(value, 0, to)
#define load_aligned_halves load_halves
#define store_aligned_halves store_halves
#else
typedef JOIN(float, VECTOR) floatv;
#define load_vector(from) JOIN(vload, VECTOR)(0, from)
#define store_vector(value, to) JOIN(vstore, VECTOR)(value, 0, to)
#define load_halves(from) JOIN(vload_half, VECTOR)(0, from)
#define store_halves(value, to) JOIN(JOIN(vstore_half, VECTOR), _rte)(value, 0, to)
#define load_aligned_halves(from) JOIN(vloada_half, VECTOR)(0, from)
#define store_aligned_halves(value, to) JOIN(JOIN(vstorea_half, VECTOR), _rte)(value, 0, to)
#endif

// A GPU moves a vector in one instruction only if it knows it to be aligned. An offset is a sum of
// constant strides, so the compiler nearly always does.
#if defined(STARTS_ARE_ALIGNED) && VECTOR <= 4
#define IS_ALIGNED(offset) (((offset) & (VECTOR - 1)) == 0)
#else
#define IS_ALIGNED(offset) false
#endif

// How many lanes of the vector at `start` lie within `size`.
#define LANES(start, size) ((size) % VECTOR == 0 ? VECTOR : min(VECTOR, (size) - (start)))

// Halves are only stored, which needs no extension.
typedef ushort stored_half;
typedef float stored_float;
typedef char stored_char;
typedef uchar stored_uchar;
typedef short stored_short;
typedef ushort stored_ushort;
typedef int stored_int;
typedef uint stored_uint;
typedef long stored_long;
typedef ulong stored_ulong;

// An array is a buffer and a distance into it. Sub-buffers would have to be aligned.
#define INPUT(name) global const char* restrict name##_buffer, ulong name##_start
#define OUTPUT(name) global char* restrict name##_buffer, ulong name##_start
#define STORED(name) JOIN(stored_, name##_type)
#define POINTER(name) ((global STORED(name)*)(name##_buffer + name##_start))

#define LOAD_ONE(name, from) JOIN(load_one_, name##_type)(from)
#define STORE_ONE(name, to, value) JOIN(store_one_, name##_type)(to, value)
// `lanes` elements that are `stride` apart. The other lanes are loaded as 0.
#define LOAD(name, offset, stride, lanes) \
  JOIN(load_, name##_type)(POINTER(name) + (offset), stride, lanes, IS_ALIGNED(offset))
#define STORE(name, offset, stride, lanes, value) \
  JOIN(store_, name##_type)(POINTER(name) + (offset), stride, lanes, IS_ALIGNED(offset), value)

// Masks hold the lowest float, and would turn from a large number into an infinity.
#define SATURATED(x) (isfinite(x) ? clamp(x, -65504.0f, 65504.0f) : (x))

INLINE float load_one_float(global const float* from) { return *from; }
INLINE void store_one_float(global float* to, float value) { *to = value; }

INLINE float load_one_half(global const ushort* from) {
  return vload_half(0, (global const half*)from);
}
INLINE void store_one_half(global ushort* to, float value) {
  vstore_half_rte(SATURATED(value), 0, (global half*)to);
}

INLINE floatv load_whole_float(global const float* from, bool is_aligned) {
  return is_aligned ? *(global const floatv*)from : load_vector(from);
}
INLINE void store_whole_float(global float* to, bool is_aligned, floatv value) {
  if (is_aligned) {
    *(global floatv*)to = value;
  } else {
    store_vector(value, to);
  }
}

INLINE floatv load_whole_half(global const ushort* from, bool is_aligned) {
  global const half* halves = (global const half*)from;
  return is_aligned ? load_aligned_halves(halves) : load_halves(halves);
}
INLINE void store_whole_half(global ushort* to, bool is_aligned, floatv value) {
  if (is_aligned) {
    store_aligned_halves(SATURATED(value), (global half*)to);
  } else {
    store_halves(SATURATED(value), (global half*)to);
  }
}

// Indices are constants once unrolled, or a GPU would keep the array in memory.
#define EACH_LANE UNROLL for (int i = 0; i < VECTOR; ++i)

#define DEFINE_ACCESS(type)                                                                  \
  INLINE floatv load_##type(global const stored_##type* from, int stride, int lanes,         \
                            bool is_aligned) {                                               \
    if (stride == 0) return load_one_##type(from);                                           \
    if (stride == 1 && lanes == VECTOR) return load_whole_##type(from, is_aligned);          \
    float each[VECTOR];                                                                      \
    EACH_LANE each[i] = i < lanes ? load_one_##type(from + i * stride) : 0;                  \
    return load_vector(each);                                                                \
  }                                                                                          \
  INLINE void store_##type(global stored_##type* to, int stride, int lanes, bool is_aligned, \
                           floatv value) {                                                   \
    if (stride == 1 && lanes == VECTOR) {                                                    \
      store_whole_##type(to, is_aligned, value);                                             \
      return;                                                                                \
    }                                                                                        \
    float each[VECTOR];                                                                      \
    store_vector(value, each);                                                               \
    EACH_LANE if (i < lanes) store_one_##type(to + i * stride, each[i]);                     \
  }

DEFINE_ACCESS(float)
DEFINE_ACCESS(half)

// For an array that is a batch of matrices.
#define IN_MATRICES(name) (name##_batch(batch) + name##_row(row) + column * name##_column)

// For kernels in which a work-item makes one vector of the output, seen as rows of COLUMNS.
#define TAKE_ELEMENT()                                                            \
  if (get_global_id(0) >= count) return;                                          \
  const uint row = (uint)get_global_id(0) / CEIL_DIV(COLUMNS, VECTOR);            \
  const int column = (uint)get_global_id(0) % CEIL_DIV(COLUMNS, VECTOR) * VECTOR; \
  const int lanes = LANES(column, COLUMNS)
#define OFFSET(name) (name##_row(row) + column * name##_column)
#define ELEMENT(name) (POINTER(name) + OFFSET(name))
#define LOAD_ELEMENT(name) LOAD(name, OFFSET(name), name##_column, lanes)
#define STORE_ELEMENT(name, value) STORE(name, OFFSET(name), name##_column, lanes, value)
