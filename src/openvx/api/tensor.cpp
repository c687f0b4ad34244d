// The functions on tensors.
#include "openvx/api/boundary.h"

using namespace keener::vx;

namespace {

std::shared_ptr<ObjectArray> images_over(Tensor& tensor, const vx_rectangle_t& rectangle,
                                         vx_size count, vx_size jump, vx_df_image code) {
  const Format& format = Format::of(code);
  require(tensor.form().is_complete(), VX_ERROR_INVALID_PARAMETERS, "the tensor has no size yet");
  require(tensor.dims().size() == 3 && format.planes.size() == 1 &&
              std::cmp_equal(format.planes[0].pixel_bytes, tensor.item_bytes()),
          VX_ERROR_INVALID_PARAMETERS,
          "the tensor must have three dimensions, and items of the size of a pixel");
  require(count > 0 && count <= most_items && (jump > 0 || count == 1), VX_ERROR_INVALID_PARAMETERS,
          "there are from 1 to {} images, each of another slice", most_items);
  std::vector<std::shared_ptr<Data>> images;
  for (vx_size index = 0; index < count; ++index) {
    const vx_size slice = checked_bytes(index, jump);
    const std::array<vx_size, 3> start{rectangle.start_x, rectangle.start_y, slice};
    const std::array<vx_size, 3> end{rectangle.end_x, rectangle.end_y, slice + 1};
    const std::shared_ptr<Tensor> view = tensor.part(3, start.data(), end.data());
    images.push_back(Image::over(*view, view->patch(3, nullptr, nullptr), code));
  }
  return ObjectArray::of(std::move(images));
}

}  // namespace

vx_tensor vxCreateTensor(vx_context context, vx_size number_of_dims, const vx_size* dims,
                         vx_enum data_type, vx_int8 fixed_point_position) {
  return create_data<vx_tensor>(context, [&] {
    return Form::of_tensor({given(dims), number_of_dims}, data_type, fixed_point_position);
  });
}

vx_tensor vxCreateVirtualTensor(vx_graph graph, vx_size number_of_dims, const vx_size* dims,
                                vx_enum data_type, vx_int8 fixed_point_position) {
  return create_data<vx_tensor>(graph, [&] {
    static constexpr std::array<vx_size, most_axes> unknown{};
    return Form::of_tensor({dims != nullptr ? dims : unknown.data(), number_of_dims}, data_type,
                           fixed_point_position);
  });
}

vx_tensor vxCreateTensorFromView(vx_tensor tensor, vx_size number_of_dims,
                                 const vx_size* view_start, const vx_size* view_end) {
  return hand_out<vx_tensor, Tensor>(tensor, [&](Tensor& whole) {
    return whole.part(number_of_dims, given(view_start), given(view_end));
  });
}

vx_object_array vxCreateImageObjectArrayFromTensor(vx_tensor tensor, const vx_rectangle_t* rect,
                                                   vx_size array_size, vx_size jump,
                                                   vx_df_image image_format) {
  return hand_out<vx_object_array, Tensor>(tensor, [&](Tensor& whole) {
    return images_over(whole, *given(rect), array_size, jump, image_format);
  });
}

vx_tensor vxCreateTensorFromHandle(vx_context context, vx_size number_of_dims, const vx_size* dims,
                                   vx_enum data_type, vx_int8 fixed_point_position,
                                   const vx_size* stride, void* ptr, vx_enum memory_type) {
  return hand_out<vx_tensor, Context>(context, [&](Context& owner) {
    const Form form =
        Form::of_tensor({given(dims), number_of_dims}, data_type, fixed_point_position);
    return Tensor::from_handle(owner, form, given(stride), ptr, memory_type);
  });
}

vx_status vxSwapTensorHandle(vx_tensor tensor, void* new_ptr, void** prev_ptr) {
  return on<Tensor>(tensor, [&](Tensor& subject) {
    void* const previous = subject.swap_handle(new_ptr);
    if (prev_ptr != nullptr) *prev_ptr = previous;
  });
}

vx_status vxQueryTensor(vx_tensor tensor, vx_enum attribute, void* ptr, vx_size size) {
  return query<Tensor>(tensor, {attribute, ptr, size});
}

vx_status vxReleaseTensor(vx_tensor* tensor) { return release<Tensor>(tensor); }

vx_status vxCopyTensorPatch(vx_tensor tensor, vx_size number_of_dims, const vx_size* view_start,
                            const vx_size* view_end, const vx_size* user_stride, void* user_ptr,
                            vx_enum usage, vx_enum user_memory_type) {
  return on<Tensor>(tensor, [&](const Tensor& subject) {
    subject.require_access(usage);
    subject.copy(subject.patch(number_of_dims, view_start, view_end), user_ptr,
                 {given(user_stride), number_of_dims}, usage, user_memory_type);
  });
}

vx_status vxMapTensorPatch(vx_tensor tensor, vx_size number_of_dims, const vx_size* view_start,
                           const vx_size* view_end, vx_map_id* map_id, vx_size* stride, void** ptr,
                           vx_enum usage, vx_enum mem_type) {
  return on<Tensor>(tensor, [&](Tensor& subject) {
    subject.require_access(usage);
    const Patch patch = subject.patch(number_of_dims, view_start, view_end);
    std::ranges::copy(subject.strides(), given(stride));
    subject.map(patch, usage, mem_type, {map_id, ptr});
  });
}

vx_status vxUnmapTensorPatch(vx_tensor tensor, vx_map_id map_id) {
  return unmap<Tensor>(tensor, map_id);
}
