#include "devices/cpu/narrow_product.h"

#include <algorithm>
#include <array>

#include "devices/cpu/border_pieces.h"
#include "devices/cpu/cell_source.h"
#include "devices/cpu/sums_finisher.h"

namespace keener::cpu {
namespace {

class NarrowStep : public LinkStep {
 public:
  NarrowStep(const Convolution& convolution, const AxisOrder& output_order,
             const BuildRequest& request)
      : kernels_(*request.machine.kernels),
        convolution_(flattened(convolution)),
        type_(request.workload.inputs[0].type),
        tiling_(tiling_of(request.schedule)),
        bands_(convolution, request.schedule.block_rows),
        columns_(convolution.group_outputs(), request.schedule.block_columns, tiling_.panel_width),
        padded_columns_(round_up(convolution.group_outputs(), kernels_.lanes)),
        weights_(cell_weights(request.weights, *kernels_.dots, request.constants[weights_input],
                              request.constant(QuantizedInput::weight_zeros),
                              {convolution.weights, tiling_.panel_width, kernels_.lanes})),
        source_(convolution_, bands_[0], *weights_, type_, kernels_),
        finisher_(request.workload, output_order, kernels_),
        has_pieces_(gains_by_pieces(convolution_, bands_[0])) {
    const int64_t rows_at_once =
        std::max(tiles_at_once * tiling_.tile_rows,
                 has_pieces_ ? bands_[0].lines.size() * bands_[0].pixels.size() : 0);
    sums_bytes_ = round_up(rows_at_once * tiling_.panel_width * kernels::cell_bytes, cache_line);
    for (const Outliers& outliers : weights_->outliers) {
      outlier_starts_.push_back(outlier_offsets_.size());
      for (const int64_t depth : outliers.depths)
        outlier_offsets_.push_back(source_.offset_of(depth));
    }
  }

  [[nodiscard]] std::size_t scratch_bytes() const override {
    return sums_bytes_ + source_.scratch_bytes();
  }
  [[nodiscard]] std::size_t table_bytes() const override {
    return source_.table_bytes() +
           (outlier_offsets_.size() + outlier_starts_.size()) * sizeof(int64_t);
  }

  void run(const StepContext& context) const override {
    const int64_t tasks_per_band = convolution_.groups() * columns_.count();
    context.team.share(bands_.count() * tasks_per_band, [&](Tasks& tasks) {
      int64_t ready_band = -1;
      ReadyBand band{};
      SumsFinisher::Writer writer = writer_for(context);
      while (const std::optional<int64_t> task = tasks.next()) {
        const int64_t index = *task / tasks_per_band;
        if (std::exchange(ready_band, index) != index) {
          band = prepare(context, bands_[index], context.scratch_of(tasks));
        }
        const int64_t in_band = *task % tasks_per_band;
        multiply(writer, band, in_band / columns_.count(), columns_[in_band % columns_.count()]);
      }
    });
  }

  void run_patch(const StepContext& context, const Patch& patch, float* scratch) const override {
    SumsFinisher::Writer writer = writer_for(context);
    bands_.for_each_in(patch, [&](const Band& band) {
      const ReadyBand ready = prepare(context, band, scratch);
      for (int64_t group = 0; group < convolution_.groups(); ++group) {
        multiply(writer, ready, group, {0, convolution_.group_outputs()});
      }
    });
  }

 private:
  struct ReadyBand {
    const std::uint8_t* corner;
    /// Among all the output's.
    Range rows;
    /// What the byte kernel takes from each input, less what it should.
    std::uint32_t excess;
    float* sums;
    /// Set if it is to be cut into pieces, whose padding then adds nothing.
    std::optional<Band> pieced;
  };

  [[nodiscard]] SumsFinisher::Writer writer_for(const StepContext& context) const {
    using enum SumsFinisher::Sums;
    return finisher_.writer(context, weights_->form == CellForm::bfloats ? floats : integers);
  }

  ReadyBand prepare(const StepContext& context, const Band& band, float* scratch) const {
    const Images& output = convolution_.output;
    const Coding coding = coding_at(context, QuantizedInput::data_zero, type_);
    const int64_t first =
        (band.image * output.height + band.lines.begin) * output.width + band.pixels.begin;
    const bool pads_with_zeros =
        weights_->form != CellForm::bytes ||
        (coding.zero == coding.lowest() && kernels_.dots->byte_offset == 0);
    return {
        source_.prepare(band, context.inputs[0], coding,
                        reinterpret_cast<std::uint8_t*>(scratch) + sums_bytes_),
        {first, first + band.lines.size() * band.pixels.size()},
        static_cast<std::uint32_t>(kernels_.dots->byte_offset - (coding.zero - coding.lowest())),
        scratch,
        has_pieces_ && pads_with_zeros ? std::optional(band) : std::nullopt};
  }

  void multiply(SumsFinisher::Writer& writer, const ReadyBand& band, int64_t group,
                Range columns) const {
    for (int64_t column = columns.begin; column < columns.end; column += tiling_.panel_width) {
      multiply_panel(writer, band, group,
                     {column, std::min(column + tiling_.panel_width, columns.end)});
    }
  }

