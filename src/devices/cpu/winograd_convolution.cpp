// Winograd convolution. A task takes a block of tiles through all three stages (input transform, a
// product for each position, output transform) while they are in the second cache.
#include <algorithm>

#include "devices/cpu/tiling.h"
#include "devices/cpu/winograd_tiles.h"

namespace keener::cpu {
namespace {

class WinogradStep : public TiledStep {
 public:
  WinogradStep(const Convolution& convolution, const BuildRequest& request)
      : TiledStep(convolution, request, {1, request.schedule.tile_columns}),
        kernels_(*request.machine.kernels),
        positions_(transforms().grid().positions),
        depth_(convolution.input.channels),
        tiling_(tiling_of(request.schedule)),
        input_row_(round_up(depth_, kernels_.lanes)),
        input_stride_(spread_stride(most_tiles() * input_row_)),
        product_stride_(spread_stride(most_tiles() * tiling_.panel_width)),
        weights_(
            request.weights.winograd(request.constants[weights_input],
                                     {convolution.weights, tiling_.panel_width, kernels_.lanes},
                                     request.schedule.algorithm)),
        fetches_input_(
            !request.workload.inputs[0].is_piped &&
            stays_cached(request.machine, positions_ * depth_ * convolution.output.channels / 2)) {}

  [[nodiscard]] std::size_t scratch_bytes() const override {
    const int64_t balances = weights_.pairing ? balance_floats(most_tiles()) : 0;
    return positions_ * (input_stride_ + product_stride_ + balances) * sizeof(float);
  }

 private:
  // The scratch memory holds the inputs, the products and, if these are paired, the balances.

  [[nodiscard]] kernels::RowBalance* balances_in(float* scratch) const {
    if (!weights_.pairing) return nullptr;
    return reinterpret_cast<kernels::RowBalance*>(scratch +
                                                  positions_ * (input_stride_ + product_stride_));
  }

  void read_input(const StepContext& context, Range tiles, float* scratch) const override {
    transforms().read_input(
        context, tiles,
        {.positions = scratch, .position_stride = input_stride_, .tile_stride = input_row_});
    if (!weights_.pairing) return;
    weights_.pairing->balance_stack({scratch, input_row_}, tiles.size(), input_stride_,
                                    balances_in(scratch));
  }

  void convolve(const StepContext& context, Range tiles, Range columns,
                float* scratch) const override {
    float* products = scratch + positions_ * input_stride_;
    for (int64_t first = columns.begin; first < columns.end; first += tiling_.panel_width) {
      const Range panel{first, std::min(first + tiling_.panel_width, columns.end)};
      const bool fetches = fetches_input_ && first == 0;
      multiply(scratch, tiles, panel, products,
               fetches ? transforms().input_after(context, tiles) : kernels::Upcoming());
      transforms().write_output(context, tiles, panel,
                                {.positions = products,
                                 .position_stride = product_stride_,
                                 .tile_stride = tiling_.panel_width});
    }
  }

  void multiply(float* scratch, Range tiles, Range panel, float* products,
                kernels::Upcoming upcoming) const {
    kernels_.multiply({
        .left = {.data = scratch,
                 .pixel_stride = input_row_,
                 .run_length = depth_,
                 .balances = balances_in(scratch)},
        .weights = weights_.panels.get() + panel.begin * positions_ * depth_,
        .output = {products, tiling_.panel_width},
        .extent = {tiles.size(), round_up(panel.size(), kernels_.lanes)},
        .tiling = tiling_,
        .stack = {positions_, input_stride_, product_stride_,
                  weights_.pairing ? weights_.pairing->balance_stride() : 0},
        .upcoming = upcoming,
        .column_balances = weights_.balances_from(panel.begin),
    });
  }

  const kernels::Kernels& kernels_;

  int64_t positions_;
  int64_t depth_;
  kernels::Tiling tiling_;

  int64_t input_row_;
  int64_t input_stride_;
  int64_t product_stride_;
  PackedWeights::Right weights_;
  /// In place of the weights, which are in the cache.
  bool fetches_input_;
};

}  // namespace

bool suits_winograd(const Convolution& convolution) {
  const auto suits = [](const WindowAxis& axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  return convolution.groups() == 1 && convolution.input.channel_stride == 1 &&
         suits(convolution.window.vertical) && suits(convolution.window.horizontal);
}

double estimate_3x3(const Convolution& convolution, const Machine& machine, Algorithm algorithm) {
  // What a vector costs, in multiplications: to pass through a transform, with its trip to the
  // second cache; and to come from memory, at some 8 bytes a cycle.
  constexpr int64_t transform_cost = 8;
  const int64_t memory_cost = machine.lanes();

  const Images& output = convolution.output;
  const int64_t input_vectors = ceil_div(convolution.input.channels, machine.lanes());
  const int64_t output_vectors = ceil_div(output.channels, machine.lanes());
  const auto products = [&](int64_t matrices, int64_t rows) {
    return static_cast<double>(matrices * convolution.input.channels * output_vectors) *
           static_cast<double>(rows);
  };
  if (algorithm == Algorithm::direct) {
    return products(9, std::max(output.height * output.width, memory_cost));
  }
  const TileGrid grid(output, algorithm);
  int64_t rows = std::max(grid.per_image, memory_cost);
  if (algorithm == Algorithm::winograd4_compact) {
    // Transforming the filters again costs each group about as much as two more tiles.
    const int64_t group_tiles = machine.kernels->group_tiles;
    rows = ceil_div(grid.per_image, group_tiles) * (group_tiles + 2);
  }
  return products(grid.positions, rows) +
         static_cast<double>(grid.positions * grid.per_image) *
             static_cast<double>((input_vectors + output_vectors) * transform_cost);
}

Schedule guess_winograd(const Convolution& convolution, const Machine& machine,
                        Algorithm algorithm) {
  const Images& output = convolution.output;
  const int64_t depth = convolution.input.channels;
  const TileGrid grid(output, algorithm);
  Schedule schedule = guess_tile(machine, output.channels);
  schedule.algorithm = algorithm;
  schedule.block_depth = depth;
  if (algorithm == Algorithm::winograd4_compact) {
    // Six rows of positions read the same filters, so a block of them stays in the first cache.
    constexpr int64_t filter_floats = 4608;
    schedule = {.algorithm = algorithm,
                .tile_rows = machine.kernels->group_tiles,
                .tile_columns = machine.kernels->lanes,
                .block_depth = filter_floats / 9 / machine.lanes(),
                .prefetch = true};
  }

  // A block's transformed inputs and products take half of the second cache, unless that leaves so
  // few tiles that the weights would keep them waiting.
  const int64_t floats_per_tile = grid.positions * (depth + schedule.tile_columns);
  const int64_t most_tiles =
      std::max<int64_t>(machine.second_cache_floats() / 2 / floats_per_tile, 32);
  share_among_threads(
      schedule, machine,
      {.rows = grid.count, .columns = output.channels, .depth = depth * grid.positions},
      most_tiles);
  return schedule;
}

std::unique_ptr<Step> build_winograd(const Convolution& convolution, const BuildRequest& request) {
  if (request.schedule.algorithm == Algorithm::winograd4_compact) {
    return build_compact_winograd(convolution, request);
  }
  return std::make_unique<WinogradStep>(convolution, request);
}

}  // namespace keener::cpu
