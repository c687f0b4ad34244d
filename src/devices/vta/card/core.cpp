#include "devices/vta/card/core.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "devices/vta/card/stream.h"

namespace keener::vta {
namespace {

using std::uint32_t;

constexpr int64_t pairs = kernels::vta_pairs;

/// Fills the rectangle, `row_size` elements to a row. `read(bytes, row)` converts one row.
template <int64_t row_size, typename Element, typename Read>
void fill_rectangle(const Transfer& transfer, const uint8_t* memory, Element* buffer,
                    const Read& read) {
  Element* const start = buffer + transfer.sram_base * row_size;
  if (transfer.rows() > int64_t{transfer.y_size} * transfer.x_size) {
    std::fill_n(start, transfer.rows() * row_size, Element{});
  }
  const int64_t row_bytes = facts_of(transfer.buffer).bytes;
  for (int64_t y = 0; y < transfer.y_size; ++y) {
    const uint8_t* const line = memory + transfer.address(y);
    const int64_t first =
        (transfer.y_pad.before + y) * transfer.padded_width() + transfer.x_pad.before;
    for (int64_t x = 0; x < transfer.x_size; ++x) {
      read(line + x * row_bytes, start + (first + x) * row_size);
    }
  }
}

/// Through local arrays, which the compiler knows to overlap nothing, and so vectorises.
template <typename Wide>
void widen_row(const uint8_t* bytes, uint32_t* row) {
  std::array<std::int8_t, lanes> narrow;
  std::array<Wide, lanes> wide;
  std::memcpy(narrow.data(), bytes, sizeof(narrow));
  std::ranges::copy(narrow, wide.begin());
  std::memcpy(row, wide.data(), sizeof(wide));
}

void read_weights(const uint8_t* bytes, uint32_t* row) {
  for (int64_t lane = 0; lane < lanes; ++lane) {
    std::array<uint32_t, pairs> own;
    widen_row<std::int16_t>(bytes + lane * lanes, own.data());
    for (int64_t pair = 0; pair < pairs; ++pair) row[pair * lanes + lane] = own[pair];
  }
}

}  // namespace

void load_micro_ops(const Transfer& transfer, const uint8_t* memory, std::span<MicroOp> buffer) {
  fill_rectangle<1>(transfer, memory, buffer.data(),
                    [](const uint8_t* bytes, MicroOp* row) { *row = decode_micro_op(bytes); });
}

Core::Core(const kernels::Kernels& kernels, uint8_t* memory)
    : kernels_(kernels),
      memory_(memory),
      micro_ops_(facts_of(Buffer::micro_ops).rows),
      weights_(facts_of(Buffer::weights).rows * pairs * lanes),
      inputs_(facts_of(Buffer::inputs).rows * pairs),
      accumulators_(facts_of(Buffer::accumulators).rows * lanes) {}

void Core::execute(const Instruction& instruction) {
  if (instruction.transfer.rows() == 0 && instruction.sweep.steps() == 0) return;
  switch (instruction.opcode) {
    case Opcode::load: return load(instruction.transfer);
    case Opcode::store: return store(instruction.transfer);
    case Opcode::gemm: return multiply(instruction.sweep);
    default: return combine(instruction.sweep);
  }
}

void Core::load(const Transfer& transfer) {
  switch (transfer.buffer) {
    case Buffer::micro_ops: return load_micro_ops(transfer, memory_, micro_ops_);
    case Buffer::weights:
      return fill_rectangle<pairs * lanes>(transfer, memory_, weights_.data(), read_weights);
    case Buffer::inputs:
      return fill_rectangle<pairs>(transfer, memory_, inputs_.data(), widen_row<std::int16_t>);
    case Buffer::accumulator_bytes:
      return fill_rectangle<lanes>(transfer, memory_, accumulators_.data(),
                                   widen_row<std::int32_t>);
    default:
      return fill_rectangle<lanes>(transfer, memory_, accumulators_.data(),
                                   [](const uint8_t* bytes, uint32_t* row) {
                                     std::memcpy(row, bytes, lanes * sizeof(*row));
                                   });
  }
}

void Core::store(const Transfer& transfer) {
  const uint32_t* row = accumulators_.data() + transfer.sram_base * lanes;
  for (int64_t y = 0; y < transfer.y_size; ++y) {
    uint8_t* const line = memory_ + transfer.address(y);
    for (int64_t x = 0; x < transfer.x_size; ++x, row += lanes) {
      std::array<uint8_t, lanes> low_bytes;
      std::copy_n(row, lanes, low_bytes.begin());
      std::memcpy(line + x * lanes, low_bytes.data(), lanes);
    }
  }
}

kernels::VtaSteps Core::steps_of(const Sweep& sweep) {
  require_rows(sweep, &MicroOp::target, Buffer::accumulators);
  return {&micro_ops_[sweep.first_micro_op], sweep.micro_op_count(), sweep.outer, sweep.inner,
          accumulators_.data()};
}

void Core::require_rows(const Sweep& sweep, int MicroOp::* index, Buffer buffer) const {
  const auto own = micro_ops().subspan(sweep.first_micro_op, sweep.micro_op_count());
  const int last = std::ranges::max(own, {}, index).*index +
                   (sweep.outer.count - 1) * sweep.outer.factors.*index +
                   (sweep.inner.count - 1) * sweep.inner.factors.*index;
  require_row(buffer, last);
}

void Core::multiply(const Sweep& sweep) {
  kernels::VtaSteps steps = steps_of(sweep);
  if (sweep.resets) {
    // The kernel would still work out where each source is, and these need not exist.
    steps.outer.factors.source = steps.inner.factors.source = 0;
    kernels_.vta_combine({steps, Operation::multiply, /*uses_immediate=*/true, /*immediate=*/0});
    return;
  }
  require_rows(sweep, &MicroOp::source, Buffer::inputs);
  require_rows(sweep, &MicroOp::weights, Buffer::weights);
  kernels_.vta_multiply({steps, inputs_.data(), weights_.data()});
}

void Core::combine(const Sweep& sweep) {
  // Even beside an immediate, as in the reference simulator.
  require_rows(sweep, &MicroOp::source, Buffer::accumulators);
  if (kernels_.vta_combine(
          {steps_of(sweep), sweep.operation, sweep.uses_immediate, sweep.immediate})) {
    return;
  }
  fail(ErrorKind::invalid_input, "it shifts by more than {} bits", kernels::vta_longest_shift);
}

}  // namespace keener::vta
