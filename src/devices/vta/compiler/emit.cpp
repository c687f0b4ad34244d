#include "devices/vta/compiler/emit.h"

#include <climits>

#include "devices/vta/pieces.h"

namespace keener::vta {
namespace {

/// Rows of a core's buffers always fit.
MicroOp rows_of(int64_t target, int64_t source, int64_t weights = 0) {
  return {static_cast<int>(target), static_cast<int>(source), static_cast<int>(weights)};
}

Loop loop_of(int64_t count, MicroOp factors) { return {static_cast<int>(count), factors}; }

/// Remembers what each half of a buffer holds, and fills the one that was not used last.
class Halves {
 public:
  using Key = std::array<int64_t, 4>;

  explicit Halves(Buffer buffer) : rows_(half_of(buffer)) {}

  /// The first row of the half that holds `key`, after `fill(row)` if neither did.
  int64_t holding(const Key& key, const auto& fill) {
    if (keys_[latest_] != key) latest_ = 1 - latest_;
    if (std::exchange(keys_[latest_], key) != key) fill(latest_ * rows_);
    return latest_ * rows_;
  }

 private:
  int64_t rows_;
  std::array<std::optional<Key>, 2> keys_;
  int64_t latest_ = 1;
};

/// Outputs that are in the accumulators together: lines of pixels of blocks.
struct Tile {
  Range lines;
  Range pixels;
  Range blocks;
  /// Its half holds the Finish's constants, then the sums, and then the residual or a window.
  int64_t constants_row = 0;
  int64_t sums_row = 0;

  [[nodiscard]] int64_t area() const { return lines.size() * pixels.size(); }
  [[nodiscard]] int64_t spare_row() const { return sums_row + area() * blocks.size(); }

  /// Its place in an image.
  [[nodiscard]] Patch in(Base base, const ImageStrides& strides) const {
    return {base,
            lines.begin * strides.line + pixels.begin * strides.pixel + blocks.begin,
            {lines.size(), strides.line},
            {pixels.size(), strides.pixel},
            blocks.size()};
  }
};

/// A part of a tile's sums, and the inputs that it reads.
struct Part {
  Part(const Layer& layer, const Tile& tile, Range own_window_lines, Range own_depth)
      : window_lines(own_window_lines),
        depth(own_depth),
        lines(layer.window.vertical, tile.lines, window_lines),
        pixels(layer.window.horizontal, tile.pixels, {0, layer.window.horizontal.kernel}),
        blocks(input_blocks(layer, tile.blocks, depth)) {}

  [[nodiscard]] int64_t line_rows() const { return pixels.count * blocks.size(); }

  Range window_lines;
  Range depth;
  InputRun lines;
  InputRun pixels;
  Range blocks;
};

class Emitter {
 public:
  Emitter(const Layer& layer, const Tiling& tiling, const Packed& packed, Assembler& assembler)
      : layer_(layer), tiling_(tiling), packed_(packed), assembler_(assembler) {}

  void emit() {
    // Blocks of outputs go outermost, so that their weights and constants can stay.
    for_each_piece(layer_.output_blocks(), tiling_.blocks, [&](Range blocks) {
      for_each_piece(layer_.window.vertical.output, tiling_.lines, [&](Range lines) {
        for_each_piece(layer_.window.horizontal.output, tiling_.pixels,
                       [&](Range pixels) { emit_tile({lines, pixels, blocks}); });
      });
    });
  }

 private:
  void emit_tile(Tile tile) {
    take_accumulators(tile);
    if (layer_.kind == Layer::Kind::elementwise) {
      assembler_.transfer(Buffer::accumulator_bytes, tile.sums_row,
                          tile.in(input_base, layer_.input));
    } else {
      assembler_.transfer(Buffer::accumulators, tile.sums_row,
                          {.base = constants_base,
                           .start = packed_.start_row + tile.blocks.begin,
                           .lines = {tile.area(), 0},
                           .blocks = tile.blocks.size()});
      for_each_piece(layer_.window.vertical.kernel, tiling_.window_lines, [&](Range window_lines) {
        for_each_piece(layer_.depth, tiling_.depth,
                       [&](Range depth) { add_part(tile, {layer_, tile, window_lines, depth}); });
      });
    }
    if (layer_.residual_input) {
      assembler_.transfer(Buffer::accumulator_bytes, tile.spare_row(),
                          tile.in(residual_base, layer_.residual));
    }
    for (const Finish::Line& line : packed_.finish.lines) apply(tile, line);
    store(tile);
  }

