#include "openvx/objects/patch.h"

#include "openvx/objects/opencl.h"

namespace keener::vx {
namespace {

/// Along one axis of a copy.
struct Strides {
  vx_size size;
  vx_size from;
  vx_size to;
};

/// Rows of adjacent bytes, and the axes along which such sheets repeat.
struct Route {
  vx_size row_bytes;
  Strides rows;
  std::vector<Strides> outer;
};

Route route_of(const Patch& patch, std::span<const vx_size> user_strides, bool to_user) {
  Route route{.row_bytes = patch.item_bytes};
  vx_size user_span = patch.item_bytes;
  for (vx_size axis = 0; axis < patch.axes.size(); ++axis) {
    const auto [size, own] = patch.axes[axis];
    const vx_size user = user_strides[axis];
    if (size == 1) continue;
    require(user >= user_span, VX_ERROR_INVALID_PARAMETERS,
            "the stride of dimension {} is {} bytes, but must be at least {}", axis, user,
            user_span);
    user_span += checked_bytes(size - 1, user);
    if (route.outer.empty() && own == route.row_bytes && user == route.row_bytes) {
      route.row_bytes *= size;
    } else {
      route.outer.push_back({size, to_user ? own : user, to_user ? user : own});
    }
  }
  route.rows = {1, route.row_bytes, route.row_bytes};
  if (!route.outer.empty()) {
    route.rows = route.outer.front();
    route.outer.erase(route.outer.begin());
  }
  return route;
}

template <typename Visit>
void for_each_sheet(std::span<const Strides> outer, vx_size from, vx_size to, const Visit& visit) {
  if (outer.empty()) return visit(from, to);
  const Strides& last = outer.back();
  for (vx_size index = 0; index < last.size; ++index) {
    for_each_sheet(outer.first(outer.size() - 1), from + index * last.from, to + index * last.to,
                   visit);
  }
}

void copy_on_host(const Route& route, const std::uint8_t* source, std::uint8_t* target) {
  for_each_sheet(route.outer, 0, 0, [&](vx_size from, vx_size to) {
    for (vx_size row = 0; row < route.rows.size; ++row) {
      std::memmove(target + to + row * route.rows.to, source + from + row * route.rows.from,
                   route.row_bytes);
    }
  });
}

struct Place {
  cl_mem buffer;
  vx_size offset;
};

void copy_on_device(const Route& route, cl_command_queue queue, Place source, Place target) {
  for_each_sheet(route.outer, source.offset, target.offset, [&](vx_size from, vx_size to) {
    using Triple = std::array<std::size_t, 3>;
    const Triple from_origin{from % route.rows.from, from / route.rows.from, 0};
    const Triple to_origin{to % route.rows.to, to / route.rows.to, 0};
    const Triple region{route.row_bytes, route.rows.size, 1};
    opencl::check(opencl::library().clEnqueueCopyBufferRect(
                      queue, source.buffer, target.buffer, from_origin.data(), to_origin.data(),
                      region.data(), route.rows.from, 0, route.rows.to, 0, 0, nullptr, nullptr),
                  "copy between buffers");
  });
}

bool is_on_device(vx_enum memory_type) {
  require(memory_type == VX_MEMORY_TYPE_HOST || memory_type == VX_MEMORY_TYPE_OPENCL_BUFFER,
          VX_ERROR_INVALID_PARAMETERS, "{:#x} is not a type of memory", memory_type);
  return memory_type == VX_MEMORY_TYPE_OPENCL_BUFFER;
}

}  // namespace

vx_size Patch::span_bytes() const {
  vx_size bytes = item_bytes;
  for (const auto& [size, stride] : axes) {
    bytes = checked_bytes(1, bytes + checked_bytes(size - 1, stride));
  }
  return bytes;
}

void Patch::copy(void* user, std::span<const vx_size> user_strides, vx_enum usage,
                 vx_enum memory_type) const {
  require(usage == VX_READ_ONLY || usage == VX_WRITE_ONLY, VX_ERROR_INVALID_PARAMETERS,
          "a copy is either VX_READ_ONLY or VX_WRITE_ONLY");
  const bool to_user = usage == VX_READ_ONLY;
  const Route route = route_of(*this, user_strides, to_user);
  if (is_on_device(memory_type)) {
    const Place other{static_cast<cl_mem>(given(user)), 0};
    const Place own{block->device(usage), offset};
    copy_on_device(route, block->context().opencl().queue.get(), to_user ? own : other,
                   to_user ? other : own);
  } else {
    auto* const other = static_cast<std::uint8_t*>(given(user));
    std::uint8_t* const own = block->host(usage) + offset;
    copy_on_host(route, to_user ? own : other, to_user ? other : own);
  }
}

Mapping::Mapping(Patch patch, vx_enum usage, vx_enum memory_type)
    : patch_(std::move(patch)), usage_(usage) {
  require(usage == VX_READ_ONLY || usage == VX_WRITE_ONLY || usage == VX_READ_AND_WRITE,
          VX_ERROR_INVALID_PARAMETERS, "{:#x} is not a usage", usage);
  Block& block = *patch_.block;
  if (!is_on_device(memory_type)) {
    address_ = block.host(usage) + patch_.offset;
  } else if (patch_.offset == 0) {
    address_ = block.device(usage);
  } else {
    part_ = opencl::create("make a buffer", opencl::library().clCreateBuffer,
                           block.context().opencl().context.get(), CL_MEM_READ_WRITE,
                           patch_.span_bytes(), nullptr);
    address_ = part_.get();
    copy_part(VX_READ_ONLY);
  }
}

void Mapping::commit() const {
  if (part_ && usage_ != VX_READ_ONLY) copy_part(VX_WRITE_ONLY);
}

void Mapping::copy_part(vx_enum direction) const {
  std::vector<vx_size> strides;
  for (const Patch::Axis& axis : patch_.axes) strides.push_back(axis.stride);
  patch_.copy(part_.get(), strides, direction, VX_MEMORY_TYPE_OPENCL_BUFFER);
}

}  // namespace keener::vx
