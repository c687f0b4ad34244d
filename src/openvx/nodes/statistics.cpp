// The kernels that sum up an image. They look only at its valid pixels.
#include "openvx/pixels/statistics.h"

#include <cmath>

#include "openvx/nodes/kernels.h"
#include "openvx/nodes/strips.h"

namespace keener::vx {
namespace {

constexpr int byte_values = 256;
using Counts = std::array<uint32_t, byte_values>;

/// One Result for each strip, to which `add(result, pixels, count)` adds each valid row.
template <typename Result, typename Add>
std::vector<Result> sum_up(const Call& call, const Result& start, const Add& add) {
  const Image& image = call.image(0);
  const PlaneView source = image.input();
  const Range columns = image.valid().x;
  const int64_t offset = columns.begin * image.format().planes[0].pixel_bytes;
  const Strips strips(call.team, image.valid());
  std::vector<Result> results(strips.count());
  strips.for_each(0, [&](const Strip& strip) {
    Result result = start;
    for (int64_t y = strip.rows.begin; y < strip.rows.end; ++y) {
      add(result, source.row(y) + offset, columns.size());
    }
    results[strip.index] = result;
  });
  return results;
}

Counts count_values(const Call& call) {
  // Neighbours are often equal, and with one table each would wait for the other's store.
  constexpr int tables = 4;
  using Tables = std::array<Counts, tables>;
  const auto add = [](Tables& counts, const uint8_t* pixels, int64_t count) {
    int64_t x = 0;
    for (; x + tables <= count; x += tables) {
#pragma GCC unroll 4
      for (int table = 0; table < tables; ++table) ++counts[table][pixels[x + table]];
    }
    for (; x < count; ++x) ++counts[0][pixels[x]];
  };
  Counts total{};
  for (const Tables& part : sum_up(call, Tables{}, add)) {
    for (const Counts& counts : part)
      std::ranges::transform(total, counts, total.begin(), std::plus());
  }
  return total;
}

using Extremes = StatisticsLoops::Extremes;

/// Lists and counts the valid pixels of an extreme value, as far as the call asks for that.
template <typename Pixel>
void locate(const Call& call, std::span<const Extremes> by_row, Pixel value, int list_index,
            int count_index) {
  if (!call.has(list_index) && !call.has(count_index)) return;
  const PlaneView source = call.image(0).input();
  const auto [columns, rows] = call.image(0).valid();
  const auto count_equal = loops<StatisticsLoops>().count_equal[sizeof(Pixel) - 1];
  const vx_size room = call.has(list_index) ? call.form(list_index).count : 0;
  std::vector<vx_coordinates2d_t> places;
  vx_size count = 0;
  for (int64_t y = rows.begin; y < rows.end; ++y) {
    const auto [lowest, highest] = by_row[y - rows.begin];
    if (value != lowest && value != highest) continue;
    const Pixel* const row = source.row<Pixel>(y);
    count += count_equal(row + columns.begin, columns.size(), value);
    for (int64_t x = columns.begin; places.size() < std::min(count, room); ++x) {
      if (row[x] == value) places.push_back({static_cast<vx_uint32>(x), static_cast<vx_uint32>(y)});
    }
    if (count >= room && !call.has(count_index)) break;
  }
  if (call.has(list_index)) call.get<Array>(list_index).assign<vx_coordinates2d_t>(places);
  assign_count(call, count_index, count);
}

template <typename Pixel>
void find_extremes(const Call& call) {
  const auto of_row = loops<StatisticsLoops>().extremes[sizeof(Pixel) - 1];
  const PlaneView source = call.image(0).input();
  const Rectangle valid = call.image(0).valid();
  Extremes all{std::numeric_limits<Pixel>::max(), std::numeric_limits<Pixel>::min()};
  std::vector<Extremes> by_row(valid.y.size(), all);
  Strips(call.team, valid).for_each(0, [&](const Strip& strip) {
    for (int64_t y = strip.rows.begin; y < strip.rows.end; ++y) {
      by_row[y - valid.y.begin] = of_row(source.row<Pixel>(y) + valid.x.begin, valid.x.size());
    }
  });
  for (const auto [lowest, highest] : by_row) {
    all = {std::min(all.lowest, lowest), std::max(all.highest, highest)};
  }
  call.get<Scalar>(1).assign<Pixel>(all.lowest);
  call.get<Scalar>(2).assign<Pixel>(all.highest);
  locate<Pixel>(call, by_row, all.lowest, 3, 5);
  locate<Pixel>(call, by_row, all.highest, 4, 6);
}

}  // namespace

void assign_count(const Call& call, int index, vx_size count) {
  if (!call.has(index)) return;
  if (call.form(index).item_type == VX_TYPE_SIZE) {
    call.get<Scalar>(index).assign(count);
  } else {
    call.get<Scalar>(index).assign(static_cast<vx_uint32>(count));
  }
}

void histogram(const Call& call) {
  const Counts counts = count_values(call);
  const Form& form = call.form(1);
  const std::span<uint32_t> bins = call.get<Distribution>(1).write<uint32_t>();
  std::ranges::fill(bins, 0);
  for (int64_t value = 0; value < byte_values; ++value) {
    const int64_t place = value - form.offset;
    if (place >= 0 && place < form.range) bins[place * bins.size() / form.range] += counts[value];
  }
}

void equalize(const Call& call) {
  const Counts counts = count_values(call);
  const auto* const darkest =
      std::ranges::find_if(counts, [](uint32_t count) { return count > 0; });
  const int64_t base = darkest != counts.end() ? *darkest : 0;
  const int64_t spread = call.image(0).valid().area() - base;
  std::array<uint8_t, byte_values> table{};
  int64_t above_base = -base;
  for (int value = 0; value < byte_values; ++value) {
    above_base += counts[value];
    // An image of one value stays as it is.
    table[value] =
        spread == 0 ? value : (std::max<int64_t>(above_base, 0) * UINT8_MAX + spread / 2) / spread;
  }
  const PlaneView source = call.image(0).input();
  Image& output = call.image(1);
  const PlaneView target = output.output();
  Strips(call.team, output.bounds()).for_each(0, [&](const Strip& strip) {
    for (int64_t y = strip.rows.begin; y < strip.rows.end; ++y) {
      loops<StatisticsLoops>().map(table.data(), source.row(y), output.width(), target.row(y));
    }
  });
  output.set_valid(call.image(0).valid());
}

void integral(const Call& call) {
  const Image& input = call.image(0);
  const PlaneView source = input.input();
  const PlaneView target = call.image(1).output();
  const auto [columns, rows] = input.valid();
  const std::vector<uint32_t> zeros(columns.size());
  const uint32_t* above = zeros.data();
  for (int64_t y = rows.begin; y < rows.end; ++y) {
    uint32_t* const sums = target.row<uint32_t>(y) + columns.begin;
    loops<StatisticsLoops>().integrate(source.row(y) + columns.begin, above, columns.size(), sums);
    above = sums;
  }
  call.image(1).set_valid(input.valid());
}

void mean_and_deviation(const Call& call) {
  // Their sums are whole numbers that doubles hold exactly.
  struct Sums {
    double values = 0;
    double squares = 0;
  };
  const auto add = [](Sums& sums, const uint8_t* pixels, int64_t count) {
    const auto [sum, sum_of_squares] = loops<StatisticsLoops>().moments(pixels, count);
    sums = {sums.values + sum, sums.squares + sum_of_squares};
  };
  Sums all;
  for (const Sums& part : sum_up(call, Sums{}, add)) {
    all = {all.values + part.values, all.squares + part.squares};
  }
  const auto count = static_cast<double>(std::max<int64_t>(call.image(0).valid().area(), 1));
  const double mean = all.values / count;
  const double variance = std::max(all.squares / count - mean * mean, 0.0);
  call.get<Scalar>(1).assign(static_cast<float>(mean));
  if (call.has(2)) call.get<Scalar>(2).assign(static_cast<float>(std::sqrt(variance)));
}

void check_extremes(const Call& call, Wanted wanted) {
  const vx_enum type = call.form(0).format == VX_DF_IMAGE_U8 ? VX_TYPE_UINT8 : VX_TYPE_INT16;
  wanted[1].item_type = type;
  wanted[2].item_type = type;
  for (const int list : {3, 4}) {
    if (call.has(list) && call.form(list).count == 0)
      wanted[list].count = call.image(0).bounds().area();
  }
}

void extremes(const Call& call) {
  if (call.form(0).format == VX_DF_IMAGE_U8) {
    find_extremes<uint8_t>(call);
  } else {
    find_extremes<int16_t>(call);
  }
}

}  // namespace keener::vx
