#include "devices/cpu/word_winograd.h"

#include <algorithm>
#include <array>

#include "devices/cpu/cell_source.h"
#include "devices/cpu/sums_finisher.h"

namespace keener::cpu {
namespace {

using kernels::cell_bytes;

constexpr int64_t side = kernels::word_tile_side;
constexpr int64_t positions = (side + 2) * (side + 2);
/// Their sums, at most 28 KiB, are finished from the first cache.
constexpr int64_t tiles_finished_together = 7;

/// The convolution whose windows are the tiles' inputs, and whose pixels are the tiles.
Convolution over_tiles(Convolution convolution) {
  for (WindowAxis* axis : {&convolution.window.vertical, &convolution.window.horizontal}) {
    axis->kernel = side + 2;
    axis->stride = side;
    axis->output = ceil_div(axis->output, side);
  }
  convolution.output.height = convolution.window.vertical.output;
  convolution.output.width = convolution.window.horizontal.output;
  return convolution;
}

/// So that the 36 positions do not meet in the cache's sets.
int64_t skewed(int64_t bytes) { return spread_stride(bytes / cell_bytes) * cell_bytes; }

class WordWinogradStep : public Step {
 public:
  WordWinogradStep(const BuildRequest& request, const Convolution& convolution,
                   std::shared_ptr<const CellWeights> weights)
      : kernels_(*request.machine.kernels),
        output_(convolution.output),
        type_(request.workload.inputs[0].type),
        tiling_(tiling_of(request.schedule)),
        bands_(over_tiles(convolution), request.schedule.block_rows),
        columns_(output_.channels, request.schedule.block_columns, tiling_.panel_width),
        weights_(std::move(weights)),
        source_(over_tiles(convolution), bands_[0], *weights_, type_, kernels_),
        finisher_(request.workload,
                  order_with_innermost(request.workload.outputs[0].layout.rank(), 1), kernels_),
        row_bytes_(round_up(weights_->cells, kernels_.lanes) * cell_bytes) {
    const int64_t most_tiles = bands_[0].lines.size() * bands_[0].pixels.size();
    for (int64_t tile = 0; tile < most_tiles; ++tile) row_offsets_.push_back(tile * row_bytes_);
    input_position_bytes_ = skewed(most_tiles * row_bytes_);
    sum_position_bytes_ = skewed(most_tiles * tiling_.panel_width * cell_bytes);
  }

  [[nodiscard]] std::size_t scratch_bytes() const override {
    return positions * (input_position_bytes_ + sum_position_bytes_) + pixel_sums_bytes() +
           source_.scratch_bytes();
  }
  [[nodiscard]] std::size_t table_bytes() const override {
    return source_.table_bytes() + row_offsets_.size() * sizeof(int64_t);
  }

  void run(const StepContext& context) const override {
    context.team.share(bands_.count() * columns_.count(), [&](Tasks& tasks) {
      const Scratch scratch = carve(context.scratch_of(tasks));
      SumsFinisher::Writer writer = finisher_.writer(context);
      int64_t ready_band = -1;
      while (const std::optional<int64_t> task = tasks.next()) {
        const int64_t index = *task / columns_.count();
        const Band band = bands_[index];
        if (std::exchange(ready_band, index) != index) transform_input(context, band, scratch);
        const Range columns = columns_[*task % columns_.count()];
        for (int64_t first = columns.begin; first < columns.end; first += tiling_.panel_width) {
          const Range panel{first, std::min(first + tiling_.panel_width, columns.end)};
          multiply(band, panel, scratch);
          finish(writer, band, panel, scratch);
        }
      }
    });
  }

 private:
  struct Scratch {
    std::uint8_t* input_positions;
    std::uint32_t* sum_positions;
    std::uint32_t* pixel_sums;
    std::uint8_t* words;
  };

  [[nodiscard]] int64_t pixel_sums_bytes() const {
    return tiles_finished_together * side * side * tiling_.panel_width * cell_bytes;
  }

  Scratch carve(float* memory) const {
    auto* const inputs = reinterpret_cast<std::uint8_t*>(memory);
    std::uint8_t* const sums = inputs + positions * input_position_bytes_;
    std::uint8_t* const pixels = sums + positions * sum_position_bytes_;
    return {inputs, reinterpret_cast<std::uint32_t*>(sums),
            reinterpret_cast<std::uint32_t*>(pixels), pixels + pixel_sums_bytes()};
  }

  void transform_input(const StepContext& context, const Band& band, const Scratch& scratch) const {
    const Coding coding = coding_at(context, QuantizedInput::data_zero, type_);
    const std::uint8_t* corner = source_.prepare(band, context.inputs[0], coding, scratch.words);
    kernels_.winograd_words_input({.image = corner,
                                   .corners = source_.windows(corner, 0).row_offsets,
                                   .count = band.lines.size() * band.pixels.size(),
                                   .line_bytes = source_.line_bytes(),
                                   .pixel_bytes = weights_->cells * cell_bytes,
                                   .positions = scratch.input_positions,
                                   .position_bytes = input_position_bytes_,
                                   .row_bytes = row_bytes_});
  }

