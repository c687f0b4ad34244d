// Random layers, under random tilings, on a card that checks for races.
#include <gmock/gmock.h>

#include "devices/cpu/cpu_device.h"
#include "devices/vta/link/workspace.h"
#include "devices/vta/programs.h"
#include "devices/vta/vta_device.h"
#include "ops/elements.h"
#include "passes/passes.h"
#include "runtime/model.h"
#include "support/graph.h"

namespace keener::vta {
namespace {

class VtaLayers : public testing::Test {
 protected:
  int64_t pick(int64_t least, int64_t most) {
    return std::uniform_int_distribution(least, most)(random_);
  }
  bool toss() { return pick(0, 1) == 1; }
  DataType any_byte_type() { return toss() ? DataType::int8 : DataType::uint8; }

  Tensor bytes(const Shape& shape, DataType type) {
    Tensor tensor(type, shape);
    std::generate_n(static_cast<uint8_t*>(tensor.data()), tensor.size(), std::ref(random_));
    return tensor;
  }

  /// Not a round number, so that results seldom land on a half.
  Term scale_near(double size, const Shape& shape = {}) {
    Tensor scales(DataType::float32, shape);
    for (float& scale : scales.values<float>()) {
      scale = static_cast<float>(size * std::uniform_real_distribution(0.7, 1.4)(random_));
    }
    return builder_.constant(scales);
  }

  Term coded_input(const Shape& shape) {
    const DataType type = any_byte_type();
    return op("DequantizeLinear", {builder_.input_like(bytes(shape, type)), scale_near(0.02),
                                   builder_.constant(bytes({}, type))});
  }

  /// They make results of about the size of a coded input.
  Term coded_weights(const Shape& shape, int64_t axis) {
    const DataType type = any_byte_type();
    const Shape each = toss() ? Shape{shape[axis]} : Shape();
    const Term scales = scale_near(0.005 / std::sqrt(element_count(shape) / shape[axis]), each);
    const Term zeros =
        type == DataType::int8 && toss() ? Term() : builder_.constant(bytes(each, type));
    return op("DequantizeLinear", {builder_.constant(bytes(shape, type)), scales, zeros},
              {{"axis", axis}});
  }

  std::vector<Term> any_coding(double step) {
    const bool is_signed = toss();
    const int zero = static_cast<int>(pick(100, 150)) - (is_signed ? 128 : 0);
    return {scale_near(step),
            builder_.constant(converted(Tensor::from<int>({}, {zero}),
                                        is_signed ? DataType::int8 : DataType::uint8))};
  }

  Term quantized(Term x, const std::vector<Term>& coding) {
    return op("QuantizeLinear", {x, coding[0], coding[1]});
  }
  Term quantized(Term x) { return quantized(x, any_coding(0.04)); }

  Term rounded(Term x, const std::vector<Term>& coding) {
    return op("DequantizeLinear", {quantized(x, coding), coding[0], coding[1]});
  }

  /// All that may be fused after a product, in some combination.
  void end_product(Term x) {
    const Shape shape = interpret_shape(x);
    if (toss()) x = rounded(x, any_coding(0.015));
    if (toss()) x = x + coded_input(shape);
    const int64_t activation = pick(0, 4);
    if (activation == 1) x = op("Relu", {x});
    if (activation == 2) x = op("Clip", {x, builder_.filled({}, -1.03), builder_.filled({}, 2.01)});
    if (activation == 3) x = op("Tanh", {x});
    builder_.output(quantized(x));
  }

  Shape interpret_shape(Term x) const {
    Graph graph = builder_.graph();
    graph.outputs = {{.value = x.id}};
    fold_constants(graph);
    return to_numbers(graph.values[graph.outputs[0].value].info.shape).value();
  }

