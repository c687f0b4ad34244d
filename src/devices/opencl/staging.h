// Host memory that a GPU reaches by itself, for large tensors on their way to it and back.
#pragma once

#include <memory>
#include <vector>

#include "base/thread_pool.h"
#include "devices/opencl/context.h"

namespace keener::opencl {

/// A driver copies other memory to such pinned memory first, on one thread, and that takes several
/// times as long as the bus does. This has several threads do the copy.
class Staging {
 public:
  Staging(std::shared_ptr<Context> context, int threads);

  /// Memory that is the caller's until `release`. Null if a transfer of this size gains nothing.
  std::byte* take(std::size_t bytes);
  /// Pieces that are large enough to share among the threads, while the last is on the bus.
  static constexpr std::size_t piece_bytes = std::size_t{8} << 20;
  void copy(const void* source, void* target, std::size_t bytes);
  /// For when the device has finished with all that was taken.
  void release() noexcept { taken_ = 0; }

 private:
  struct Area {
    std::shared_ptr<void> start;
    std::size_t bytes = 0;
  };

  std::shared_ptr<Context> context_;
  Team team_;
  std::vector<Area> areas_;
  std::size_t taken_ = 0;
};

}  // namespace keener::opencl
