#include "devices/vta/compiler/tiling.h"

#include <algorithm>

#include "devices/vta/card/tasks.h"
#include "devices/vta/compiler/assembler.h"
#include "devices/vta/compiler/finish.h"

namespace keener::vta {
namespace {

/// For one image of one layer: a quarter of the card's usual cycle limit.
constexpr double most_steps = 2.5e8;
/// The lines of a typical Finish.
constexpr double finish_steps = 8;
/// A core's share of the bandwidth is 11 bytes a cycle when all eight are busy. Charging a little
/// for each byte prefers, among tilings that are equally fast alone, one that stays within it.
constexpr double cycles_per_byte = 0.005;

constexpr std::array knobs{&Tiling::lines, &Tiling::pixels, &Tiling::blocks, &Tiling::window_lines,
                           &Tiling::depth};

/// The whole layer as one tile and one part.
Tiling whole_of(const Layer& layer) {
  return {layer.window.vertical.output, layer.window.horizontal.output, layer.output_blocks(),
          layer.window.vertical.kernel, layer.depth};
}

/// For each number of pieces, the least size that gives it. Rising, and no more than a half holds.
std::vector<int64_t> sizes_for(int64_t total) {
  std::vector<int64_t> sizes;
  for (int64_t size = 1; size <= std::min(total, half_of(Buffer::inputs)); ++size) {
    if (ceil_div(total, ceil_div(total, size)) == size) sizes.push_back(size);
  }
  return sizes;
}

/// The largest part's inputs.
struct PartSize {
  PartSize(const Layer& layer, const Tiling& tiling)
      : lines(InputRun(layer.window.vertical, {0, tiling.lines}, {0, tiling.window_lines}).count),
        pixels(InputRun(layer.window.horizontal, {0, tiling.pixels},
                        {0, layer.window.horizontal.kernel})
                   .count),
        blocks(tiling.depth),
        taps(tiling.window_lines * layer.window.horizontal.kernel) {
    for (int64_t first = 0; layer.groups > 1 && first < layer.output_blocks();
         first += tiling.blocks) {
      const Range outputs{first, std::min(first + tiling.blocks, layer.output_blocks())};
      blocks = std::max(blocks, input_blocks(layer, outputs, {0, tiling.depth}).size());
    }
  }

  /// Dilation can make them too many for an integer.
  [[nodiscard]] double rows() const {
    return static_cast<double>(lines) * static_cast<double>(pixels) * static_cast<double>(blocks);
  }

