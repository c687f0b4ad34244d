#include "devices/vta/card/race_check.h"

#include "base/arithmetic.h"
#include "devices/vta/card/footprint.h"

namespace keener::vta {
namespace {

constexpr int64_t page_bytes = 4096;
/// The least that a STORE writes.
constexpr int64_t grain_bytes = facts_of(Buffer::outputs).bytes;

/// Calls `visit(page, bytes)` for each piece of the transfer, with the bytes counted in the page.
void for_each_page(const Transfer& transfer, const auto& visit) {
  if (transfer.x_size == 0) return;
  for (int64_t y = 0; y < transfer.y_size; ++y) {
    const int64_t begin = transfer.address(y);
    const int64_t end = begin + transfer.line_bytes();
    for (int64_t page = begin / page_bytes; page * page_bytes < end; ++page) {
      const Range bytes = Range{begin, end}.shifted(-page * page_bytes);
      visit(page, Range{std::max<int64_t>(bytes.begin, 0), std::min(bytes.end, page_bytes)});
    }
  }
}

}  // namespace

RaceCheck::RaceCheck(const Stream& stream) : stream_(stream), hazards_(core_rows) {
  stream.require_clean_end();
  for (const Turn& turn : stream.turns()) {
    if (turn.module != store_module) continue;
    for_each_page(stream[turn].transfer, [&](int64_t page, Range /*bytes*/) {
      pages_.try_emplace(page);
      if (std::ssize(pages_) * page_bytes <= most_checked_bytes) return;
      fail(ErrorKind::invalid_input, "races are checked in programs that store to {} MiB at most",
           most_checked_bytes >> 20);
    });
  }
  for (auto& [page, first_row] : pages_) first_row = hazards_.add_rows(page_bytes / grain_bytes);
}

void RaceCheck::touch_memory(const Instruction& instruction) {
  const Access access = instruction.opcode == Opcode::store ? Access::write : Access::read;
  for_each_page(instruction.transfer, [&](int64_t page, Range bytes) {
    const auto found = pages_.find(page);
    if (found == pages_.end()) return;
    for (int64_t grain = bytes.begin / grain_bytes; grain * grain_bytes < bytes.end; ++grain) {
      hazards_.touch(found->second + grain, access);
    }
  });
}

void RaceCheck::inspect(const Turn& turn, std::span<const MicroOp> micro_ops) {
  hazards_.begin_task(turn.module);
  touch_rows(stream_[turn], micro_ops, hazards_);
  touch_memory(stream_[turn]);
  for (int other = 0; other < module_count; ++other) {
    const int needed = hazards_.needed_of(other);
    if (needed <= turn.after[other]) continue;
    fail(ErrorKind::invalid_input, "a race: it shares data with {}, and no token orders the two",
         stream_.describe(stream_.share_of(other)[needed - 1]));
  }
}

}  // namespace keener::vta
