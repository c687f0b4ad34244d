// The rows of a core's buffers that an instruction reads and writes.
#pragma once

#include "devices/vta/card/hazards.h"

namespace keener::vta {

/// What Hazards needs for all of them.
inline constexpr int64_t core_rows =
    facts_of(Buffer::micro_ops).rows + facts_of(Buffer::weights).rows +
    facts_of(Buffer::inputs).rows + facts_of(Buffer::accumulators).rows;

/// `micro_ops` is the whole buffer. Rows past the end of one wrap round.
void touch_rows(const Instruction& instruction, std::span<const MicroOp> micro_ops,
                Hazards& hazards);

}  // namespace keener::vta
