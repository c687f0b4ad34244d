#include "formats/data/image.h"

#include <libexif/exif-data.h>

#include <array>
#include <memory>
#include <new>

#include "base/copy.h"
#include "base/error.h"
#include "base/layout.h"

namespace keener {
namespace {

/// Above the largest camera sensors' 200 million. A larger image is refused from its header.
constexpr int64_t max_image_pixels = 250'000'000;

/// What to do to the stored pixels, in this order.
struct Correction {
  bool transpose = false;
  bool flip_rows = false;
  bool flip_columns = false;
};

/// For EXIF's orientations 1 to 8.
constexpr std::array<Correction, 8> corrections{{
    {},
    {.flip_columns = true},
    {.flip_rows = true, .flip_columns = true},
    {.flip_rows = true},
    {.transpose = true},
    {.transpose = true, .flip_columns = true},
    {.transpose = true, .flip_rows = true, .flip_columns = true},
    {.transpose = true, .flip_rows = true},
}};

constexpr std::size_t upright = 1;

std::size_t orientation_in(std::string_view exif) {
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(exif_data_new(),
                                                                   exif_data_unref);
  if (!data) throw std::bad_alloc();
  exif_data_load_data(data.get(), reinterpret_cast<const unsigned char*>(exif.data()),
                      static_cast<unsigned>(exif.size()));
  // Only the first directory speaks of the image; the second describes its thumbnail.
  const ExifEntry* entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr || entry->size < exif_format_get_size(entry->format)) return upright;
  const ExifByteOrder order = exif_data_get_byte_order(data.get());
  if (entry->format == EXIF_FORMAT_SHORT) return exif_get_short(entry->data, order);
  if (entry->format == EXIF_FORMAT_LONG) return exif_get_long(entry->data, order);
  return upright;
}

Layout flipped(const Layout& layout, int64_t axis) {
  return layout.sliced(axis, layout.shape[axis] - 1, layout.shape[axis], -1);
}

}  // namespace

Tensor allocate_image(int64_t height, int64_t width, int64_t channels) {
  if (height * width > max_image_pixels) {
    fail(ErrorKind::unsupported, "the image has {}x{} pixels; the limit is {} million", width,
         height, max_image_pixels / 1'000'000);
  }
  return {DataType::uint8, {height, width, channels}};
}

Tensor turn_upright(const Tensor& stored, std::string_view exif) {
  const std::size_t orientation = orientation_in(exif);
  if (orientation <= upright || orientation > corrections.size()) return stored;

  const Correction& correction = corrections[orientation - upright];
  Layout layout = Layout::dense(stored.shape());
  if (correction.transpose) layout = layout.permuted(AxisOrder{1, 0, 2});
  if (correction.flip_rows) layout = flipped(layout, 0);
  if (correction.flip_columns) layout = flipped(layout, 1);
  return gather_elements(stored, layout);
}

}  // namespace keener
