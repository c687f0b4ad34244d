// Which layers share a Pipeline, and that no schedule of one changes the result.
#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "base/arithmetic.h"
#include "devices/cpu/cpu_device.h"
#include "passes/passes.h"
#include "runtime/fusion.h"
#include "runtime/on_cpu.h"
#include "support/forwarding_device.h"
#include "support/guarded.h"
#include "support/guarded_random.h"
#include "support/plain_dots.h"

namespace keener {
namespace {

using test::Random;
using testing::ElementsAre;

/// Runs a step on scratch memory of just the size that it asks for, full of NaNs, beside a guard.
class GuardedStep : public Step {
 public:
  GuardedStep(std::unique_ptr<Step> step, test::Edge edge) : step_(std::move(step)), edge_(edge) {}

  void run(const StepContext& context) const override {
    const auto stride = static_cast<std::size_t>(
        round_up(static_cast<int64_t>(step_->scratch_bytes()), cache_line));
    const test::GuardedBytes scratch(stride * context.team.capacity(), edge_);
    step_->run({context.inputs, context.outputs, context.team, scratch.data(), stride});
  }

 private:
  std::unique_ptr<Step> step_;
  test::Edge edge_;
};

class GuardingDevice : public test::ForwardingDevice {
 public:
  using ForwardingDevice::ForwardingDevice;

  std::unique_ptr<Step> build(const Workload& workload, const Schedule& schedule,
                              Constants constants) override {
    const test::Edge edge = ++built_ % 3 == 0 ? test::Edge::start : test::Edge::end;
    return std::make_unique<GuardedStep>(ForwardingDevice::build(workload, schedule, constants),
                                         edge);
  }

 private:
  int built_ = 0;
};

Model model_with(const GraphBuilder& builder, const cpu::Machine& machine, ScheduleChoice choose) {
  Graph graph = builder.graph();
  simplify(graph);
  return {graph, std::make_unique<GuardingDevice>(cpu::make_device(machine)), machine.threads,
          std::move(choose)};
}

Schedule join_all(const Device& device, const Workload& workload) {
  if (workload.op != fusion_op) return device.best_guess(workload);
  return {.algorithm = Algorithm::bands, .joins = (int64_t{1} << (workload.links.size() - 1)) - 1};
}

Schedule join_none(const Device& device, const Workload& workload) {
  return workload.op == fusion_op ? Schedule{Algorithm::bands} : device.best_guess(workload);
}

/// For each step but the copies, the layers in it.
std::vector<std::size_t> layers_in_steps(const GraphBuilder& builder) {
  Model model = model_with(builder, cpu::Machine::detect(2), join_all);
  std::vector<std::size_t> counts;
  const std::vector<Tensor> outputs =
      model.run(builder.samples(), test_pool(), [&](const PlannedStep& step, auto, auto) {
        if (step.workload.op != copy_op)
          counts.push_back(std::max<std::size_t>(step.workload.links.size(), 1));
      });
  EXPECT_TRUE(same_values(outputs, interpret(builder.graph(), builder.samples())));
  return counts;
}

Term depthwise(Term x, int64_t channels) {
  return op("Conv", {x, x.builder->weights({channels, 1, 3, 3}, 0.5F)},
            {{"pads", Integers(4, 1)}, {"group", channels}});
}

TEST(Fusion, JoinsAnInvertedResidual) {
  GraphBuilder g;
  const Term x = g.input({1, 8, 9, 9});
  g.output(convolve(depthwise(convolve(x, 8, 32, 1), 32), 32, 8, 1) + x);
  EXPECT_THAT(layers_in_steps(g), ElementsAre(3));
}

TEST(Fusion, StopsAtAValueThatSomethingElseNeeds) {
  GraphBuilder read_twice;
  const Term shared = convolve(convolve(read_twice.input({1, 8, 9, 9}), 8, 8), 8, 8);
  read_twice.output(convolve(depthwise(shared, 8), 8, 8) + shared);
  EXPECT_THAT(layers_in_steps(read_twice), ElementsAre(2, 2));

  GraphBuilder returned;
  returned.output(depthwise(returned.output(convolve(returned.input({1, 8, 9, 9}), 8, 8)), 8));
  EXPECT_THAT(layers_in_steps(returned), ElementsAre(1, 1));
}

TEST(Fusion, PipesNeitherAResidualNorWhatIsBroadcast) {
  GraphBuilder residual;
  const Term x = residual.input({1, 8, 9, 9});
  const Term shortcut = convolve(x, 8, 16, 1);
  residual.output(convolve(x, 8, 16) + shortcut);
  EXPECT_THAT(layers_in_steps(residual), ElementsAre(1, 1));

  GraphBuilder gate;
  const Term scales = convolve(gate.input({1, 4, 1, 1}), 4, 16, 1);
  gate.output(convolve(gate.input({1, 16, 9, 9}) * scales, 16, 8, 1));
  EXPECT_THAT(layers_in_steps(gate), ElementsAre(1, 2));
}

TEST(Fusion, CutsALongSeriesAfterItsSmallestValue) {
  GraphBuilder g;
  Term x = g.input({1, 8, 6, 6});
  int64_t channels = 8;
  for (const int64_t next : {9, 9, 2, 9, 9, 9, 9, 9, 9, 9})
    x = convolve(x, std::exchange(channels, next), next);
  g.output(x);
  EXPECT_THAT(layers_in_steps(g), ElementsAre(3, 7));
}

/// Layers one after the other, with windows and sizes of every awkward kind.
class RandomSeries {
 public:
  explicit RandomSeries(Random& random)
      : random_(random),
        shape_{random.among({1, 1, 2}), random.among({3, 8, 20}), random.between(1, 22),
               random.between(1, 9)},
        x_(builder_.input(shape_)) {
    for (int64_t layers = random.between(2, 4); layers > 0; --layers) {
      const int64_t kind = random.between(0, 6);
      if (kind < 3) add_convolution(1, random.among({8, 19, 70}));
      if (kind == 3) add_convolution(shape_[1], shape_[1]);
      if (kind == 4) add_convolution(shape_[1] % 2 == 0 ? 2 : 1, shape_[1]);
      if (kind == 5) add_pool();
      if (kind == 6)
        x_ = op("Tanh", {x_ * builder_.input(random.one_in(2) ? shape_ : Shape{shape_[1], 1, 1})});
    }
    builder_.output(random.one_in(4) ? concat({x_, builder_.input(shape_)}, 1) : x_);
  }

