// Schedules for matrix products, which MatMul, convolutions and attention share.
#pragma once

#include <vector>

#include "devices/cpu/machine.h"
#include "runtime/workload.h"

namespace keener::cpu {

struct ProductSize {
  /// How many such products there are.
  int64_t count = 1;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t depth = 0;
  /// Rows are split in multiples of this, such as a line of an image, where a block holds one.
  int64_t row_unit = 1;
};

/// The register tile for so many columns. It ignores the rows, so that plans for other input sizes
/// share the packed weights.
Schedule guess_tile(const Machine& machine, int64_t columns);

/// `base`, and then that with each register tile that the machine has for its algorithm.
std::vector<Schedule> with_each_tile(const Machine& machine, const Schedule& base);

/// For `direct` or `winograd4`: those, and the same for its paired form if the product suits that.
/// No guess is paired: only timing tells whether this CPU gains, and the error is of another kind.
std::vector<Schedule> with_each_tile_and_pairs(const Machine& machine, const Schedule& base,
                                               const ProductSize& size);

/// Sets the blocks of rows, at most `most_rows` each, and of columns, to feed every thread.
void share_among_threads(Schedule& schedule, const Machine& machine, const ProductSize& size,
                         int64_t most_rows);

Schedule guess_product(const Machine& machine, const ProductSize& size);

/// Whether this many floats of weights stay in the second cache from one block of rows to the next,
/// so that a product does better to fetch the next block's inputs.
bool stays_cached(const Machine& machine, int64_t weights);

/// At least this many floats, in an odd number of cache lines. Rows that lie so far apart and are
/// walked through together keep out of each other's sets.
int64_t spread_stride(int64_t floats);

kernels::Tiling tiling_of(const Schedule& schedule);

}  // namespace keener::cpu
