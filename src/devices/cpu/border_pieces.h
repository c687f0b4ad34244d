// Small images, much of whose windows lies in the padding: a fifth of it at 7 x 7.
#pragma once

#include <algorithm>

#include "devices/cpu/bands.h"

namespace keener::cpu {

/// Evenly spaced pixels of a band, and the part of the filter that is inside the image for any.
struct Piece {
  /// In the band's own order.
  int64_t first;
  int64_t step;
  int64_t count;
  Range filter_rows;
  Range filter_columns;
};

/// The most lines, or pixels in a line, of an image that is cut into pieces.
inline constexpr int64_t longest_piece = 16;

/// Whether leaving out the padding saves more than short tiles cost, for bands up to `largest`.
bool gains_by_pieces(const Convolution& convolution, const Band& largest);

/// The taps of an output's window that lie inside the input. For such a convolution there are some.
inline Range taps_inside(const WindowAxis& axis, int64_t output) {
  const int64_t origin = output * axis.stride - axis.pad_begin;
  return {std::max<int64_t>(-origin, 0), std::min(axis.kernel, axis.input - origin)};
}

/// The outputs, among these, whose windows lie wholly inside.
Range inner_outputs(const WindowAxis& axis, Range outputs);

/// Each line is a piece. At the sides of the lines that lie inside, so is each column.
void for_each_piece(const Window& window, const Band& band, const auto& visit) {
  const auto& [vertical, horizontal] = window;
  const Range lines = inner_outputs(vertical, band.lines);
  const Range pixels = inner_outputs(horizontal, band.pixels);
  const int64_t width = band.pixels.size();
  for (int64_t line = band.lines.begin; line < band.lines.end; ++line) {
    const Range own = line >= lines.begin && line < lines.end ? pixels : band.pixels;
    if (own.size() == 0) continue;
    visit(Piece{(line - band.lines.begin) * width + own.begin,
                1,
                own.size(),
                taps_inside(vertical, line),
                {0, horizontal.kernel}});
  }
  for (int64_t pixel = 0; pixel < width && lines.size() > 0; ++pixel) {
    if (pixel >= pixels.begin && pixel < pixels.end) continue;
    visit(Piece{(lines.begin - band.lines.begin) * width + pixel,
                width,
                lines.size(),
                {0, vertical.kernel},
                taps_inside(horizontal, pixel)});
  }
}

}  // namespace keener::cpu
