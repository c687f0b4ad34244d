// The functions on scalars, thresholds and arrays.
#include "openvx/api/boundary.h"

using namespace keener::vx;

namespace {

Form threshold_form(vx_enum type, vx_df_image input, vx_df_image output) {
  return {.kind = VX_TYPE_THRESHOLD, .item_type = type, .format = input, .output_format = output};
}

struct ThresholdValue {
  Threshold::Part part;
  vx_pixel_value_t* user;
};

/// `type` is the only one that has these parts, or VX_TYPE_INVALID for any.
vx_status copy_threshold(vx_threshold handle, vx_enum type,
                         std::initializer_list<ThresholdValue> values, vx_enum usage,
                         vx_enum memory_type) {
  return on<Threshold>(handle, [&](const Threshold& threshold) {
    require(type == VX_TYPE_INVALID || type == threshold.form().item_type, VX_ERROR_NOT_COMPATIBLE,
            "a binary threshold has a value, and one of the other type has a range");
    for (const ThresholdValue& value : values) given(value.user);
    for (const auto& [part, user] : values) {
      threshold.copy(threshold.patch(part), user, {}, usage, memory_type);
    }
  });
}

}  // namespace

vx_scalar vxCreateScalar(vx_context context, vx_enum data_type, const void* ptr) {
  return hand_out<vx_scalar, Context>(context, [&](Context& owner) {
    return Scalar::of(owner, data_type, ptr, owner.size_of(data_type));
  });
}

vx_scalar vxCreateScalarWithSize(vx_context context, vx_enum data_type, const void* ptr,
                                 vx_size size) {
  return hand_out<vx_scalar, Context>(
      context, [&](Context& owner) { return Scalar::of(owner, data_type, ptr, size); });
}

vx_scalar vxCreateVirtualScalar(vx_graph graph, vx_enum data_type) {
  return create_like<vx_scalar>(graph, {.kind = VX_TYPE_SCALAR, .item_type = data_type});
}

vx_status vxQueryScalar(vx_scalar scalar, vx_enum attribute, void* ptr, vx_size size) {
  return query<Scalar>(scalar, {attribute, ptr, size});
}

vx_status vxCopyScalar(vx_scalar scalar, void* user_ptr, vx_enum usage, vx_enum user_mem_type) {
  return copy_whole<Scalar>(scalar, user_ptr, usage, user_mem_type);
}

vx_status vxCopyScalarWithSize(vx_scalar scalar, vx_size size, void* user_ptr, vx_enum usage,
                               vx_enum user_mem_type) {
  return on<Scalar>(scalar, [&](const Scalar& subject) {
    subject.require_size(size);
    subject.copy(subject.whole(), user_ptr, {}, usage, user_mem_type);
  });
}

vx_status vxReleaseScalar(vx_scalar* scalar) { return release<Scalar>(scalar); }

vx_threshold vxCreateThresholdForImage(vx_context context, vx_enum thresh_type,
                                       vx_df_image input_format, vx_df_image output_format) {
  return create_like<vx_threshold>(context,
                                   threshold_form(thresh_type, input_format, output_format));
}

vx_threshold vxCreateVirtualThresholdForImage(vx_graph graph, vx_enum thresh_type,
                                              vx_df_image input_format, vx_df_image output_format) {
  return create_like<vx_threshold>(graph, threshold_form(thresh_type, input_format, output_format));
}

vx_status vxQueryThreshold(vx_threshold thresh, vx_enum attribute, void* ptr, vx_size size) {
  return query<Threshold>(thresh, {attribute, ptr, size});
}

vx_status vxSetThresholdAttribute(vx_threshold thresh, vx_enum attribute, const void* ptr,
                                  vx_size size) {
  return set<Threshold>(thresh, {attribute, ptr, size});
}

vx_status vxCopyThresholdValue(vx_threshold thresh, vx_pixel_value_t* value_ptr, vx_enum usage,
                               vx_enum user_mem_type) {
  return copy_threshold(thresh, VX_THRESHOLD_TYPE_BINARY, {{Threshold::Part::lower, value_ptr}},
                        usage, user_mem_type);
}

vx_status vxCopyThresholdRange(vx_threshold thresh, vx_pixel_value_t* lower_value_ptr,
                               vx_pixel_value_t* upper_value_ptr, vx_enum usage,
                               vx_enum user_mem_type) {
  return copy_threshold(
      thresh, VX_THRESHOLD_TYPE_RANGE,
      {{Threshold::Part::lower, lower_value_ptr}, {Threshold::Part::upper, upper_value_ptr}}, usage,
      user_mem_type);
}

vx_status vxCopyThresholdOutput(vx_threshold thresh, vx_pixel_value_t* true_value_ptr,
                                vx_pixel_value_t* false_value_ptr, vx_enum usage,
                                vx_enum user_mem_type) {
  return copy_threshold(thresh, VX_TYPE_INVALID,
                        {{Threshold::Part::when_true, true_value_ptr},
                         {Threshold::Part::when_false, false_value_ptr}},
                        usage, user_mem_type);
}

vx_status vxReleaseThreshold(vx_threshold* thresh) { return release<Threshold>(thresh); }

vx_array vxCreateArray(vx_context context, vx_enum item_type, vx_size capacity) {
  return create_like<vx_array>(context, {VX_TYPE_ARRAY, item_type, capacity});
}

vx_array vxCreateVirtualArray(vx_graph graph, vx_enum item_type, vx_size capacity) {
  return create_like<vx_array>(graph, {VX_TYPE_ARRAY, item_type, capacity});
}

vx_status vxQueryArray(vx_array arr, vx_enum attribute, void* ptr, vx_size size) {
  return query<Array>(arr, {attribute, ptr, size});
}

vx_status vxAddArrayItems(vx_array arr, vx_size count, const void* ptr, vx_size stride) {
  return on<Array>(arr, [&](Array& subject) { subject.append(count, ptr, stride); });
}

vx_status vxTruncateArray(vx_array arr, vx_size new_num_items) {
  return on<Array>(arr, [&](Array& subject) { subject.truncate(new_num_items); });
}

vx_status vxCopyArrayRange(vx_array array, vx_size range_start, vx_size range_end,
                           vx_size user_stride, void* user_ptr, vx_enum usage,
                           vx_enum user_mem_type) {
  return on<Array>(array, [&](const Array& subject) {
    subject.copy(subject.patch(range_start, range_end), user_ptr, {&user_stride, 1}, usage,
                 user_mem_type);
  });
}

vx_status vxMapArrayRange(vx_array array, vx_size range_start, vx_size range_end, vx_map_id* map_id,
                          vx_size* stride, void** ptr, vx_enum usage, vx_enum mem_type,
                          vx_uint32 /*flags*/) {
  return on<Array>(array, [&](Array& subject) {
    const Patch patch = subject.patch(range_start, range_end);
    *given(stride) = patch.item_bytes;
    subject.map(patch, usage, mem_type, {map_id, ptr});
  });
}

vx_status vxUnmapArrayRange(vx_array array, vx_map_id map_id) {
  return unmap<Array>(array, map_id);
}

vx_status vxReleaseArray(vx_array* arr) { return release<Array>(arr); }
