// Prepares the two sides of a paired product. All the scaling is by powers of two, and so exact.
//
// Each row of the weights is brought to about 1, and the input that it multiplies takes its factor:
// an input then counts by what it adds to the results, whatever its units. Next, each column of the
// weights and each row of the inputs is brought to about 1. Every other pair has one input and its
// weights negated, or inputs that are all positive would make the excess far outgrow the result.
//
// Every input of a row then adds its rounding error to every result, whether or not it has a weight
// there. That is harmless in a trained layer, where all the inputs count for all the results. It
// would ruin a filter bank's quiet bands, or a selection's exact values. So such weights are
// refused.
#include "kernels/tile.h"

namespace keener::kernels::KEENER_ISA {
namespace {

/// The power of two just below `size`. It is 1 for what is not finite, which spoils its own results
/// anyway and must leave the others alone.
Vec power_below(Vec size) {
  const Vec power = __builtin_bit_cast(Vec, __builtin_bit_cast(Bits, size) & 0x7f800000U);
  return power <= 0x1p126F ? power : splat(1);
}

Vec inverse_or_zero(Vec power) { return power == 0 ? Vec{} : 1.0F / power; }

/// The power of two that is nearest to the root of the mean square.
Vec power_near_root(Vec squares, int64_t count) {
  return power_below(square_root(squares * (2 / static_cast<float>(count))));
}

/// Whether no square that matters to this sum has overflowed or vanished.
auto is_trusted(Vec squares) { return (squares > 0x1p-90F) & (squares < 0x1p120F); }

int64_t paired_part(int64_t depth) { return depth - depth % paired_depth; }

/// One vector of the weights' columns.
struct Columns {
  float* first;
  int64_t stride;

