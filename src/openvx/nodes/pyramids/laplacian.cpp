// The Laplacian pyramid, and the way back from it. Both replicate the edge of the valid pixels,
// whatever the node's border.
#include <algorithm>

#include "openvx/nodes/kernels.h"
#include "openvx/nodes/pyramids/reduction.h"
#include "openvx/nodes/strips.h"

namespace keener::vx {
namespace {

/// A level of the Gaussian pyramid, which is an image only at the two ends.
struct GaussianLevel {
  static GaussianLevel of(const Image& image, vx_enum usage) {
    return {image.view(usage)[0], image.bounds(), image.valid()};
  }

  template <typename Pixel>
  static GaussianLevel sized_like(const Image& image) {
    const int64_t stride = round_up(image.width() * int64_t{sizeof(Pixel)}, cache_line);
    const std::shared_ptr<void> memory = allocate(stride * image.height());
    return {{static_cast<std::uint8_t*>(memory.get()), stride}, image.bounds(), {}, memory};
  }

  [[nodiscard]] Rectangle usable() const { return valid.area() > 0 ? valid : bounds; }

  PlaneView pixels;
  Rectangle bounds;
  Rectangle valid;
  std::shared_ptr<void> memory;
};

/// Calls `use(y, row)` for each row of `small` at twice its size. Returns where those are valid.
template <typename Pixel, typename Use>
Rectangle expand_level(const GaussianLevel& small, const Rectangle& large, Team& team,
                       const Use& use) {
  using Sum = typename PyramidLoops<Pixel>::Sum;
  const auto& code = loops<PyramidLoops<Pixel>>();
  const Rectangle usable = small.usable();
  const int64_t width = small.bounds.x.size();
  Strips(team, large).for_each(2 * ScratchRows::bytes<Sum>(2 * width), [&](const Strip& strip) {
    ScratchRows spare(strip.scratch, 2 * width);
    auto* const sums = spare.take<Sum>();
    auto* const expanded = spare.take<int16_t>();
    const auto row = [&](int64_t y) {
      return small.pixels.row<const Pixel>(std::clamp(y, usable.y.begin, usable.y.end - 1)) +
             usable.x.begin;
    };
    for (int64_t y = strip.rows.begin; y < strip.rows.end; ++y) {
      const std::array rows{row(y / 2 - 1), row(y / 2), row(y / 2 + 1)};
      code.expand_columns[y % 2](rows.data(), usable.x.size(), sums + usable.x.begin);
      std::fill(sums - 1, sums + usable.x.begin, sums[usable.x.begin]);
      std::fill(sums + usable.x.end, sums + width + 1, sums[usable.x.end - 1]);
      code.expand_row(sums, width, expanded);
      use(y, expanded);
    }
  });
  if (small.valid.area() == 0) return {};
  const auto doubled = [](Range range) { return Range{2 * range.begin - 1, 2 * range.end}; };
  return {doubled(usable.x), doubled(usable.y)};
}

template <typename Pixel>
void split_into_details(const Call& call) {
  const auto& pyramid = call.get<Pyramid>(1);
  const auto subtract_row = loops<PyramidLoops<Pixel>>().subtract;
  GaussianLevel large = GaussianLevel::of(call.image(0), VX_READ_ONLY);
  for (vx_size index = 0; index < pyramid.form().count; ++index) {
    GaussianLevel small = index + 1 == pyramid.form().count
                              ? GaussianLevel::of(call.image(2), VX_WRITE_ONLY)
                              : GaussianLevel::sized_like<Pixel>(pyramid.level(index + 1));
    const Reduction<Pixel> reduction(large.bounds, small.bounds, {large.usable()});
    reduction.run(large.pixels, small.pixels, call.team);
    small.valid = reduction.taken_from(large.valid, 0);

    Image& detail = pyramid.level(index);
    const PlaneView details = detail.output();
    const Rectangle valid =
        expand_level<Pixel>(small, large.bounds, call.team, [&](int64_t y, const int16_t* row) {
          subtract_row(large.pixels.row<Pixel>(y), row, detail.width(), details.row<int16_t>(y));
        });
    detail.set_valid(large.valid.intersection(valid));
    large = std::move(small);
  }
  call.image(2).set_valid(large.valid);
}

template <typename Pixel>
void join_details(const Call& call) {
  const auto& pyramid = call.get<Pyramid>(0);
  const auto add_row = loops<PyramidLoops<Pixel>>().add;
  GaussianLevel small = GaussianLevel::of(call.image(1), VX_READ_ONLY);
  for (vx_size index = pyramid.form().count; index-- > 0;) {
    const Image& detail = pyramid.level(index);
    const PlaneView details = detail.input();
    GaussianLevel large = index == 0 ? GaussianLevel::of(call.image(2), VX_WRITE_ONLY)
                                     : GaussianLevel::sized_like<Pixel>(detail);
    const Rectangle valid =
        expand_level<Pixel>(small, large.bounds, call.team, [&](int64_t y, const int16_t* row) {
          add_row(details.row<int16_t>(y), row, detail.width(), large.pixels.row<Pixel>(y));
        });
    large.valid = detail.valid().intersection(valid);
    small = std::move(large);
  }
  call.image(2).set_valid(small.valid);
}

/// Of the image that follows the last level of a pyramid over `base`.
Form residue_form(const Form& base, const Form& pyramid) {
  require(pyramid.scale == VX_SCALE_PYRAMID_HALF, VX_ERROR_INVALID_PARAMETERS,
          "a Laplacian pyramid's scale is VX_SCALE_PYRAMID_HALF, not {}", pyramid.scale);
  const int64_t ratio = int64_t{1} << std::min<vx_size>(pyramid.count, 32);
  return Form::of_image(ceil_div(base.width, ratio), ceil_div(base.height, ratio), base.format);
}

}  // namespace

void check_laplacian_pyramid(const Call& call, Wanted wanted) {
  wanted[2] = residue_form(call.form(0), call.form(1));
}

void check_laplacian_reconstruct(const Call& call, Wanted wanted) {
  const Form& pyramid = call.form(0);
  const Form& input = call.form(1);
  const Form residue = residue_form(pyramid, pyramid);
  require(input.width == residue.width && input.height == residue.height,
          VX_ERROR_INVALID_DIMENSION,
          "the input is {}x{}, but must be {}x{}, which is half of the pyramid's last level",
          input.width, input.height, residue.width, residue.height);
  wanted[2] = Form::of_image(pyramid.width, pyramid.height, input.format);
}

void laplacian_pyramid(const Call& call) {
  if (call.image(0).code() == VX_DF_IMAGE_U8) return split_into_details<std::uint8_t>(call);
  split_into_details<std::int16_t>(call);
}

void laplacian_reconstruct(const Call& call) {
  if (call.image(1).code() == VX_DF_IMAGE_U8) return join_details<std::uint8_t>(call);
  join_details<std::int16_t>(call);
}

}  // namespace keener::vx
