// Writes a Routine, and works out its tokens and its loads of micro-ops.
#pragma once

#include <map>

#include "devices/vta/card/hazards.h"
#include "devices/vta/compiler/routine.h"

namespace keener::vta {

/// Each buffer is used as two halves: one module fills or empties one while another works on the
/// other. All the rows that one operand of an instruction touches must lie in one half.
constexpr int64_t half_of(Buffer buffer) { return facts_of(buffer).rows / 2; }

/// Rows in the card's memory: lines of pixels of `blocks` neighbours. In a buffer they are dense.
struct Patch {
  struct Axis {
    int64_t count = 1;
    int64_t stride = 0;
  };

  Base base = input_base;
  int64_t start = 0;
  Axis lines;
  Axis pixels;
  int64_t blocks = 1;
};

class Assembler {
 public:
  Assembler();

  /// A STORE if the buffer is `outputs`, and otherwise a LOAD; or several.
  void transfer(Buffer buffer, int64_t row, const Patch& patch);
  /// It sets the sweep's range of micro-ops.
  void sweep(Opcode opcode, Sweep sweep, const std::vector<MicroOp>& micro_ops);

  Routine finish(Workspace& workspace, std::shared_ptr<Region> constants) &&;

 private:
  struct Use {
    Buffer buffer;
    int64_t row;
    Access access;
  };

  /// One list of micro-ops.
  struct Stored {
    int64_t in_memory = 0;
    /// Where it was last loaded, as a count of all the rows that had been by then.
    int64_t loaded_at = -1;
  };

  void transfer_lines(Buffer buffer, int64_t row, Base base, int64_t start, Patch::Axis lines,
                      int64_t width);
  /// Returns the row of the first.
  int load_micro_ops(const std::vector<MicroOp>& micro_ops);
  void add(Routine::Line line, std::initializer_list<Use> uses);

  Routine routine_;
  Hazards hazards_;
  /// For each module: its lines, and how many of each other module's it has waited for.
  PerModule<std::vector<std::size_t>> lines_of_;
  PerModule<Progress> awaited_{};

  std::vector<uint8_t> micro_op_code_;
  std::map<std::vector<uint8_t>, Stored> stored_;
  int64_t micro_ops_loaded_ = 0;
};

}  // namespace keener::vta
