// Operands of one or two spatial axes, and the algorithms that slide a window over them.
#pragma once

#include "devices/opencl/product.h"

namespace keener::opencl {

inline constexpr std::size_t filters_input = 1;

/// From batch x channels x height x width, or the same without a height, to images, lines, pixels
/// and channels.
Layout as_pixels(const Layout& layout);

/// Channels-last in and out. Nothing unless the first input is images that kernels can count, with
/// `window_of` them.
std::optional<Terms> image_terms(const Workload& workload, Window (*window_of)(const Workload&));

/// For a window on each channel by itself.
Way channelwise_way(const Hardware& hardware, const Layout& output);
/// `filters` is lines x pixels x channels.
void add_depthwise(Recipe& recipe, const Window& window, const Layout& filters);

/// Those that suit the convolution, with the likeliest first.
std::vector<Way> winograd_ways(const Workload& workload, const Machine& machine);
/// Whether the first of those is likely to beat the direct algorithm, where they have no cost.
bool favours_winograd(const Workload& workload);
/// `filters` is lines x pixels x inputs x outputs.
void add_winograd(Recipe& recipe, const Layout& filters);

}  // namespace keener::opencl
