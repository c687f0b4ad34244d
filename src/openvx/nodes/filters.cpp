// The kernels that compute each pixel from those around it.
#include "openvx/pixels/filters.h"

#include <bit>

#include "openvx/nodes/kernels.h"
#include "openvx/nodes/window.h"

namespace keener::vx {
namespace {

/// Calls `filter(band, y, rows, scratch)` with the window around each row. The scratch has four
/// bytes for each pixel.
template <typename Filter>
RowWork on_windows(const Call& call, int input, Reach reach, const Filter& filter) {
  const Neighbourhood shape(call.image(input), call.border, reach);
  return {.run =
              [shape, input, filter](const Band& band) {
                Window window(shape, band.plane(input), band.scratch);
                for (int64_t y = band.rows.begin; y < band.rows.end; ++y) {
                  filter(band, y, window.around(y), band.scratch + shape.scratch_bytes());
                }
              },
          .needs = [shape](Range rows) { return shape.needs(rows); },
          .scratch_bytes = shape.scratch_bytes() + shape.padded_width() * 4,
          .valid = shape.valid};
}

/// There is a loop for each output, which may be absent.
RowWork small_filter(const Call& call, std::array<FilterLoops::Small FilterLoops::*, 2> members) {
  std::array<FilterLoops::Small, 2> chosen{};
  for (int output = 1; output < std::ssize(call.arguments); ++output) {
    if (call.has(output)) chosen[output - 1] = loops<FilterLoops>().*members[output - 1];
  }
  const int64_t width = call.image(0).width();
  return on_windows(call, 0, Reach::of_radius(1),
                    [=](const Band& band, int64_t y, FilterLoops::Rows rows, void* scratch) {
                      for (int index = 0; index < std::ssize(chosen); ++index) {
                        if (chosen[index] == nullptr) continue;
                        chosen[index](rows, width, scratch, band.plane(index + 1).row(y));
                      }
                    });
}

/// The cells of a window that count.
class Stencil {
 public:
  static constexpr vx_size most_cells = longest_filter * longest_filter;
  using Pointers = std::array<const uint8_t*, most_cells>;

  void add(vx_size row, vx_size column, int16_t weight) {
    cells_.push_back({row, column});
    weights_.push_back(weight);
  }

  [[nodiscard]] int size() const { return static_cast<int>(cells_.size()); }

  FilterLoops::Taps taps(FilterLoops::Rows rows, Pointers& room) const {
    std::ranges::transform(cells_, room.begin(),
                           [&](const Cell& cell) { return rows[cell.row] + cell.column; });
    return {room.data(), weights_.data(), size()};
  }

 private:
  struct Cell {
    vx_size row;
    vx_size column;
  };

  std::vector<Cell> cells_;
  std::vector<int16_t> weights_;
};

Reach reach_around(const Form& form, vx_coordinates2d_t origin) {
  return {.left = origin.x,
          .right = static_cast<int64_t>(form.columns) - 1 - origin.x,
          .above = origin.y,
          .below = static_cast<int64_t>(form.rows) - 1 - origin.y};
}

}  // namespace

void check_convolve(const Call& call, Wanted wanted) {
  if (call.form(2).format == 0) wanted[2].format = VX_DF_IMAGE_S16;
}

void check_non_linear_filter(const Call& call, Wanted /*wanted*/) {
  const Form& mask = call.form(2);
  require(mask.columns <= longest_filter && mask.rows <= longest_filter, VX_ERROR_INVALID_DIMENSION,
          "its mask is {}x{}, but its sides must be at most {}", mask.columns, mask.rows,
          longest_filter);
}

RowWork box(const Call& call) { return small_filter(call, {&FilterLoops::box}); }
RowWork gaussian(const Call& call) { return small_filter(call, {&FilterLoops::gaussian}); }
RowWork median(const Call& call) { return small_filter(call, {&FilterLoops::median}); }
RowWork dilate(const Call& call) { return small_filter(call, {&FilterLoops::dilate}); }
RowWork erode(const Call& call) { return small_filter(call, {&FilterLoops::erode}); }

RowWork sobel(const Call& call) {
  return small_filter(call, {&FilterLoops::slope_across, &FilterLoops::slope_down});
}

RowWork convolve(const Call& call) {
  const auto& convolution = call.get<Convolution>(1);
  const Form& form = convolution.form();
  const std::span<const int16_t> weights = convolution.read<int16_t>();
  Stencil stencil;
  int64_t largest_sum = 0;
  for (vx_size cell = 0; cell < weights.size(); ++cell) {
    // A convolution, unlike a correlation, turns its matrix round.
    const int16_t weight = weights[weights.size() - 1 - cell];
    if (weight != 0) stencil.add(cell / form.columns, cell % form.columns, weight);
    largest_sum += int64_t{UINT8_MAX} * std::abs(weight);
  }
  while (stencil.size() % FilterLoops::tap_group != 0) stencil.add(0, 0, 0);

  const bool has_wide_sums = largest_sum > INT16_MAX || convolution.scale() > INT16_MAX;
  const bool is_target_wide = call.form(2).format == VX_DF_IMAGE_S16;
  const FilterLoops::Convolve loop =
      loops<FilterLoops>().convolve[int{has_wide_sums}][int{is_target_wide}];
  const int shift = std::countr_zero(convolution.scale());
  const int64_t width = call.image(0).width();
  const vx_coordinates2d_t centre{static_cast<vx_uint32>(form.columns / 2),
                                  static_cast<vx_uint32>(form.rows / 2)};
  return on_windows(call, 0, reach_around(form, centre),
                    [=](const Band& band, int64_t y, FilterLoops::Rows rows, void* scratch) {
                      Stencil::Pointers room;
                      loop(stencil.taps(rows, room), shift, width, scratch, band.plane(2).row(y));
                    });
}

RowWork non_linear_filter(const Call& call) {
  const auto& mask = call.get<Matrix>(2);
  const Form& form = mask.form();
  const std::span<const uint8_t> cells = mask.read<uint8_t>();
  Stencil stencil;
  for (vx_size cell = 0; cell < cells.size(); ++cell) {
    if (cells[cell] != 0) stencil.add(cell / form.columns, cell % form.columns, 1);
  }
  require(stencil.size() > 0, VX_ERROR_INVALID_VALUE, "its mask has no cell that is set");

  const auto& all = loops<FilterLoops>();
  const auto function = call.value<vx_enum>(0);
  const FilterLoops::Select extreme = function == VX_NONLINEAR_FILTER_MIN ? all.least : all.most;
  const FilterLoops::Select loop = function == VX_NONLINEAR_FILTER_MEDIAN ? all.middle : extreme;
  const int64_t width = call.image(1).width();
  return on_windows(call, 1, reach_around(form, mask.origin()),
                    [=](const Band& band, int64_t y, FilterLoops::Rows rows, void* /*scratch*/) {
                      Stencil::Pointers room;
                      loop(stencil.taps(rows, room), width, band.plane(3).row(y));
                    });
}

}  // namespace keener::vx
