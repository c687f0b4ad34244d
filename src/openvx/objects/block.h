// The bytes of a data object. They may be on the host, in an OpenCL buffer or in both, and move
// only when the other side asks for them, so a chain of OpenCL kernels never waits for the host.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "openvx/objects/context.h"

struct _cl_mem;

namespace keener::vx {

/// Refuses a product that overflows.
vx_size checked_bytes(vx_size count, vx_size each);

class Block {
 public:
  struct Axis {
    vx_size size;
    /// In bytes.
    vx_size stride;
  };
  struct Items {
    vx_size bytes = 0;
    /// From the innermost.
    std::vector<Axis> axes;
  };

  /// Zeros, which take no memory until they are used.
  Block(Context& context, vx_size bytes);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block();

  /// Uses the application's memory of the given type from now on; null leaves none. Returns the
  /// memory that it used before, brought up to date.
  void* import(void* memory, vx_enum memory_type);
  /// The gaps between these are the application's, and what comes from the device leaves them be.
  void keep_to(Items items) { items_ = std::move(items); }
  /// For a virtual object: memory that others use at other times. Null gives it its own again.
  void borrow(std::shared_ptr<void> memory);

  /// `usage` is a vx_accessor_e.
  std::uint8_t* host(vx_enum usage);
  _cl_mem* device(vx_enum usage);
  /// Leaves imported memory as the only copy, since its owner may read or write it unannounced.
  void settle();

  [[nodiscard]] Context& context() const { return context_; }
  [[nodiscard]] vx_size size() const { return size_; }
  /// VX_MEMORY_TYPE_NONE unless it is imported.
  [[nodiscard]] vx_enum memory_type() const { return memory_type_; }

 private:
  void require_memory() const;
  void download();

  Context& context_;
  vx_size size_;
  Items items_;
  vx_enum memory_type_ = VX_MEMORY_TYPE_NONE;
  void* imported_ = nullptr;
  std::recursive_mutex mutex_;
  std::shared_ptr<void> host_;
  std::shared_ptr<_cl_mem> device_;
  bool is_host_stale_ = false;
  bool is_device_stale_ = true;
};

}  // namespace keener::vx
