// The cases that the CPU's kernels get, in their awkward layouts, against the operators'
// references.
#include <deque>
#include <set>

#include "api/devices.h"
#include "devices/opencl/on_opencl.h"
#include "devices/operands.h"
#include "devices/problem.h"

namespace keener::test {
namespace {

/// Memory on the device that ends where the elements do, with the same gaps as on the host.
class Mirrored {
 public:
  Mirrored(const Operand& operand, const Tensor& value, DeviceMemory& memory)
      : host_(operand.type, operand.layout, Edge::end) {
    if (value) host_.write(value);
    device_ = memory.store(Tensor::borrow(DataType::uint8, {size()}, host_.memory().data()));
  }

  [[nodiscard]] DeviceAddress first() const {
    return {device_.get(), host_.first() - host_.memory().data()};
  }
  const Placed& fetch(Queue& queue) const {
    queue.download({device_.get()}, host_.memory().data(), DataType::uint8, size());
    EXPECT_FALSE(queue.wait());
    return host_;
  }

 private:
  [[nodiscard]] int64_t size() const { return static_cast<int64_t>(host_.memory().size()); }

  Placed host_;
  std::shared_ptr<void> device_;
};

class DeviceTrial {
 public:
  DeviceTrial(const Problem& problem, const Terms& terms, Device& device, Random& random)
      : problem_(problem), fitted_(fitted_to(terms, problem, random)), device_(device) {
    for (std::size_t i = 0; i < fitted_.values.size(); ++i) {
      const Operand& operand = fitted_.workload.inputs[i];
      const Tensor& value = fitted_.values[i];
      const bool is_read = operand && !terms.packed.contains(i);
      addresses_.push_back(is_read
                               ? inputs_.emplace_back(operand, value, *device.own_memory()).first()
                               : DeviceAddress());
    }
  }

  /// The best guess, each other algorithm's, and where a random walk of the tuner's ends.
  [[nodiscard]] std::vector<Schedule> schedules(Random& random) const {
    std::vector<Schedule> chosen{device_.best_guess(fitted_.workload)};
    for (const Schedule& other : device_.neighbours(fitted_.workload, chosen[0])) {
      if (other.algorithm != chosen[0].algorithm) chosen.push_back(other);
    }
    Schedule wanderer = chosen[0];
    for (int step = 0; step < 30; ++step) {
      const std::vector<Schedule> next = device_.neighbours(fitted_.workload, wanderer);
      wanderer = next.at(random.between(0, std::ssize(next) - 1));
    }
    chosen.push_back(wanderer);
    return chosen;
  }

  void check(const Schedule& schedule) const {
    SCOPED_TRACE(workload_key(fitted_.workload) + ": " + encode_schedule(schedule));
    ASSERT_TRUE(device_.accepts(fitted_.workload, schedule));
    DeviceMemory& memory = *device_.own_memory();
    const Mirrored output(fitted_.workload.outputs[0], {}, memory);
    std::vector<DeviceAddress> addresses = addresses_;
    addresses.push_back(output.first());
    const std::unique_ptr<Queue> queue = memory.open_queue();
    const std::unique_ptr<Step> step = device_.build(fitted_.workload, schedule, fitted_.constants);
    Team team(1);
    step->run({.team = team, .queue = queue.get(), .on_device = addresses});
    const Placed& result = output.fetch(*queue);
    EXPECT_TRUE(result.has_untouched_gaps());
    EXPECT_TRUE(is_close(result.read(), problem_.expected, problem_.tolerance));
  }

 private:
  const Problem& problem_;
  Fitted fitted_;
  Device& device_;
  std::deque<Mirrored> inputs_;
  std::vector<DeviceAddress> addresses_;
};

/// Roughly its multiplications.
int64_t cost_of(const Workload& workload) {
  const int64_t size = workload.outputs[0].layout.size();
  if (workload.op == "MatMul") return size * workload.inputs[0].shape().back();
  if (workload.op.starts_with("Conv")) {
    return size * workload.inputs[1].layout.size() / workload.inputs[1].shape()[0];
  }
  return 10 * std::max(size, workload.inputs[0].layout.size());
}

std::vector<CaseFamily> opencl_families() {
  const std::set<std::string> left_to_the_host{
      "BytePool", "Cast", "Conversion", "GridSample", "QuantizedChain", "Recurrence", "RoiAlign"};
  std::vector<CaseFamily> families = case_families();
  std::erase_if(families, [&](const CaseFamily& family) {
    return family.arithmetic != Arithmetic::floats || left_to_the_host.contains(family.name);
  });
  return families;
}

using OpenClSchedules = testing::TestWithParam<CaseFamily>;

TEST_P(OpenClSchedules, MatchTheReference) {
  const CaseFamily& family = GetParam();
  const std::unique_ptr<Device> device = open_device({.device = "opencl"});
  const bool is_interpreted = is_on_oclgrind();
  if (is_interpreted && family.name == "LargeConvolution") GTEST_SKIP() << "it would take hours";
  constexpr int64_t most_to_interpret = 60'000;
  const int wanted = std::min(family.count, is_interpreted ? 15 : 2) * rounds();
  int done = 0;
  for (int seed = 1; done < wanted && seed <= 500 * wanted && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    const Case made = family.make(random);
    const Problem problem = problem_of(made, family.arithmetic, random);
    if (is_interpreted && cost_of(problem.workload) > most_to_interpret) continue;
    const std::optional<Terms> terms = device->terms(problem.workload);
    if (!terms) {
      ASSERT_FALSE(made.is_ordinary) << workload_key(problem.workload);
      continue;
    }
    const DeviceTrial trial(problem, *terms, *device, random);
    for (const Schedule& schedule : trial.schedules(random)) trial.check(schedule);
    ++done;
  }
  EXPECT_TRUE(HasFailure() || done == wanted) << "only " << done << " cases suited";
}

INSTANTIATE_TEST_SUITE_P(, OpenClSchedules, testing::ValuesIn(opencl_families()),
                         testing::PrintToStringParamName());

TEST(OpenClSchedulesFromOutside, AreRefusedUnlessLegal) {
  const std::unique_ptr<Device> device = open_device({.device = "opencl"});
  const Operand square{DataType::float32, Layout::dense({256, 256})};
  const Workload product{"MatMul", {}, {square, square}, {square}};
  const std::string legal =
      "direct tile_rows=4 tile_columns=4 block_depth=8 vector=4 group_rows=8 "
      "group_columns=8 group_depth=2 splits=2";
  EXPECT_TRUE(device->accepts(product, decode_schedule(legal).value()));
  for (const std::string change :
       {"vector=8", "vector=3", "vector=0", "tile_rows=0", "splits=256", "group_rows=100000",
        "group_depth=16", "block_rows=4", "block_depth=1", "tile_rows=16 tile_columns=64",
        "prefetch=1", "joins=1"}) {
    EXPECT_FALSE(device->accepts(product, decode_schedule(legal + ' ' + change).value())) << change;
  }
  EXPECT_FALSE(device->accepts(product, open_device({})->best_guess(product)));
}

}  // namespace
}  // namespace keener::test
