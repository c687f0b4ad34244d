#include "openvx/objects/image.h"

#include "base/memory.h"

namespace keener::vx {
namespace {

Range common_part(Range left, Range right) {
  const int64_t begin = std::clamp(right.begin, left.begin, left.end);
  return {begin, std::clamp(right.end, begin, left.end)};
}

void require_plane_size(vx_size bytes) {
  require(bytes <= most_plane_bytes, VX_ERROR_INVALID_DIMENSION,
          "a plane must be smaller than 2 GiB");
}

}  // namespace

Rectangle Rectangle::part(const vx_rectangle_t& inner) const {
  require(inner.start_x < inner.end_x && inner.end_x <= x.end && inner.start_y < inner.end_y &&
              inner.end_y <= y.end,
          VX_ERROR_INVALID_PARAMETERS,
          "the rectangle from ({}, {}) to ({}, {}) is empty, or is not within {}x{}", inner.start_x,
          inner.start_y, inner.end_x, inner.end_y, x.end, y.end);
  return {{inner.start_x, inner.end_x}, {inner.start_y, inner.end_y}};
}

Rectangle Rectangle::intersection(const Rectangle& other) const {
  return {common_part(x, other.x), common_part(y, other.y)};
}

Rectangle Rectangle::subsampled(const Format::Channel& channel) const {
  const auto reduced = [](Range range, int shift) {
    const int64_t end = range.end >> shift;
    return Range{std::min(ceil_div(range.begin, 1 << shift), end), end};
  };
  return {reduced(x, channel.shift_x), reduced(y, channel.shift_y)};
}

vx_rectangle_t Rectangle::to_vx() const {
  return {static_cast<vx_uint32>(x.begin), static_cast<vx_uint32>(y.begin),
          static_cast<vx_uint32>(x.end), static_cast<vx_uint32>(y.end)};
}

void Image::require_valid_size() const {
  const Format& layout = format();
  require(width() > 0 && height() > 0 && width() <= longest_side && height() <= longest_side,
          VX_ERROR_INVALID_DIMENSION, "an image's sides are from 1 to {}, not {}x{}", longest_side,
          width(), height());
  require(width() % layout.multiple_x() == 0 && height() % layout.multiple_y() == 0,
          VX_ERROR_INVALID_DIMENSION, "subsampled chroma needs even sizes, not {}x{}", width(),
          height());
}

int64_t Image::row_bytes(int plane) const {
  const Format::Plane& layout = format().planes[plane];
  return (width() >> layout.shift) * layout.pixel_bytes;
}

void Image::lay_out() {
  // The standard wants these made even where nothing else takes them.
  if (code() == VX_DF_IMAGE_U1) return;
  require(!root_, VX_ERROR_INVALID_FORMAT, "a view of an image without a format cannot be written");
  require_valid_size();
  placements_.clear();
  valid_.reset();
  for (int plane = 0; plane < std::ssize(format().planes); ++plane) {
    const vx_size stride = round_up(row_bytes(plane), cache_line);
    const vx_size rows = height() >> format().planes[plane].shift;
    require_plane_size(rows * stride);
    placements_.push_back({0, stride});
    make_block(rows, stride);
  }
}

std::shared_ptr<Image> Image::from_handle(Context& context, vx_df_image code,
                                          const vx_imagepatch_addressing_t* layouts,
                                          void* const* planes, vx_enum memory_type) {
  auto image = std::make_shared<Image>(Home{context},
                                       Form::of_image(layouts[0].dim_x, layouts[0].dim_y, code));
  image->require_valid_size();
  const Format& format = image->format();
  for (int plane = 0; plane < std::ssize(format.planes); ++plane) {
    const auto [pixel_bytes, shift] = format.planes[plane];
    const vx_imagepatch_addressing_t& layout = layouts[plane];
    const int64_t row_bytes = image->row_bytes(plane);
    require(layout.stride_x == pixel_bytes && layout.stride_y >= row_bytes,
            VX_ERROR_INVALID_PARAMETERS,
            "plane {} needs a stride_x of {} and a stride_y of at least {}, not {} and {}", plane,
            pixel_bytes, row_bytes, layout.stride_x, layout.stride_y);
    require(!format.channels.empty() || layout.stride_y % pixel_bytes == 0,
            VX_ERROR_INVALID_PARAMETERS, "stride_y must be a multiple of {}", pixel_bytes);
    const vx_size bytes = ((image->height() >> shift) - 1) * layout.stride_y + row_bytes;
    require_plane_size(bytes);
    image->placements_.push_back({0, static_cast<vx_size>(layout.stride_y)});
    image->make_block(1, bytes);
    const auto rows = static_cast<vx_size>(image->height() >> shift);
    image->blocks_.back()->keep_to(
        {1, {{static_cast<vx_size>(row_bytes), 1}, {rows, static_cast<vx_size>(layout.stride_y)}}});
    image->blocks_.back()->import(planes[plane], memory_type);
  }
  return image;
}

std::shared_ptr<Image> Image::over(Data& tensor, const Patch& patch, vx_df_image code) {
  auto image = std::make_shared<Image>(
      tensor.home(), Form::of_image(patch.axes[0].size, patch.axes[1].size, code));
  image->require_valid_size();
  require_plane_size(patch.span_bytes());
  image->become_view_of(tensor, tensor.regions().front().box);
  image->placements_ = {{patch.offset, patch.axes[1].stride}};
  return image;
}

std::vector<Range> Image::box_of(const Rectangle& rectangle) const {
  if (box_.empty()) return {rectangle.x, rectangle.y, {0, std::ssize(ImageView())}};
  const auto in_root = [&](Range own, int axis) {
    return Range{own.begin << shift_, own.end << shift_}.shifted(box_[axis].begin);
  };
  return {in_root(rectangle.x, 0), in_root(rectangle.y, 1), box_[2]};
}

std::shared_ptr<Image> Image::part(const vx_rectangle_t& rectangle) {
  require(declared().width > 0 && declared().height > 0, VX_ERROR_INVALID_PARAMETERS,
          "a virtual image needs its size before it can have views");
  const Rectangle inner = bounds().part(rectangle);
  auto view = std::make_shared<Image>(
      home(), Form::of_image(inner.x.size(), inner.y.size(), declared().format));
  view->become_view_of(*this, box_of(inner));
  if (declared().format != 0) view->lay_over(*this, inner);
  return view;
}

void Image::catch_up_with_root() {
  if (!root_ || code() != 0 || !root_->form().is_complete()) return;
  form_.format = root_->form().format;
  lay_over(static_cast<Image&>(*root_), {box_[0], box_[1]});
}

void Image::lay_over(const Image& parent, const Rectangle& inner) {
  require_valid_size();
  require(inner.x.begin % format().multiple_x() == 0 && inner.y.begin % format().multiple_y() == 0,
          VX_ERROR_INVALID_PARAMETERS, "with subsampled chroma, a view starts at an even pixel");
  blocks_ = parent.blocks_;
  placements_ = parent.placements_;
  for (vx_size plane = 0; plane < placements_.size(); ++plane) {
    const auto [pixel_bytes, shift] = format().planes[plane];
    auto& [offset, stride] = placements_[plane];
    offset += (inner.y.begin >> shift) * stride + (inner.x.begin >> shift) * pixel_bytes;
  }
  const Rectangle known = inner.intersection(parent.valid());
  valid_ = {known.x.shifted(-inner.x.begin), known.y.shifted(-inner.y.begin)};
  shift_ = parent.shift_;
  space_ = parent.space_;
  uniform_ = parent.uniform_;
}

std::shared_ptr<Image> Image::channel(vx_enum channel_name) {
  require_declared();
  const Format::Channel& wanted = format().channel(channel_name);
  require(wanted.step == 1, VX_ERROR_INVALID_PARAMETERS,
          "only a channel that has a plane to itself can be viewed");
  auto view = std::make_shared<Image>(
      home(),
      Form::of_image(width() >> wanted.shift_x, height() >> wanted.shift_y, VX_DF_IMAGE_U8));
  std::vector<Range> box = box_of(bounds());
  box[2] = {wanted.plane, wanted.plane + 1};
  view->become_view_of(*this, std::move(box));
  view->blocks_ = {blocks_[wanted.plane]};
  view->placements_ = {placements_[wanted.plane]};
  view->shift_ = wanted.shift_x;
  view->valid_ = valid().subsampled(wanted);
  if (uniform_) view->uniform_ = vx_pixel_value_t{.U8 = uniform_->YUV[wanted.plane]};
  return view;
}

vx_enum Image::space() const {
  const bool has_colour = code() != 0 && code() != VX_DF_IMAGE_U1 && !format().channels.empty();
  return space_.value_or(has_colour ? inherited_space_ : VX_COLOR_SPACE_NONE);
}

void Image::set_valid(const Rectangle& valid) { valid_ = bounds().intersection(valid); }

void Image::mark_written(const Rectangle& valid) {
  set_valid(valid);
  if (!root_ || root_->type() != VX_TYPE_IMAGE) return;
  auto& root = static_cast<Image&>(*root_);
  root.valid_ = root.form() == form_ ? valid_ : std::nullopt;
}

ImageView Image::view(vx_enum usage) const {
  ImageView planes;
  for (vx_size plane = 0; plane < placements_.size(); ++plane) {
    const auto [offset, stride] = placements_[plane];
    planes[plane] = {blocks_[plane]->host(usage) + offset, static_cast<int64_t>(stride)};
  }
  return planes;
}

Patch Image::patch(const vx_rectangle_t& rectangle, vx_uint32 plane) const {
  require_access(VX_READ_ONLY);
  require(plane < format().planes.size(), VX_ERROR_INVALID_PARAMETERS, "the image has no plane {}",
          plane);
  const Rectangle inner = bounds().part(rectangle);
  const int shift = format().planes[plane].shift;
  const vx_size pixel_bytes = format().planes[plane].pixel_bytes;
  const auto [offset, stride] = placements_[plane];
  const auto size_of = [&](Range range) -> vx_size { return ceil_div(range.size(), 1 << shift); };
  return {
      .block = blocks_[plane],
      .offset = offset + (inner.y.begin >> shift) * stride + (inner.x.begin >> shift) * pixel_bytes,
      .item_bytes = pixel_bytes,
      .axes = {{size_of(inner.x), pixel_bytes}, {size_of(inner.y), stride}}};
}

void Image::fill(const vx_pixel_value_t& value) {
  require_access(VX_WRITE_ONLY);
  const ImageView planes = view(VX_WRITE_ONLY);
  const Format& layout = format();
  // A wide sample is filled as if each of its bytes were a channel.
  std::vector<Format::Channel> channels(layout.channels.begin(), layout.channels.end());
  for (int byte = 0; layout.channels.empty() && byte < layout.planes[0].pixel_bytes; ++byte) {
    channels.push_back({0, byte, layout.planes[0].pixel_bytes});
  }
  for (vx_size index = 0; index < channels.size(); ++index) {
    const Format::Channel& each = channels[index];
    std::uint8_t* const first = planes[each.plane].data + each.offset;
    for (int64_t x = 0; x < width() >> each.shift_x; ++x) {
      first[x * each.step] = value.reserved[index];
    }
  }
  for (int plane = 0; plane < std::ssize(layout.planes); ++plane) {
    for (int64_t y = 1; y < height() >> layout.planes[plane].shift; ++y) {
      std::memcpy(planes[plane].row(y), planes[plane].data, row_bytes(plane));
    }
  }
}

void Image::make_uniform(const vx_pixel_value_t& value) {
  fill(value);
  uniform_ = value;
  is_read_only_ = true;
}

void Image::swap_handles(void* const* planes, void** previous, vx_size count) {
  require(!root_ && !blocks_.empty() && blocks_[0]->memory_type() != VX_MEMORY_TYPE_NONE,
          VX_ERROR_INVALID_PARAMETERS, "the image was not made from a handle");
  require(count == blocks_.size(), VX_ERROR_INVALID_PARAMETERS, "the image has {} planes, not {}",
          blocks_.size(), count);
  require(planes == nullptr || std::count(planes, planes + count, nullptr) == 0,
          VX_ERROR_INVALID_PARAMETERS, "a plane's new handle is null");
  require(!is_mapped(), VX_FAILURE, "the image is mapped");
  for (vx_size plane = 0; plane < count; ++plane) {
    Block& block = *blocks_[plane];
    void* const old =
        block.import(planes != nullptr ? planes[plane] : nullptr, block.memory_type());
    if (previous != nullptr) previous[plane] = old;
  }
}

void Image::query(const Query& query) {
  switch (query.attribute) {
    case VX_IMAGE_PLANES: return query.answer<vx_size>(code() != 0 ? format().planes.size() : 0);
    case VX_IMAGE_SPACE: return query.answer<vx_enum>(space());
    case VX_IMAGE_RANGE: return query.answer<vx_enum>(VX_CHANNEL_RANGE_FULL);
    case VX_IMAGE_MEMORY_TYPE:
      return query.answer<vx_enum>(blocks_.empty() ? VX_MEMORY_TYPE_NONE
                                                   : blocks_[0]->memory_type());
    case VX_IMAGE_IS_UNIFORM: return query.answer<vx_bool>(uniform_.has_value());
    case VX_IMAGE_UNIFORM_VALUE:
      require(uniform_.has_value(), VX_ERROR_NOT_SUPPORTED, "the image is not uniform");
      return query.answer<vx_pixel_value_t>(*uniform_);
    default: Data::query(query);
  }
}

void Image::set(const Setting& setting) {
  if (setting.attribute != VX_IMAGE_SPACE) return Data::set(setting);
  const auto wanted = setting.value<vx_enum>();
  require(wanted >= VX_COLOR_SPACE_NONE && wanted <= VX_COLOR_SPACE_BT709, VX_ERROR_INVALID_VALUE,
          "{:#x} is not a colour space", wanted);
  space_ = wanted;
}

}  // namespace keener::vx