  /// Tiles take the halves in turn, so that one is stored while the next is summed.
  void take_accumulators(Tile& tile) {
    half_ = 1 - half_;
    const int64_t count = std::ssize(packed_.finish.constants);
    tile.constants_row = half_ * half_of(Buffer::accumulators);
    tile.sums_row = tile.constants_row + count * tile.blocks.size();
    if (std::exchange(constants_of_[half_], tile.blocks.begin) == tile.blocks.begin) return;
    assembler_.transfer(Buffer::accumulators, tile.constants_row,
                        {.base = constants_base,
                         .start = packed_.start_row + layer_.output_blocks() + tile.blocks.begin,
                         .lines = {count, layer_.output_blocks()},
                         .blocks = tile.blocks.size()});
  }

  /// A LOAD can pad only with zeros, so the border is loaded like anything else.
  void load_inputs(Buffer buffer, int64_t first_row, const Part& part) {
    const Range lines = part.lines.inside(layer_.window.vertical);
    const Range pixels = part.pixels.inside(layer_.window.horizontal);
    const ImageStrides& strides = layer_.input;
    int64_t row = first_row;
    const auto fill_up_to = [&](int64_t end) {
      assembler_.transfer(buffer, row, {constants_base, packed_.border_row, {end - row, 0}});
      row = end;
    };
    const int64_t together = pixels.size() == part.pixels.count ? lines.size() : 1;
    for (int64_t line = lines.begin; line < lines.end && pixels.size() > 0; line += together) {
      fill_up_to(first_row + line * part.line_rows() + pixels.begin * part.blocks.size());
      const int64_t start = (part.lines.first + line * part.lines.step) * strides.line +
                            (part.pixels.first + pixels.begin * part.pixels.step) * strides.pixel;
      assembler_.transfer(buffer, row,
                          {input_base,
                           start + part.blocks.begin,
                           {together, part.lines.step * strides.line},
                           {pixels.size(), part.pixels.step * strides.pixel},
                           part.blocks.size()});
      row += together * pixels.size() * part.blocks.size();
    }
    fill_up_to(first_row + part.lines.count * part.line_rows());
  }

  int64_t place_inputs(const Tile& tile, const Part& part) {
    if (!layer_.multiplies()) {
      load_inputs(Buffer::accumulator_bytes, tile.spare_row(), part);
      return tile.spare_row();
    }
    const Halves::Key key{
        tile.lines.begin * layer_.window.vertical.kernel + part.window_lines.begin,
        tile.pixels.begin, part.blocks.begin, part.blocks.end};
    return inputs_.holding(key, [&](int64_t row) { load_inputs(Buffer::inputs, row, part); });
  }

  int64_t place_weights(const Tile& tile, const Part& part) {
    if (!layer_.multiplies()) return 0;
    Halves::Key key{};
    Patch patch{constants_base};
    if (layer_.kind == Layer::Kind::product) {
      const int64_t line_terms = layer_.window.horizontal.kernel * packed_.terms;
      const int64_t block_rows = layer_.taps() * packed_.terms * layer_.depth;
      patch = {constants_base,
               tile.blocks.begin * block_rows +
                   part.window_lines.begin * line_terms * layer_.depth + part.depth.begin,
               {tile.blocks.size(), block_rows},
               {part.window_lines.size() * line_terms, layer_.depth},
               part.depth.size()};
      key = {patch.start};
    }
    return weights_.holding(key,
                            [&](int64_t row) { assembler_.transfer(Buffer::weights, row, patch); });
  }

