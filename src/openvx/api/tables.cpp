// The functions on matrices, convolutions, look-up tables, distributions and remaps.
#include "openvx/api/boundary.h"

using namespace keener::vx;

namespace {

Form matrix_form(vx_enum type, vx_size columns, vx_size rows) {
  return {.kind = VX_TYPE_MATRIX, .item_type = type, .columns = columns, .rows = rows};
}

Form convolution_form(vx_size columns, vx_size rows) {
  return {.kind = VX_TYPE_CONVOLUTION, .columns = columns, .rows = rows};
}

Form distribution_form(vx_size bins, vx_int32 offset, vx_uint32 range) {
  return {.kind = VX_TYPE_DISTRIBUTION, .count = bins, .offset = offset, .range = range};
}

Form remap_form(vx_uint32 source_width, vx_uint32 source_height, vx_uint32 width,
                vx_uint32 height) {
  return {.kind = VX_TYPE_REMAP,
          .width = width,
          .height = height,
          .source_width = source_width,
          .source_height = source_height};
}

template <typename T>
vx_status map_whole(const void* handle, vx_enum usage, vx_enum memory_type, Data::Mapped mapped) {
  return on<T>(handle, [&](T& data) { data.map(data.whole(), usage, memory_type, mapped); });
}

}  // namespace

vx_matrix vxCreateMatrix(vx_context c, vx_enum data_type, vx_size columns, vx_size rows) {
  return create_like<vx_matrix>(c, matrix_form(data_type, columns, rows));
}

vx_matrix vxCreateVirtualMatrix(vx_graph graph, vx_enum data_type, vx_size columns, vx_size rows) {
  return create_like<vx_matrix>(graph, matrix_form(data_type, columns, rows));
}

vx_matrix vxCreateMatrixFromPattern(vx_context context, vx_enum pattern, vx_size columns,
                                    vx_size rows) {
  return vxCreateMatrixFromPatternAndOrigin(context, pattern, columns, rows, columns / 2, rows / 2);
}

vx_matrix vxCreateMatrixFromPatternAndOrigin(vx_context context, vx_enum pattern, vx_size columns,
                                             vx_size rows, vx_size origin_col, vx_size origin_row) {
  return hand_out<vx_matrix, Context>(context, [&](Context& owner) {
    auto matrix = make<Matrix>({owner}, matrix_form(VX_TYPE_UINT8, columns, rows));
    matrix->draw(pattern, origin_col, origin_row);
    return matrix;
  });
}

vx_status vxQueryMatrix(vx_matrix mat, vx_enum attribute, void* ptr, vx_size size) {
  return query<Matrix>(mat, {attribute, ptr, size});
}

vx_status vxCopyMatrix(vx_matrix matrix, void* user_ptr, vx_enum usage, vx_enum user_mem_type) {
  return copy_whole<Matrix>(matrix, user_ptr, usage, user_mem_type);
}

vx_status vxReleaseMatrix(vx_matrix* mat) { return release<Matrix>(mat); }

vx_convolution vxCreateConvolution(vx_context context, vx_size columns, vx_size rows) {
  return create_like<vx_convolution>(context, convolution_form(columns, rows));
}

vx_convolution vxCreateVirtualConvolution(vx_graph graph, vx_size columns, vx_size rows) {
  return create_like<vx_convolution>(graph, convolution_form(columns, rows));
}

vx_status vxQueryConvolution(vx_convolution conv, vx_enum attribute, void* ptr, vx_size size) {
  return query<Convolution>(conv, {attribute, ptr, size});
}

vx_status vxSetConvolutionAttribute(vx_convolution conv, vx_enum attribute, const void* ptr,
                                    vx_size size) {
  return set<Convolution>(conv, {attribute, ptr, size});
}

vx_status vxCopyConvolutionCoefficients(vx_convolution conv, void* user_ptr, vx_enum usage,
                                        vx_enum user_mem_type) {
  return copy_whole<Convolution>(conv, user_ptr, usage, user_mem_type);
}

vx_status vxReleaseConvolution(vx_convolution* conv) { return release<Convolution>(conv); }

vx_lut vxCreateLUT(vx_context context, vx_enum data_type, vx_size count) {
  return create_like<vx_lut>(context, {VX_TYPE_LUT, data_type, count});
}

vx_lut vxCreateVirtualLUT(vx_graph graph, vx_enum data_type, vx_size count) {
  return create_like<vx_lut>(graph, {VX_TYPE_LUT, data_type, count});
}

