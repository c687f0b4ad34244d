// The planner's record of memory: which buffers exist, and which steps use them on which side.
#pragma once

#include <memory>
#include <vector>

#include "runtime/arena.h"
#include "runtime/plan.h"

namespace keener {

/// Where a value's elements lie.
struct Place {
  /// Negative until it has one.
  int buffer = -1;
  DataType type = DataType::undefined;
  Layout layout;

  explicit operator bool() const { return buffer >= 0; }
  [[nodiscard]] Place viewed_as(Layout view) const { return {buffer, type, std::move(view)}; }
};

/// A buffer takes memory on each side where a step uses it, with the same layout on both.
class Buffers {
 public:
  /// `memory` is null for a device that works in the host's. `ports` is the side of the caller's
  /// inputs and outputs.
  Buffers(DeviceMemory* memory, Side ports) : memory_(memory), ports_(ports) {}

  /// `layout` is dense in some order, or padded to `alignment`.
  Place add_temporary(DataType type, Layout layout, int64_t alignment = 1);
  Place add_input(std::size_t index, const SizedValue& value);
  /// For a constant, or a value that planning has computed.
  Place add_constant(const SizedValue& value);

  /// Makes the caller's output the buffer of `place`, if that is all of a temporary, row-major.
  bool move_to_output(const Place& place, std::size_t index);

  /// Null unless `place` is all of one of the model's constants, with its axes in any order.
  [[nodiscard]] std::shared_ptr<Constant> constant_at(const Place& place) const;

  /// Whether something of its buffer has been written that only the other side has.
  [[nodiscard]] bool is_stale(const Place& place, Side side) const;
  /// All of its buffer, which is about to be brought up to date on both sides.
  Place refresh(const Place& place);
  void note_write(const Place& place, Side side);

  /// Notes that the step uses `place`. The address is provisional until `assign_addresses`.
  Address use(const Place& place, std::size_t step, Side side);
  /// Lays out the arenas, gathers the constants in use, and completes every operand's address.
  void assign_addresses(Plan& plan) const;

 private:
  struct Twin {
    Address address{Address::Space::arena};
    /// Its `first` is negative while no step uses it.
    Lifetime life{.first = -1};
    bool is_stale = false;
  };

  struct Buffer {
    DataType type;
    int64_t elements = 0;
    const SizedValue* value = nullptr;
    PerSide<Twin> twins;
  };

  Place add(DataType type, Layout layout, const SizedValue* value);
  [[nodiscard]] bool is_whole(const Place& place) const;
  [[nodiscard]] int64_t bytes_of(int64_t elements, DataType type, Side side) const;
  /// Adds it to the plan's, and returns its index there.
  std::size_t gather_constant(const SizedValue& value, Side side, Plan& plan) const;
  void assign_addresses(Plan& plan, Side side) const;

  DeviceMemory* memory_;
  Side ports_;
  std::vector<Buffer> buffers_;
};

}  // namespace keener
