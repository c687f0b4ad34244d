// The node that follows keypoints from one pyramid to the next.
#include <algorithm>
#include <cmath>

#include "openvx/nodes/features/tracker.h"
#include "openvx/nodes/kernels.h"

namespace keener::vx {
namespace {

static_assert(FlowLoops::longest_window == longest_flow_window);

struct FlowSlot {
  enum : int {
    old_images,
    new_images,
    old_points,
    estimates,
    new_points,
    termination,
    epsilon,
    iterations,
    use_estimates,
    window,
  };
};

FlowProblem flow_problem_of(const Call& call) {
  // A point that has not settled by then never will.
  constexpr vx_uint32 most_iterations = 1000;
  const auto termination = call.value<vx_enum>(FlowSlot::termination);
  FlowProblem problem{.window = static_cast<int64_t>(call.value<vx_size>(FlowSlot::window)),
                      .iterations = most_iterations};
  if (termination != VX_TERM_CRITERIA_EPSILON) {
    problem.iterations = std::min(call.value<vx_uint32>(FlowSlot::iterations), most_iterations);
  }
  if (termination != VX_TERM_CRITERIA_ITERATIONS) {
    problem.epsilon = call.value<vx_float32>(FlowSlot::epsilon);
  }
  const Form& form = call.form(FlowSlot::old_images);
  float scale = 1;
  for (vx_size index = 0; index < form.count; ++index) {
    const auto frame = [&](int slot) {
      const Image& image = call.get<Pyramid>(slot).level(index);
      return FlowProblem::Frame{image.input(), image.width(), image.valid()};
    };
    problem.levels.push_back({frame(FlowSlot::old_images), frame(FlowSlot::new_images), scale});
    scale *= form.scale;
  }
  return problem;
}

/// A lost point stays where it was.
void follow_keypoint(Tracker& tracker, vx_keypoint_t& point, const vx_keypoint_t& estimate) {
  if (point.tracking_status == 0) return;
  const auto place_of = [](const vx_keypoint_t& keypoint) {
    return Tracker::Point{static_cast<float>(keypoint.x), static_cast<float>(keypoint.y)};
  };
  if (const auto found = tracker.track(place_of(point), place_of(estimate))) {
    point.x = static_cast<vx_int32>(std::floor(found->x + 0.5F));
    point.y = static_cast<vx_int32>(std::floor(found->y + 0.5F));
  } else {
    point.tracking_status = 0;
  }
}

}  // namespace

void check_optical_flow(const Call& call, Wanted wanted) {
  const Form& before = call.form(FlowSlot::old_images);
  const Form& after = call.form(FlowSlot::new_images);
  require(before.width == after.width && before.height == after.height, VX_ERROR_INVALID_DIMENSION,
          "the old pyramid is {}x{}, but the new one is {}x{}", before.width, before.height,
          after.width, after.height);
  require(before.count == after.count && before.scale == after.scale, VX_ERROR_INVALID_DIMENSION,
          "the old pyramid has {} levels at a scale of {}, but the new one has {} at {}",
          before.count, before.scale, after.count, after.scale);
  const auto window = call.value<vx_size>(FlowSlot::window);
  require(window >= 2 && window <= longest_flow_window, VX_ERROR_INVALID_VALUE,
          "the window is {} pixels wide, but must be from 2 to {}", window, longest_flow_window);
  const auto epsilon = call.value<vx_float32>(FlowSlot::epsilon);
  require(epsilon >= 0 || call.value<vx_enum>(FlowSlot::termination) == VX_TERM_CRITERIA_ITERATIONS,
          VX_ERROR_INVALID_VALUE, "epsilon is {}, but must be at least 0", epsilon);
  if (call.form(FlowSlot::new_points).count == 0) {
    wanted[FlowSlot::new_points].count = call.form(FlowSlot::old_points).count;
  }
}

void optical_flow(const Call& call) {
  const auto old_points = call.get<Array>(FlowSlot::old_points).contents<vx_keypoint_t>();
  const auto estimates = call.value<vx_bool>(FlowSlot::use_estimates) != vx_false_e
                             ? call.get<Array>(FlowSlot::estimates).contents<vx_keypoint_t>()
                             : old_points;
  auto& output = call.get<Array>(FlowSlot::new_points);
  require(estimates.size() == old_points.size(), VX_ERROR_INVALID_PARAMETERS,
          "there are {} points, but {} estimates", old_points.size(), estimates.size());
  require(old_points.size() <= output.form().count, VX_ERROR_INVALID_PARAMETERS,
          "there are {} points, but the output has room for {}", old_points.size(),
          output.form().count);

  const FlowProblem problem = flow_problem_of(call);
  std::vector<vx_keypoint_t> points(old_points.begin(), old_points.end());
  call.team.share(std::ssize(points), [&](Tasks& tasks) {
    Tracker tracker(problem);
    while (const std::optional<int64_t> index = tasks.next()) {
      follow_keypoint(tracker, points[*index], estimates[*index]);
    }
  });
  output.assign<vx_keypoint_t>(points);
}

}  // namespace keener::vx