  [[nodiscard]] float* at(int64_t depth) const { return first + depth * stride; }
};

template <typename Visit>
void for_each_columns(const WeightBalance& weights, const Visit& visit) {
  for (int64_t panel = 0; panel < weights.columns; panel += weights.panel_width) {
    const int64_t width = lesser(weights.panel_width, weights.columns - panel);
    float* first =
        weights.panels + (panel * weights.layers + weights.layer * width) * weights.depth;
    for (int64_t i = 0; i < width; i += lanes) visit(Columns{first + i, width}, panel + i);
  }
}

/// A group's rows lie in the order in which a tile reads them.
int64_t place_in_panel(int64_t row) { return row % lanes * paired_vectors + row / lanes; }

void find_factors(const WeightBalance& weights) {
  for (int64_t first = 0; first < weights.depth; first += lanes) {
    const int64_t count = lesser(lanes, weights.depth - first);
    Vec totals[lanes]{};
    for_each_columns(weights, [&](const Columns& columns, int64_t /*column*/) {
      for (int64_t i = 0; i < count; ++i) totals[i] += absolute(load(columns.at(first + i)));
    });
    for (int64_t i = 0; i < count; ++i) {
      const float factor = power_below(sum_of_lanes(totals[i]))[0];
      const bool is_negated = first % paired_depth == 0 && i % 2 == 1;
      weights.factors[first + i] = is_negated ? -factor : factor;
    }
  }
}

/// Returns the scale that it took out of each column, beside the rows' factors.
Vec scale_columns(const Columns& columns, const float* factors, int64_t depth) {
  Vec squares{};
  Vec largest{};
  for (int64_t row = 0; row < depth; ++row) {
    const Vec weight = load(columns.at(row)) * (factors[row] == 0 ? 1 : 1 / factors[row]);
    store(columns.at(row), weight);
    squares = multiply_add(weight, weight, squares);
    largest = maximum(absolute(weight), largest);
  }
  const Vec scale = is_trusted(squares) ? power_near_root(squares, depth) : power_below(largest);
  const Vec inverse = scale == 0 ? splat(1) : 1.0F / scale;
  for (int64_t row = 0; row < depth; ++row) store(columns.at(row), load(columns.at(row)) * inverse);
  return scale;
}

/// Returns each column's excess.
Vec pair_columns(const Columns& columns, int64_t depth) {
  Vec excess{};
  for (int64_t first = 0; first < paired_part(depth); first += paired_depth) {
    Vec group[paired_depth];
    for (int row = 0; row < paired_depth; ++row) group[row] = load(columns.at(first + row));
    for (int row = 0; row < lanes; ++row) {
      excess = multiply_add(group[row], group[row + lanes], excess);
    }
    for (int row = 0; row < paired_depth; ++row) {
      store(columns.at(first + place_in_panel(row)), group[row]);
    }
  }
  return excess;
}

/// A product of whole numbers is exact, and may be counted on to be.
bool are_whole_numbers(const WeightBalance& weights) {
  constexpr float without_fraction = 0x1p23F;
  Vec fractions{};
  for_each_columns(weights, [&](const Columns& columns, int64_t /*column*/) {
    for (int64_t row = 0; row < weights.depth && sum_of_lanes(fractions)[0] == 0; ++row) {
      const Vec size = minimum(splat(without_fraction), absolute(load(columns.at(row))));
      fractions += absolute(size + without_fraction - without_fraction - size);
    }
  });
  return sum_of_lanes(fractions)[0] == 0;
}

/// Whether balanced weights are next to zero about as seldom as chance would have it, overall and
/// in each row and column. Those that are all zeros do not count, since their terms are left out.
bool are_dense(const WeightBalance& weights) {
  // Of normally distributed weights, one in a thousand is this small.
  const auto count_small = [](Vec weight, Vec scale) {
    return (absolute(weight) < 0x1p-10F) & (scale != 0) ? splat(1) : Vec{};
  };
  const auto most_among = [](float count) { return 2 + count / 16; };

  Vec used_columns{};
  Vec crowded_columns{};
  Vec small{};
  float used_rows = 0;
  for (int64_t row = 0; row < weights.depth; ++row) used_rows += weights.factors[row] != 0 ? 1 : 0;
  const float unused_rows = static_cast<float>(weights.depth) - used_rows;
  for_each_columns(weights, [&](const Columns& columns, int64_t column) {
    const Vec scale = load(weights.scales + column);
    const Vec is_used = scale != 0 ? splat(1) : Vec{};
    Vec count = is_used * -unused_rows;
    for (int64_t row = 0; row < weights.depth; ++row)
      count += count_small(load(columns.at(row)), scale);
    used_columns += is_used;
    crowded_columns += count > most_among(used_rows) ? splat(1) : Vec{};
    small += count;
  });
  const float width = sum_of_lanes(used_columns)[0];
  if (sum_of_lanes(crowded_columns)[0] > 0 || sum_of_lanes(small)[0] > 2 + used_rows * width / 64) {
    return false;
  }

  for (int64_t row = 0; row < weights.depth; ++row) {
    Vec count{};
    for_each_columns(weights, [&](const Columns& columns, int64_t column) {
      count += count_small(load(columns.at(row)), load(weights.scales + column));
    });
    if (weights.factors[row] != 0 && sum_of_lanes(count)[0] > most_among(width)) return false;
  }
  return true;
}

/// Sums products along three chains, since each addition must wait for the one before.
class ProductSum {
 public:
  void add(Vec left, Vec right) {
    const Vec sum = multiply_add(left, right, oldest_);
    oldest_ = older_;
    older_ = newest_;
    newest_ = sum;
  }
  [[nodiscard]] Vec total() const { return sum_of_lanes(oldest_ + older_ + newest_); }

