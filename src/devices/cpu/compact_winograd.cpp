// F(4,3) for small images, whose time would otherwise go on fetching transformed weights. A task
// takes one vector of output channels at a time through each of a few groups of tiles.
#include <algorithm>

#include "devices/cpu/winograd_tiles.h"

namespace keener::cpu {
namespace {

class CompactWinogradStep : public TiledStep {
 public:
  CompactWinogradStep(const Convolution& convolution, const BuildRequest& request)
      : TiledStep(convolution, request,
                  {request.schedule.tile_rows, request.schedule.tile_columns}),
        kernels_(*request.machine.kernels),
        output_(convolution.output),
        depth_(convolution.input.channels),
        block_depth_(round_up(request.schedule.block_depth, kernels_.lanes)),
        position_size_(int64_t{kernels_.group_tiles} * kernels_.lanes),
        vector_size_(transforms().grid().positions * position_size_),
        group_size_(ceil_div(depth_, kernels_.lanes) * vector_size_),
        filters_(request.weights.panels(
            request.constants[weights_input],
            {convolution.weights.permuted(Shape{0, 3, 1, 2, 4}), kernels_.lanes, kernels_.lanes})) {
  }

  [[nodiscard]] std::size_t scratch_bytes() const override {
    const int64_t groups = ceil_div(most_tiles(), kernels_.group_tiles);
    return (vector_size_ + groups * group_size_) * sizeof(float);
  }

 private:
  // The scratch memory holds one group's products, and then every group's inputs.

  void read_input(const StepContext& context, Range tiles, float* scratch) const override {
    for_each_group(tiles, [&](int64_t group, Range own) {
      transforms().read_input(context, own,
                              positions_at(scratch + vector_size_ + group * group_size_));
    });
  }

  void convolve(const StepContext& context, Range tiles, Range columns,
                float* scratch) const override {
    for (int64_t first = columns.begin; first < columns.end; first += kernels_.lanes) {
      convolve_vector(context, tiles, {first, std::min(first + kernels_.lanes, columns.end)},
                      scratch + vector_size_, scratch);
    }
  }

  template <typename Visit>
  void for_each_group(Range tiles, const Visit& visit) const {
    for (int64_t group = 0; tiles.size() > 0; ++group, tiles.begin += kernels_.group_tiles) {
      visit(group, Range{tiles.begin, std::min(tiles.begin + kernels_.group_tiles, tiles.end)});
    }
  }

  [[nodiscard]] kernels::WinogradTiles positions_at(float* data) const {
    return {.positions = data,
            .position_stride = position_size_,
            .tile_stride = kernels_.lanes,
            .vector_stride = vector_size_};
  }

  void note_cut_tiles(Range tiles, kernels::CompactProduct& product) const {
    const TileGrid& grid = transforms().grid();
    product.whole_heights = product.whole_widths = 0;
    for (int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
      const unsigned bit = 1U << (tile - tiles.begin);
      if (tile % grid.per_image / grid.per_line < output_.height / grid.side)
        product.whole_heights |= bit;
      if (tile % grid.per_line < output_.width / grid.side) product.whole_widths |= bit;
    }
  }

  void convolve_vector(const StepContext& context, Range tiles, Range channels, const float* inputs,
                       float* products) const {
    constexpr int64_t taps = 9;
    const int64_t filter_size = depth_ * taps * kernels_.lanes;
    const float* filters = filters_.get() + channels.begin * depth_ * taps;
    // The groups share the fetching of the next vector's filters.
    const int64_t share = filter_size / ceil_div(tiles.size(), kernels_.group_tiles);
    for_each_group(tiles, [&](int64_t group, Range own) {
      kernels::CompactProduct product{.inputs = inputs + group * group_size_,
                                      .filters = filters,
                                      .products = products,
                                      .channels = depth_,
                                      .block_depth = block_depth_,
                                      .upcoming = {filters + filter_size + group * share, share}};
      note_cut_tiles(own, product);
      kernels_.winograd_compact(product);
      transforms().write_output(context, own, channels, positions_at(products));
    });
  }

  const kernels::Kernels& kernels_;

  Images output_;
  int64_t depth_;
  int64_t block_depth_;

  /// Floats in a group's position, in all its positions, and in those for every input channel.
  int64_t position_size_;
  int64_t vector_size_;
  int64_t group_size_;
  PackedWeights::Floats filters_;
};

}  // namespace

std::unique_ptr<Step> build_compact_winograd(const Convolution& convolution,
                                             const BuildRequest& request) {
  return std::make_unique<CompactWinogradStep>(convolution, request);
}

}  // namespace keener::cpu
