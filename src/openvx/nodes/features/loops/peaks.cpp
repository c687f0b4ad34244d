#include "openvx/nodes/features/loops.h"
#include "openvx/pixels/binomial.h"

namespace keener::kernels::KEENER_ISA {
namespace {

template <typename Score>
void mark_all(const Score* const* rows, int64_t count, Score floor, uint8_t* __restrict marks) {
  const Score* const middle = rows[1];
  for (int64_t x = 0; x < count; ++x) marks[x] = middle[x] > floor;
}

template <typename Score>
void mark_peaks(const Score* const* rows, int64_t count, Score floor, uint8_t* __restrict marks) {
  const RowsAround<Score, 1> around(rows);
  for (int64_t x = 0; x < count; ++x) {
    const auto highest_in = [&](const Score* row) {
      return most(most(row[x - 1], row[x]), row[x + 1]);
    };
    const Score earlier = most(highest_in(around[-1]), around[0][x - 1]);
    const Score later = most(highest_in(around[1]), around[0][x + 1]);
    marks[x] = (around[0][x] >= earlier) & (around[0][x] > most(later, floor));
  }
}

int64_t list_marks(uint8_t* marks, int64_t count, uint16_t* indices) {
  using std::uint64_t;
  constexpr int64_t group = 64;
  // Multiplying by this moves the low bits of eight bytes into the top byte.
  constexpr uint64_t gather = 0x0102040810204080;
  __builtin_memset(marks + count, 0, group);
  int64_t listed = 0;
  for (int64_t first = 0; first < count; first += group) {
    uint64_t bits = 0;
    KEENER_UNROLL
    for (int offset = 0; offset < group; offset += 8) {
      bits |= load_as<uint64_t>(marks + first + offset) * gather >> 56 << offset;
    }
    for (; bits != 0; bits &= bits - 1) indices[listed++] = first + __builtin_ctzll(bits);
  }
  return listed;
}

constexpr vx::MarkLoops mark_loops{list_marks};
template <typename Score>
constexpr vx::PeakLoops<Score> peak_loops{mark_all<Score>, mark_peaks<Score>};

}  // namespace
}  // namespace keener::kernels::KEENER_ISA

KEENER_EXPORT_LOOPS(MarkLoops, mark_loops)
KEENER_EXPORT_LOOPS(PeakLoops<std::uint8_t>, peak_loops<std::uint8_t>)
KEENER_EXPORT_LOOPS(PeakLoops<float>, peak_loops<float>)
