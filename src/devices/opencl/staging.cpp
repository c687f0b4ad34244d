#include "devices/opencl/staging.h"

#include <algorithm>
#include <cstring>

#include "base/arithmetic.h"

namespace keener::opencl {
namespace {

/// Below this, waking the threads takes longer than they save.
constexpr std::size_t least_staged_bytes = std::size_t{2} << 20;
/// Pinned memory cannot be swapped out, so a run holds a bounded amount.
constexpr std::size_t most_staged_bytes = std::size_t{256} << 20;
constexpr std::size_t most_areas = 4;
/// As many fill the bus.
constexpr int most_copiers = 6;

}  // namespace

Staging::Staging(std::shared_ptr<Context> context, int threads)
    : context_(std::move(context)), team_(std::min(threads, most_copiers)) {}

std::byte* Staging::take(std::size_t bytes) {
  if (context_->hardware().shares_host_memory || team_.capacity() == 1 ||
      bytes < least_staged_bytes || bytes > most_staged_bytes || taken_ == most_areas) {
    return nullptr;
  }
  if (taken_ == areas_.size()) areas_.emplace_back();
  Area& area = areas_[taken_];
  if (area.bytes < bytes) {
    area = {};
    area = {context_->pin(bytes), bytes};
  }
  ++taken_;
  return static_cast<std::byte*>(area.start.get());
}

void Staging::copy(const void* source, void* target, std::size_t bytes) {
  constexpr std::size_t task_bytes = std::size_t{128} << 10;
  const Team::Lease lease(team_, ThreadPool::of_process());
  team_.for_each(ceil_div(static_cast<int64_t>(bytes), task_bytes), [&](int64_t task) {
    const std::size_t first = task * task_bytes;
    std::memcpy(static_cast<std::byte*>(target) + first,
                static_cast<const std::byte*>(source) + first, std::min(task_bytes, bytes - first));
  });
}

}  // namespace keener::opencl
