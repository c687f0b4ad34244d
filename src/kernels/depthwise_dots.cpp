// Depthwise convolution on the byte dot products. A lane's cell is a column of its channel's
// window, so a 3x3 filter takes three instructions and not nine. The columns slide along the line
// in registers, and each is put together once.
#include "kernels/taps.h"

namespace keener::kernels::KEENER_ISA {
namespace {

constexpr uint32_t each_byte = 0x01010101;

/// Within each 16 bytes, where it takes one instruction: the elements of `size` bytes from one half
/// of `even`, each followed by that of `odd`.
template <int size, int half, int... byte>
Bits zip(Bits even, Bits odd, std::integer_sequence<int, byte...> /*bytes*/) {
  using Bytes = uint8_t __attribute__((vector_size(sizeof(Bits))));
  return __builtin_bit_cast(
      Bits, __builtin_shufflevector(__builtin_bit_cast(Bytes, even), __builtin_bit_cast(Bytes, odd),
                                    (byte / 16 * 16 + half * 8 + byte % 16 / (2 * size) * size +
                                     byte % size + byte / size % 2 * sizeof(Bits))...));
}

template <int size, int half>
Bits zip(Bits even, Bits odd) {
  return zip<size, half>(even, odd, std::make_integer_sequence<int, sizeof(Bits)>{});
}

/// The bytes of four vectors of channels, in the order that two rounds of `zip` undo.
template <int... lane>
Bits load_for_zipping(const uint8_t* source, std::integer_sequence<int, lane...> /*lanes*/) {
  Bits bytes;
  __builtin_memcpy(&bytes, source, sizeof(bytes));
  return __builtin_shufflevector(bytes, bytes, (lane % 4 * (lanes / 4) + lane / 4)...);
}

/// `vectors` of channels slide together: 1, or 4 for a 3x3 filter. Four take less than half the
/// instructions each to put together.
template <int kernel, int stride, int vectors>
class Slider {
 public:
  explicit Slider(const DepthwiseDots& problem)
      : problem_(problem),
        flip_(problem.geometry.input.coding.is_signed ? 0x80 * each_byte : 0),
        padding_((problem.geometry.input.coding.zero & 0xffU) * each_byte ^ flip_) {
    const ByteLine& line = problem.geometry;
    const InsideTaps inside(line.vertical, line.line, line.height);
    // A row outside the image is read from the first, and its weights are cleared.
    for (int row = 0; row < kernel; ++row) {
      const bool exists = row >= inside.begin && row < inside.end;
      const int64_t y = exists ? inside.origin + row * line.vertical.dilation : 0;
      rows_[row] = line.input.data + y * line.line_stride;
      if (exists) kept_[row / 4] |= 0xffU << row % 4 * 8;
    }
  }

  template <typename Part>
  void slide(int64_t channel, Part part) const {
    Column weights[kernel];
    Bits start[vectors]{};
    for_each_weight([&](int tap, int cell, int vector) {
      Bits& weight = weights[tap].cell[cell][vector];
      weight = load_cells(problem_.weights + (cell * kernel + tap) * problem_.tap_stride + channel +
                          vector * lanes) &
               kept_[cell];
      start[vector] = dot_bytes(start[vector], padding_ - Bits{}, weight);
    });
    KEENER_UNROLL
    for (Bits& sum : start) sum = -sum;  // so that a window of zero points sums to nothing

    const int64_t width = problem_.geometry.width;
    const int64_t step = problem_.geometry.input.stride;
    int64_t x = -problem_.geometry.horizontal.pad;
    Column window[kernel]{};
    const auto advance = [&] {
      KEENER_UNROLL
      for (int tap = 1; tap < kernel; ++tap) window[tap - 1] = window[tap];
      const bool exists = static_cast<std::uint64_t>(x) < static_cast<std::uint64_t>(width);
      window[kernel - 1] =
          __builtin_expect(exists, 1) ? column_at(x * step + channel, part) : pad();
      ++x;
    };
    KEENER_UNROLL
    for (int tap = stride; tap < kernel; ++tap) advance();

    uint32_t* target = problem_.sums + channel;
    const int64_t sums_stride = problem_.sums_stride;
    for (int64_t left = problem_.geometry.extent.rows; left > 0; --left, target += sums_stride) {
      KEENER_UNROLL
      for (int tap = 0; tap < stride; ++tap) advance();
      Bits sums[vectors];
      for_each_weight([&](int tap, int cell, int vector) {
        sums[vector] = dot_bytes(tap == 0 && cell == 0 ? start[vector] : sums[vector],
                                 window[tap].cell[cell][vector], weights[tap].cell[cell][vector]);
      });
      KEENER_UNROLL
      for (int vector = 0; vector < vectors; ++vector)
        store_cells(target + vector * lanes, sums[vector]);
    }
  }

