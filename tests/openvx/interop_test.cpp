#include <VX/vx_khr_opencl_interop.h>

#include <array>

#include "openvx/support.h"

namespace keener::vx_test {
namespace {

constexpr vx_enum on_device = VX_MEMORY_TYPE_OPENCL_BUFFER;
constexpr vx_rectangle_t frame{0, 0, 5, 3};

cl_kernel twice = nullptr;
/// If set, the device's work waits for it.
cl_event gate = nullptr;

vx_status enqueue_twice(vx_node node, const vx_reference* parameters, vx_uint32 /*count*/) {
  std::array<vx_map_id, 2> ids{};
  for (const int index : {0, 1}) {
    vx_imagepatch_addressing_t layout{};
    void* buffer = nullptr;
    EXPECT_EQ(
        vxMapImagePatch(reinterpret_cast<vx_image>(parameters[index]), &frame, 0, &ids[index],
                        &layout, &buffer, index == 0 ? VX_READ_ONLY : VX_WRITE_ONLY, on_device, 0),
        VX_SUCCESS);
    clSetKernelArg(twice, 2 * index, sizeof(void*), static_cast<void*>(&buffer));
    clSetKernelArg(twice, 2 * index + 1, sizeof(cl_int), &layout.stride_y);
  }
  const std::array<std::size_t, 2> size{frame.end_x, frame.end_y};
  const cl_int status = clEnqueueNDRangeKernel(
      attribute<cl_command_queue>(vxQueryNode, node, VX_NODE_CL_COMMAND_QUEUE), twice, 2, nullptr,
      size.data(), nullptr, gate != nullptr ? 1 : 0, gate != nullptr ? &gate : nullptr, nullptr);
  for (const int index : {0, 1})
    vxUnmapImagePatch(reinterpret_cast<vx_image>(parameters[index]), ids[index]);
  return status == CL_SUCCESS ? VX_SUCCESS : VX_FAILURE;
}

class Interop : public OpenVxTest {
 protected:
  Interop() {
    const char* source = R"(
      kernel void twice(global const uchar* in, int in_stride, global uchar* out, int out_stride) {
        const int x = get_global_id(0), y = get_global_id(1);
        out[y * out_stride + x] = 2 * in[y * in_stride + x];
      })";
    cl_program program = clCreateProgramWithSource(device, 1, &source, nullptr, nullptr);
    EXPECT_EQ(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr), CL_SUCCESS);
    twice = clCreateKernel(program, "twice", nullptr);
    clReleaseProgram(program);
  }
  ~Interop() override { clReleaseKernel(twice); }

  cl_context device = attribute<cl_context>(vxQueryContext, context, VX_CONTEXT_CL_CONTEXT);
  cl_command_queue queue =
      attribute<cl_command_queue>(vxQueryContext, context, VX_CONTEXT_CL_COMMAND_QUEUE);
  vx_kernel kernel = user_kernel("test.twice", enqueue_twice, VX_TYPE_IMAGE, [](vx_kernel made) {
    const vx_bool yes = vx_true_e;
    EXPECT_OK(vxSetKernelAttribute(made, VX_KERNEL_USE_OPENCL, &yes, sizeof(yes)));
  });
  Pixels<uint8_t> pixels = noise<uint8_t>(frame.end_x, frame.end_y);
  vx_image out = vxCreateImage(context, frame.end_x, frame.end_y, VX_DF_IMAGE_U8);
};

TEST_F(Interop, DataFollowsTheNodesBetweenHostAndDevice) {
  const std::array between{virtual_image(), virtual_image(), virtual_image()};
  vx_node first = vxNotNode(graph, image_of(pixels), between[0]);
  add_node(kernel, {between[0], between[1]});
  add_node(kernel, {between[1], between[2]});
  vxNotNode(graph, between[2], out);
  for (int run = 0; run < 2; ++run) {
    ASSERT_OK(vxProcessGraph(graph));
    EXPECT_TRUE(holds(out, [&](int x, int y) { return uint8_t(~(4 * ~pixels.at(x, y))); }));
    pixels = noise<uint8_t>(frame.end_x, frame.end_y);
    ASSERT_OK(vxSetParameterByIndex(first, 0, ref(image_of(pixels))));
  }
}

TEST_F(Interop, AGraphOfOpenClKernelsDoesNotWaitForTheDevice) {
  cl_mem buffer = clCreateBuffer(device, CL_MEM_COPY_HOST_PTR, pixels.values.size(),
                                 pixels.values.data(), nullptr);
  const vx_imagepatch_addressing_t layout{
      .dim_x = frame.end_x, .dim_y = frame.end_y, .stride_x = 1, .stride_y = frame.end_x};
  void* const planes[]{buffer};
  vx_image between = virtual_image();
  add_node(kernel,
           {vxCreateImageFromHandle(context, VX_DF_IMAGE_U8, &layout, planes, on_device), between});
  add_node(kernel, {between, out});
  clReleaseMemObject(buffer);
  // If it waited, it would never return.
  gate = clCreateUserEvent(device, nullptr);
  EXPECT_OK(vxProcessGraph(graph));
  clSetUserEventStatus(gate, CL_COMPLETE);
  clReleaseEvent(std::exchange(gate, nullptr));
  EXPECT_TRUE(holds(out, [&](int x, int y) { return uint8_t(4 * pixels.at(x, y)); }));
}

TEST_F(Interop, AContextTakesTheApplicationsQueueAndCopiesToItsBuffers) {
  vx_context second = vxCreateContextFromCL(device, queue);
  EXPECT_EQ(attribute<cl_command_queue>(vxQueryContext, second, VX_CONTEXT_CL_COMMAND_QUEUE),
            queue);
  const vx_pixel_value_t seven{.U8 = 7};
  vx_image image = vxCreateUniformImage(second, 9, 9, VX_DF_IMAGE_U8, &seven);
  std::array<uint8_t, 5> found{};
  cl_mem buffer = clCreateBuffer(device, CL_MEM_COPY_HOST_PTR, found.size(), found.data(), nullptr);
  const vx_rectangle_t part{3, 4, 5, 6};
  const vx_imagepatch_addressing_t layout{.stride_x = 1, .stride_y = 3};
  EXPECT_OK(vxCopyImagePatch(image, &part, 0, &layout, buffer, VX_READ_ONLY, on_device));
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, found.size(), found.data(), 0, nullptr, nullptr);
  EXPECT_THAT(found, ElementsAre(7, 7, 0, 7, 7));
  clReleaseMemObject(buffer);
  EXPECT_OK(vxReleaseContext(&second));
}

TEST_F(Interop, TheGapsInTheCallersMemoryAreLeftAlone) {
  Pixels<uint8_t> sides(2 * frame.end_x, frame.end_y);
  const vx_imagepatch_addressing_t layout{
      .dim_x = frame.end_x, .dim_y = frame.end_y, .stride_x = 1, .stride_y = sides.width};
  const auto side = [&](int x) {
    void* first = &sides.at(x, 0);
    return vxCreateImageFromHandle(context, VX_DF_IMAGE_U8, &layout, &first, host);
  };
  add_node(kernel, {image_of(pixels), side(0)});
  vxNotNode(graph, image_of(pixels), side(pixels.width));
  ASSERT_OK(vxProcessGraph(graph));
  EXPECT_TRUE(holds(image_of(sides), [&](int x, int y) {
    return uint8_t(x < pixels.width ? 2 * pixels.at(x, y) : ~pixels.at(x - pixels.width, y));
  }));
}

}  // namespace
}  // namespace keener::vx_test
