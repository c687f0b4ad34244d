// Finding the compiled form of a register tile by its size.
#pragma once

#include "kernels/entries.h"

namespace keener::kernels::KEENER_ISA {

template <typename State>
struct TileTable {
  /// Runs so many tiles, one below the other.
  using Runner = void (*)(State&, int64_t);

  /// Every tile that fits the registers. `Kind` has `most_rows(vectors)`, and a Runner called
  /// `runner<rows, vectors>`.
  template <typename Kind, int vectors = max_tile_vectors>
  static constexpr TileTable of() {
    TileTable table{};
    if constexpr (vectors > 1) table = of<Kind, vectors - 1>();
    constexpr int most = Kind::most_rows(vectors);
    table.most_rows[vectors] = most;
    [&]<int... row>(std::integer_sequence<int, row...>) {
      ((table.by_vectors_and_rows[vectors][row + 1] = Kind::template runner<row + 1, vectors>),
       ...);
    }(std::make_integer_sequence<int, most>{});
    return table;
  }

  int most_rows[max_tile_vectors + 1];
  Runner by_vectors_and_rows[max_tile_vectors + 1][most_tile_rows(1) + 1];
};

}  // namespace keener::kernels::KEENER_ISA