  int64_t lines;
  int64_t pixels;
  int64_t blocks;
  int64_t taps;
};

int64_t weight_rows(const Layer& layer, const Tiling& tiling, const PartSize& part) {
  if (layer.kind != Layer::Kind::product) return layer.multiplies() ? 1 : 0;
  return tiling.blocks * part.taps * layer.most_terms * tiling.depth;
}

double output_rows(const Layer& layer) {
  const Tiling whole = whole_of(layer);
  return static_cast<double>(whole.lines * whole.pixels * whole.blocks);
}

double window_steps(const Layer& layer) {
  return output_rows(layer) * static_cast<double>(layer.taps()) * static_cast<double>(layer.depth);
}

/// The modules overlap, so the busiest decides, together with the first load and the last store.
double estimate(const Layer& layer, const Tiling& tiling) {
  const auto real = [](int64_t count) { return static_cast<double>(count); };
  const Tiling whole = whole_of(layer);
  const auto pieces = [&](auto knob) { return real(ceil_div(whole.*knob, tiling.*knob)); };
  const double places = pieces(&Tiling::lines) * pieces(&Tiling::pixels);
  const double tiles = places * pieces(&Tiling::blocks);
  const double parts = pieces(&Tiling::window_lines) * pieces(&Tiling::depth);
  constexpr double per_transfer = issue_cycles + latency_cycles;

  const PartSize part(layer, tiling);
  const bool is_one_transfer =
      layer.window.horizontal.kernel == 1 && part.blocks * lanes >= layer.input_channels;
  const double input_rows =
      part.rows() * (part.blocks * lanes < burst_bytes && !is_one_transfer ? 2 : 1);
  const double input_cycles =
      per_transfer * (is_one_transfer ? 1 : 2 * real(part.lines)) + input_rows;
  const double weight_bytes =
      real(weight_rows(layer, tiling, part) * facts_of(Buffer::weights).bytes);
  const double weight_cycles = per_transfer + weight_bytes / burst_bytes;
  // What fits the two halves stays there.
  const double input_loads =
      layer.groups == 1 && places * parts <= 2 ? places * parts : tiles * parts;
  const double weight_loads = (parts <= 2 ? pieces(&Tiling::blocks) : tiles) * parts;
  const double loading = input_loads * input_cycles + weight_loads * weight_cycles;

  const bool is_one_store = tiling.blocks == whole.blocks || tiling.pixels == whole.pixels;
  const double tile_transfers = per_transfer * (is_one_store ? 1 : real(tiling.lines));
  const double store_cycles = tile_transfers + real(tiling.lines * tiling.pixels * tiling.blocks);
  const double computing = window_steps(layer) + output_rows(layer) * finish_steps +
                           (layer.multiplies() ? 0 : loading) +
                           tiles * (per_transfer + issue_cycles * (parts + finish_steps) +
                                    (layer.residual_input ? tile_transfers : 0)) +
                           // The micro-ops, once for each pair of halves.
                           4 * real(tiling.blocks * part.taps * tiling.depth);
  const double bytes = input_loads * input_rows * lanes + weight_loads * weight_bytes;
  return std::max({computing, loading, tiles * store_cycles}) + input_cycles + weight_cycles +
         store_cycles + bytes * cycles_per_byte;
}

/// Visits all that fit and have the knobs before `knob` as `tiling` has them.
void for_each_tiling(const Layer& layer,
                     const std::array<std::vector<int64_t>, knobs.size()>& sizes, Tiling tiling,
                     std::size_t knob, const auto& visit) {
  if (knob == knobs.size()) return visit(tiling);
  for (const int64_t size : sizes[knob]) {
    tiling.*knobs[knob] = size;
    if (!fits(layer, tiling)) return;
    for_each_tiling(layer, sizes, tiling, knob + 1, visit);
  }
}

}  // namespace

Tiling Tiling::of(const Schedule& schedule) {
  return {schedule.block_rows, schedule.block_columns, schedule.tile_columns, schedule.tile_rows,
          schedule.block_depth};
}

Schedule Tiling::schedule() const {
  return {.tile_rows = window_lines,
          .tile_columns = blocks,
          .block_rows = lines,
          .block_columns = pixels,
          .block_depth = depth};
}

InputRun::InputRun(const WindowAxis& axis, Range outputs, Range taps)
    : first(outputs.begin * axis.stride + taps.begin * axis.dilation - axis.pad_begin),
      step(taps.size() == 1 ? axis.stride : 1),
      count(((outputs.size() - 1) * axis.stride + (taps.size() - 1) * axis.dilation) / step + 1) {}

Range InputRun::inside(const WindowAxis& axis) const {
  const auto index_of = [&](int64_t position) {
    return std::clamp<int64_t>(ceil_div(position - first, step), 0, count);
  };
  return {index_of(0), index_of(axis.input)};
}

Range input_blocks(const Layer& layer, Range output_blocks, Range depth) {
  return {layer.first_inputs[output_blocks.begin] + depth.begin,
          layer.first_inputs[output_blocks.end - 1] + depth.end};
}

bool fits(const Layer& layer, const Tiling& tiling) {
  const Tiling whole = whole_of(layer);
  for (const auto knob : knobs) {
    if (tiling.*knob < 1 || tiling.*knob > std::min(whole.*knob, half_of(Buffer::inputs)))
      return false;
  }
  const PartSize part(layer, tiling);
  if (part.rows() > half_of(Buffer::inputs)) return false;
  const int64_t sums = tiling.lines * tiling.pixels * tiling.blocks;
  const int64_t beside_sums = layer.kind == Layer::Kind::maximum ? static_cast<int64_t>(part.rows())
                              : layer.residual_input             ? sums
                                                                 : 0;
  const int64_t constants = layer.ending ? Finish::most_constants * tiling.blocks : 0;
  return constants + sums + beside_sums <= half_of(Buffer::accumulators) &&
         weight_rows(layer, tiling, part) <= half_of(Buffer::weights);
}

bool can_be_tiled(const Layer& layer) {
  return fits(layer, Tiling()) && window_steps(layer) * static_cast<double>(layer.most_terms) +
                                          output_rows(layer) * finish_steps <=
                                      most_steps;
}

std::vector<Tiling> likeliest_tilings(const Layer& layer, std::size_t count) {
  std::array<std::vector<int64_t>, knobs.size()> sizes;
  std::ranges::transform(knobs, sizes.begin(),
                         [whole = whole_of(layer)](auto knob) { return sizes_for(whole.*knob); });
  std::multimap<double, Tiling> best;
  for_each_tiling(layer, sizes, Tiling(), 0, [&](const Tiling& tiling) {
    const double cycles = estimate(layer, tiling);
    if (best.size() == count && cycles >= best.rbegin()->first) return;
    best.emplace(cycles, tiling);
    if (best.size() > count) best.erase(std::prev(best.end()));
  });
  std::vector<Tiling> tilings;
  for (const auto& [cycles, tiling] : best) tilings.push_back(tiling);
  return tilings;
}

std::vector<Tiling> tilings_beside(const Layer& layer, const Tiling& tiling) {
  std::vector<Tiling> found;
  for (const auto knob : knobs) {
    const auto consider = [&](int64_t size) {
      Tiling other = tiling;
      other.*knob = size;
      if (fits(layer, other)) found.push_back(other);
    };
    const std::vector<int64_t> sizes = sizes_for(whole_of(layer).*knob);
    const auto [lower, upper] = std::ranges::equal_range(sizes, tiling.*knob);
    if (upper != sizes.end()) consider(*upper);
    if (lower != sizes.begin()) consider(lower[-1]);
  }
  return found;
}

}  // namespace keener::vta