  Attributes any_window(const Shape& kernel, Shape& input, bool may_dilate = true) {
    Integers strides;
    Integers dilations;
    Integers pads(2 * kernel.size());
    for (std::size_t axis = 0; axis < kernel.size(); ++axis) {
      strides.push_back(pick(1, 3));
      dilations.push_back(may_dilate && toss() ? pick(1, 3) : 1);
      for (const std::size_t end : {axis, axis + kernel.size()})
        pads[end] = pick(0, kernel[axis] - 1);
      input.push_back((kernel[axis] - 1) * dilations.back() + pick(1, 8));
    }
    return {
        {"strides", strides}, {"dilations", dilations}, {"pads", pads}, {"kernel_shape", kernel}};
  }

  Shape any_kernel() { return pick(0, 5) == 0 ? Shape{pick(1, 4)} : Shape{pick(1, 3), pick(1, 3)}; }

  /// A walk among the neighbours, or else the least of some sizes.
  Schedule any_schedule(const Device& device, const Workload& workload) {
    Schedule schedule = device.best_guess(workload);
    EXPECT_TRUE(device.accepts(workload, schedule));
    for (const auto knob : {&Schedule::tile_rows, &Schedule::tile_columns, &Schedule::block_rows,
                            &Schedule::block_columns, &Schedule::block_depth}) {
      Schedule other = schedule;
      other.*knob = pick(0, 2 * (schedule.*knob));
      if (device.accepts(workload, other)) schedule = other;
    }
    const std::vector<Schedule> near =
        toss() ? device.neighbours(workload, schedule) : std::vector<Schedule>();
    return near.empty() ? schedule : near[pick(0, std::ssize(near) - 1)];
  }

  /// Returns the operators that the card ran, and starts a new graph. Results must be the
  /// references', but for a few bytes that are one step off.
  std::vector<std::string> run_and_compare(double share_off = 0.02) {
    const GraphBuilder built = std::exchange(builder_, GraphBuilder());
    Graph graph = built.graph();
    simplify(graph);
    const std::vector<Tensor> expected = interpret(graph, built.samples());
    std::unique_ptr<Device> device =
        make_device(workspace_, cpu::make_device(cpu::Machine::detect(1)));
    device->adapt(graph);
    verify(graph);
    Model model(graph, std::move(device), 1, std::bind_front(&VtaLayers::any_schedule, this));

    std::vector<std::string> on_card;
    std::string plan;
    const auto note = [&](const PlannedStep& step, auto /*start*/, auto /*end*/) {
      if (step.is_tunable) on_card.push_back(step.workload.op);
      plan += workload_key(step.workload) + ": " + encode_schedule(step.schedule) + '\n';
    };
    // Step by step, and then as one program.
    for (const TraceSink& trace : {TraceSink(note), TraceSink()}) {
      const std::vector<Tensor> found = model.run(built.samples(), ThreadPool::of_process(), trace);
      for (std::size_t i = 0; i < found.size(); ++i) {
        EXPECT_TRUE(is_close(found[i], expected[i], share_off)) << plan;
      }
    }
    return on_card;
  }

  static testing::AssertionResult is_close(const Tensor& found, const Tensor& expected,
                                           double share_off) {
    if (!is_byte_type(expected.type())) return same_values({found}, {expected});
    const std::vector<int64_t> ours = widen<int64_t>(found);
    const std::vector<int64_t> theirs = widen<int64_t>(expected);
    double off = 0;
    for (std::size_t i = 0; i < ours.size(); ++i) {
      if (std::abs(ours[i] - theirs[i]) > 1) {
        return testing::AssertionFailure() << ours[i] << " for " << theirs[i] << " at " << i;
      }
      off += ours[i] != theirs[i] ? 1 : 0;
    }
    return testing::AssertionResult(off <= 1 + share_off * static_cast<double>(ours.size()))
           << off << " of " << ours.size() << " are off";
  }

  static bool is_byte_type(DataType type) { return size_of(type) == 1; }

