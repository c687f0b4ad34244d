// Aligned memory for tensors, packed weights and arenas.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace keener {

inline constexpr std::size_t cache_line = 64;

/// Physical memory and swap, or the cgroup's limit if that is less.
std::size_t installed_bytes();

/// While it lasts, this thread's requests for more than `bytes` at once are refused.
class AllocationLimit {
 public:
  explicit AllocationLimit(std::size_t bytes);
  AllocationLimit(const AllocationLimit&) = delete;
  AllocationLimit& operator=(const AllocationLimit&) = delete;
  ~AllocationLimit();

 private:
  std::size_t outer_;
};

[[noreturn]] void fail_on_memory_limit(std::size_t needed, std::size_t limit);

/// Unset memory that starts on a cache line, from the heap.
std::shared_ptr<void> allocate(std::size_t bytes);

/// Zeroed memory, straight from the system, which takes it back when it is freed.
std::shared_ptr<void> allocate_pages(std::size_t bytes);

/// Brings in pages that are about to be written, in one call and not one fault each.
void prefault(void* start, std::size_t bytes);

/// Lets go of the pages that hold part of a mapped file. They come back when they are next read.
void discard_pages(void* start, std::size_t bytes);

/// Lets the system move memory that is in use onto huge pages, in the background. Asking before
/// first use would be simpler, but virtual machines hand free huge pages back to their host, and
/// getting those again triples the time to a first answer.
void prefer_huge_pages(void* start, std::size_t bytes);

/// Carves long-lived buffers, one after the other, out of shared runs of pages. A run goes back to
/// the system with the last buffer in it.
class SlabAllocator {
 public:
  /// Zeroed, present, and on a cache line.
  std::shared_ptr<void> allocate(std::size_t bytes);

 private:
  std::shared_ptr<void> slab_;
  std::size_t capacity_ = 0;
  std::size_t used_ = 0;
};

/// Hands out large buffers again once their users have dropped them. The heap would give them back
/// to the system, and every use would begin by faulting their pages in.
class Recycler {
 public:
  /// Unset memory on a cache line. It holds on to the latest `keep` large buffers.
  std::shared_ptr<void> allocate(std::size_t bytes, std::size_t keep);

 private:
  struct Buffer {
    std::shared_ptr<void> memory;
    std::size_t bytes;
  };

  std::vector<Buffer> buffers_;
};

}  // namespace keener
