#include "base/memory.h"

#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "base/arithmetic.h"
#include "base/cgroup.h"
#include "base/error.h"

namespace keener {
namespace {

constexpr std::size_t slab_bytes = std::size_t{32} << 20;

[[noreturn]] void fail_to_allocate(std::size_t bytes) {
  fail(ErrorKind::out_of_memory, "there is not enough memory for {} bytes", bytes);
}

thread_local std::size_t allocation_limit = SIZE_MAX;

/// An overcommitting system grants what it does not have, and kills the process later.
void require_plausible(std::size_t bytes) {
  if (bytes > installed_bytes()) fail_to_allocate(bytes);
  if (bytes > allocation_limit) fail_on_memory_limit(bytes, allocation_limit);
}

/// Only advice: where the system does not know it, everything still works.
void advise(void* start, std::size_t bytes, int advice) {
  static const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t into_page = reinterpret_cast<std::uintptr_t>(start) % page;
  madvise(static_cast<std::byte*>(start) - into_page, into_page + bytes, advice);
}

}  // namespace

std::size_t installed_bytes() {
  static const std::size_t installed = [] {
    struct sysinfo info{};
    const std::size_t machine =
        sysinfo(&info) == 0 ? (info.totalram + info.totalswap) * info.mem_unit : SIZE_MAX / 2;
    return std::min(machine, cgroup_memory("/").value_or(machine));
  }();
  return installed;
}

AllocationLimit::AllocationLimit(std::size_t bytes)
    : outer_(std::exchange(allocation_limit, bytes)) {}

AllocationLimit::~AllocationLimit() { allocation_limit = outer_; }

void fail_on_memory_limit(std::size_t needed, std::size_t limit) {
  fail(ErrorKind::out_of_memory,
       "there is not enough memory: the run needs at least {} bytes, and the limit is {}", needed,
       limit);
}

std::shared_ptr<void> allocate(std::size_t bytes) {
  require_plausible(bytes);
  // glibc's aligned allocation cannot reuse a freed block of the same size, so a loop of them grows
  // the heap.
  std::size_t space = bytes + cache_line;
  void* const block = std::malloc(space);
  if (block == nullptr) fail_to_allocate(bytes);
  void* start = block;
  std::align(cache_line, bytes, start, space);
  return {start, [block](void*) { std::free(block); }};
}

std::shared_ptr<void> allocate_pages(std::size_t bytes) {
  require_plausible(bytes);
  bytes = std::max<std::size_t>(bytes, 1);
  void* mapping = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) fail_to_allocate(bytes);
  return {mapping, [bytes](void* start) { munmap(start, bytes); }};
}

void prefault(void* start, std::size_t bytes) { advise(start, bytes, MADV_POPULATE_WRITE); }

void discard_pages(void* start, std::size_t bytes) { advise(start, bytes, MADV_DONTNEED); }

void prefer_huge_pages(void* start, std::size_t bytes) { advise(start, bytes, MADV_HUGEPAGE); }

std::shared_ptr<void> Recycler::allocate(std::size_t bytes, std::size_t keep) {
  constexpr std::size_t large = std::size_t{128} << 10;
  if (bytes < large) return keener::allocate(bytes);
  for (const Buffer& buffer : buffers_) {
    if (buffer.bytes != bytes || buffer.memory.use_count() > 1) continue;
    // The last user may have been on another thread.
    std::atomic_thread_fence(std::memory_order_acquire);
    return buffer.memory;
  }
  while (!buffers_.empty() && buffers_.size() >= keep) buffers_.erase(buffers_.begin());
  return buffers_.emplace_back(Buffer{keener::allocate(bytes), bytes}).memory;
}

std::shared_ptr<void> SlabAllocator::allocate(std::size_t bytes) {
  bytes = round_up(static_cast<int64_t>(bytes), cache_line);
  if (!slab_ || bytes > capacity_ - used_) {
    // Untouched pages cost nothing, so the end of a slab is no loss.
    capacity_ = std::max(bytes, slab_bytes);
    slab_ = allocate_pages(capacity_);
    used_ = 0;
  }
  std::byte* start = static_cast<std::byte*>(slab_.get()) + used_;
  used_ += bytes;
  prefault(start, bytes);
  prefer_huge_pages(start, bytes);
  return {slab_, start};
}

}  // namespace keener
