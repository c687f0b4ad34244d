#include "openvx/objects/tensor.h"

#include "base/memory.h"

namespace keener::vx {

vx_size Tensor::item_count() const {
  vx_size count = 1;
  for (const vx_size size : dims()) count = checked_bytes(count, size);
  return count;
}

std::vector<vx_size> Tensor::dense_strides() const {
  std::vector<vx_size> strides{context().size_of(form_.item_type)};
  for (vx_size axis = 1; axis < form_.rank; ++axis) {
    strides.push_back(checked_bytes(form_.dims[axis - 1], strides.back()));
  }
  return strides;
}

void Tensor::lay_out() {
  require(form_.item_type <= VX_TYPE_BOOL, VX_ERROR_INVALID_TYPE,
          "a tensor's items are numbers, and {:#x} is not", form_.item_type);
  strides_ = dense_strides();
  make_block(item_count(), item_bytes());
}

std::shared_ptr<Tensor> Tensor::from_handle(Context& context, const Form& form,
                                            const vx_size* strides, void* memory,
                                            vx_enum memory_type) {
  auto tensor = make<Tensor>({context}, form);
  const vx_size item_bytes = tensor->item_bytes();
  require(strides[0] == item_bytes, VX_ERROR_INVALID_PARAMETERS,
          "the first stride must be an item's {} bytes, not {}", item_bytes, strides[0]);
  for (vx_size axis = 1; axis < form.rank; ++axis) {
    const vx_size least = checked_bytes(form.dims[axis - 1], strides[axis - 1]);
    require(strides[axis] >= least && strides[axis] % item_bytes == 0, VX_ERROR_INVALID_PARAMETERS,
            "stride {} must be whole items and at least {} bytes, not {}", axis, least,
            strides[axis]);
  }
  tensor->strides_.assign(strides, strides + form.rank);
  const Patch all = tensor->patch_within(tensor->full_box());
  tensor->blocks_ = {std::make_shared<Block>(context, all.span_bytes())};
  tensor->blocks_[0]->keep_to({all.item_bytes, all.axes});
  tensor->blocks_[0]->import(memory, memory_type);
  return tensor;
}

std::shared_ptr<Tensor> Tensor::part(vx_size rank, const vx_size* start, const vx_size* end) {
  require_declared();
  std::vector<Range> box = checked_box(rank, start, end);
  Form form = form_;
  std::ranges::transform(box, form.dims.begin(), &Range::size);
  auto view = std::make_shared<Tensor>(home(), form);
  std::vector<Range> in_root = box;
  for (vx_size axis = 0; axis < box_.size(); ++axis) {
    in_root[axis] = box[axis].shifted(box_[axis].begin);
  }
  view->become_view_of(*this, std::move(in_root));
  view->offset_ = patch_within(box).offset;
  view->strides_ = strides_;
  return view;
}

void* Tensor::swap_handle(void* memory) {
  require(!root_ && !is_virtual(), VX_ERROR_INVALID_PARAMETERS,
          "a view or a virtual tensor has no handle");
  Block& block = *blocks_.front();
  if (block.memory_type() != VX_MEMORY_TYPE_NONE) return block.import(memory, block.memory_type());
  // Khronos's tests swap out a tensor's own memory too, and go on reading it.
  own_memory_ = allocate(block.size());
  std::memcpy(own_memory_.get(), block.host(VX_READ_ONLY), block.size());
  block.import(memory, VX_MEMORY_TYPE_HOST);
  return own_memory_.get();
}

std::vector<Range> Tensor::full_box() const {
  std::vector<Range> box;
  for (const vx_size size : dims()) box.push_back({0, static_cast<int64_t>(size)});
  return box;
}

std::vector<Range> Tensor::checked_box(vx_size rank, const vx_size* start,
                                       const vx_size* end) const {
  require(rank == form_.rank, VX_ERROR_INVALID_PARAMETERS, "the tensor has {} dimensions, not {}",
          form_.rank, rank);
  std::vector<Range> box;
  for (vx_size axis = 0; axis < rank; ++axis) {
    const vx_size first = start != nullptr ? start[axis] : 0;
    const vx_size last = end != nullptr ? end[axis] : form_.dims[axis];
    require(first < last && last <= form_.dims[axis], VX_ERROR_INVALID_PARAMETERS,
            "in dimension {}, the range from {} to {} is empty, or is not within {}", axis, first,
            last, form_.dims[axis]);
    box.push_back({static_cast<int64_t>(first), static_cast<int64_t>(last)});
  }
  return box;
}

Patch Tensor::patch_within(std::span<const Range> box) const {
  Patch patch{.block = blocks_.front(), .offset = offset_, .item_bytes = item_bytes()};
  for (vx_size axis = 0; axis < box.size(); ++axis) {
    patch.offset += box[axis].begin * strides_[axis];
    patch.axes.push_back({static_cast<vx_size>(box[axis].size()), strides_[axis]});
  }
  return patch;
}

Patch Tensor::patch(vx_size rank, const vx_size* start, const vx_size* end) const {
  return patch_within(checked_box(rank, start, end));
}

std::shared_ptr<void> Tensor::dense_items(vx_enum usage) const {
  if (is_dense()) return {blocks_.front(), blocks_.front()->host(usage) + offset_};
  return allocate(item_count() * item_bytes());
}

void Tensor::copy_dense(void* items, vx_enum usage) const {
  patch_within(full_box()).copy(items, dense_strides(), usage, VX_MEMORY_TYPE_HOST);
}

void* Tensor::dense_output() {
  require(is_dense(), VX_ERROR_NOT_SUPPORTED, "the tensor must have no gaps between its items");
  return dense_items(VX_WRITE_ONLY).get();
}

std::shared_ptr<const void> Tensor::dense_input() const {
  std::shared_ptr<void> items = dense_items(VX_READ_ONLY);
  if (!is_dense()) copy_dense(items.get(), VX_READ_ONLY);
  return items;
}

}  // namespace keener::vx