  [[nodiscard]] const GraphBuilder& builder() const { return builder_; }

 private:
  /// Only a convolution may have windows that lie wholly in the padding.
  Attributes any_window(int64_t kernel, bool pads_beyond) {
    const bool is_plain = random_.one_in(2);
    Integers pads(4);
    Integers strides(2);
    Integers dilations(2);
    for (const int axis : {0, 1}) {
      int64_t& size = shape_[2 + axis];
      strides[axis] = is_plain ? 1 : random_.between(1, 3);
      dilations[axis] = is_plain || !pads_beyond ? 1 : random_.between(1, 2);
      const int64_t extent = (kernel - 1) * dilations[axis] + 1;
      const int64_t most = pads_beyond ? extent + 1 : kernel - 1;
      const int64_t least = std::max<int64_t>(ceil_div(extent - size, 2), 0);
      for (const int end : {axis, axis + 2}) pads[end] = random_.between(least, most);
      size = (size + pads[axis] + pads[axis + 2] - extent) / strides[axis] + 1;
    }
    return {{"pads", pads},
            {"strides", strides},
            {"dilations", dilations},
            {"kernel_shape", Integers(2, kernel)}};
  }

  void add_convolution(int64_t groups, int64_t outputs) {
    const int64_t kernel = random_.among({1, 1, 3, 3, groups > 1 ? 5 : 2});
    const int64_t inputs = std::exchange(shape_[1], outputs) / groups;
    Attributes attributes =
        kernel == 1 && !random_.one_in(4) ? Attributes() : any_window(kernel, random_.one_in(3));
    attributes.set("group", groups);
    const float limit = std::sqrt(3 / static_cast<float>(inputs * kernel * kernel));
    x_ = op("Conv",
            {x_, builder_.weights({outputs, inputs, kernel, kernel}, limit),
             builder_.weights({outputs})},
            attributes);
    if (random_.one_in(3)) x_ = x_ + builder_.input(shape_);
    if (random_.one_in(2)) x_ = op(random_.among({"Relu", "Sigmoid"}), {x_});
  }

  void add_pool() {
    const Attributes attributes = any_window(random_.between(2, 3), false);
    x_ = op(random_.among({"MaxPool", "AveragePool"}), {x_}, attributes);
  }