  void multiply_panel(SumsFinisher::Writer& writer, const ReadyBand& band, int64_t group,
                      Range columns) const {
    const int64_t width = round_up(columns.size(), kernels_.lanes);
    const int64_t first_column = group * padded_columns_ + columns.begin;
    const int64_t depth = convolution_.taps() * weights_->cells;
    const std::uint32_t* panel = weights_->panels.get() + first_column * depth;
    std::array<std::uint32_t, kernels::widest_panel> start;
    std::transform(&weights_->column_sums[first_column],
                   &weights_->column_sums[first_column] + width, start.begin(),
                   [&](std::uint32_t sum) { return sum * band.excess; });

    const Blocks chunks(band.rows.size(),
                        band.pieced ? band.rows.size() : tiles_at_once * tiling_.tile_rows,
                        band.pieced ? 1 : tiling_.tile_rows);
    // What follows in memory is the next panel, or the next layer's first.
    const int64_t fetched = tiling_.prefetch ? ceil_div(width * depth, chunks.count()) : 0;
    kernels::DotProduct product = source_.windows(band.corner, group);
    const int64_t* row_offsets = product.row_offsets;
    product.vectors = static_cast<int>(width / kernels_.lanes);
    product.weights = panel;
    product.start = start.data();
    product.sums = reinterpret_cast<std::uint32_t*>(band.sums);
    product.sums_stride = width;
    product.tile_rows = tiling_.tile_rows;
    product.upcoming_count = fetched;
    for (int64_t index = 0; index < chunks.count(); ++index) {
      const Range rows = chunks[index];
      product.row_offsets = row_offsets + rows.begin;
      product.rows = rows.size();
      product.upcoming = panel + width * depth + index * fetched;
      band.pieced ? multiply_pieces(product, *band.pieced) : dot()(product);
      if (!outlier_offsets_.empty()) add_outliers(product, first_column / kernels_.lanes);
      writer.finish({band.sums, width}, {rows.size(), columns.size()}, band.rows.begin + rows.begin,
                    group * convolution_.group_outputs() + columns.begin);
    }
  }

  /// Each of the product's runs is a row of the filter.
  void multiply_pieces(const kernels::DotProduct& whole, const Band& band) const {
    const int64_t cells = weights_->cells;
    kernels::DotProduct product = whole;
    std::array<int64_t, longest_piece> row_offsets{};
    product.row_offsets = row_offsets.data();
    product.upcoming_count = 0;
    for_each_piece(convolution_.window, band, [&](const Piece& piece) {
      const auto& [first, step, count, rows, columns] = piece;
      for (int64_t i = 0; i < count; ++i) row_offsets[i] = whole.row_offsets[first + i * step];
      product.inputs = whole.inputs + columns.begin * cells * kernels::cell_bytes;
      product.rows = count;
      product.run_offsets = whole.run_offsets + rows.begin;
      product.run_count = rows.size();
      product.run_cells = columns.size() * cells;
      product.skipped_cells = whole.run_cells - product.run_cells;
      product.weights = whole.weights +
                        (rows.begin * whole.run_cells + columns.begin * cells) * whole.sums_stride;
      product.sums = whole.sums + first * whole.sums_stride;
      product.sums_stride = step * whole.sums_stride;
      product.upcoming += product.upcoming_count;
      product.upcoming_count = whole.upcoming_count * count / whole.rows;
      dot()(product);
    });
  }

  [[nodiscard]] auto dot() const -> void (*)(const kernels::DotProduct&) {
    if (weights_->form == CellForm::bytes) return kernels_.dots->bytes;
    return weights_->form == CellForm::words ? kernels_.dots->words : kernels_.dots->bfloats;
  }

  void add_outliers(const kernels::DotProduct& panel, int64_t first_vector) const {
    for (int64_t vector = 0; vector < panel.vectors; ++vector) {
      const Outliers& outliers = weights_->outliers[first_vector + vector];
      if (outliers.depths.empty()) continue;
      dot()({.inputs = panel.inputs,
             .row_offsets = panel.row_offsets,
             .rows = panel.rows,
             .run_offsets = &outlier_offsets_[outlier_starts_[first_vector + vector]],
             .run_count = std::ssize(outliers.depths),
             .run_cells = 1,
             .vectors = 1,
             .weights = outliers.cells.data(),
             .sums = panel.sums + vector * kernels_.lanes,
             .sums_stride = panel.sums_stride,
             .tile_rows = kernels_.tile_rows[1]});
    }
  }

  const kernels::Kernels& kernels_;
  Convolution convolution_;
  DataType type_;
  kernels::Tiling tiling_;
  Bands bands_;
  Blocks columns_;
  int64_t padded_columns_;
  std::shared_ptr<const CellWeights> weights_;
  CellSource source_;
  SumsFinisher finisher_;
  bool has_pieces_;
  int64_t sums_bytes_ = 0;
  /// Where the outliers' inputs lie in a window, and where each vector's begin in that list.
  std::vector<int64_t> outlier_offsets_;
  std::vector<std::size_t> outlier_starts_;
};

}  // namespace

Schedule guess_narrow(const Convolution& convolution, const Machine& machine, Algorithm algorithm) {
  ProductSize size = direct_extents(convolution);
  size.depth = ceil_div(size.depth, algorithm == Algorithm::bfloat16 ? 2 : 4);
  Schedule schedule = guess_tile(machine, size.columns);
  schedule.algorithm = algorithm;
  constexpr int64_t most_rows = 256;
  share_among_threads(schedule, machine, size, most_rows);
  schedule.block_rows = std::max(schedule.block_rows, overlapping_pixels(convolution));
  return schedule;
}

bool suits_bfloats(const Convolution& convolution, const Machine& machine) {
  // A picture's few channels would save less than their conversion costs.
  constexpr int64_t fewest_inputs = 8;
  return machine.uses_bfloats && convolution.group_inputs() >= fewest_inputs &&
         (convolution.groups() == 1 || convolution.group_inputs() % 2 == 0);
}

std::unique_ptr<Step> build_narrow(const Convolution& convolution, const AxisOrder& output_order,
                                   const BuildRequest& request) {
  return std::make_unique<NarrowStep>(convolution, output_order, request);
}

}  // namespace keener::cpu
