// The functions on pyramids, object arrays and delays.
#include "openvx/api/boundary.h"

using namespace keener::vx;

namespace {

Form pyramid_form(vx_size levels, vx_float32 scale, Form base) {
  base.kind = VX_TYPE_PYRAMID;
  base.count = levels;
  base.scale = scale;
  return base;
}

std::shared_ptr<Data> item_at(const Data& container, int64_t index) {
  const auto& items = container.items();
  require(index >= 0 && index < std::ssize(items), VX_ERROR_INVALID_PARAMETERS,
          "{} of {} has no item {}", kind_name(container.type()), items.size(), index);
  return items[index];
}

}  // namespace

vx_pyramid vxCreatePyramid(vx_context context, vx_size levels, vx_float32 scale, vx_uint32 width,
                           vx_uint32 height, vx_df_image format) {
  return create_like<vx_pyramid>(
      context, pyramid_form(levels, scale, Form::of_image(width, height, format)));
}

vx_pyramid vxCreateVirtualPyramid(vx_graph graph, vx_size levels, vx_float32 scale, vx_uint32 width,
                                  vx_uint32 height, vx_df_image format) {
  return create_like<vx_pyramid>(
      graph, pyramid_form(levels, scale, Form::of_image(width, height, format)));
}

vx_status vxQueryPyramid(vx_pyramid pyr, vx_enum attribute, void* ptr, vx_size size) {
  return query<Pyramid>(pyr, {attribute, ptr, size});
}

vx_image vxGetPyramidLevel(vx_pyramid pyr, vx_uint32 index) {
  return hand_out<vx_image, Pyramid>(pyr, [&](const Data& owner) { return item_at(owner, index); });
}

vx_status vxReleasePyramid(vx_pyramid* pyr) { return release<Pyramid>(pyr); }

vx_object_array vxCreateObjectArray(vx_context context, vx_reference exemplar, vx_size count) {
  return create_data<vx_object_array>(context, [&] {
    return container_form(VX_TYPE_OBJECT_ARRAY, object<Data>(exemplar).form(), count);
  });
}

vx_object_array vxCreateVirtualObjectArray(vx_graph graph, vx_reference exemplar, vx_size count) {
  return create_data<vx_object_array>(graph, [&] {
    return container_form(VX_TYPE_OBJECT_ARRAY, object<Data>(exemplar).form(), count);
  });
}

vx_status vxQueryObjectArray(vx_object_array arr, vx_enum attribute, void* ptr, vx_size size) {
  return query<ObjectArray>(arr, {attribute, ptr, size});
}

vx_reference vxGetObjectArrayItem(vx_object_array arr, vx_uint32 index) {
  return hand_out<vx_reference, ObjectArray>(
      arr, [&](const Data& owner) { return item_at(owner, index); });
}

vx_status vxReleaseObjectArray(vx_object_array* arr) { return release<ObjectArray>(arr); }

vx_delay vxCreateDelay(vx_context context, vx_reference exemplar, vx_size num_slots) {
  return hand_out<vx_delay, Context>(context, [&](Context& owner) {
    return make<Delay>({owner},
                       container_form(VX_TYPE_DELAY, object<Data>(exemplar).form(), num_slots));
  });
}

vx_status vxQueryDelay(vx_delay delay, vx_enum attribute, void* ptr, vx_size size) {
  return query<Delay>(delay, {attribute, ptr, size});
}

vx_reference vxGetReferenceFromDelay(vx_delay delay, vx_int32 index) {
  try {
    return item_at(object<Delay>(delay), -int64_t{index})->handle();
  } catch (...) {
    return report_failure_as_object(delay);
  }
}

vx_status vxAgeDelay(vx_delay delay) { return on<Delay>(delay, &Delay::age); }

vx_status vxReleaseDelay(vx_delay* delay) { return release<Delay>(delay); }
