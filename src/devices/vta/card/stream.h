// A program's instructions, checked, and in an order that its tokens allow.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "devices/vta/isa.h"

namespace keener::vta {

inline constexpr int64_t most_instructions = 1 << 20;

/// How many instructions of each module.
using Progress = PerModule<int>;

struct Turn {
  /// Its place in the program.
  int index = 0;
  Module module = load_module;
  /// What tokens, and its own module's order, guarantee to be done when it starts.
  Progress after{};
};

/// Throws if the buffer ends before that row.
void require_row(Buffer buffer, int64_t row);

class Stream {
 public:
  /// Throws on all that is wrong whatever the memory holds: a bad field, a transfer that leaves a
  /// buffer or the `memory_bytes`, a deadlock, or a missing FINISH.
  Stream(std::span<const uint8_t> code, int64_t memory_bytes);

  /// As near to the program's order as can be.
  [[nodiscard]] const std::vector<Turn>& turns() const { return turns_; }
  [[nodiscard]] const Instruction& operator[](const Turn& turn) const {
    return instructions_[turn.index];
  }
  /// The indices of a module's instructions.
  [[nodiscard]] const std::vector<int>& share_of(int module) const { return shares_.at(module); }

  /// Such as "instruction 7 (FINISH)".
  [[nodiscard]] std::string describe(int index) const;

  /// Throws if hardware would report the end too early, or keep a token for the next program.
  void require_clean_end() const;

 private:
  void admit(const Instruction& instruction, int64_t memory_bytes);
  void order();

  std::vector<Instruction> instructions_;
  PerModule<std::vector<int>> shares_;
  std::vector<Turn> turns_;
  /// Negative if there is none.
  int finish_ = -1;
  int pusher_of_spare_token_ = -1;
};

}  // namespace keener::vta
