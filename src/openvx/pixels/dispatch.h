// The other files of this folder are compiled once for each instruction set, under the rules of
// simd/vector.h. Each exports a table of functions on rows, by specialising loops_for.
#pragma once

#include <cstdint>

namespace keener::vx {

using std::int16_t;
using std::int32_t;
using std::int64_t;
using std::uint16_t;
using std::uint32_t;
using std::uint8_t;

enum class Isa { portable, avx2, avx512, neon };

/// The engine's choice, and so within KEENER_ISA's cap.
Isa chosen_isa();

template <typename Table, Isa isa>
const Table& loops_for();

template <typename Table>
const Table& loops() {
  switch (chosen_isa()) {
#if defined(__x86_64__)
    case Isa::avx2: return loops_for<Table, Isa::avx2>();
    case Isa::avx512: return loops_for<Table, Isa::avx512>();
#elif defined(__aarch64__)
    case Isa::neon: return loops_for<Table, Isa::neon>();
#endif
    default: return loops_for<Table, Isa::portable>();
  }
}

}  // namespace keener::vx

/// Outside any namespace: exports kernels::KEENER_ISA::`table` as this set's vx::`Table`.
#define KEENER_EXPORT_LOOPS(Table, table)                                   \
  template <>                                                               \
  const keener::vx::Table&                                                  \
  keener::vx::loops_for<keener::vx::Table, keener::vx::Isa::KEENER_ISA>() { \
    return keener::kernels::KEENER_ISA::table;                              \
  }