  /// One pixel's steps are the micro-ops, and the two loops go over the tile's lines and pixels.
  void add_part(const Tile& tile, const Part& part) {
    const auto& [vertical, horizontal] = layer_.window;
    const int64_t inputs = place_inputs(tile, part);
    const int64_t weights = place_weights(tile, part);
    const int64_t line_terms = horizontal.kernel * packed_.terms;
    const int64_t terms = part.window_lines.size() * line_terms;
    const int64_t weights_differ = layer_.kind == Layer::Kind::product ? 1 : 0;

    std::vector<MicroOp> micro_ops;
    for (int64_t term = 0; term < terms; ++term) {
      const int64_t tap_row =
          term / line_terms * vertical.dilation * part.line_rows() +
          term % line_terms / packed_.terms * horizontal.dilation * part.blocks.size();
      for (int64_t depth = 0; depth < part.depth.size(); ++depth) {
        // Innermost, so that neighbouring steps add to different rows.
        for (int64_t block = 0; block < tile.blocks.size(); ++block) {
          const int64_t input = layer_.first_inputs[tile.blocks.begin + block] + part.depth.begin +
                                depth - part.blocks.begin;
          const int64_t weight = (block * terms + term) * part.depth.size() + depth;
          micro_ops.push_back(rows_of(tile.sums_row + block, inputs + tap_row + input,
                                      weights + weight * weights_differ));
        }
      }
    }
    const int64_t blocks = tile.blocks.size();
    const Sweep sweep{
        .outer = loop_of(tile.lines.size(),
                         rows_of(tile.pixels.size() * blocks,
                                 vertical.stride / part.lines.step * part.line_rows())),
        .inner = loop_of(tile.pixels.size(), rows_of(blocks, horizontal.stride / part.pixels.step *
                                                                 part.blocks.size())),
        .operation = layer_.multiplies() ? Operation{} : Operation::maximum};
    assembler_.sweep(layer_.multiplies() ? Opcode::gemm : Opcode::alu, sweep, micro_ops);
  }

  void apply(const Tile& tile, const Finish::Line& line) {
    using Source = Finish::Line::Source;
    const int64_t blocks = tile.blocks.size();
    const int64_t target = line.is_for_residual ? tile.spare_row() : tile.sums_row;
    // Beside an immediate, some designs read their first operand from the source.
    const int64_t source = line.source == Source::constant
                               ? tile.constants_row + line.value * blocks
                           : line.source == Source::residual ? tile.spare_row()
                                                             : target;
    const bool is_immediate = line.source == Source::immediate;
    const Sweep sweep{
        .outer =
            loop_of(tile.area(), rows_of(blocks, line.source == Source::constant ? 0 : blocks)),
        .inner = loop_of(blocks, rows_of(1, 1)),
        .operation = line.operation,
        .uses_immediate = is_immediate,
        .immediate = is_immediate ? line.value : 0};
    assembler_.sweep(Opcode::alu, sweep, {rows_of(target, source)});
  }

  void store(const Tile& tile) {
    Patch patch = tile.in(output_base, layer_.output);
    assembler_.transfer(Buffer::outputs, tile.sums_row, patch);
    for (std::size_t byte = 1; layer_.writes_sums && byte < sizeof(std::int32_t); ++byte) {
      apply(tile, {.operation = Operation::shift, .value = CHAR_BIT});
      patch.start += layer_.plane_blocks;
      assembler_.transfer(Buffer::outputs, tile.sums_row, patch);
    }
  }

  const Layer& layer_;
  const Tiling& tiling_;
  const Packed& packed_;
  Assembler& assembler_;
  Halves inputs_{Buffer::inputs};
  Halves weights_{Buffer::weights};
  /// Of the accumulators: the latest tile's, and the first block whose constants each one holds.
  int64_t half_ = 1;
  std::array<int64_t, 2> constants_of_{-1, -1};
};

}  // namespace

void emit_layer(const Layer& layer, const Tiling& tiling, const Packed& packed,
                Assembler& assembler) {
  Emitter(layer, tiling, packed, assembler).emit();
}

}  // namespace keener::vta
