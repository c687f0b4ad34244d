// The kernels that change an image's channels or their layout.
#include "openvx/nodes/channels.h"
#include "openvx/nodes/kernels.h"
#include "openvx/nodes/strips.h"

namespace keener::vx {
namespace {

constexpr int alpha = 3;

LumaWeights weights_of(const Image& image) {
  const bool is_601 =
      image.space() == VX_COLOR_SPACE_BT601_525 || image.space() == VX_COLOR_SPACE_BT601_625;
  return is_601 ? LumaWeights{0.299F, 0.114F} : LumaWeights{0.2126F, 0.0722F};
}

/// Converts one band. Chroma is repeated to make more of it, and averaged to make less.
class Converter {
 public:
  /// Three channels in three states for each of two rows; and alpha, and three for the writing.
  static constexpr int64_t spare_rows = 2 * 9 + 4;

  Converter(const ChannelAccess& source, const ChannelAccess& target, LumaWeights weights,
            const Band& band)
      : source_(source), target_(target), weights_(weights), spare_(band.scratch, source.width) {
    opaque_ = spare_.take<uint8_t>();
    if (target.format.channels.size() > alpha) std::fill_n(opaque_, source.width, UINT8_MAX);
  }

  /// Row `y`, and the next if they share the target's chroma.
  void convert(int64_t y) const {
    ScratchRows spare = spare_;
    const Format& format = target_.format;
    ChannelRows rows = in_target_space(y, spare);
    if (format.multiple_x() == 1) {
      for (int plane = 0; plane < std::ssize(format.planes); ++plane) {
        target_.write(plane, y, rows, nullptr);
      }
      return;
    }
    const ChannelRows lower = format.multiple_y() == 2 ? in_target_space(y + 1, spare) : rows;
    for (const int channel : {1, 2}) {
      uint8_t* const mean = spare.take<uint8_t>();
      const std::array both{rows[channel], lower[channel]};
      source_.loop.average(both.data(), source_.format.multiple_x() == 1, source_.width / 2, mean);
      rows[channel] = mean;
    }
    uint8_t* const pairs = spare.take<uint8_t>();
    for (int plane = 0; plane < std::ssize(format.planes); ++plane) {
      target_.write(plane, y, rows, pairs);
    }
    if (format.multiple_y() == 2) target_.write(0, y + 1, lower, nullptr);
  }

 private:
  /// Its chroma is halved only if both formats' is.
  ChannelRows in_target_space(int64_t y, ScratchRows& spare) const {
    const ColourLoops& loop = source_.loop;
    ChannelRows rows = source_.read_colours(
        y, {spare.take<uint8_t>(), spare.take<uint8_t>(), spare.take<uint8_t>()});
    rows[alpha] = opaque_;
    for (int index = 0; index < alpha; ++index) {
      if (source_.format.channels[index].shift_x == 0 || target_.format.multiple_x() == 2) continue;
      uint8_t* const repeated = spare.take<uint8_t>();
      loop.merge[2](std::array{rows[index], rows[index]}.data(), source_.width / 2, repeated);
      rows[index] = repeated;
    }
    if (source_.format.is_yuv == target_.format.is_yuv) return rows;
    const std::array changed{spare.take<uint8_t>(), spare.take<uint8_t>(), spare.take<uint8_t>()};
    (source_.format.is_yuv ? loop.to_rgb : loop.to_yuv)(rows.data(), weights_, source_.width,
                                                        changed.data());
    std::ranges::copy(changed, rows.begin());
    return rows;
  }

  ChannelAccess source_;
  ChannelAccess target_;
  LumaWeights weights_;
  ScratchRows spare_;
  uint8_t* opaque_ = nullptr;
};

void require_known_format(const Call& call, int output) {
  require(call.form(output).format != 0, VX_ERROR_INVALID_FORMAT,
          "its virtual output must be given a format");
}

}  // namespace

void check_colour_convert(const Call& call, Wanted /*wanted*/) { require_known_format(call, 1); }

RowWork colour_convert(const Call& call) {
  const Format& from = call.image(0).format();
  const Format& to = call.image(1).format();
  if (from.is_yuv && to.is_yuv) call.image(1).inherit_space(call.image(0));
  const LumaWeights weights = weights_of(call.image(from.is_yuv ? 0 : 1));
  const int64_t width = call.image(0).width();
  return {.run =
              [&from, &to, weights, width](const Band& band) {
                const Converter converter({from, band.views[0], width}, {to, band.views[1], width},
                                          weights, band);
                for (int64_t y = band.rows.begin; y < band.rows.end; y += to.multiple_y()) {
                  converter.convert(y);
                }
              },
          .scratch_bytes = Converter::spare_rows * ScratchRows::bytes<uint8_t>(width)};
}

void check_channel_extract(const Call& call, Wanted wanted) {
  const Format::Channel& channel = call.image(0).format().channel(call.value<vx_enum>(1));
  wanted[2].width >>= channel.shift_x;
  wanted[2].height >>= channel.shift_y;
}

RowWork channel_extract(const Call& call) {
  const Image& input = call.image(0);
  const Format& format = input.format();
  const Format::Channel& channel = format.channel(call.value<vx_enum>(1));
  return {.run =
              [&format, &channel, width = input.width()](const Band& band) {
                const ChannelAccess source{format, band.views[0], width};
                for (int64_t y = band.rows.begin; y < band.rows.end; ++y) {
                  source.copy(channel, y << channel.shift_y, band.plane(2).row(y));
                }
              },
          .needs = [shift = channel.shift_y](
                       Range rows) { return Range{rows.begin << shift, rows.end << shift}; },
          .valid = input.valid().subsampled(channel)};
}

void check_channel_combine(const Call& call, Wanted /*wanted*/) {
  require_known_format(call, 4);
  const std::span<const Format::Channel> channels = call.image(4).format().channels;
  for (int index = 1; index <= alpha; ++index) {
    const bool is_used = index < std::ssize(channels);
    if (!is_used && !call.has(index)) continue;
    const Format::Channel& channel = channels[is_used ? index : 0];
    require(call.has(index), VX_ERROR_INVALID_PARAMETERS, "{} needs {} channels",
            format_name(call.form(4).format), channels.size());
    const int64_t width = call.image(0).width() >> channel.shift_x;
    const int64_t height = call.image(0).height() >> channel.shift_y;
    require(call.image(index).width() == width && call.image(index).height() == height,
            VX_ERROR_INVALID_DIMENSION, "its channel {} must be {}x{}", index, width, height);
  }
}

RowWork channel_combine(const Call& call) {
  const Format& format = call.image(4).format();
  const int64_t width = call.image(4).width();
  const auto run = [&format, width](const Band& band) {
    const ChannelAccess target{format, band.views[4], width};
    for (int64_t y = band.rows.begin; y < band.rows.end; ++y) {
      ChannelRows rows{};
      for (int index = 0; index < std::ssize(format.channels); ++index) {
        rows[index] = band.plane(index).row(y >> format.channels[index].shift_y);
      }
      const int64_t planes = y % format.multiple_y() == 0 ? std::ssize(format.planes) : 1;
      for (int plane = 0; plane < planes; ++plane) target.write(plane, y, rows, band.scratch);
    }
  };
  return {.run = run, .scratch_bytes = width};
}

}  // namespace keener::vx
