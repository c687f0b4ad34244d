#include <set>
#include <thread>

#include "openvx/support.h"

namespace keener::vx_test {
namespace {

class Graphs : public OpenVxTest {
 protected:
  vx_image plain(uint8_t value = 0) { return image_of(Pixels<uint8_t>(8, 4, value)); }
  static int first_pixel(vx_image image) { return pixels_of(image).at(0, 0); }

  vx_image in = plain(10);
  vx_image out = plain();
};

TEST_F(Graphs, NodesRunInTheOrderOfTheirData) {
  vx_image between = virtual_image();
  vxAddNode(graph, between, in, wrap, out);
  vxNotNode(graph, in, between);
  EXPECT_EQ(vxIsGraphVerified(graph), vx_false_e);
  ASSERT_OK(vxScheduleGraph(graph));
  ASSERT_OK(vxWaitGraph(graph));
  EXPECT_EQ(first_pixel(out), 255);
  EXPECT_EQ(attribute<vx_enum>(vxQueryGraph, graph, VX_GRAPH_STATE), VX_GRAPH_STATE_COMPLETED);
  const vx_pixel_value_t value{};
  EXPECT_EQ(vxSetImagePixelValues(between, &value), VX_ERROR_OPTIMIZED_AWAY);
}

TEST_F(Graphs, VerificationNamesTheNodeAndTheCause) {
  const auto verdict = [&](const std::function<vx_node()>& build) {
    graph = vxCreateGraph(context);
    vxSetReferenceName(ref(build()), "culprit");
    log().clear();
    const vx_status status = vxVerifyGraph(graph);
    EXPECT_THAT(log(), HasSubstr("'culprit'"));
    return status;
  };
  EXPECT_EQ(
      verdict([&] { return vxNotNode(graph, in, vxCreateImage(context, 8, 5, VX_DF_IMAGE_U8)); }),
      VX_ERROR_INVALID_DIMENSION);
  EXPECT_EQ(verdict([&] { return vxNotNode(graph, image_of(Pixels<int16_t>(8, 4)), out); }),
            VX_ERROR_INVALID_FORMAT);
  EXPECT_THAT(log(), HasSubstr("parameter 0: it is of S016, but must be of U008"));
  EXPECT_EQ(verdict([&] { return vxAddNode(graph, in, in, 12345, out); }), VX_ERROR_INVALID_VALUE);
  EXPECT_EQ(verdict([&] { return vxNotNode(graph, in, in); }), VX_ERROR_INVALID_GRAPH);
  EXPECT_EQ(verdict([&] { return vxNotNode(graph, virtual_image(), out); }),
            VX_ERROR_INVALID_GRAPH);
  EXPECT_EQ(verdict([&] { return add_node(vxGetKernelByEnum(context, VX_KERNEL_NOT), {in}); }),
            VX_ERROR_NOT_SUFFICIENT);
  EXPECT_EQ(verdict([&] {
              vxNotNode(graph, in, out);
              return vxBox3x3Node(graph, in, out);
            }),
            VX_ERROR_MULTIPLE_WRITERS);
}

TEST_F(Graphs, AParameterTakesTheNextFrame) {
  vx_image between = virtual_image();
  vx_node first = vxNotNode(graph, in, between);
  vx_node second = vxNotNode(graph, between, out);
  ASSERT_OK(vxAddParameterToGraph(graph, vxGetParameterByIndex(first, 0)));
  ASSERT_OK(vxVerifyGraph(graph));
  ASSERT_OK(vxSetGraphParameterByIndex(graph, 0, ref(plain(33))));
  EXPECT_EQ(vxIsGraphVerified(graph), vx_true_e);
  ASSERT_OK(vxProcessGraph(graph));
  EXPECT_EQ(first_pixel(out), 33);

  // With another size, the virtual image's is worked out afresh.
  const Pixels<uint8_t> larger = noise<uint8_t>(90, 70);
  out = vxCreateImage(context, 90, 70, VX_DF_IMAGE_U8);
  ASSERT_OK(vxSetGraphParameterByIndex(graph, 0, ref(image_of(larger))));
  ASSERT_OK(vxSetParameterByIndex(second, 1, ref(out)));
  ASSERT_OK(vxProcessGraph(graph));
  EXPECT_EQ(pixels_of(out).values, larger.values);
}

TEST_F(Graphs, AScalarIsCheckedAgainWhenItRuns) {
  vx_scalar weight = scalar_of(VX_TYPE_FLOAT32, 0.5F);
  vxWeightedAverageNode(graph, in, weight, plain(20), out);
  ASSERT_OK(vxProcessGraph(graph));
  float too_much = 2;
  ASSERT_OK(vxCopyScalar(weight, &too_much, VX_WRITE_ONLY, host));
  EXPECT_EQ(vxProcessGraph(graph), VX_ERROR_INVALID_VALUE);
  EXPECT_EQ(first_pixel(out), 15);
}

TEST_F(Graphs, ADelayCarriesAResultToTheNextRun) {
  vx_delay sums = vxCreateDelay(context, ref(in), 2);
  const auto slot = [&](int index) {
    return reinterpret_cast<vx_image>(vxGetReferenceFromDelay(sums, index));
  };
  vxAddNode(graph, slot(-1), in, wrap, slot(0));
  ASSERT_OK(vxRegisterAutoAging(graph, sums));
  for (const int sum : {10, 20, 30}) {
    ASSERT_OK(vxProcessGraph(graph));
    EXPECT_EQ(first_pixel(slot(-1)), sum);
  }
}

TEST_F(Graphs, AReplicatedNodeTakesEveryLevel) {
  vx_pyramid levels =
      vxCreateVirtualPyramid(graph, 3, VX_SCALE_PYRAMID_HALF, 0, 0, VX_DF_IMAGE_VIRT);
  vx_pyramid inverse = vxCreatePyramid(context, 3, VX_SCALE_PYRAMID_HALF, 8, 4, VX_DF_IMAGE_U8);
  vxGaussianPyramidNode(graph, in, levels);
  vx_bool both[]{vx_true_e, vx_true_e};
  ASSERT_OK(vxReplicateNode(
      graph, vxNotNode(graph, vxGetPyramidLevel(levels, 0), vxGetPyramidLevel(inverse, 0)), both,
      2));
  ASSERT_OK(vxProcessGraph(graph));
  EXPECT_THAT(pixels_of(vxGetPyramidLevel(inverse, 2)).values, ElementsAre(245, 245));
}

TEST_F(Graphs, ACallbackCanAbandonTheRest) {
  vx_image between = plain();
  vx_node first = vxNotNode(graph, in, between);
  vxNotNode(graph, between, out);
  ASSERT_OK(vxAssignNodeCallback(first, [](vx_node) -> vx_action { return VX_ACTION_ABANDON; }));
  EXPECT_EQ(vxProcessGraph(graph), VX_ERROR_GRAPH_ABANDONED);
  EXPECT_EQ(first_pixel(between), 245);
  EXPECT_EQ(first_pixel(out), 0);
}

TEST_F(Graphs, ANodeWhoseResultNobodyReadsDoesNotRun) {
  ASSERT_OK(vxDirective(ref(context), VX_DIRECTIVE_ENABLE_PERFORMANCE));
  vx_image unread = virtual_image();
  const std::vector nodes{vxNotNode(graph, in, out), vxNotNode(graph, in, unread),
                          vxBox3x3Node(graph, unread, virtual_image())};
  ASSERT_OK(vxProcessGraph(graph));
  const auto runs = [&](int index) {
    return attribute<vx_perf_t>(vxQueryNode, nodes[index], VX_NODE_PERFORMANCE).num;
  };
  EXPECT_THAT((std::vector{runs(0), runs(1), runs(2)}), ElementsAre(1, 0, 0));
}

TEST_F(Graphs, SeveralRunAtOnce) {
  const Pixels<uint8_t> pixels = noise<uint8_t>(400, 300);
  vx_image shared = image_of(pixels);
  std::vector<vx_image> results;
  {
    std::vector<std::jthread> threads;
    for (int index = 0; index < 3; ++index) {
      vx_image result = results.emplace_back(vxCreateImage(context, 400, 300, VX_DF_IMAGE_U8));
      threads.emplace_back([=, this] {
        for (int run = 0; run < 20; ++run) EXPECT_EQ(vxuNot(context, shared, result), VX_SUCCESS);
      });
    }
  }
  for (vx_image result : results) {
    EXPECT_TRUE(holds(result, [&](int x, int y) { return 255 - pixels.at(x, y); }));
  }
}

TEST_F(Graphs, ACallbackCannotReleaseWhatIsRunning) {
  static vx_graph running = nullptr;
  running = graph;
  ASSERT_OK(vxAssignNodeCallback(vxNotNode(graph, in, out), [](vx_node node) -> vx_action {
    vx_context owner = vxGetContext(ref(node));
    EXPECT_EQ(vxReleaseContext(&owner), VX_FAILURE);
    EXPECT_EQ(vxReleaseGraph(&running), VX_FAILURE);
    return VX_ACTION_CONTINUE;
  }));
  ASSERT_OK(vxScheduleGraph(graph));
  ASSERT_OK(vxWaitGraph(graph));
  EXPECT_THAT(log(), HasSubstr("cannot release"));
}

TEST_F(Graphs, AViewGetsItsFormatWhenItsVirtualImageDoes) {
  const Pixels<uint8_t> pixels = noise<uint8_t>(12, 9);
  vx_image whole = vxCreateVirtualImage(graph, 12, 9, VX_DF_IMAGE_VIRT);
  const vx_rectangle_t part{3, 2, 11, 6};
  vxNotNode(graph, vxCreateImageFromROI(whole, &part), out);
  vxNotNode(graph, image_of(pixels), whole);
  for (int round = 0; round < 2; ++round) {
    ASSERT_OK(vxVerifyGraph(graph));
    ASSERT_OK(vxProcessGraph(graph));
    EXPECT_TRUE(holds(out, [&](int x, int y) { return pixels.at(x + 3, y + 2); }));
  }
}

TEST_F(Graphs, NodesFillAVirtualTensorThroughPartsOfItsImages) {
  const std::vector<vx_size> dims{2, 1, 1};
  vx_tensor tensor = vxCreateVirtualTensor(graph, 3, dims.data(), VX_TYPE_UINT8, 0);
  const vx_rectangle_t all{0, 0, 2, 1};
  auto* const image = reinterpret_cast<vx_image>(vxGetObjectArrayItem(
      vxCreateImageObjectArrayFromTensor(tensor, &all, 1, 1, VX_DF_IMAGE_U8), 0));
  vx_tensor result = tensor_of<uint8_t>(dims, VX_TYPE_UINT8, {});
  vxTensorAddNode(graph, tensor, tensor, wrap, result);
  for (const vx_uint32 x : {0, 1}) {
    const vx_rectangle_t pixel{x, 0, x + 1, 1};
    vxNotNode(graph, image_of(Pixels<uint8_t>(1, 1, 254 - x)), vxCreateImageFromROI(image, &pixel));
  }
  ASSERT_OK(vxProcessGraph(graph));
  EXPECT_THAT(items_of<uint8_t>(result), ElementsAre(2, 4));
}

TEST_F(Graphs, ALongChainIsCutIntoSteps) {
  constexpr int length = 40;
  ASSERT_OK(vxDirective(ref(context), VX_DIRECTIVE_ENABLE_PERFORMANCE));
  Pixels<uint8_t> dot(900, 300);
  dot.at(450, 150) = 1;
  vx_image last = image_of(dot);
  std::vector<vx_node> nodes;
  for (int index = 1; index <= length; ++index) {
    vx_image next =
        index < length ? virtual_image() : vxCreateImage(context, 900, 300, VX_DF_IMAGE_U8);
    nodes.push_back(vxDilate3x3Node(graph, std::exchange(last, next), next));
  }
  ASSERT_OK(vxProcessGraph(graph));
  EXPECT_TRUE(holds(last, [](int x, int y) {
    return std::abs(x - 450) <= length && std::abs(y - 150) <= length;
  }));
  std::set<vx_uint64> starts;
  for (vx_node node : nodes)
    starts.insert(attribute<vx_perf_t>(vxQueryNode, node, VX_NODE_PERFORMANCE).beg);
  EXPECT_EQ(starts.size(), 4);
}

/// Random graphs, built alike of real images, which keeps each node apart, and of virtual ones.
class RandomGraphs : public OpenVxTest, public testing::WithParamInterface<int> {
 protected:
  struct Value {
    vx_image image;
    int width;
    int height;
  };

