#include "devices/vta/card/card.h"

#include "base/memory.h"
#include "devices/vta/card/core.h"
#include "devices/vta/card/program_log.h"
#include "devices/vta/card/race_check.h"

namespace keener::vta {

Card::Card(const CardSettings& settings, const kernels::Kernels& kernels)
    : settings_(settings),
      kernels_(kernels),
      memory_(std::static_pointer_cast<uint8_t>(allocate_pages(settings.memory_bytes))),
      seats_(settings.cores),
      timeline_(settings.speeds.bytes_per_cycle()) {}

std::span<uint8_t> Card::memory(int64_t address, int64_t bytes) const {
  const int64_t size = settings_.memory_bytes;
  if (address < 0 || bytes < 0 || address >= size || bytes > size - address) {
    fail(ErrorKind::invalid_input, "{} bytes at {:#x} do not lie in the card's memory of {:#x}",
         bytes, address, size);
  }
  return {memory_.get() + address, static_cast<std::size_t>(bytes)};
}

std::span<const uint8_t> Card::code(int64_t address, int64_t instructions) const {
  if (instructions < 1 || instructions > most_instructions) {
    fail(ErrorKind::invalid_input, "a program has from 1 to {} instructions, and not {}",
         most_instructions, instructions);
  }
  return memory(address, instructions * instruction_bytes);
}

Cycles Card::run(int64_t address, int64_t instructions) {
  const Stream stream(code(address, instructions), settings_.memory_bytes);
  const int core = take_core(std::make_shared<const Tasks>(
      tasks_of(stream, settings_.speeds.units, memory_.get(), settings_.cycle_limit)));
  const int64_t start = trace_now();
  try {
    execute(stream);
  } catch (...) {
    free_core(core);
    throw;
  }
  const Cycles cycles = await_cycles(core);
  log_program(cycles, start);
  free_core(core);
  return cycles;
}

int Card::take_core(std::shared_ptr<const Tasks> tasks) {
  std::unique_lock lock(mutex_);
  const int64_t ticket = tickets_given_++;
  const auto free_seat = [&] { return std::ranges::find(seats_, false, &Seat::is_taken); };
  line_moved_.wait(lock, [&] { return ticket == tickets_served_ && free_seat() != seats_.end(); });
  ++tickets_served_;
  line_moved_.notify_all();
  const int core = static_cast<int>(free_seat() - seats_.begin());
  timeline_.start(core, std::move(tasks));
  seats_[core].is_taken = true;
  return core;
}

void Card::execute(const Stream& stream) const {
  Core core(kernels_, memory_.get());
  std::optional<RaceCheck> check;
  if (settings_.checks_races) check.emplace(stream);
  for (const Turn& turn : stream.turns()) {
    if (is_shut_down_) fail(ErrorKind::cancelled, "the card is shutting down");
    with_context([&] { return stream.describe(turn.index); },
                 [&] {
                   core.execute(stream[turn]);
                   if (check) check->inspect(turn, core.micro_ops());
                 });
  }
}

Cycles Card::await_cycles(int core) {
  const std::scoped_lock lock(mutex_);
  const std::optional<Cycles>& own = seats_[core].cycles;
  while (!own) {
    const Cycles ended = timeline_.run_to_next_end();
    seats_[ended.core].cycles = ended;
  }
  return *own;
}

void Card::free_core(int core) {
  const std::scoped_lock lock(mutex_);
  timeline_.drop(core);
  seats_[core] = {};
  line_moved_.notify_all();
}

}  // namespace keener::vta
