// Between floats and the bytes that stand for them.
#include "kernels/coders.h"

namespace keener::kernels::KEENER_ISA {
namespace {

template <typename Visit>
[[gnu::always_inline]] inline void for_each_place(Extent extent, const Visit& visit) {
  for (int64_t row = 0; row < extent.rows; ++row) {
    for_each_vector(extent.columns, [&](int64_t column, auto part) { visit(row, column, part); });
  }
}

/// Down each vector of columns, since rows are mostly too short to pay for a loop of their own.
template <typename Visit>
[[gnu::always_inline]] inline void for_each_place_by_columns(Extent extent, const Visit& visit) {
  for_each_vector(extent.columns, [&](int64_t column, auto part) {
    for (int64_t row = 0; row < extent.rows; ++row) visit(row, column, part);
  });
}

}  // namespace

[[gnu::flatten]] void quantize(Input input, ByteOutput output, Extent extent) {
  const Encoder encoder(output.coding);
  const float scale = output.coding.scale;
  for_each_place_by_columns(extent, [&](int64_t row, int64_t column, auto part) {
    // A reciprocal would round some values to the other side.
    const Vec value = load(input.data + row * input.stride + column, part) / scale;
    encoder.encode(output.data + row * output.stride + column, value, part);
  });
}

[[gnu::flatten]] void dequantize(ByteInput input, Output output, Extent extent) {
  const Decoder decoder(input.coding);
  for_each_place_by_columns(extent, [&](int64_t row, int64_t column, auto part) {
    store(output.data + row * output.stride + column,
          decoder.values(input.data + row * input.stride + column, part), part);
  });
}

[[gnu::flatten]] void to_levels(ByteInput input, CellRows output, Extent extent) {
  const Decoder decoder(input.coding);
  for_each_place(extent, [&](int64_t row, int64_t column, auto part) {
    store_bytes(output.data + row * output.stride_bytes + column,
                decoder.levels(input.data + row * input.stride + column, part), Whole{});
  });
}

[[gnu::flatten]] void to_words(ByteInput input, CellRows output, Extent extent) {
  const Decoder decoder(input.coding);
  for_each_place(extent, [&](int64_t row, int64_t column, auto part) {
    store_words(output.data + row * output.stride_bytes + 2 * column,
                decoder.centred(input.data + row * input.stride + column, part));
  });
}

[[gnu::flatten]] void rows_to_word_cells(ByteInput input, uint32_t* cells, int64_t stride,
                                         Extent extent) {
  const Decoder decoder(input.coding);
  for (int64_t row = 0; row < extent.rows; row += 2, cells += stride) {
    const uint8_t* source = input.data + row * input.stride;
    for_each_vector(extent.columns, [&](int64_t column, auto part) {
      const Bits second =
          row + 1 < extent.rows ? decoder.centred(source + input.stride + column, part) : Bits{};
      store_cells(cells + column,
                  (decoder.centred(source + column, part) & 0xffffU) | second << 16);
    });
  }
}

[[gnu::flatten]] void planes_to_levels(ByteInput input, uint8_t* cells, Extent extent) {
  const Decoder decoder(input.coding);
  for_each_vector(extent.columns, [&](int64_t column, auto part) {
    Bits levels{};
    for (int64_t plane = extent.rows - 1; plane >= 0; --plane) {
      levels = levels << 8 | decoder.levels(input.data + plane * input.stride + column, part);
    }
    __builtin_memcpy(cells + column * cell_bytes, &levels, sizeof(levels));
  });
}

}  // namespace keener::kernels::KEENER_ISA
