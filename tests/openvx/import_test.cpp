#include <VX/vx_keener.h>
#include <VX/vx_khr_import_kernel.h>

#include <filesystem>
#include <fstream>

#include "keener/keener.h"
#include "openvx/support.h"

namespace keener::vx_test {
namespace {

class Import : public OpenVxTest {
 protected:
  vx_kernel nnef(const std::string& text) {
    // The test program's own folder, which goes when it ends.
    const auto folder = std::filesystem::path(std::getenv("XDG_CACHE_HOME")) / "a model.nnef";
    std::filesystem::create_directories(folder);
    std::ofstream(folder / "graph.nnef") << "version 1.0;\n" << text;
    return vxImportKernelFromURL(context, "nnef", folder.c_str());
  }

  vx_tensor reals(const std::vector<vx_size>& dims, std::vector<float> items = {}) {
    return tensor_of(dims, VX_TYPE_FLOAT32, std::move(items));
  }
};

TEST_F(Import, AnImageFeedsAnOnnxModelAsItWouldASession) {
  const Pixels<uint8_t> pixels = noise<uint8_t>(28, 28);
  vx_tensor input = vxCreateVirtualTensor(graph, 0, nullptr, VX_TYPE_FLOAT32, 0);
  vx_tensor scores = reals({1, 10});
  vxImageToTensorNode(graph, image_of(pixels), nullptr, nullptr, input);
  add_node(vxImportKernelFromURL(context, "onnx", "file://" FASHION_MODEL), {input, scores});
  ASSERT_OK(vxProcessGraph(graph));

  Tensor image(DataType::float32, {1, 1, 28, 28});
  std::ranges::transform(pixels.values, image.values<float>().begin(),
                         [](float value) { return value / 255; });
  const Tensor expected = Session(FASHION_MODEL).run({{"image", image}}).at(0);
  EXPECT_THAT(items_of<float>(scores),
              testing::Pointwise(testing::FloatNear(1e-4), expected.values<float>()));
}

TEST_F(Import, OpenSizesFollowFromTheInputs) {
  vx_tensor scores = vxCreateVirtualTensor(graph, 0, nullptr, VX_TYPE_FLOAT32, 0);
  using Two = std::array<vx_size, 2>;
  vx_tensor turned = vxCreateVirtualTensor(graph, 2, Two{10, 0}.data(), VX_TYPE_FLOAT32, 0);
  vx_kernel kernel = vxImportKernelFromURL(context, "onnx", FASHION_MODEL);
  add_node(kernel, {reals({3, 1, 28, 28}), scores});
  add_node(kernel, {reals({28, 28, 1, 3}), turned});
  ASSERT_OK(vxVerifyGraph(graph));
  EXPECT_THAT(attribute<Two>(vxQueryTensor, turned, VX_TENSOR_DIMS), ElementsAre(10, 3));
  EXPECT_THAT(attribute<Two>(vxQueryTensor, scores, VX_TENSOR_DIMS), ElementsAre(3, 10));
}

TEST_F(Import, SizesAreInEitherOrderAndNnefsIntegersHave32Bits) {
  vx_kernel kernel = nnef(R"(graph g(x) -> (best, sums) {
    x = external(shape = [2, 3]);
    best = argmax_reduce(x, axes = [1]);
    sums = sum_reduce(x, axes = [0]);
  })");
  EXPECT_EQ(attribute<vx_uint32>(vxQueryKernel, kernel, VX_KERNEL_PARAMETERS), 3);
  auto* const meta = attribute<vx_meta_format>(
      vxQueryParameter, vxGetKernelParameterByIndex(kernel, 1), VX_PARAMETER_META_FORMAT);
  EXPECT_EQ(attribute<vx_enum>(vxQueryMetaFormatAttribute, meta, VX_TENSOR_DATA_TYPE),
            VX_TYPE_INT32);
  vx_tensor best = tensor_of<vx_int32>({2, 1}, VX_TYPE_INT32, {});
  vx_tensor sums = reals({3, 1});
  vx_node node = add_node(kernel, {reals({3, 2}, {1, 2, 3, 9, 5, 4}), best, sums});
  ASSERT_OK(vxProcessGraph(graph));
  EXPECT_THAT(items_of<vx_int32>(best), ElementsAre(2, 0));
  EXPECT_THAT(items_of<float>(sums), ElementsAre(10, 7, 7));

  ASSERT_OK(vxSetParameterByIndex(node, 0, ref(reals({6, 1}))));
  EXPECT_EQ(vxVerifyGraph(graph), VX_ERROR_INVALID_DIMENSION);
  EXPECT_THAT(log(), HasSubstr("'x' takes [2, 3]"));
}

TEST_F(Import, AUserKernelIsACustomOperation) {
  const auto reverse = [](vx_node, const vx_reference* parameters, vx_uint32) {
    std::vector items = items_of<float>(reinterpret_cast<vx_tensor>(parameters[0]));
    std::ranges::reverse(items);
    const vx_size stride = sizeof(float);
    return vxCopyTensorPatch(reinterpret_cast<vx_tensor>(parameters[1]), 1, nullptr, nullptr,
                             &stride, items.data(), VX_WRITE_ONLY, host);
  };
  user_kernel("custom.nnef.reverse", reverse, VX_TYPE_TENSOR);
  vx_kernel kernel = nnef(R"(extension KHR_enable_fragment_definitions;
    fragment reverse(x: tensor<scalar>) -> (y: tensor<scalar>);
    graph g(x) -> (z) { x = external(shape = [3]); y = reverse(x); z = sub(y, x); })");
  vx_tensor out = reals({3});
  add_node(kernel, {reals({3}, {1, 2, 7}), out});
  ASSERT_OK(vxProcessGraph(graph));
  EXPECT_THAT(items_of<float>(out), ElementsAre(6, 0, -6));
}

TEST_F(Import, WhatCannotBeLoadedIsLoggedWithItsCause) {
  EXPECT_NE(status_of(vxImportKernelFromURL(context, "onnx", "missing.onnx")), VX_SUCCESS);
  EXPECT_THAT(log(), HasSubstr("missing.onnx"));
  EXPECT_EQ(status_of(vxImportKernelFromURL(context, "caffe", FASHION_MODEL)),
            VX_ERROR_NOT_SUPPORTED);
  EXPECT_NE(status_of(nnef("graph g(x) -> (y) { x = external(shape = [1]); y = relo(x); }")),
            VX_SUCCESS);
  EXPECT_THAT(log(), HasSubstr("relo"));
}

}  // namespace
}  // namespace keener::vx_test
