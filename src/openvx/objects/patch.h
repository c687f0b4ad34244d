// A box of items in a Block: what every vxCopy and vxMap function works on.
#pragma once

#include <span>
#include <vector>

#include "openvx/objects/block.h"

namespace keener::vx {

struct Patch {
  using Axis = Block::Axis;

  std::shared_ptr<Block> block;
  vx_size offset = 0;
  vx_size item_bytes = 0;
  /// From the innermost. With none, the patch is one item.
  std::vector<Axis> axes;

  /// From its first byte to its last.
  [[nodiscard]] vx_size span_bytes() const;

  /// To or from the application's pointer or cl_mem, which has a stride for each axis.
  void copy(void* user, std::span<const vx_size> user_strides, vx_enum usage,
            vx_enum memory_type) const;
};

/// A patch that the application has in its hands. Its strides are the patch's.
class Mapping {
 public:
  Mapping(Patch patch, vx_enum usage, vx_enum memory_type);

  /// A pointer or a cl_mem.
  [[nodiscard]] void* address() const { return address_; }
  void commit() const;

 private:
  void copy_part(vx_enum direction) const;

  Patch patch_;
  vx_enum usage_;
  void* address_ = nullptr;
  /// A cl_mem cannot start at just any byte of another, so such a patch gets a copy.
  std::shared_ptr<_cl_mem> part_;
};

}  // namespace keener::vx
