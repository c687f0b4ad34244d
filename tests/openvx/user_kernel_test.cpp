#include <set>

#include "openvx/support.h"

namespace keener::vx_test {
namespace {

using UserKernels = OpenVxTest;

vx_image as_image(vx_reference reference) { return reinterpret_cast<vx_image>(reference); }

/// Where each output of `add_one` has been.
std::set<void*> written_places;

/// For an image of one pixel.
vx_status add_one(vx_node /*node*/, const vx_reference* parameters, vx_uint32 /*count*/) {
  const vx_rectangle_t all{0, 0, 1, 1};
  vx_imagepatch_addressing_t layout{.stride_x = 1, .stride_y = 1};
  uint8_t pixel = 0;
  vxCopyImagePatch(as_image(parameters[0]), &all, 0, &layout, &pixel, VX_READ_ONLY, host);
  vx_map_id id = 0;
  void* target = nullptr;
  const vx_status status = vxMapImagePatch(as_image(parameters[1]), &all, 0, &id, &layout, &target,
                                           VX_WRITE_ONLY, host, 0);
  if (status != VX_SUCCESS) return status;
  *static_cast<uint8_t*>(target) = pixel + 1;
  written_places.insert(target);
  return vxUnmapImagePatch(as_image(parameters[1]), id);
}

TEST_F(UserKernels, ReachVirtualImagesWhichShareMemory) {
  vx_kernel kernel = user_kernel("test.add_one", add_one);
  vx_image last = image_of(Pixels<uint8_t>(1, 1, 5));
  for (int step = 0; step < 10; ++step) {
    vx_image next = virtual_image();
    add_node(kernel, {std::exchange(last, next), next});
  }
  vx_image out = vxCreateImage(context, 1, 1, VX_DF_IMAGE_U8);
  vx_node final_node = vxNotNode(graph, last, out);
  written_places.clear();
  ASSERT_OK(vxProcessGraph(graph));
  EXPECT_THAT(pixels_of(out).values, ElementsAre(255 - 15));
  EXPECT_EQ(written_places.size(), 2);

  // Binding the next frame keeps that memory.
  ASSERT_OK(
      vxSetParameterByIndex(final_node, 1, ref(vxCreateImage(context, 1, 1, VX_DF_IMAGE_U8))));
  ASSERT_OK(vxProcessGraph(graph));
  EXPECT_EQ(written_places.size(), 2);
}

TEST_F(UserKernels, TheirFailuresAreTheGraphs) {
  vx_kernel kernel = user_kernel(
      "test.fail",
      [](vx_node, const vx_reference*, vx_uint32) -> vx_status { return VX_ERROR_NOT_ALLOCATED; });
  vx_image in = vxCreateImage(context, 2, 2, VX_DF_IMAGE_U8);
  vx_node node = add_node(kernel, {in, vxCreateImage(context, 3, 2, VX_DF_IMAGE_U8)});
  EXPECT_EQ(vxVerifyGraph(graph), VX_ERROR_INVALID_DIMENSION);
  ASSERT_OK(vxSetParameterByIndex(node, 1, ref(virtual_image())));
  EXPECT_EQ(vxProcessGraph(graph), VX_ERROR_NOT_ALLOCATED);
  EXPECT_EQ(attribute<vx_status>(vxQueryNode, node, VX_NODE_STATUS), VX_ERROR_NOT_ALLOCATED);
  EXPECT_THAT(log(), HasSubstr("test.fail"));
}

TEST_F(UserKernels, AnExceptionStopsAtTheBoundary) {
  vx_kernel kernel =
      user_kernel("test.throw", [](vx_node, const vx_reference*, vx_uint32) -> vx_status {
        throw std::runtime_error("thrown");
      });
  add_node(kernel, {vxCreateImage(context, 2, 2, VX_DF_IMAGE_U8), virtual_image()});
  EXPECT_EQ(vxProcessGraph(graph), VX_FAILURE);
  EXPECT_THAT(log(), HasSubstr("thrown"));
}

TEST_F(UserKernels, AreSetUpOnceForEachVerificationAndKeepLocalData) {
  static std::string history;
  history.clear();
  const auto initialize = [](vx_node node, const vx_reference*, vx_uint32) {
    history += "(";
    const vx_size bytes = 1;
    return vxSetNodeAttribute(node, VX_NODE_LOCAL_DATA_SIZE, &bytes, sizeof(bytes));
  };
  const auto run = [](vx_node node, const vx_reference*, vx_uint32) -> vx_status {
    history += std::to_string(++*attribute<uint8_t*>(vxQueryNode, node, VX_NODE_LOCAL_DATA_PTR));
    return VX_SUCCESS;
  };
  const auto deinitialize = [](vx_node, const vx_reference*, vx_uint32) -> vx_status {
    history += ")";
    return VX_SUCCESS;
  };
  const auto accept = [](vx_node, const vx_reference*, vx_uint32, vx_meta_format*) -> vx_status {
    return VX_SUCCESS;
  };
  vx_kernel kernel = vxAddUserKernel(context, "test.count", VX_KERNEL_BASE(VX_ID_USER, 0), run, 1,
                                     accept, initialize, deinitialize);
  ASSERT_OK(
      vxAddParameterToKernel(kernel, 0, VX_INPUT, VX_TYPE_IMAGE, VX_PARAMETER_STATE_OPTIONAL));
  ASSERT_OK(vxFinalizeKernel(kernel));
  vx_node counter = add_node(kernel, {});
  for (const auto call : {vxProcessGraph, vxProcessGraph, vxVerifyGraph, vxProcessGraph}) {
    ASSERT_OK(call(graph));
  }
  ASSERT_OK(vxSetNodeAttribute(counter, VX_NODE_BORDER, &replicated, sizeof(replicated)));
  ASSERT_OK(vxProcessGraph(graph));
  EXPECT_EQ(vxRemoveKernel(kernel), VX_FAILURE);
  ASSERT_OK(vxReleaseGraph(&graph));
  EXPECT_EQ(history, "(12)(1)(1)");
  EXPECT_OK(vxRemoveKernel(kernel));
  EXPECT_NE(status_of(vxGetKernelByName(context, "test.count")), VX_SUCCESS);
}

TEST_F(UserKernels, ComeInLibraries) {
  static int published = 0;
  ASSERT_OK(vxRegisterKernelLibrary(
      context, "linked", [](vx_context) -> vx_status { return ++published, VX_SUCCESS; },
      [](vx_context) -> vx_status { return --published, VX_SUCCESS; }));
  ASSERT_OK(vxLoadKernels(context, "linked"));
  EXPECT_EQ(published, 1);
  ASSERT_OK(vxUnloadKernels(context, "linked"));
  EXPECT_EQ(published, 0);
  EXPECT_NE(vxLoadKernels(context, "no-such-module"), VX_SUCCESS);
  EXPECT_THAT(log(), HasSubstr("no-such-module"));
}

}  // namespace
}  // namespace keener::vx_test