  void multiply(const Band& band, Range panel, const Scratch& scratch) const {
    constexpr int64_t from_the_start = 0;
    const int64_t width = round_up(panel.size(), kernels_.lanes);
    const int64_t matrix = weights_->cells * width;
    const std::uint32_t* weights =
        weights_->panels.get() + panel.begin * positions * weights_->cells;
    for (int64_t position = 0; position < positions; ++position, weights += matrix) {
      kernels_.dots->words(
          {.inputs = scratch.input_positions + position * input_position_bytes_,
           .row_offsets = row_offsets_.data(),
           .rows = band.lines.size() * band.pixels.size(),
           .run_offsets = &from_the_start,
           .run_count = 1,
           .run_cells = weights_->cells,
           .vectors = static_cast<int>(width / kernels_.lanes),
           .weights = weights,
           .start = kernels::no_sums,
           .sums = scratch.sum_positions + position * sum_position_bytes_ / cell_bytes,
           .sums_stride = width,
           .tile_rows = tiling_.tile_rows,
           .upcoming = weights + matrix,
           .upcoming_count = tiling_.prefetch ? matrix : 0});
    }
  }

  void finish(SumsFinisher::Writer& writer, const Band& band, Range panel,
              const Scratch& scratch) const {
    const int64_t width = round_up(panel.size(), kernels_.lanes);
    const int64_t line_stride = tiles_finished_together * side * width;
    const std::uint32_t* next = scratch.sum_positions;
    for (int64_t row = band.lines.begin; row < band.lines.end; ++row) {
      for (int64_t tile = band.pixels.begin; tile < band.pixels.end;
           tile += tiles_finished_together) {
        const int64_t count = std::min(tiles_finished_together, band.pixels.end - tile);
        kernels_.winograd_words_output({.positions = next,
                                        .position_stride = sum_position_bytes_ / cell_bytes,
                                        .count = count,
                                        .width = width,
                                        .sums = scratch.pixel_sums,
                                        .line_stride = line_stride});
        next += count * width;
        const int64_t pixels = std::min(count * side, output_.width - tile * side);
        for (int64_t y = 0; y < std::min(side, output_.height - row * side); ++y) {
          auto* const sums = reinterpret_cast<float*>(scratch.pixel_sums + y * line_stride);
          const int64_t line = band.image * output_.height + row * side + y;
          writer.finish({sums, width}, {pixels, panel.size()}, line * output_.width + tile * side,
                        panel.begin);
        }
      }
    }
  }

  const kernels::Kernels& kernels_;
  Images output_;
  DataType type_;
  kernels::Tiling tiling_;
  Bands bands_;
  Blocks columns_;
  std::shared_ptr<const CellWeights> weights_;
  CellSource source_;
  SumsFinisher finisher_;
  /// Of one tile's channels in one position.
  int64_t row_bytes_;
  std::vector<int64_t> row_offsets_;
  int64_t input_position_bytes_ = 0;
  int64_t sum_position_bytes_ = 0;
};

}  // namespace

bool suits_word_winograd(const Convolution& convolution, const Machine& machine) {
  return machine.kernels->winograd_words_input != nullptr && suits_winograd(convolution);
}

bool word_winograd_wins(const Convolution& convolution, const Machine& machine) {
  // In dot products of words, for one image and one vector of outputs: to pass a vector through a
  // transform, with its trips to the second cache; and to bring a vector of weights from memory.
  constexpr double transform_cost = 8;
  constexpr double memory_cost = 12;
  const Images& output = convolution.output;
  const auto tiles = static_cast<double>(word_winograd_extents(convolution).rows);
  const auto inputs = static_cast<double>(convolution.group_inputs());
  const double input_share = inputs / 2 / static_cast<double>(output.channels);
  const double winograd =
      positions * (inputs / 2 * (tiles + memory_cost) + tiles * transform_cost * (1 + input_share));
  const double direct = 9 * inputs / 2 * static_cast<double>(output.height * output.width) /
                        machine.kernels->dots->byte_gain;
  return suits_word_winograd(convolution, machine) && winograd < direct;
}

ProductSize word_winograd_extents(const Convolution& convolution) {
  const Images tiles = over_tiles(convolution).output;
  return {.count = tiles.count,
          .rows = tiles.height * tiles.width,
          .columns = tiles.channels,
          .depth = positions * ceil_div(convolution.group_inputs(), 2),
          .row_unit = tiles.width};
}

Schedule guess_word_winograd(const Convolution& convolution, const Machine& machine) {
  const ProductSize size = word_winograd_extents(convolution);
  Schedule schedule = guess_tile(machine, size.columns);
  schedule.algorithm = Algorithm::winograd4;
  // A band's positions, of inputs and of one panel's sums, take up to half of the second cache.
  const int64_t tile_cells = size.depth + positions * schedule.tile_columns;
  constexpr int64_t fewest_tiles = 16;
  share_among_threads(schedule, machine, size,
                      std::max(machine.second_cache_floats() / 2 / tile_cells, fewest_tiles));
  return schedule;
}

std::unique_ptr<Step> build_word_winograd(const BuildRequest& request) {
  const Convolution convolution = convolution_of(request.workload);
  auto weights =
      winograd_cells(request.weights, request.constants[weights_input],
                     request.constant(QuantizedInput::weight_zeros),
                     {convolution.weights, request.schedule.tile_columns, request.machine.lanes()});
  if (!weights) return nullptr;
  return std::make_unique<WordWinogradStep>(request, convolution, std::move(weights));
}

}  // namespace keener::cpu
