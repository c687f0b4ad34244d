// Decoding photographs. An image is an upright uint8 Tensor of height x width x (red, green, blue).
#pragma once

#include <cstdint>
#include <string_view>

#include "keener/tensor.h"

namespace keener {

inline constexpr std::int64_t rgb_channels = 3;

bool is_jpeg(std::string_view bytes);
Tensor decode_jpeg(std::string_view bytes);

bool is_png(std::string_view bytes);
/// Drops alpha, and the low byte of 16-bit samples.
Tensor decode_png(std::string_view bytes);

// What the decoders share.

/// What precedes EXIF data in a JPEG marker.
inline constexpr std::string_view exif_signature{"Exif\0\0", 6};

/// Throws if the image would have too many pixels.
Tensor allocate_image(std::int64_t height, std::int64_t width, std::int64_t channels);

/// Turns and mirrors `stored` as `exif`, which starts with exif_signature, says. Like viewers, it
/// ignores EXIF data that is absent or damaged.
Tensor turn_upright(const Tensor& stored, std::string_view exif);

}  // namespace keener
