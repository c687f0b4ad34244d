// The kernels on tensors, in Q7.8 unless a test says otherwise: 256 stands for 1.
#include <VX/vx_khr_nn.h>

#include <cmath>
#include <numeric>

#include "openvx/support.h"

namespace keener::vx_test {
namespace {

class Neural : public OpenVxTest {
 protected:
  using Dims = std::vector<vx_size>;
  using Items = std::vector<int16_t>;
  static constexpr vx_enum to_zero = VX_ROUND_POLICY_TO_ZERO;
  static constexpr vx_enum floor = VX_NN_DS_SIZE_ROUNDING_FLOOR;

  vx_tensor fixed(const Dims& dims, Items items = {}) {
    return tensor_of(dims, VX_TYPE_INT16, std::move(items));
  }

  Items small_noise(int count) {
    Items items = noise<int16_t>(count, 1).values;
    for (int16_t& item : items) item %= 300;
    return items;
  }

  /// Runs the graph with this node, and then takes the node out.
  template <typename T = int16_t>
  std::vector<T> result(vx_node node, vx_tensor output) {
    EXPECT_OK(vxProcessGraph(graph));
    EXPECT_OK(vxRemoveNode(&node));
    return items_of<T>(output);
  }
};

TEST_F(Neural, ArithmeticBroadcasts) {
  vx_tensor left = fixed({2, 2}, {256, -512, 32000, 3});
  vx_tensor right = fixed({1, 2}, {128, 1024});
  vx_tensor out = fixed({2, 2});
  ASSERT_OK(vxuTensorAdd(context, left, right, saturate, out));
  EXPECT_THAT(items_of<int16_t>(out), ElementsAre(384, -384, 32767, 1027));
  ASSERT_OK(vxuTensorAdd(context, left, right, wrap, out));
  EXPECT_THAT(items_of<int16_t>(out), ElementsAre(384, -384, 33024 - 65536, 1027));
  ASSERT_OK(vxuTensorSubtract(context, left, right, saturate, out));
  EXPECT_THAT(items_of<int16_t>(out), ElementsAre(128, -640, 30976, -1021));
  ASSERT_OK(vxuTensorMultiply(context, left, right, scalar_of(VX_TYPE_FLOAT32, 0.5F), saturate,
                              to_zero, out));
  EXPECT_THAT(items_of<int16_t>(out), ElementsAre(64, -128, 32767, 6));
  EXPECT_EQ(vxuTensorAdd(context, left, fixed({3, 2}), wrap, out), VX_ERROR_INVALID_DIMENSION);
}

TEST_F(Neural, LookUpTransposeAndConvertDepth) {
  vx_tensor in = tensor_of<uint8_t>({3, 2}, VX_TYPE_UINT8, {0, 1, 2, 3, 2, 200});
  std::vector<uint8_t> entries{9, 8, 7, 6};
  vx_lut table = vxCreateLUT(context, VX_TYPE_UINT8, entries.size());
  ASSERT_OK(vxCopyLUT(table, entries.data(), VX_WRITE_ONLY, host));
  vx_tensor alike = tensor_of<uint8_t>({3, 2}, VX_TYPE_UINT8, {});
  ASSERT_OK(vxuTensorTableLookup(context, in, table, alike));
  EXPECT_THAT(items_of<uint8_t>(alike), ElementsAre(9, 8, 7, 6, 7, 6));

  vx_tensor turned = tensor_of<uint8_t>({2, 3}, VX_TYPE_UINT8, {});
  ASSERT_OK(vxuTensorTranspose(context, in, turned, 0, 1));
  EXPECT_THAT(items_of<uint8_t>(turned), ElementsAre(0, 3, 1, 2, 2, 200));

  vx_tensor deeper = fixed({3, 2});
  ASSERT_OK(vxuTensorConvertDepth(context, in, saturate, scalar_of(VX_TYPE_FLOAT32, 4.0F),
                                  scalar_of(VX_TYPE_FLOAT32, 2.0F), deeper));
  EXPECT_THAT(items_of<int16_t>(deeper), ElementsAre(-128, -64, 0, 64, 0, 198 * 64));
}

TEST_F(Neural, MatrixMultiply) {
  constexpr int rows = 70;
  constexpr int depth = 37;
  constexpr int columns = 5;
  const Items left = small_noise(rows * depth);
  const Items right = small_noise(depth * columns);
  const Items addend = small_noise(rows * columns);
  const vx_tensor_matrix_multiply_params_t second_turned{vx_false_e, vx_true_e, vx_false_e};
  vx_tensor out = fixed({columns, rows});
  ASSERT_OK(vxuTensorMatrixMultiply(context, fixed({depth, rows}, left),
                                    fixed({depth, columns}, right), fixed({columns, rows}, addend),
                                    &second_turned, out));
  Items expected;
  for (int at = 0; at < rows * columns; ++at) {
    const auto row = left.begin() + at / columns * depth;
    const int sum = std::inner_product(row, row + depth, right.begin() + at % columns * depth, 0);
    expected.push_back(std::lrint(sum / 256.0 + addend[at]));
  }
  EXPECT_EQ(items_of<int16_t>(out), expected);
}

TEST_F(Neural, FullyConnectedInEachFormat) {
  vx_tensor out = fixed({2, 2});
  vx_node node = vxFullyConnectedLayer(graph, fixed({3, 2}, {256, 512, -256, 0, 0, 128}),
                                       fixed({3, 2}, {1, 2, 3, 256, 0, 64}), fixed({2}, {10, -10}),
                                       saturate, to_zero, out);
  EXPECT_THAT(result(node, out), ElementsAre(12, 182, 11, 22));

  const auto in_bytes = [&]<typename T>(vx_enum type, vx_enum policy, T item) {
    vx_tensor sum = tensor_of<T>({1}, type, {});
    vx_node layer =
        vxFullyConnectedLayer(graph, tensor_of<T>({2}, type, {item, 3}),
                              tensor_of<T>({2, 1}, type, {3, 5}), nullptr, policy, to_zero, sum);
    return result<T>(layer, sum).at(0);
  };
  EXPECT_EQ(in_bytes(VX_TYPE_UINT8, saturate, vx_uint8{200}), 255);
  EXPECT_EQ(in_bytes(VX_TYPE_UINT8, wrap, vx_uint8{200}), 615 - 512);
  EXPECT_EQ(in_bytes(VX_TYPE_INT8, saturate, vx_int8{-20}), -45);
}

TEST_F(Neural, ConvolutionWithStridePaddingAndDilation) {
  constexpr int side = 9;
  constexpr int channels = 4;
  constexpr int filters = 3;
  constexpr int outputs = 4;  // (9 + 2 - 5) / 2 + 1
  const Items in = small_noise(side * side * channels);
  const Items weights = small_noise(9 * channels * filters);
  const Items biases = small_noise(filters);
  const vx_nn_convolution_params_t settings{1, 1, saturate, to_zero, floor, 1, 1};
  vx_tensor out = fixed({outputs, outputs, filters});
  vx_node node = vxConvolutionLayer(graph, fixed({side, side, channels}, in),
                                    fixed({3, 3, channels, filters}, weights),
                                    fixed({filters}, biases), &settings, sizeof(settings), out);
  Items expected;
  for (int at = 0; at < outputs * outputs * filters; ++at) {
    const int filter = at / outputs / outputs;
    int sum = 256 * biases[filter];
    for (int tap = 0; tap < 9 * channels; ++tap) {
      const int x = 2 * (at % outputs) + 2 * (tap % 3) - 1;
      const int y = 2 * (at / outputs % outputs) + 2 * (tap / 3 % 3) - 1;
      if (x < 0 || y < 0 || x >= side || y >= side) continue;
      sum += in[(tap / 9 * side + y) * side + x] * weights[filter * 9 * channels + tap];
    }
    expected.push_back(sum / 256);
  }
  EXPECT_EQ(result(node, out), expected);
}

TEST_F(Neural, DeconvolutionSpreadsItsInput) {
  // Upscaled by two and padded, the input is 0 0 1 0 2 0 0.
  const vx_nn_deconvolution_params_t settings{0, 0, saturate, to_zero, 0, 0};
  vx_tensor out = fixed({5, 1, 1});
  vx_node node =
      vxDeconvolutionLayer(graph, fixed({2, 1, 1}, {256, 512}), fixed({3, 1, 1, 1}, {1, 10, 100}),
                           nullptr, &settings, sizeof(settings), out);
  EXPECT_THAT(result(node, out), ElementsAre(100, 10, 201, 20, 2));
}

TEST_F(Neural, Pooling) {
  vx_tensor in = fixed({4, 2, 1}, {1, 9, -4, -8, 3, 7, -2, -6});
  vx_tensor out = fixed({2, 1, 1});
  EXPECT_THAT(result(vxPoolingLayer(graph, in, VX_NN_POOLING_MAX, 2, 2, 0, 0, floor, out), out),
              ElementsAre(9, -2));
  EXPECT_THAT(result(vxPoolingLayer(graph, in, VX_NN_POOLING_AVG, 2, 2, 0, 0, floor, out), out),
              ElementsAre(5, -5));

  const vx_nn_roi_pool_params_t settings{VX_NN_POOLING_MAX};
  vx_tensor pooled = fixed({2, 1, 1, 2});
  vx_tensor regions = fixed({4, 2}, {0, 0, 3, 1, 1, 1, 2, 1});
  EXPECT_THAT(
      result(vxROIPoolingLayer(graph, in, regions, &settings, sizeof(settings), pooled), pooled),
      ElementsAre(9, -2, 7, -2));
}

TEST_F(Neural, Activations) {
  vx_tensor in = fixed({3}, {-256, 64, 1024});
  vx_tensor out = fixed({3});
  const auto activated = [&](vx_enum function) {
    return result(vxActivationLayer(graph, in, function, 2, 0.5, out), out);
  };
  EXPECT_THAT(activated(VX_NN_ACTIVATION_LOGISTIC), ElementsAre(69, 144, 251));
  EXPECT_THAT(activated(VX_NN_ACTIVATION_HYPERBOLIC_TAN), ElementsAre(-237, 64, 494));
  EXPECT_THAT(activated(VX_NN_ACTIVATION_RELU), ElementsAre(0, 64, 1024));
  EXPECT_THAT(activated(VX_NN_ACTIVATION_BRELU), ElementsAre(0, 64, 512));
  EXPECT_THAT(activated(VX_NN_ACTIVATION_SOFTRELU), ElementsAre(80, 211, 1029));
  EXPECT_THAT(activated(VX_NN_ACTIVATION_ABS), ElementsAre(256, 64, 1024));
  EXPECT_THAT(activated(VX_NN_ACTIVATION_SQUARE), ElementsAre(256, 16, 4096));
  EXPECT_THAT(activated(VX_NN_ACTIVATION_SQRT), ElementsAre(0, 128, 512));
  EXPECT_THAT(activated(VX_NN_ACTIVATION_LINEAR), ElementsAre(-384, 256, 2176));
}

TEST_F(Neural, SoftmaxAndNormalisationWorkAcrossChannels) {
  // Two places, with 1, 2, 3 and with 0, 0, 0.
  vx_tensor in = fixed({2, 1, 3}, {256, 0, 512, 0, 768, 0});
  vx_tensor out = fixed({2, 1, 3});
  EXPECT_THAT(result(vxSoftmaxLayer(graph, in, out), out), ElementsAre(23, 85, 63, 85, 170, 85));
  const auto normalised = [&](vx_enum type, float alpha) {
    return result(vxLocalResponseNormalizationLayer(graph, in, type, 3, alpha, 1, 1, out), out);
  };
  // 1/6, 2/15 and 3/14; and then 1/2, 2/5 and 3/10.
  EXPECT_THAT(normalised(VX_NN_NORMALIZATION_ACROSS_MAPS, 3), ElementsAre(43, 0, 34, 0, 55, 0));
  EXPECT_THAT(normalised(VX_NN_NORMALIZATION_SAME_MAP, 9), ElementsAre(128, 0, 102, 0, 77, 0));
}

}  // namespace
}  // namespace keener::vx_test
