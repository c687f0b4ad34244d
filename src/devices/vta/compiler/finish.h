// Real scales, as a few steps of an ALU that has only 32-bit integers.
#pragma once

#include <vector>

#include "devices/vta/compiler/ending.h"
#include "devices/vta/isa.h"

namespace keener::vta {

/// One number for each output channel.
using Channels = std::vector<std::int32_t>;

/// What the accumulators start as, and what is done to them once the sums are in.
struct Finish {
  /// Two bounds, a shift, two multipliers, an offset and two more bounds; then three for a
  /// residual.
  static constexpr int64_t most_constants = 11;

  struct Line {
    enum class Source { immediate, constant, residual };

    Operation operation = Operation::add;
    Source source = Source::immediate;
    /// The immediate, or the index of the constant.
    int value = 0;
    /// It works on the residual, and not on the sums.
    bool is_for_residual = false;
  };

  Channels start;
  std::vector<Channels> constants;
  std::vector<Line> lines;
};

/// An output channel's real value is (the GEMM's sum + offset) * scale + bias.
struct SumMeaning {
  int64_t offset = 0;
  double scale = 0;
  double bias = 0;
  /// No input takes the first factor further from 0.
  int64_t reach = 0;
};

/// Its results are those of exact arithmetic, unless that lands within about 0.0001 of a half.
/// Halves round up.
Finish finish_sums(std::span<const SumMeaning> channels, const Ending& ending);

/// For accumulators that hold bytes of this coding.
Finish finish_bytes(const Coding& input, int64_t channels, const Ending& ending);

}  // namespace keener::vta