  std::mt19937 random_{7};
  GraphBuilder builder_;
  std::shared_ptr<Workspace> workspace_ = std::make_shared<Workspace>(
      open_local_link({.memory_bytes = 64 << 20, .checks_races = true}, best_kernels()));
};

using testing::Contains;
using testing::ElementsAre;

TEST_F(VtaLayers, Convolutions) {
  for (int trial = 0; trial < 120 && !HasFailure(); ++trial) {
    const int64_t groups = std::array{1, 1, 1, 2, 3, 19}[pick(0, 5)];
    const int64_t most = groups > 3 ? 2 : 40 / groups;
    Shape filters{groups * pick(1, most), pick(1, most)};
    Shape input{pick(1, 2), groups * filters[1]};
    const Shape kernel = any_kernel();
    filters.insert(filters.end(), kernel.begin(), kernel.end());
    Attributes window = any_window(kernel, input);
    window.set("group", groups);
    end_product(op("Conv",
                   {coded_input(input), coded_weights(filters, 0), builder_.weights({filters[0]})},
                   window));
    EXPECT_THAT(run_and_compare(), Contains("QuantizedConv"));
  }
}

TEST_F(VtaLayers, StridedConvolutionsOnFewChannels) {
  for (int trial = 0; trial < 30 && !HasFailure(); ++trial) {
    const Integers strides{pick(2, 4), pick(1, 3)};
    const Shape filters{5, pick(1, 3), pick(2, 7), pick(2, 5)};
    const Term x = coded_input({2, filters[1], strides[0] * pick(4, 6), strides[1] * pick(5, 7)});
    const Term weights = op("DequantizeLinear",
                            {builder_.constant(bytes(filters, DataType::int8)), scale_near(0.002)});
    const Integers pads{pick(0, 3), pick(0, 3), pick(0, 3), pick(0, 3)};
    builder_.output(quantized(op("Conv", {x, weights}, {{"strides", strides}, {"pads", pads}})));
    EXPECT_THAT(run_and_compare(), ElementsAre("QuantizedConv"));
  }
}

TEST_F(VtaLayers, MatrixProducts) {
  for (int trial = 0; trial < 50 && !HasFailure(); ++trial) {
    Shape input(pick(0, 3), pick(1, 4));
    input.push_back(pick(1, 100));
    const int64_t columns = pick(1, 70);
    const Term weights = toss() ? coded_weights({input.back(), columns}, 1)
                                : transpose(coded_weights({columns, input.back()}, 0), {1, 0});
    const Term product = op("MatMul", {coded_input(input), weights}) + builder_.weights({columns});
    if (trial % 5 == 0) builder_.output(product);
    if (trial % 5 != 0) end_product(product);
    EXPECT_THAT(run_and_compare(), Contains("QuantizedMatMul"));
  }
}

TEST_F(VtaLayers, DenseLayersReadImagesWhereTheyLie) {
  for (const Shape& image : {Shape{2, 16, 3, 5}, {1, 21, 1, 2}}) {
    const int64_t size = element_count(image) / image[0];
    const Term flat = reshape(coded_input(image), {-1, size});
    builder_.output(
        quantized(op("MatMul", {flat, coded_weights({size, 10}, 1)}) + builder_.weights({10})));
    EXPECT_THAT(run_and_compare(), ElementsAre("QuantizedConv"));
  }
}

TEST_F(VtaLayers, IntegerSumsAreExactAtTheExtremes) {
  for (const auto& [weight, zero] : {std::pair(255, 0), {0, 255}}) {
    const auto filled = [&](const Shape& shape, int value) {
      Tensor tensor(DataType::uint8, shape);
      fill_with(value, tensor);
      return tensor;
    };
    const Term sums = op("MatMulInteger", {builder_.input_like(filled({3, 9000}, 255)),
                                           builder_.constant(filled({9000, 17}, weight)),
                                           {},
                                           builder_.constant(filled({}, zero))});
    builder_.output(concat({sums, sums}, 0));
    EXPECT_THAT(run_and_compare(), ElementsAre("QuantizedMatMul"));
  }
}

/// So that a light layer has a reason to be on the card. It changes no byte.
class VtaLightLayers : public VtaLayers {
 protected:
  Term through_card(Term bytes, int64_t channels, std::size_t rank,
                    const std::vector<Term>& coding) {
    Shape shape(rank, 1);
    shape[0] = channels;
    Tensor ones(DataType::int8, shape);
    fill_with(1.0, ones);
    const Term weights = op("DequantizeLinear", {builder_.constant(ones), builder_.filled({}, 1)});
    const Term x = op("DequantizeLinear", {bytes, coding[0], coding[1]});
    return quantized(op("Conv", {x, weights}, {{"group", channels}}), coding);
  }

