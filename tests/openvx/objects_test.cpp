#include <array>

#include "openvx/support.h"

namespace keener::vx_test {
namespace {

using Objects = OpenVxTest;

TEST_F(Objects, LastUntilTheirLastReferenceGoes) {
  const auto living = [&] {
    return attribute<vx_uint32>(vxQueryContext, context, VX_CONTEXT_REFERENCES);
  };
  const vx_uint32 before = living();
  vx_image image = vxCreateImage(context, 4, 4, VX_DF_IMAGE_U8);
  vx_image same = image;
  vx_reference stale = ref(image);
  ASSERT_OK(vxRetainReference(ref(image)));
  EXPECT_EQ(attribute<vx_uint32>(vxQueryReference, stale, VX_REFERENCE_COUNT), 2);
  EXPECT_EQ(attribute<vx_enum>(vxQueryReference, stale, VX_REFERENCE_TYPE), VX_TYPE_IMAGE);
  ASSERT_OK(vxSetReferenceName(stale, "frame"));
  EXPECT_STREQ(attribute<const char*>(vxQueryReference, stale, VX_REFERENCE_NAME), "frame");
  ASSERT_OK(vxReleaseImage(&image));
  EXPECT_EQ(image, nullptr);
  EXPECT_EQ(living(), before + 1);
  ASSERT_OK(vxReleaseImage(&same));
  EXPECT_EQ(living(), before);
  EXPECT_EQ(vxReleaseReference(&stale), VX_ERROR_INVALID_REFERENCE);
}

TEST_F(Objects, BadHandlesAndArgumentsGetAStatus) {
  vx_uint32 value = 0;
  vx_image image = vxCreateImage(context, 4, 4, VX_DF_IMAGE_U8);
  for (void* wrong : std::array<void*, 3>{nullptr, &value, graph}) {
    EXPECT_EQ(vxQueryImage(static_cast<vx_image>(wrong), VX_IMAGE_WIDTH, &value, sizeof(value)),
              VX_ERROR_INVALID_REFERENCE);
    EXPECT_NE(status_of(vxNotNode(graph, static_cast<vx_image>(wrong), image)), VX_SUCCESS);
  }
  EXPECT_EQ(attribute<vx_uint32>(vxQueryGraph, graph, VX_GRAPH_NUMNODES), 0);
  EXPECT_EQ(vxQueryImage(image, VX_IMAGE_WIDTH, &value, 2), VX_ERROR_INVALID_PARAMETERS);
  EXPECT_EQ(vxQueryImage(image, VX_IMAGE_WIDTH, nullptr, 4), VX_ERROR_INVALID_PARAMETERS);
  EXPECT_EQ(vxQueryImage(image, VX_ARRAY_CAPACITY, &value, 4), VX_ERROR_NOT_SUPPORTED);
  EXPECT_EQ(vxReleaseImage(nullptr), VX_ERROR_INVALID_REFERENCE);
  EXPECT_EQ(vxUnmapImagePatch(image, 5), VX_ERROR_INVALID_PARAMETERS);
}

TEST_F(Objects, WhatIsTooLargeIsRefusedWithItsLimit) {
  EXPECT_EQ(status_of(vxCreateImage(context, 40000, 2, VX_DF_IMAGE_U8)),
            VX_ERROR_INVALID_DIMENSION);
  EXPECT_THAT(log(), HasSubstr("32768"));
  EXPECT_EQ(status_of(vxCreateImage(context, 32768, 32768, VX_DF_IMAGE_U32)),
            VX_ERROR_INVALID_DIMENSION);
  EXPECT_EQ(status_of(vxCreateArray(context, VX_TYPE_KEYPOINT, SIZE_MAX / 2)), VX_ERROR_NO_MEMORY);
  EXPECT_NE(status_of(tensor_of<float>({1U << 31, 1U << 31, 8}, VX_TYPE_FLOAT32, {})), VX_SUCCESS);
  EXPECT_NE(status_of(vxCreateConvolution(context, 17, 3)), VX_SUCCESS);
  EXPECT_NE(status_of(vxCreatePyramid(context, SIZE_MAX, 0.5, 8, 8, VX_DF_IMAGE_U8)), VX_SUCCESS);
  vx_reference exemplar = ref(scalar_of(VX_TYPE_INT32, 0));
  EXPECT_NE(status_of(vxCreateObjectArray(context, exemplar, SIZE_MAX / 2)), VX_SUCCESS);
  EXPECT_NE(status_of(vxCreateDelay(context, exemplar, SIZE_MAX / 2)), VX_SUCCESS);
}

TEST_F(Objects, TheLogTakesTheApplicationsEntriesUnlessItIsOff) {
  vxAddLogEntry(ref(graph), VX_FAILURE, "%d of %s", 3, "100%");
  ASSERT_OK(vxDirective(ref(context), VX_DIRECTIVE_DISABLE_LOGGING));
  vxAddLogEntry(ref(graph), VX_FAILURE, "unheard");
  EXPECT_EQ(log(), "3 of 100%\n");
}

TEST_F(Objects, TheContextListsItsKernels) {
  std::vector<vx_kernel_info_t> table(
      attribute<vx_uint32>(vxQueryContext, context, VX_CONTEXT_UNIQUE_KERNELS));
  // Vision, Neural Network, and image_to_tensor.
  EXPECT_EQ(table.size(), 42 + 15 + 1);
  ASSERT_OK(vxQueryContext(context, VX_CONTEXT_UNIQUE_KERNEL_TABLE, table.data(),
                           table.size() * sizeof(vx_kernel_info_t)));
  for (const vx_kernel_info_t& entry : table) {
    vx_kernel kernel = vxGetKernelByName(context, entry.name);
    EXPECT_EQ(attribute<vx_enum>(vxQueryKernel, kernel, VX_KERNEL_ENUM), entry.enumeration);
    EXPECT_EQ(kernel, vxGetKernelByEnum(context, entry.enumeration));
  }
}

TEST_F(Objects, AViewSharesItsImagesPixelsAndOutlivesItsHandle) {
  vx_image image = image_of(Pixels<uint8_t>(4, 2, 1));
  const vx_rectangle_t part{1, 1, 3, 2};
  vx_image view = vxCreateImageFromROI(image, &part);
  const vx_pixel_value_t nine{.U8 = 9};
  ASSERT_OK(vxSetImagePixelValues(view, &nine));
  EXPECT_THAT(pixels_of(image).values, ElementsAre(1, 1, 1, 1, 1, 9, 9, 1));
  const vx_rectangle_t beyond{1, 1, 5, 2};
  EXPECT_EQ(status_of(vxCreateImageFromROI(image, &beyond)), VX_ERROR_INVALID_PARAMETERS);
  ASSERT_OK(vxReleaseImage(&image));
  EXPECT_THAT(pixels_of(view).values, ElementsAre(9, 9));
}

TEST_F(Objects, AUniformImageAndItsChannelsAreReadOnly) {
  const vx_pixel_value_t colour{.YUV = {1, 2, 3}};
  vx_image chroma = vxCreateImageFromChannel(
      vxCreateUniformImage(context, 4, 2, VX_DF_IMAGE_IYUV, &colour), VX_CHANNEL_V);
  EXPECT_THAT(pixels_of(chroma).values, ElementsAre(3, 3));
  EXPECT_NE(vxSetImagePixelValues(chroma, &colour), VX_SUCCESS);
  EXPECT_NE(vxuNot(context, image_of(Pixels<uint8_t>(2, 1)), chroma), VX_SUCCESS);
}

TEST_F(Objects, AnImageWorksInTheCallersMemoryAndNoFurther) {
  // Exactly as long as they must be, so that ASan sees any access beyond.
  std::vector<uint8_t> first{1, 2, 99, 3, 4};
  std::vector<uint8_t> second{5, 6, 99, 7, 8};
  std::vector<uint8_t> result(5, 42);
  const vx_imagepatch_addressing_t layout{.dim_x = 2, .dim_y = 2, .stride_x = 1, .stride_y = 3};
  const auto over = [&](void* memory) {
    return vxCreateImageFromHandle(context, VX_DF_IMAGE_U8, &layout, &memory, host);
  };
  vx_image image = over(first.data());
  vxDilate3x3Node(graph, image, over(result.data()));
  ASSERT_OK(vxProcessGraph(graph));
  EXPECT_THAT(result, ElementsAre(4, 4, 42, 4, 4));

  void* next = second.data();
  void* previous = nullptr;
  ASSERT_OK(vxSwapImageHandle(image, &next, &previous, 1));
  EXPECT_EQ(previous, first.data());
  ASSERT_OK(vxProcessGraph(graph));
  EXPECT_THAT(result, ElementsAre(8, 8, 42, 8, 8));
  ASSERT_OK(vxSwapImageHandle(image, nullptr, &previous, 1));
  EXPECT_EQ(vxProcessGraph(graph), VX_ERROR_NO_MEMORY);
}

TEST_F(Objects, AMappedPatchIsAddressedByItsPixels) {
  vx_image image = image_of(Pixels<int16_t>(3, 3));
  const vx_rectangle_t part{1, 1, 3, 3};
  vx_map_id id = 0;
  vx_imagepatch_addressing_t layout{};
  void* data = nullptr;
  ASSERT_OK(vxMapImagePatch(image, &part, 0, &id, &layout, &data, VX_READ_AND_WRITE, host, 0));
  *static_cast<int16_t*>(vxFormatImagePatchAddress2d(data, 1, 0, &layout)) = 5;
  *static_cast<int16_t*>(vxFormatImagePatchAddress1d(data, 2, &layout)) = -6;
  ASSERT_OK(vxUnmapImagePatch(image, id));
  EXPECT_THAT(pixels_of<int16_t>(image).values, ElementsAre(0, 0, 0, 0, 0, 5, 0, -6, 0));
}

TEST_F(Objects, ScalarsAndArraysHoldUserStructures) {
  using Triple = std::array<char, 3>;
  const vx_enum type = vxRegisterUserStructWithName(context, sizeof(Triple), "triple");
  vx_enum found = 0;
  ASSERT_OK(vxGetUserStructEnumByName(context, "triple", &found));
  EXPECT_EQ(found, type);
  vx_scalar scalar = vxCreateScalarWithSize(context, type, "abc", sizeof(Triple));
  Triple value{};
  ASSERT_OK(vxCopyScalarWithSize(scalar, sizeof(value), &value, VX_READ_ONLY, host));
  EXPECT_THAT(value, ElementsAre('a', 'b', 'c'));

  vx_array array = vxCreateArray(context, type, 3);
  ASSERT_OK(vxAddArrayItems(array, 3, "abc-def-ghi", 4));
  EXPECT_NE(vxAddArrayItems(array, 1, "jkl", 3), VX_SUCCESS);
  ASSERT_OK(vxTruncateArray(array, 2));
  vx_map_id id = 0;
  vx_size stride = 0;
  void* data = nullptr;
  EXPECT_NE(vxMapArrayRange(array, 1, 3, &id, &stride, &data, VX_READ_ONLY, host, 0), VX_SUCCESS);
  ASSERT_OK(vxMapArrayRange(array, 1, 2, &id, &stride, &data, VX_READ_AND_WRITE, host, 0));
  vxArrayItem(Triple, data, 0, stride)[0] = 'D';
  ASSERT_OK(vxUnmapArrayRange(array, id));
  EXPECT_THAT(items_of<Triple>(array), ElementsAre(Triple{'a', 'b', 'c'}, Triple{'D', 'e', 'f'}));
}

TEST_F(Objects, TablesDescribeThemselves) {
  vx_lut table = vxCreateLUT(context, VX_TYPE_INT16, 10);
  EXPECT_EQ(attribute<vx_uint32>(vxQueryLUT, table, VX_LUT_OFFSET), 5);
  EXPECT_EQ(attribute<vx_size>(vxQueryLUT, table, VX_LUT_SIZE), 20);
  vx_distribution bins = vxCreateDistribution(context, 4, 10, 100);
  EXPECT_EQ(attribute<vx_uint32>(vxQueryDistribution, bins, VX_DISTRIBUTION_WINDOW), 25);
  vx_convolution convolution = vxCreateConvolution(context, 5, 3);
  EXPECT_EQ(attribute<vx_size>(vxQueryConvolution, convolution, VX_CONVOLUTION_SIZE), 30);
  const vx_uint32 odd = 3;
  EXPECT_NE(vxSetConvolutionAttribute(convolution, VX_CONVOLUTION_SCALE, &odd, sizeof(odd)),
            VX_SUCCESS);
  vx_remap remap = vxCreateRemap(context, 1, 2, 3, 4);
  EXPECT_EQ(attribute<vx_uint32>(vxQueryRemap, remap, VX_REMAP_SOURCE_HEIGHT), 2);
  EXPECT_EQ(attribute<vx_uint32>(vxQueryRemap, remap, VX_REMAP_DESTINATION_WIDTH), 3);
  vx_threshold range = threshold_of({3, 8});
  EXPECT_EQ(attribute<vx_enum>(vxQueryThreshold, range, VX_THRESHOLD_TYPE),
            VX_THRESHOLD_TYPE_RANGE);
  vx_pixel_value_t limit{};
  EXPECT_NE(vxCopyThresholdValue(range, &limit, VX_READ_ONLY, host), VX_SUCCESS);

  vx_matrix cross = vxCreateMatrixFromPattern(context, VX_PATTERN_CROSS, 3, 3);
  std::vector<uint8_t> cells(attribute<vx_size>(vxQueryMatrix, cross, VX_MATRIX_SIZE));
  ASSERT_OK(vxCopyMatrix(cross, cells.data(), VX_READ_ONLY, host));
  EXPECT_THAT(cells, ElementsAre(0, 255, 0, 255, 255, 255, 0, 255, 0));
}

TEST_F(Objects, TablesAreMapped) {
  vx_map_id id = 0;
  void* data = nullptr;
  vx_lut table = vxCreateLUT(context, VX_TYPE_UINT8, 2);
  ASSERT_OK(vxMapLUT(table, &id, &data, VX_WRITE_ONLY, host, 0));
  std::copy_n("\3\4", 2, static_cast<char*>(data));
  ASSERT_OK(vxUnmapLUT(table, id));
  vx_image image = vxCreateImage(context, 2, 1, VX_DF_IMAGE_U8);
  ASSERT_OK(vxuTableLookup(context, image_of(Pixels<uint8_t>(2, 1, 1)), table, image));

  vx_distribution bins = vxCreateDistribution(context, 1, 4, 1);
  ASSERT_OK(vxuHistogram(context, image, bins));
  ASSERT_OK(vxMapDistribution(bins, &id, &data, VX_READ_ONLY, host, 0));
  EXPECT_EQ(*static_cast<vx_uint32*>(data), 2);
  ASSERT_OK(vxUnmapDistribution(bins, id));

  vx_remap remap = vxCreateRemap(context, 2, 2, 2, 2);
  const vx_rectangle_t corner{1, 1, 2, 2};
  vx_size stride = 0;
  ASSERT_OK(vxMapRemapPatch(remap, &corner, &id, &stride, &data, VX_TYPE_COORDINATES2DF,
                            VX_WRITE_ONLY, host));
  *static_cast<vx_coordinates2df_t*>(data) = {1.5, 0.5};
  ASSERT_OK(vxUnmapRemapPatch(remap, id));
  const vx_rectangle_t row{0, 1, 2, 2};
  std::array<float, 4> places{};
  ASSERT_OK(vxCopyRemapPatch(remap, &row, sizeof(places), &places, VX_TYPE_COORDINATES2DF,
                             VX_READ_ONLY, host));
  EXPECT_THAT(places, ElementsAre(0, 0, 1.5, 0.5));
}

TEST_F(Objects, Containers) {
  vx_pyramid pyramid = vxCreatePyramid(context, 3, VX_SCALE_PYRAMID_HALF, 9, 5, VX_DF_IMAGE_U8);
  EXPECT_EQ(attribute<vx_uint32>(vxQueryImage, vxGetPyramidLevel(pyramid, 2), VX_IMAGE_WIDTH), 3);
  EXPECT_NE(status_of(vxGetPyramidLevel(pyramid, 3)), VX_SUCCESS);

  vx_object_array array = vxCreateObjectArray(context, ref(pyramid), 2);
  auto* const item = reinterpret_cast<vx_pyramid>(vxGetObjectArrayItem(array, 1));
  ASSERT_OK(vxReleaseObjectArray(&array));
  EXPECT_EQ(attribute<vx_size>(vxQueryPyramid, item, VX_PYRAMID_LEVELS), 3);

  vx_delay delay = vxCreateDelay(context, ref(pyramid), 3);
  vx_reference present = vxGetReferenceFromDelay(delay, 0);
  vx_reference oldest = vxGetReferenceFromDelay(delay, -2);
  ASSERT_OK(vxAgeDelay(delay));
  EXPECT_EQ(vxGetReferenceFromDelay(delay, -1), present);
  EXPECT_EQ(vxGetReferenceFromDelay(delay, 0), oldest);
}

TEST_F(Objects, TensorsHaveViewsHandlesAndImages) {
  std::vector<uint8_t> memory{1, 2, 3, 0, 4, 5, 6, 0, 7, 8, 9, 0, 10, 11, 12};
  const std::array<vx_size, 3> dims{3, 2, 2};
  const std::array<vx_size, 3> strides{1, 4, 8};
  vx_tensor tensor = vxCreateTensorFromHandle(context, 3, dims.data(), VX_TYPE_UINT8, 0,
                                              strides.data(), memory.data(), host);
  const std::array<vx_size, 3> start{1, 1, 0};
  vx_tensor view = vxCreateTensorFromView(tensor, 3, start.data(), dims.data());
  EXPECT_THAT(items_of<uint8_t>(view), ElementsAre(5, 6, 11, 12));

  ASSERT_OK(vxuTensorTranspose(
      context, tensor_of<uint8_t>({2, 1, 2}, VX_TYPE_UINT8, {21, 22, 23, 24}), view, 0, 2));
  const vx_rectangle_t all{0, 0, 3, 2};
  vx_object_array images = vxCreateImageObjectArrayFromTensor(tensor, &all, 2, 1, VX_DF_IMAGE_U8);
  EXPECT_THAT(pixels_of(reinterpret_cast<vx_image>(vxGetObjectArrayItem(images, 1))).values,
              ElementsAre(7, 8, 9, 10, 22, 24));

  std::vector<uint8_t> other(memory.size(), 5);
  void* data = nullptr;
  ASSERT_OK(vxSwapTensorHandle(tensor, other.data(), &data));
  EXPECT_EQ(data, memory.data());
  vx_map_id id = 0;
  std::array<vx_size, 3> mapped{};
  ASSERT_OK(
      vxMapTensorPatch(view, 3, nullptr, nullptr, &id, mapped.data(), &data, VX_READ_ONLY, host));
  EXPECT_EQ(data, &other[5]);
  EXPECT_EQ(mapped, strides);
  ASSERT_OK(vxUnmapTensorPatch(view, id));
}

TEST_F(Objects, ViewsAndTheirImagesTellEachOtherWhatIsValid) {
  vx_image yuv = vxCreateImage(context, 16, 16, VX_DF_IMAGE_IYUV);
  const vx_rectangle_t middle{4, 3, 12, 11};
  ASSERT_OK(vxSetImageValidRectangle(yuv, &middle));
  EXPECT_THAT(valid_region(vxCreateImageFromChannel(yuv, VX_CHANNEL_U)), ElementsAre(2, 2, 6, 5));

  vx_image image = vxCreateImage(context, 16, 16, VX_DF_IMAGE_U8);
  const vx_rectangle_t all{0, 0, 16, 16};
  ASSERT_OK(
      vxuBox3x3(context, image_of(Pixels<uint8_t>(16, 16)), vxCreateImageFromROI(image, &all)));
  EXPECT_THAT(valid_region(image), ElementsAre(1, 1, 15, 15));
  ASSERT_OK(
      vxuBox3x3(context, image_of(Pixels<uint8_t>(8, 8)), vxCreateImageFromROI(image, &middle)));
  EXPECT_THAT(valid_region(image), ElementsAre(0, 0, 16, 16));
}

TEST_F(Objects, AHandleIsNotSwappedWhileMappedOrForNull) {
  uint8_t pixel = 0;
  void* plane = &pixel;
  void* none = nullptr;
  vx_imagepatch_addressing_t layout{.dim_x = 1, .dim_y = 1, .stride_x = 1, .stride_y = 1};
  vx_image image = vxCreateImageFromHandle(context, VX_DF_IMAGE_U8, &layout, &plane, host);
  EXPECT_EQ(vxSwapImageHandle(image, &none, nullptr, 1), VX_ERROR_INVALID_PARAMETERS);
  const vx_rectangle_t all{0, 0, 1, 1};
  vx_map_id id = 0;
  ASSERT_OK(vxMapImagePatch(image, &all, 0, &id, &layout, &plane, VX_READ_ONLY, host, 0));
  EXPECT_EQ(vxSwapImageHandle(image, &plane, nullptr, 1), VX_FAILURE);
}

}  // namespace
}  // namespace keener::vx_test
