// The functions on images.
#include "openvx/api/boundary.h"

using namespace keener::vx;

namespace {

std::uint8_t* pixel_address(void* first, vx_uint32 column, vx_uint32 row,
                            const vx_imagepatch_addressing_t& layout) {
  return static_cast<std::uint8_t*>(first) + int64_t{layout.stride_y} * row +
         int64_t{layout.stride_x} * column;
}

/// In a subsampled plane, coordinates still count the pixels of the first.
vx_uint32 in_plane(vx_uint32 coordinate, vx_uint32 scale) {
  return vx_uint64{coordinate} * scale / VX_SCALE_UNITY;
}

}  // namespace

vx_image vxCreateImage(vx_context context, vx_uint32 width, vx_uint32 height, vx_df_image color) {
  return create_like<vx_image>(context, Form::of_image(width, height, color));
}

vx_image vxCreateVirtualImage(vx_graph graph, vx_uint32 width, vx_uint32 height,
                              vx_df_image color) {
  return create_like<vx_image>(graph, Form::of_image(width, height, color));
}

vx_image vxCreateUniformImage(vx_context context, vx_uint32 width, vx_uint32 height,
                              vx_df_image color, const vx_pixel_value_t* value) {
  return hand_out<vx_image, Context>(context, [&](Context& owner) {
    auto image = make<Image>({owner}, Form::of_image(width, height, color));
    image->make_uniform(*given(value));
    return image;
  });
}

vx_image vxCreateImageFromROI(vx_image img, const vx_rectangle_t* rect) {
  return hand_out<vx_image, Image>(img, [&](Image& whole) { return whole.part(*given(rect)); });
}

vx_image vxCreateImageFromChannel(vx_image img, vx_enum channel) {
  return hand_out<vx_image, Image>(img, [&](Image& whole) { return whole.channel(channel); });
}

vx_image vxCreateImageFromHandle(vx_context context, vx_df_image color,
                                 const vx_imagepatch_addressing_t addrs[], void* const ptrs[],
                                 vx_enum memory_type) {
  return hand_out<vx_image, Context>(context, [&](Context& owner) {
    return Image::from_handle(owner, color, given(addrs), given(ptrs), memory_type);
  });
}

vx_status vxSwapImageHandle(vx_image image, void* const new_ptrs[], void* prev_ptrs[],
                            vx_size num_planes) {
  return on<Image>(image,
                   [&](Image& subject) { subject.swap_handles(new_ptrs, prev_ptrs, num_planes); });
}

vx_status vxQueryImage(vx_image image, vx_enum attribute, void* ptr, vx_size size) {
  return query<Image>(image, {attribute, ptr, size});
}

vx_status vxSetImageAttribute(vx_image image, vx_enum attribute, const void* ptr, vx_size size) {
  return set<Image>(image, {attribute, ptr, size});
}

vx_status vxGetValidRegionImage(vx_image image, vx_rectangle_t* rect) {
  return on<Image>(image, [&](const Image& subject) { *given(rect) = subject.valid().to_vx(); });
}

vx_status vxSetImageValidRectangle(vx_image image, const vx_rectangle_t* rect) {
  return on<Image>(image, [&](Image& subject) {
    const Rectangle all = subject.bounds();
    if (rect == nullptr) return subject.set_valid(all);
    require(rect->start_x <= rect->end_x && rect->end_x <= all.x.end &&
                rect->start_y <= rect->end_y && rect->end_y <= all.y.end,
            VX_ERROR_INVALID_PARAMETERS, "the rectangle is not within {}x{}", all.x.end, all.y.end);
    subject.set_valid({{rect->start_x, rect->end_x}, {rect->start_y, rect->end_y}});
  });
}

vx_status vxReleaseImage(vx_image* image) { return release<Image>(image); }

vx_status vxSetImagePixelValues(vx_image image, const vx_pixel_value_t* pixel_value) {
  return on<Image>(image, [&](Image& subject) { subject.fill(*given(pixel_value)); });
}

vx_status vxCopyImagePatch(vx_image image, const vx_rectangle_t* image_rect,
                           vx_uint32 image_plane_index, const vx_imagepatch_addressing_t* user_addr,
                           void* user_ptr, vx_enum usage, vx_enum user_mem_type) {
  return on<Image>(image, [&](const Image& subject) {
    require(given(user_addr)->stride_x >= 0 && user_addr->stride_y >= 0,
            VX_ERROR_INVALID_PARAMETERS, "strides cannot be negative");
    const std::array strides{static_cast<vx_size>(user_addr->stride_x),
                             static_cast<vx_size>(user_addr->stride_y)};
    subject.copy(subject.patch(*given(image_rect), image_plane_index), user_ptr, strides, usage,
                 user_mem_type);
  });
}

vx_status vxMapImagePatch(vx_image image, const vx_rectangle_t* rect, vx_uint32 plane_index,
                          vx_map_id* map_id, vx_imagepatch_addressing_t* addr, void** ptr,
                          vx_enum usage, vx_enum mem_type, vx_uint32 /*flags*/) {
  return on<Image>(image, [&](Image& subject) {
    const Patch patch = subject.patch(*given(rect), plane_index);
    const vx_uint32 step = 1U << subject.format().planes[plane_index].shift;
    *given(addr) = {.dim_x = rect->end_x - rect->start_x,
                    .dim_y = rect->end_y - rect->start_y,
                    .stride_x = static_cast<vx_int32>(patch.axes[0].stride),
                    .stride_y = static_cast<vx_int32>(patch.axes[1].stride),
                    .scale_x = VX_SCALE_UNITY / step,
                    .scale_y = VX_SCALE_UNITY / step,
                    .step_x = step,
                    .step_y = static_cast<vx_uint16>(step),
                    .stride_x_bits = static_cast<vx_uint16>(8 * patch.axes[0].stride)};
    subject.map(patch, usage, mem_type, {map_id, ptr});
  });
}

vx_status vxUnmapImagePatch(vx_image image, vx_map_id map_id) {
  return unmap<Image>(image, map_id);
}

void* vxFormatImagePatchAddress1d(void* ptr, vx_uint32 index,
                                  const vx_imagepatch_addressing_t* addr) {
  if (addr == nullptr || addr->dim_x == 0) return nullptr;
  return vxFormatImagePatchAddress2d(ptr, index % addr->dim_x, index / addr->dim_x, addr);
}

void* vxFormatImagePatchAddress2d(void* ptr, vx_uint32 x, vx_uint32 y,
                                  const vx_imagepatch_addressing_t* addr) {
  if (ptr == nullptr || addr == nullptr || x >= addr->dim_x || y >= addr->dim_y) return nullptr;
  return pixel_address(ptr, in_plane(x, addr->scale_x), in_plane(y, addr->scale_y), *addr);
}
