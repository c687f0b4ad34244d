// Halving an image, and the Gaussian pyramid.
#include <cstring>

#include "openvx/nodes/kernels.h"
#include "openvx/nodes/pyramids/reduction.h"
#include "openvx/nodes/strips.h"

namespace keener::vx {
namespace {

/// A reduction of one image to another, under a node's border.
struct GaussianStep {
  GaussianStep(const Image& from, const Image& to, const vx_border_t& border, int radius)
      : reduction(from.bounds(), to.bounds(), Surround::of(from, border), radius),
        valid(reduction.taken_from(from.valid(), border.mode == VX_BORDER_UNDEFINED ? radius : 0)) {
  }

  Reduction<std::uint8_t> reduction;
  Rectangle valid;
};

void copy_to_base(const Image& input, Image& base, Team& team) {
  const PlaneView source = input.input();
  const PlaneView target = base.output();
  Strips(team, input.bounds()).for_each(0, [&](const Strip& strip) {
    for (int64_t y = strip.rows.begin; y < strip.rows.end; ++y) {
      std::memcpy(target.row(y), source.row(y), input.width());
    }
  });
  base.set_valid(input.valid());
}

}  // namespace

void check_half_scale(const Call& call, Wanted wanted) {
  wanted[1].width = (call.form(0).width + 1) / 2;
  wanted[1].height = (call.form(0).height + 1) / 2;
}

RowWork half_scale(const Call& call) {
  const GaussianStep step(call.image(0), call.image(1), call.border, call.value<vx_int32>(2) / 2);
  return {.run =
              [step](const Band& band) {
                step.reduction.run(band.plane(0), band.plane(1), band.rows, band.scratch);
              },
          .needs = [step](Range rows) { return step.reduction.needs(rows); },
          .scratch_bytes = step.reduction.scratch_bytes(),
          .valid = step.valid};
}

void gaussian_pyramid(const Call& call) {
  const auto& pyramid = call.get<Pyramid>(1);
  copy_to_base(call.image(0), pyramid.level(0), call.team);
  for (vx_size index = 1; index < pyramid.form().count; ++index) {
    const Image& larger = pyramid.level(index - 1);
    Image& smaller = pyramid.level(index);
    const GaussianStep step(larger, smaller, call.border, pyramid_radius);
    step.reduction.run(larger.input(), smaller.output(), call.team);
    smaller.set_valid(step.valid);
  }
}

}  // namespace keener::vx
