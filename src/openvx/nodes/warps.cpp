// The kernels that take each pixel from a place that a matrix or a table gives.
#include "openvx/nodes/kernels.h"
#include "openvx/nodes/window.h"
#include "openvx/pixels/sampling.h"

namespace keener::vx {
namespace {

constexpr int warp_output = 3;

/// `locate(x, y, places)` finds where a run of the target's pixels comes from.
template <typename Locate>
RowWork sample_at(const Call& call, Locate locate) {
  const auto& loop = loops<SamplingLoops>();
  const SamplingLoops::Sample sample =
      call.value<vx_enum>(2) == VX_INTERPOLATION_BILINEAR ? loop.bilinear : loop.nearest;
  const Surround surround = Surround::of(call.image(0), call.border);
  const Image& output = call.image(warp_output);
  const auto run = [=, width = output.width()](const Band& band) {
    const auto [across, down] = surround.bounds;
    const SamplingLoops::Source source{.first = band.plane(0).row(down.begin) + across.begin,
                                       .stride = static_cast<int32_t>(band.plane(0).stride),
                                       .left = static_cast<int32_t>(across.begin),
                                       .top = static_cast<int32_t>(down.begin),
                                       .width = static_cast<int32_t>(across.size()),
                                       .height = static_cast<int32_t>(down.size()),
                                       .has_constant_border = surround.constant.has_value(),
                                       .border = surround.constant.value_or(0)};
    SamplingLoops::Places places;
    for (int64_t y = band.rows.begin; y < band.rows.end; ++y) {
      for (int64_t x = 0; x < width; x += SamplingLoops::most_places) {
        places.count = std::min(SamplingLoops::most_places, width - x);
        locate(x, y, places);
        sample(source, places, band.plane(warp_output).row(y) + x);
      }
    }
  };
  return {.run = run, .valid = output.bounds()};
}

void check_warp(const Call& call, Wanted wanted, vx_size columns) {
  require(call.form(1).columns == columns && call.form(1).rows == 3, VX_ERROR_INVALID_DIMENSION,
          "its matrix must have {} columns and 3 rows", columns);
  check_own_size(call, wanted);
}

}  // namespace

void check_warp_affine(const Call& call, Wanted wanted) { check_warp(call, wanted, 2); }
void check_warp_perspective(const Call& call, Wanted wanted) { check_warp(call, wanted, 3); }

void check_remap(const Call& call, Wanted wanted) {
  const Form& table = call.form(1);
  require(table.source_width == call.form(0).width && table.source_height == call.form(0).height,
          VX_ERROR_INVALID_DIMENSION, "its table is for an input of {}x{}", table.source_width,
          table.source_height);
  wanted[warp_output].width = table.width;
  wanted[warp_output].height = table.height;
}

RowWork warp(const Call& call) {
  // Its rows are the factors of x and of y, and the constants.
  const std::span<const float> matrix = call.get<Matrix>(1).read<float>();
  const vx_size columns = call.form(1).columns;
  const auto& loop = loops<SamplingLoops>();
  const auto follow = columns == 2 ? loop.affine : loop.perspective;
  return sample_at(call, [=](int64_t x, int64_t y, SamplingLoops::Places& places) {
    SamplingLoops::Ray ray{};
    for (vx_size axis = 0; axis < columns; ++axis) {
      ray.start[axis] = matrix[columns + axis] * static_cast<float>(y) + matrix[2 * columns + axis];
      ray.step[axis] = matrix[axis];
    }
    follow(ray, static_cast<int32_t>(x), places);
  });
}

RowWork remap(const Call& call) {
  const float* const pairs = call.get<Remap>(1).read<float>().data();
  const int64_t width = call.form(1).width;
  const auto listed = loops<SamplingLoops>().listed;
  return sample_at(call, [=](int64_t x, int64_t y, SamplingLoops::Places& places) {
    listed(pairs + 2 * (y * width + x), places);
  });
}

}  // namespace keener::vx