  Term input_on_card(const Shape& shape, const std::vector<Term>& coding) {
    const Term bytes =
        through_card(quantized(builder_.input(shape), coding), shape[1], shape.size(), coding);
    // A second reader keeps what follows from being fused.
    return builder_.output(op("DequantizeLinear", {bytes, coding[0], coding[1]}));
  }

  void end_on_card(Term x, const Shape& input, const std::vector<Term>& coding) {
    builder_.output(through_card(quantized(x, coding), input[1], input.size(), coding));
  }
};

TEST_F(VtaLightLayers, Pools) {
  for (int trial = 0; trial < 60 && !HasFailure(); ++trial) {
    const bool averages = toss();
    Shape input{pick(1, 2), pick(1, 50)};
    Attributes window = any_window(any_kernel(), input, !averages);
    window.set(averages ? "count_include_pad" : "ceil_mode", averages ? 1 : pick(0, 1));
    const std::vector<Term> coding = any_coding(0.015);
    end_on_card(op(averages ? "AveragePool" : "MaxPool", {input_on_card(input, coding)}, window),
                input, averages ? any_coding(0.01) : coding);
    EXPECT_THAT(run_and_compare(), Contains(averages ? "QuantizedAveragePool" : "MaxPool"));
  }
}

TEST_F(VtaLightLayers, MeansOfWholeImagesEvenIfNoBufferHoldsOne) {
  for (const Shape& input : {Shape{2, 20, 7, 7}, {1, 3, 40, 50}}) {
    const Term mean =
        op("ReduceMean", {input_on_card(input, any_coding(0.015)), builder_.list({2, 3})});
    end_on_card(mean, input, any_coding(0.002));
    EXPECT_THAT(run_and_compare(), Contains("QuantizedAveragePool"));
  }
}

TEST_F(VtaLightLayers, SumsAndClamps) {
  for (int trial = 0; trial < 30 && !HasFailure(); ++trial) {
    const Shape input{pick(1, 2), pick(1, 50), pick(1, 12), pick(1, 12)};
    Term x = input_on_card(input, any_coding(0.015));
    if (trial % 3 != 0) x = x + input_on_card(input, any_coding(0.03));
    if (trial % 3 != 1) x = op("Relu", {x});
    end_on_card(x, input, any_coding(0.02));
    EXPECT_THAT(run_and_compare(), Contains("QuantizedChain"));
  }
}

TEST_F(VtaLightLayers, PartsOfTensorsWhetherOrNotTheyFillRows) {
  for (int trial = 0; trial < 30 && !HasFailure(); ++trial) {
    const std::vector<Term> coding = any_coding(0.015);
    const Integers sizes{8 * pick(1, 4), 8 * pick(1, 4), pick(1, 2) * (toss() ? 16 : 5)};
    const int64_t channels = sizes[0] + sizes[1] + sizes[2];
    const Term whole = quantized(input_on_card({2, channels, 3, 4}, coding), coding);
    std::vector<Term> parts = split(toss() ? whole : slice(whole, 3, 3, 0, -1), sizes, 1);
    for (std::size_t i = 0; i < parts.size(); ++i)
      parts[i] = through_card(parts[i], sizes[i], 4, coding);
    std::ranges::shuffle(parts, random_);
    builder_.output(through_card(concat(parts, 1), channels, 4, coding));
    EXPECT_THAT(run_and_compare(/*share_off=*/0), Contains("QuantizedConv").Times(5));
  }
}

}  // namespace
}  // namespace keener::vta