  vx_image build(vx_image source, bool is_virtual) {
    std::mt19937 dice(GetParam());
    graph = vxCreateGraph(context);
    const auto made = [&](int width, int height, vx_df_image format = VX_DF_IMAGE_U8) {
      return is_virtual ? vxCreateVirtualImage(graph, width, height, format)
                        : vxCreateImage(context, width, height, format);
    };
    std::vector<Value> values{{source, 1280, 360}};
    for (int step = 0; step < 8; ++step) {
      const Value from = values.back();
      Value earlier = values[dice() % values.size()];
      if (earlier.width != from.width || earlier.height != from.height) earlier = from;
      const auto next = [&](int width, int height) {
        return values.emplace_back(Value{made(width, height), width, height}).image;
      };
      const auto alike = [&] { return next(from.width, from.height); };
      const auto even = [&](int size) {
        return static_cast<int>(size * (3 + dice() % 6) / 12 * 2 + 2);
      };
      const std::vector<std::function<vx_node()>> choices{
          [&] { return vxGaussian3x3Node(graph, from.image, alike()); },
          [&] { return vxMedian3x3Node(graph, from.image, alike()); },
          [&] { return vxAddNode(graph, from.image, earlier.image, wrap, alike()); },
          [&] { return vxXorNode(graph, earlier.image, from.image, alike()); },
          [&] { return vxEqualizeHistNode(graph, from.image, alike()); },
          [&] {
            vx_matrix mask =
                vxCreateMatrixFromPatternAndOrigin(context, VX_PATTERN_BOX, 3, 7, 0, 1);
            return vxNonLinearFilterNode(graph, VX_NONLINEAR_FILTER_MAX, from.image, mask, alike());
          },
          [&] {
            const int width = even(from.width);
            vx_image scaled = next(width, even(from.height));
            return vxScaleImageNode(graph, from.image, scaled,
                                    VX_INTERPOLATION_NEAREST_NEIGHBOR + dice() % 3);
          },
          [&] {
            vx_image colour = made(from.width, from.height, VX_DF_IMAGE_RGB);
            vx_image yuv = made(from.width, from.height, VX_DF_IMAGE_NV12);
            vx_image back = made(from.width, from.height, VX_DF_IMAGE_RGB);
            vxChannelCombineNode(graph, from.image, earlier.image, from.image, nullptr, colour);
            vxColorConvertNode(graph, colour, yuv);
            vxColorConvertNode(graph, yuv, back);
            return vxChannelExtractNode(graph, back, VX_CHANNEL_B, alike());
          }};
      const vx_border_t border =
          std::vector{replicated, grey_border, {VX_BORDER_UNDEFINED}}[dice() % 3];
      EXPECT_OK(vxSetNodeAttribute(choices[dice() % choices.size()](), VX_NODE_BORDER, &border,
                                   sizeof(border)));
    }
    vx_image result =
        vxCreateImage(context, values.back().width, values.back().height, VX_DF_IMAGE_U8);
    vxNotNode(graph, values.back().image, result);
    EXPECT_OK(vxProcessGraph(graph));
    return result;
  }
};
INSTANTIATE_TEST_SUITE_P(Seeds, RandomGraphs, testing::Range(0, 24));

TEST_P(RandomGraphs, BandsAndSharedMemoryChangeNoPixel) {
  vx_image source = image_of(noise<uint8_t>(1280, 360));
  vx_image apart = build(source, false);
  vx_image together = build(source, true);
  EXPECT_EQ(valid_region(together), valid_region(apart));
  EXPECT_TRUE(pixels_of(together).values == pixels_of(apart).values);
}

}  // namespace
}  // namespace keener::vx_test
