// Scaling. The two images cover the same area, and a pixel's value is that at its centre.
#include "openvx/nodes/kernels.h"
#include "openvx/nodes/window.h"
#include "openvx/pixels/sampling.h"

namespace keener::vx {
namespace {

/// From the target's pixels to the source's along one axis, in exact integers.
struct Stretch {
  int64_t source;
  int64_t target;

  /// The pixel under the centre of this one.
  [[nodiscard]] int64_t nearest(int64_t index) const {
    return (2 * index + 1) * source / (2 * target);
  }

  /// The first pixel whose centre is beyond this one's, and its weight out of 2^bits.
  struct Blend {
    int64_t second;
    int64_t weight;
  };
  [[nodiscard]] Blend blend(int64_t index, int bits) const {
    const int64_t place = (2 * index + 1) * source + target;
    return {place / (2 * target), ((place % (2 * target) << bits) + target) / (2 * target)};
  }

  /// The pixels that these overlap.
  [[nodiscard]] Range covered(Range pixels) const {
    return {pixels.begin * source / target, ceil_div(pixels.end * source, target)};
  }
  /// The part of the target's pixel `index` that the source's `pixel` covers.
  [[nodiscard]] float share(int64_t index, int64_t pixel) const {
    const int64_t overlap = std::min((index + 1) * source, (pixel + 1) * target) -
                            std::max(index * source, pixel * target);
    return static_cast<float>(overlap) / static_cast<float>(source);
  }

  /// The target's pixels whose centres are over these.
  [[nodiscard]] Range over(Range pixels) const {
    const auto first_from = [&](int64_t edge) {
      return ceil_div(2 * edge * target - source, 2 * source);
    };
    return {first_from(pixels.begin), first_from(pixels.end)};
  }
};

struct ColumnTable {
  [[nodiscard]] SamplingLoops::Columns columns() const {
    return {firsts.data(), weights.data(), std::ssize(firsts)};
  }

