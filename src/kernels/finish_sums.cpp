// From a narrow product's sums to its output. With a shallow product, this takes longer than the
// sums did. No operation is fused, so every set gives the same bits.
#include "kernels/coders.h"
#include "kernels/finish.h"

namespace keener::kernels::KEENER_ISA {
namespace {

/// As many as make one vector of bytes.
constexpr int most_vectors = 4;

void fetch_byte(const uint8_t* data, int64_t offset) {
  prefetch(reinterpret_cast<std::uintptr_t>(data) + offset);
}

/// Stores results as bytes, whose scale is 1. Its copies are safe from the bytes that it stores.
class ByteSink {
 public:
  explicit ByteSink(const SumsFinish& problem)
      : data_(problem.byte_output.data),
        stride_(problem.byte_output.stride),
        encoder_(problem.byte_output.coding) {
    const EarlyFinish early(problem.finish);
    encoder_.narrow_to(early.low, early.high);
  }

  template <int count>
  void put(const Vec (&values)[count], int64_t row, int64_t column, auto part) const {
    encoder_.encode(data_ + row * stride_ + column, values, part);
  }

  void fetch(int64_t row, int64_t column) const { fetch_byte(data_, row * stride_ + column); }

 protected:
  uint8_t* data_;
  int64_t stride_;
  Encoder encoder_;
};

#ifdef KEENER_HAS_PACKING
/// The same in two thirds of the time, for a problem that `only_saturates`.
class SaturatingSink : public ByteSink {
 public:
  using ByteSink::ByteSink;

  [[nodiscard]] bool suits_coding() const { return encoder_.only_saturates(); }

  template <int count>
  void put(const Vec (&values)[count], int64_t row, int64_t column, Whole /*all*/) const {
    Encoder::saturate_only(data_ + row * stride_ + column, values);
  }
  template <int count>
  void put(const Vec (&values)[count], int64_t row, int64_t column, Tail part) const {
    ByteSink::put(values, row, column, part);
  }
};
#endif

/// Where floats go: to the output, or back in place of their sums on their way to being bytes.
Output floats_of(const SumsFinish& problem) {
  return problem.byte_output.data != nullptr ? problem.sums : problem.output;
}

class FloatSink {
 public:
  explicit FloatSink(const SumsFinish& problem)
      : output_(floats_of(problem)), early_(problem.finish) {}

  template <int count>
  void put(const Vec (&values)[count], int64_t row, int64_t column, auto part) const {
    float* target = advanced(output_, row, column).data;
    KEENER_UNROLL
    for (int i = 0; i < count; ++i) {
      store(target + i * lanes, clamp(values[i], early_.low, early_.high), part);
    }
  }

  void fetch(int64_t /*row*/, int64_t /*column*/) const {}

 private:
  Output output_;
  EarlyFinish early_;
};

/// Takes `count` adjacent vectors of each row as far as the activation.
template <typename Sink, bool are_floats, bool has_extras, int count, typename Part>
[[gnu::flatten, gnu::noinline]] void finish_strip(const SumsFinish& problem, int64_t column,
                                                  Part part) {
  const Sink sink(problem);
  const Output sums = advanced(problem.sums, 0, column);
  const Input residual = advanced(EarlyFinish(problem.finish).residual, 0, column);
  const ByteInput bytes = problem.byte_residual;
  const Decoder decoder(bytes.coding);
  const bool rounds = problem.rounding != nullptr;
  const Rounding rounding = rounds ? *problem.rounding : Rounding{};

  const auto for_each = [](const auto& visit) {
    KEENER_UNROLL
    for (int i = 0; i < count; ++i) visit(i, i * int64_t{lanes});
  };
  // Converting takes the adders, so the bias goes through the multipliers. It rounds the same.
  const Vec one = in_register(splat(1));
  Vec scales[count];
  Vec biases[count];
  for_each([&](int i, int64_t at) {
    scales[i] = problem.scales != nullptr ? load(problem.scales + column + at, part) : splat(1);
    biases[i] = load_bias(problem.finish.bias, column + at, part);
  });
  for (int64_t row = 0, rows = problem.extent.rows; row < rows; ++row) {
    Vec values[count];
    for_each([&](int i, int64_t at) {
      const Vec stored = load(sums.data + row * sums.stride + at);
      const Vec sum = are_floats ? stored : to_floats(__builtin_bit_cast(Bits, stored));
      values[i] = multiply_add(sum * scales[i], one, biases[i]);
    });
    if (has_extras && rounds) {
      for_each([&](int i, int64_t /*at*/) {
        const Vec rounded = saturate(values[i], rounding.low, rounding.high) + rounder - rounder;
        values[i] = rounded * rounding.factor;
      });
    }
    if (has_extras && bytes.data != nullptr) {
      const uint8_t* source = bytes.data + row * bytes.stride + column;
      for_each([&](int i, int64_t at) { values[i] += decoder.values(source + at, part); });
      fetch_byte(source, rows * bytes.stride);
    }
    if (has_extras && residual.data != nullptr) {
      const float* source = residual.data + row * residual.stride;
      for_each([&](int i, int64_t at) { values[i] += load(source + at, part); });
    }
    sink.put(values, row, column, part);
    // As many rows again are most likely next, and have their product's time in which to arrive.
    sink.fetch(row + rows, column);
  }
}

template <typename Sink, bool are_floats, bool has_extras, int count = most_vectors>
void finish_strips(const SumsFinish& problem, int64_t column = 0) {
  const int64_t columns = problem.extent.columns;
  for (; column + count * int64_t{lanes} <= columns; column += count * int64_t{lanes}) {
    finish_strip<Sink, are_floats, has_extras, count>(problem, column, Whole{});
  }
  if constexpr (count > 1) {
    finish_strips<Sink, are_floats, has_extras, count - 1>(problem, column);
  } else if (column < columns) {
    finish_strip<Sink, are_floats, has_extras, 1>(problem, column, Tail(columns - column));
  }
}

template <typename Sink>
void finish_into(const SumsFinish& problem) {
  const bool has_extras = problem.rounding != nullptr || problem.byte_residual.data != nullptr ||
                          problem.finish.residual.data != nullptr;
  if (problem.are_floats) {
    has_extras ? finish_strips<Sink, true, true>(problem)
               : finish_strips<Sink, true, false>(problem);
  } else {
    has_extras ? finish_strips<Sink, false, true>(problem)
               : finish_strips<Sink, false, false>(problem);
  }
}

}  // namespace

void finish_sums(const SumsFinish& problem) {
  const ByteOutput& bytes = problem.byte_output;
  if (bytes.data != nullptr && bytes.coding.scale == 1 && !finishes_late(problem.finish)) {
#ifdef KEENER_HAS_PACKING
    if (problem.fits_integers && SaturatingSink(problem).suits_coding()) {
      return finish_into<SaturatingSink>(problem);
    }
#endif
    return finish_into<ByteSink>(problem);
  }
  finish_into<FloatSink>(problem);
  const Output floats = floats_of(problem);
  finish_late(problem.finish, floats, problem.extent);
  if (bytes.data != nullptr) quantize({floats.data, floats.stride}, bytes, problem.extent);
}

}  // namespace keener::kernels::KEENER_ISA
