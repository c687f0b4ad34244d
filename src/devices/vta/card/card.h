// A model of the VTA-NIC: cores that share one memory.
#pragma once

#include <atomic>
#include <condition_variable>
#include <optional>

#include "base/mutex.h"
#include "devices/vta/card/timeline.h"
#include "kernels/kernels.h"

namespace keener::vta {

/// What decides how long a program takes. The defaults are NTT's card's.
struct Speeds {
  double megahertz = 213;
  double gigabytes_per_second = 19.2;
  Units units = Units::serial;

  [[nodiscard]] double hertz() const { return megahertz * 1e6; }
  [[nodiscard]] double bytes_per_cycle() const { return gigabytes_per_second * 1e9 / hertz(); }
};

struct CardSettings {
  int cores = 8;
  Speeds speeds;
  int64_t memory_bytes = int64_t{1} << 30;
  /// For each module of one program.
  int64_t cycle_limit = 1'000'000'000;
  bool checks_races = false;
};

/// Thread-safe. Its clock moves only when a program ends, so programs contend for bandwidth if
/// they overlap on the host.
class Card {
 public:
  /// Its memory starts as zeros, and takes the host's only as it is used.
  Card(const CardSettings& settings, const kernels::Kernels& kernels);

  [[nodiscard]] const CardSettings& settings() const { return settings_; }

  /// These throw unless it is all there.
  [[nodiscard]] std::span<uint8_t> memory(int64_t address, int64_t bytes) const;
  [[nodiscard]] std::span<const uint8_t> code(int64_t address, int64_t instructions) const;

  /// On the calling thread, once a core is free and all earlier callers have had theirs. An error
  /// in the program names the instruction, and leaves the card as good as before.
  Cycles run(int64_t address, int64_t instructions);

  /// Makes present and later runs throw, at their next instruction.
  void shut_down() { is_shut_down_ = true; }

 private:
  struct Seat {
    bool is_taken = false;
    /// Set once the timeline has come to its program's end.
    std::optional<Cycles> cycles;
  };

  int take_core(std::shared_ptr<const Tasks> tasks);
  void execute(const Stream& stream) const;
  Cycles await_cycles(int core);
  void free_core(int core);

  CardSettings settings_;
  const kernels::Kernels& kernels_;
  std::shared_ptr<uint8_t> memory_;
  std::atomic<bool> is_shut_down_ = false;

  /// Guards the rest.
  Mutex mutex_;
  std::condition_variable_any line_moved_;
  int64_t tickets_given_ = 0;
  int64_t tickets_served_ = 0;
  std::vector<Seat> seats_;
  Timeline timeline_;
};

}  // namespace keener::vta
