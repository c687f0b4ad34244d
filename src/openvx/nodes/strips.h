// How the kernels that take whole images share rows among a team.
#pragma once

#include <functional>
#include <utility>

#include "base/thread_pool.h"
#include "openvx/objects/image.h"

namespace keener::vx {

struct Strip {
  int64_t index;
  Range rows;
  /// This thread's own, on a cache line.
  std::uint8_t* scratch;
};

/// An area's rows, cut for a team. An empty area has no strips.
class Strips {
 public:
  Strips(Team& team, const Rectangle& area);

  [[nodiscard]] int64_t count() const { return count_; }
  [[nodiscard]] Range rows(int64_t index) const {
    return even_part(rows_.size(), count_, index).shifted(rows_.begin);
  }

  /// What `work` throws is thrown here, once all strips are done.
  void for_each(int64_t scratch_bytes, const std::function<void(const Strip&)>& work) const;

 private:
  Team& team_;
  Range rows_;
  int64_t count_ = 0;
};

/// Cuts scratch into rows of `width` items, each with a spare cache line on both sides.
class ScratchRows {
 public:
  ScratchRows(std::uint8_t* scratch, int64_t width) : next_(scratch), width_(width) {}

  template <typename T>
  static int64_t bytes(int64_t width) {
    return round_up(width * int64_t{sizeof(T)}, cache_line) + 2 * int64_t{cache_line};
  }

  template <typename T>
  T* take() {
    return reinterpret_cast<T*>(std::exchange(next_, next_ + bytes<T>(width_)) + cache_line);
  }
  [[nodiscard]] std::uint8_t* rest() const { return next_; }

 private:
  std::uint8_t* next_;
  int64_t width_;
};

}  // namespace keener::vx