 private:
  Vec oldest_{};
  Vec older_{};
  Vec newest_{};
};

/// Copies one window's runs, times their factors, and returns the sum of the squares.
Vec gather_row(const Windows& left, const Cursor& at, const float* factors, float* row) {
  ProductSum squares;
  const int64_t length = left.run_length;
  for (int64_t run = 0; run < left.run_count; ++run, row += length, factors += length) {
    const bool is_inside =
        left.borders.runs == nullptr || lies_inside(left.borders, run, at.line, at.pixel);
    const int64_t offset = at.offset + (left.run_offsets != nullptr ? left.run_offsets[run] : 0);
    const float* source = is_inside ? left.data + offset : left.borders.zeros;
    for_each_vector(length, [&](int64_t i, auto part) {
      const Vec value = load(source + i, part) * load(factors + i, part);
      store(row + i, value, part);
      squares.add(value, value);
    });
  }
  return squares.total();
}

[[gnu::noinline]] Vec power_below_largest(const float* row, int64_t depth) {
  Vec largest{};
  for_each_vector(depth, [&](int64_t i, auto part) {
    largest = maximum(absolute(load(row + i, part)), largest);
  });
  return power_below(across_lanes(largest, [](Vec a, Vec b) { return maximum(a, b); }));
}

/// Returns the excess.
float scale_row(float* row, int64_t depth, Vec inverse) {
  const auto scaled = [&](int64_t i, auto part) {
    const Vec value = load(row + i, part) * inverse;
    store(row + i, value, part);
    return value;
  };
  ProductSum excess;
  const int64_t paired = paired_part(depth);
  for (int64_t i = 0; i < paired; i += paired_depth) {
    excess.add(scaled(i, Whole{}), scaled(i + lanes, Whole{}));
    scaled(i + 2 * lanes, Whole{});
  }
  for_each_vector(depth - paired, [&](int64_t i, auto part) { scaled(paired + i, part); });
  return excess.total()[0];
}

}  // namespace

bool balance_weights(const WeightBalance& weights) {
  const bool are_whole = are_whole_numbers(weights);
  find_factors(weights);
  for_each_columns(weights, [&](const Columns& columns, int64_t column) {
    store(weights.scales + column, scale_columns(columns, weights.factors, weights.depth));
  });
  const bool suit_pairs = !are_whole && are_dense(weights);
  for_each_columns(weights, [&](const Columns& columns, int64_t column) {
    store(weights.excesses + column, pair_columns(columns, weights.depth));
  });
  return suit_pairs;
}

void restore_weights(const WeightBalance& weights) {
  for_each_columns(weights, [&](const Columns& columns, int64_t column) {
    const Vec stored = load(weights.scales + column);
    const Vec scale = stored == 0 ? splat(1) : stored;
    for (int64_t first = 0; first < weights.depth; first += paired_depth) {
      const int64_t count = lesser(paired_depth, weights.depth - first);
      Vec group[paired_depth];
      for (int row = 0; row < count; ++row) {
        group[row] = load(columns.at(first + (count == paired_depth ? place_in_panel(row) : row)));
      }
      for (int row = 0; row < count; ++row) {
        const float factor = weights.factors[first + row];
        store(columns.at(first + row), group[row] * scale * (factor == 0 ? 1 : factor));
      }
    }
  });
}

[[gnu::flatten]] void balance_rows(const Windows& given, int64_t rows, const float* factors,
                                   Output output, RowBalance* balances) {
  const Windows left = given;  // which no store can change
  const int64_t depth = left.run_count * left.run_length;
  Cursor at{.line = left.first / left.line_length, .pixel = left.first % left.line_length};
  // A row's second pass waits for a long chain of sums, so several rows take each pass together.
  constexpr int64_t rows_together = 4;
  for (int64_t first = 0; first < rows; first += rows_together) {
    const int64_t end = lesser(first + rows_together, rows);
    Vec inverses[rows_together];
    for (int64_t row = first; row < end; ++row) {
      at.offset = at.line * left.line_stride + at.pixel * left.pixel_stride;
      float* target = output.data + row * output.stride;
      const Vec squares = gather_row(left, at, factors, target);
      const Vec scale = is_trusted(squares)[0] != 0 ? power_near_root(squares, depth)
                                                    : power_below_largest(target, depth);
      balances[row].scale = scale[0];
      inverses[row - first] = inverse_or_zero(scale);
      if (++at.pixel == left.line_length) at = {.line = at.line + 1};
    }
    for (int64_t row = first; row < end; ++row) {
      balances[row].excess =
          scale_row(output.data + row * output.stride, depth, inverses[row - first]);
    }
  }
}

}  // namespace keener::kernels::KEENER_ISA
