// What Winograd's algorithms share: the tiles, and the transforms into and out of them.
#pragma once

#include <algorithm>
#include <utility>

#include "base/arithmetic.h"
#include "devices/cpu/blocks.h"
#include "devices/cpu/convolution.h"

namespace keener::cpu {

struct TileGrid {
  TileGrid(const Images& output, Algorithm algorithm)
      : side(winograd_side(algorithm)),
        positions(int64_t{side + 2} * (side + 2)),
        per_line(ceil_div(output.width, side)),
        per_image(per_line * ceil_div(output.height, side)),
        count(output.count * per_image) {}

  int side;
  int64_t positions;
  int64_t per_line;
  int64_t per_image;
  /// Tiles are numbered through the batch.
  int64_t count;
};

/// In each call, `where` gives the address and strides of the tiles' positions.
class TileTransforms {
 public:
  TileTransforms(const Convolution& convolution, const BuildRequest& request)
      : kernels_(*request.machine.kernels),
        convolution_(convolution),
        grid_(convolution.output, request.schedule.algorithm),
        finisher_(convolution_finisher(request.workload)) {}

  [[nodiscard]] const TileGrid& grid() const { return grid_; }

  void read_input(const StepContext& context, Range tiles, kernels::WinogradTiles where) const {
    const Window& window = convolution_.window;
    where.channels = convolution_.input.channels;
    for_each_image(tiles, where, [&](int64_t image, const kernels::WinogradTiles& part) {
      kernels_.winograd_input(convolution_.input.view(context.input(0), image),
                              window.vertical.pad_begin, window.horizontal.pad_begin, part);
    });
  }

  /// About the input that as many tiles again will be the first to read. Those in part of a line
  /// have their share of the next line's.
  [[nodiscard]] kernels::Upcoming input_after(const StepContext& context, Range tiles) const {
    const Images& input = convolution_.input;
    const int64_t tile_floats = grid_.side * input.line_stride / grid_.per_line;
    const int64_t first = tiles.begin % grid_.per_image + std::max(tiles.size(), grid_.per_line);
    const int64_t start = input.at(tiles.begin / grid_.per_image, 1) + first * tile_floats;
    const int64_t count =
        std::min(tiles.size() * tile_floats, input.at(input.count - 1, input.height) - start);
    return count > 0 ? kernels::Upcoming{context.input(0) + start, count} : kernels::Upcoming();
  }

  void write_output(const StepContext& context, Range tiles, Range channels,
                    kernels::WinogradTiles where) const {
    const Images& output = convolution_.output;
    where.channels = channels.size();
    for_each_image(tiles, where, [&](int64_t image, const kernels::WinogradTiles& part) {
      float* first = context.output() + output.at(image, 0) + channels.begin;
      const int64_t first_pixel = image * output.height * output.width;
      kernels_.winograd_output(part,
                               {.output = {first, output.pixel_stride},
                                .height = output.height,
                                .width = output.width,
                                .finish = finisher_.at(context, first_pixel, channels.begin)});
    });
  }

 private:
  template <typename Visit>
  void for_each_image(Range tiles, kernels::WinogradTiles part, const Visit& visit) const {
    part.side = grid_.side;
    part.per_line = grid_.per_line;
    for (int64_t tile = tiles.begin; tile < tiles.end; tile += part.count) {
      part.first = tile % grid_.per_image;
      part.count = std::min(grid_.per_image - part.first, tiles.end - tile);
      visit(tile / grid_.per_image, part);
      part.positions += part.count * part.tile_stride;
    }
  }

  const kernels::Kernels& kernels_;
  Convolution convolution_;
  TileGrid grid_;
  Finisher finisher_;
};

/// Cuts the work into blocks of tiles and of output channels.
class TiledStep : public LinkStep {
 public:
  void run(const StepContext& context) const final {
    context.team.share(tiles_.count() * columns_.count(), [&](Tasks& tasks) {
      int64_t ready_block = -1;
      while (const std::optional<int64_t> task = tasks.next()) {
        const int64_t block = *task / columns_.count();
        if (std::exchange(ready_block, block) != block)
          read_input(context, tiles_[block], context.scratch_of(tasks));
        convolve(context, tiles_[block], columns_[*task % columns_.count()],
                 context.scratch_of(tasks));
      }
    });
  }

  void run_patch(const StepContext& context, const Patch& patch, float* scratch) const final {
    const TileGrid& grid = transforms_.grid();
    const Range own{patch.lines.begin / grid.side * grid.per_line,
                    ceil_div(patch.lines.end, grid.side) * grid.per_line};
    const Blocks blocks(own.size(), tiles_.largest());
    for (int64_t block = 0; block < blocks.count(); ++block) {
      const Range tiles = blocks[block].shifted(patch.image * grid.per_image + own.begin);
      read_input(context, tiles, scratch);
      convolve(context, tiles, patch.channels, scratch);
    }
  }

  [[nodiscard]] int64_t line_unit() const final { return transforms_.grid().side; }

 protected:
  /// Blocks are whole multiples of `unit`'s rows of tiles, and of its columns.
  TiledStep(const Convolution& convolution, const BuildRequest& request, kernels::Extent unit)
      : transforms_(convolution, request),
        tiles_(transforms_.grid().count, request.schedule.block_rows, unit.rows),
        columns_(convolution.output.channels, request.schedule.block_columns, unit.columns) {}

  [[nodiscard]] const TileTransforms& transforms() const { return transforms_; }
  [[nodiscard]] int64_t most_tiles() const { return tiles_.largest(); }

  /// Leaves the transformed tiles in `scratch`, for `convolve`.
  virtual void read_input(const StepContext& context, Range tiles, float* scratch) const = 0;
  virtual void convolve(const StepContext& context, Range tiles, Range columns,
                        float* scratch) const = 0;

 private:
  TileTransforms transforms_;
  Blocks tiles_;
  Blocks columns_;
};

/// F(4,3) on filters that stay 3x3 in memory.
std::unique_ptr<Step> build_compact_winograd(const Convolution& convolution,
                                             const BuildRequest& request);

}  // namespace keener::cpu