vx_status vxQueryLUT(vx_lut lut, vx_enum attribute, void* ptr, vx_size size) {
  return query<Lut>(lut, {attribute, ptr, size});
}

vx_status vxCopyLUT(vx_lut lut, void* user_ptr, vx_enum usage, vx_enum user_mem_type) {
  return copy_whole<Lut>(lut, user_ptr, usage, user_mem_type);
}

vx_status vxMapLUT(vx_lut lut, vx_map_id* map_id, void** ptr, vx_enum usage, vx_enum mem_type,
                   vx_bitfield /*flags*/) {
  return map_whole<Lut>(lut, usage, mem_type, {map_id, ptr});
}

vx_status vxUnmapLUT(vx_lut lut, vx_map_id map_id) { return unmap<Lut>(lut, map_id); }

vx_status vxReleaseLUT(vx_lut* lut) { return release<Lut>(lut); }

vx_distribution vxCreateDistribution(vx_context context, vx_size numBins, vx_int32 offset,
                                     vx_uint32 range) {
  return create_like<vx_distribution>(context, distribution_form(numBins, offset, range));
}

vx_distribution vxCreateVirtualDistribution(vx_graph graph, vx_size numBins, vx_int32 offset,
                                            vx_uint32 range) {
  return create_like<vx_distribution>(graph, distribution_form(numBins, offset, range));
}

vx_status vxQueryDistribution(vx_distribution distribution, vx_enum attribute, void* ptr,
                              vx_size size) {
  return query<Distribution>(distribution, {attribute, ptr, size});
}

vx_status vxCopyDistribution(vx_distribution distribution, void* user_ptr, vx_enum usage,
                             vx_enum user_mem_type) {
  return copy_whole<Distribution>(distribution, user_ptr, usage, user_mem_type);
}

vx_status vxMapDistribution(vx_distribution distribution, vx_map_id* map_id, void** ptr,
                            vx_enum usage, vx_enum mem_type, vx_bitfield /*flags*/) {
  return map_whole<Distribution>(distribution, usage, mem_type, {map_id, ptr});
}

vx_status vxUnmapDistribution(vx_distribution distribution, vx_map_id map_id) {
  return unmap<Distribution>(distribution, map_id);
}

vx_status vxReleaseDistribution(vx_distribution* distribution) {
  return release<Distribution>(distribution);
}

vx_remap vxCreateRemap(vx_context context, vx_uint32 src_width, vx_uint32 src_height,
                       vx_uint32 dst_width, vx_uint32 dst_height) {
  return create_like<vx_remap>(context, remap_form(src_width, src_height, dst_width, dst_height));
}

vx_remap vxCreateVirtualRemap(vx_graph graph, vx_uint32 src_width, vx_uint32 src_height,
                              vx_uint32 dst_width, vx_uint32 dst_height) {
  return create_like<vx_remap>(graph, remap_form(src_width, src_height, dst_width, dst_height));
}

vx_status vxQueryRemap(vx_remap table, vx_enum attribute, void* ptr, vx_size size) {
  return query<Remap>(table, {attribute, ptr, size});
}

vx_status vxCopyRemapPatch(vx_remap remap, const vx_rectangle_t* rect, vx_size user_stride_y,
                           void* user_ptr, vx_enum user_coordinate_type, vx_enum usage,
                           vx_enum user_mem_type) {
  return on<Remap>(remap, [&](const Remap& subject) {
    const std::array strides{sizeof(vx_coordinates2df_t), user_stride_y};
    subject.copy(subject.patch(*given(rect), user_coordinate_type), user_ptr, strides, usage,
                 user_mem_type);
  });
}

vx_status vxMapRemapPatch(vx_remap remap, const vx_rectangle_t* rect, vx_map_id* map_id,
                          vx_size* stride_y, void** ptr, vx_enum coordinate_type, vx_enum usage,
                          vx_enum mem_type) {
  return on<Remap>(remap, [&](Remap& subject) {
    const Patch patch = subject.patch(*given(rect), coordinate_type);
    *given(stride_y) = patch.axes[1].stride;
    subject.map(patch, usage, mem_type, {map_id, ptr});
  });
}

vx_status vxUnmapRemapPatch(vx_remap remap, vx_map_id map_id) {
  return unmap<Remap>(remap, map_id);
}

vx_status vxReleaseRemap(vx_remap* table) { return release<Remap>(table); }