  std::vector<int32_t> firsts;
  std::vector<int32_t> weights;
};

RowWork scale_to_nearest(const Call& call, Stretch across, Stretch down) {
  const Neighbourhood shape(call.image(0), call.border, {});
  ColumnTable table;
  for (int64_t x = 0; x < across.target; ++x) {
    table.firsts.push_back(static_cast<int32_t>(across.nearest(x)));
  }
  const auto run = [=](const Band& band) {
    Window window(shape, band.plane(0), band.scratch);
    for (int64_t y = band.rows.begin; y < band.rows.end; ++y) {
      uint8_t* const target = band.plane(1).row(y);
      if (y > band.rows.begin && down.nearest(y) == down.nearest(y - 1)) {
        std::memcpy(target, band.plane(1).row(y - 1), across.target);
      } else {
        loops<SamplingLoops>().pick(*window.around(down.nearest(y)), table.columns(), target);
      }
    }
  };
  const auto needs = [=](Range rows) {
    return shape.needs({down.nearest(rows.begin), down.nearest(rows.end - 1) + 1});
  };
  return {run, needs, shape.scratch_bytes()};
}

RowWork scale_bilinearly(const Call& call, Stretch across, Stretch down) {
  // A window starts a pixel early both ways, so it has a blend's first pixel at `second`.
  const Neighbourhood shape(call.image(0), call.border, {.left = 1, .right = 1, .above = 1});
  ColumnTable table;
  for (int64_t x = 0; x < across.target; ++x) {
    const auto [second, weight] = across.blend(x, SamplingLoops::column_weight_bits);
    table.firsts.push_back(static_cast<int32_t>(second));
    table.weights.push_back(static_cast<int32_t>(weight));
  }
  const auto run = [=](const Band& band) {
    const auto& loop = loops<SamplingLoops>();
    Window window(shape, band.plane(0), band.scratch);
    auto* const blended = reinterpret_cast<uint16_t*>(band.scratch + shape.scratch_bytes());
    for (int64_t y = band.rows.begin; y < band.rows.end; ++y) {
      const auto [second, weight] = down.blend(y, SamplingLoops::row_weight_bits);
      loop.blend_rows(window.around(second), weight, across.source + 2, blended);
      loop.blend_columns(blended, table.columns(), band.plane(1).row(y));
    }
  };
  const auto needs = [=](Range rows) {
    return shape.needs({down.blend(rows.begin, 0).second, down.blend(rows.end - 1, 0).second + 1});
  };
  return {run, needs, shape.scratch_bytes() + shape.padded_width() * int64_t{sizeof(uint16_t)}};
}

RowWork scale_by_area(Stretch across, Stretch down) {
  std::vector<Range> spans;
  std::vector<float> shares;
  for (int64_t x = 0; x < across.target; ++x) {
    const Range span = spans.emplace_back(across.covered({x, x + 1}));
    for (int64_t at = span.begin; at < span.end; ++at) shares.push_back(across.share(x, at));
  }
  const auto run = [=](const Band& band) {
    auto* const sums = reinterpret_cast<float*>(band.scratch);
    for (int64_t y = band.rows.begin; y < band.rows.end; ++y) {
      std::fill_n(sums, across.source, 0);
      const Range rows = down.covered({y, y + 1});
      for (int64_t row = rows.begin; row < rows.end; ++row) {
        loops<SamplingLoops>().add_weighted(band.plane(0).row(row), down.share(y, row),
                                            across.source, sums);
      }
      const float* share = shares.data();
      uint8_t* target = band.plane(1).row(y);
      for (const Range span : spans) {
        float mean = 0.5F;
        for (int64_t x = span.begin; x < span.end; ++x) mean += sums[x] * *share++;
        *target++ = static_cast<uint8_t>(std::min(mean, float{UINT8_MAX}));
      }
    }
  };
  return {run, [=](Range rows) { return down.covered(rows); },
          across.source * int64_t{sizeof(float)}};
}

RowWork scale_to_half(int64_t width) {
  const auto run = [width](const Band& band) {
    for (int64_t y = band.rows.begin; y < band.rows.end; ++y) {
      const std::array<const uint8_t*, 2> rows{band.plane(0).row(2 * y),
                                               band.plane(0).row(2 * y + 1)};
      loops<SamplingLoops>().halve(rows.data(), width, band.plane(1).row(y));
    }
  };
  return {run, [](Range rows) { return Range{2 * rows.begin, 2 * rows.end}; }};
}

RowWork scaling(const Call& call, Stretch across, Stretch down) {
  const auto method = call.value<vx_enum>(2);
  if (method == VX_INTERPOLATION_NEAREST_NEIGHBOR) return scale_to_nearest(call, across, down);
  const Image& input = call.image(0);
  // Then the other two agree, and no border is within reach.
  if (across.source == 2 * across.target && down.source == 2 * down.target &&
      input.valid().area() == input.bounds().area()) {
    return scale_to_half(across.target);
  }
  return method == VX_INTERPOLATION_AREA ? scale_by_area(across, down)
                                         : scale_bilinearly(call, across, down);
}

}  // namespace

void check_own_size(const Call& call, Wanted wanted) {
  for (vx_size index = 0; index < wanted.size(); ++index) {
    if (wanted[index].kind != VX_TYPE_IMAGE) continue;
    const Form& given = call.arguments[index]->form();
    if (given.width != 0) wanted[index].width = given.width;
    if (given.height != 0) wanted[index].height = given.height;
  }
}

RowWork scale(const Call& call) {
  const Image& input = call.image(0);
  const Stretch across{input.width(), call.image(1).width()};
  const Stretch down{input.height(), call.image(1).height()};
  RowWork work = scaling(call, across, down);
  work.valid = {across.over(input.valid().x), down.over(input.valid().y)};
  return work;
}

}  // namespace keener::vx
