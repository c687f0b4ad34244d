#include "openvx/nodes/neural/dots.h"

#include "openvx/pixels/common.h"

namespace keener::kernels::KEENER_ISA {
namespace {

/// So many products of bytes fit in 31 bits.
constexpr int64_t longest_run = 1 << 15;

template <typename T, typename Sum>
void dots(const T* row, const int16_t* columns, int64_t depth, int64_t* sums) {
  for (int column = 0; column < vx::dot_columns; ++column) sums[column] = 0;
  for (int64_t begin = 0; begin < depth; begin += longest_run) {
    const int64_t end = least(begin + longest_run, depth);
    Sum run[vx::dot_columns] = {};
    for (int64_t index = begin; index < end; ++index) {
      for (int column = 0; column < vx::dot_columns; ++column) {
        run[column] += row[index] * columns[column * depth + index];
      }
    }
    for (int column = 0; column < vx::dot_columns; ++column) sums[column] += run[column];
  }
}

constexpr vx::DotLoops<uint8_t> unsigned_dots{dots<uint8_t, int32_t>};
constexpr vx::DotLoops<std::int8_t> signed_dots{dots<std::int8_t, int32_t>};
constexpr vx::DotLoops<int16_t> wide_dots{dots<int16_t, int64_t>};

}  // namespace
}  // namespace keener::kernels::KEENER_ISA

KEENER_EXPORT_LOOPS(DotLoops<std::uint8_t>, unsigned_dots)
KEENER_EXPORT_LOOPS(DotLoops<std::int8_t>, signed_dots)
KEENER_EXPORT_LOOPS(DotLoops<std::int16_t>, wide_dots)