 private:
  static constexpr int cells = (kernel + 3) / 4;

  struct Column {
    Bits cell[cells][vectors];
  };

  template <typename Visit>
  static void for_each_weight(const Visit& visit) {
    KEENER_UNROLL
    for (int i = 0; i < cells * kernel * vectors; ++i)
      visit(i / vectors % kernel, i / vectors / kernel, i % vectors);
  }

  [[nodiscard]] Column pad() const {
    Column column;
    KEENER_UNROLL
    for (int i = 0; i < cells * vectors; ++i)
      column.cell[i / vectors][i % vectors] = padding_ - Bits{};
    return column;
  }

  template <typename Part>
  [[nodiscard]] Column column_at(int64_t offset, Part part) const {
    Column column;
    if constexpr (vectors == 1) {
      KEENER_UNROLL
      for (int row = 0; row < kernel; ++row) {
        const Bits bytes = load_bytes(rows_[row] + offset, part);
        Bits& cell = column.cell[row / 4][0];
        cell = row % 4 == 0 ? bytes ^ flip_ : cell ^ bytes << row % 4 * 8;
      }
    } else {
      const auto row = [&](int index) {
        return load_for_zipping(rows_[index] + offset, LaneIndices{}) ^ flip_;
      };
      const Bits top = row(0);
      const Bits middle = row(1);
      const Bits bottom = row(2);
      // A cell's last byte meets a zero.
      const Bits upper[] = {zip<1, 0>(top, middle), zip<1, 1>(top, middle)};
      const Bits lower[] = {zip<1, 0>(bottom, bottom), zip<1, 1>(bottom, bottom)};
      column = {{{zip<2, 0>(upper[0], lower[0]), zip<2, 1>(upper[0], lower[0]),
                  zip<2, 0>(upper[1], lower[1]), zip<2, 1>(upper[1], lower[1])}}};
    }
    return column;
  }

  const DepthwiseDots problem_;
  uint32_t flip_;
  uint32_t padding_;
  const uint8_t* rows_[kernel];
  uint32_t kept_[cells]{};
};

template <int kernel, int stride>
[[gnu::flatten]] void slide_all(const DepthwiseDots& problem) {
  const int64_t channels = problem.geometry.extent.columns;
  int64_t done = 0;
  if constexpr (kernel == 3 && registers >= 32) {
    constexpr int vectors = 4;
    const Slider<kernel, stride, vectors> wide(problem);
    for (; done + vectors * lanes <= channels; done += vectors * lanes) wide.slide(done, Whole{});
  }
  const Slider<kernel, stride, 1> slider(problem);
  for_each_vector(channels - done,
                  [&](int64_t channel, auto part) { slider.slide(done + channel, part); });
}

}  // namespace

void depthwise_dots(const DepthwiseDots& problem) {
  const Slide& slide = problem.geometry.horizontal;
  if (slide.kernel == 3) {
    slide.stride == 1 ? slide_all<3, 1>(problem) : slide_all<3, 2>(problem);
  } else {
    slide.stride == 1 ? slide_all<5, 1>(problem) : slide_all<5, 2>(problem);
  }
}

}  // namespace keener::kernels::KEENER_ISA