  Random& random_;
  GraphBuilder builder_;
  Shape shape_;
  Term x_;
};

std::string bits_of(const Tensor& tensor) {
  return {static_cast<const char*>(tensor.data()), tensor.byte_size()};
}

/// Joins all that it can, and takes each Pipeline on a random walk through its neighbours.
struct Wanderer {
  Schedule operator()(const Device& device, const Workload& workload) {
    Schedule schedule = join_all(device, workload);
    if (workload.op != pipeline_op) return schedule;
    const Schedule guess = schedule;
    for (int64_t moves = random.between(0, 6); moves > 0; --moves) {
      const std::vector<Schedule> next = device.neighbours(workload, schedule);
      if (!next.empty()) schedule = next[random.between(0, std::ssize(next) - 1)];
      EXPECT_TRUE(device.accepts(workload, schedule)) << encode_schedule(schedule);
    }
    if (!random.one_in(4)) schedule.block_rows = random.between(1, 5);
    Schedule sliced = schedule;
    sliced.block_columns = random.between(1, 40);
    if (random.one_in(2) && device.accepts(workload, sliced)) schedule = sliced;

    for (std::size_t i = 0; i < schedule.links.size(); ++i) {
      keeps_algorithms =
          keeps_algorithms && schedule.links[i].algorithm == guess.links[i].algorithm;
      algorithms.insert(schedule.links[i].algorithm);
    }
    sliced_count += schedule.block_columns > 0 ? 1 : 0;
    chosen += workload_key(workload) + "\n" + encode_schedule(schedule) + "\n";
    return schedule;
  }

  Random random{0};
  bool keeps_algorithms = true;
  std::string chosen;
  std::set<Algorithm> algorithms;
  int sliced_count = 0;
};

TEST(Pipeline, GivesTheBitsOfItsLinksOneAfterTheOther) {
  ThreadPool pool(3);
  Wanderer wanderer;
  const int rounds = std::getenv("KEENER_CASE_ROUNDS") != nullptr
                         ? std::stoi(std::getenv("KEENER_CASE_ROUNDS"))
                         : 1;
  for (int seed = 1; seed <= 200 * rounds; ++seed) {
    Random random(seed);
    const RandomSeries series(random);
    const GraphBuilder& g = series.builder();
    const std::vector<Tensor> expected = interpret(g.graph(), g.samples());
    for (const kernels::Kernels* set : test::float_sets()) {
      const cpu::Machine machine{set, random.among({1, 2, 3}), random.among({16 << 10, 1 << 20})};
      wanderer.keeps_algorithms = true;
      wanderer.chosen = "seed " + std::to_string(seed) + " on " + set->name + "\n";
      const std::vector<Tensor> found =
          model_with(g, machine, std::ref(wanderer)).run(g.samples(), pool);
      ASSERT_TRUE(same_values(found, expected)) << wanderer.chosen;
      if (!wanderer.keeps_algorithms) continue;
      const std::vector<Tensor> apart = model_with(g, machine, join_none).run(g.samples(), pool);
      ASSERT_TRUE(bits_of(found[0]) == bits_of(apart[0])) << wanderer.chosen;
    }
  }
  EXPECT_GT(wanderer.sliced_count, 20);
  EXPECT_THAT(wanderer.algorithms,
              testing::IsSupersetOf({Algorithm::direct, Algorithm::depthwise, Algorithm::winograd2,
                                     Algorithm::winograd4, Algorithm::winograd4_compact,
                                     Algorithm::paired}));
}

TEST(Pipeline, DoesTheSameInBfloat16) {
  ThreadPool pool(2);
  const cpu::Machine machine{&test::stand_in_kernels(), 2, 16 << 10, true};
  Wanderer wanderer;
  for (int seed = 1; seed <= 40; ++seed) {
    Random random(seed);
    const RandomSeries series(random);
    const GraphBuilder& g = series.builder();
    wanderer.keeps_algorithms = true;
    wanderer.chosen = "seed " + std::to_string(seed) + "\n";
    const std::vector<Tensor> found =
        model_with(g, machine, std::ref(wanderer)).run(g.samples(), pool);
    if (!wanderer.keeps_algorithms) continue;
    const std::vector<Tensor> apart = model_with(g, machine, join_none).run(g.samples(), pool);
    ASSERT_TRUE(bits_of(found[0]) == bits_of(apart[0])) << wanderer.chosen;
  }
  EXPECT_THAT(wanderer.algorithms, testing::Contains(Algorithm::bfloat16));
}

}  // namespace
}  // namespace keener
