#include "openvx/objects/data.h"

#include "base/memory.h"

namespace keener::vx {

bool Region::overlaps(const Region& other) const {
  if (box.empty() || other.box.empty()) return true;
  return std::ranges::equal(box, other.box, [](Range own, Range others) {
    return own.begin < others.end && others.begin < own.end;
  });
}

Data::Data(const Home& home, const Form& form)
    : Reference(home.context, form.kind), form_(form), declared_(form), scope_(home.scope) {}

void Data::start() {
  if (form_.is_complete()) return lay_out();
  require(is_virtual(), VX_ERROR_INVALID_PARAMETERS,
          "{} needs a type or format, and sizes above zero", kind_name(type()));
}

void Data::conform(const Form& wanted) {
  Form merged = form_;
  merged.merge(wanted);
  if (form_.is_complete()) {
    require(merged.fixed_point == form_.fixed_point && merged.offset == form_.offset,
            VX_ERROR_INVALID_FORMAT, "its fixed point or offset is 0, but must not be");
    return;
  }
  require(merged.is_complete(), VX_ERROR_INVALID_PARAMETERS,
          "it is virtual, and the node cannot tell its size or type: give them when making it");
  std::swap(form_, merged);
  try {
    lay_out();
  } catch (...) {
    form_ = merged;
    throw;
  }
}

void Data::forget_inferred() {
  for (const auto& item : items_) item->forget_inferred();
  if (declared_.is_complete()) return;
  form_ = declared_;
  blocks_.clear();
}

std::vector<Region> Data::regions() const {
  if (items_.empty()) return {{root_ ? root_.get() : this, box_}};
  std::vector<Region> all;
  for (const auto& item : items_) std::ranges::move(item->regions(), std::back_inserter(all));
  return all;
}

std::vector<std::shared_ptr<Block>> Data::blocks() const {
  std::vector<std::shared_ptr<Block>> all = blocks_;
  for (const auto& item : items_) std::ranges::copy(item->blocks(), std::back_inserter(all));
  return all;
}

void Data::require_access(vx_enum usage) const {
  require(!is_virtual() || (scope_->is_open && form_.is_complete()), VX_ERROR_OPTIMIZED_AWAY,
          "only the kernels of its graph can reach a virtual object's data");
  require(!is_read_only_ || usage == VX_READ_ONLY, VX_ERROR_NOT_SUPPORTED,
          "the object is read-only");
}

Patch Data::whole() const {
  require_access(VX_READ_ONLY);
  return {.block = blocks_.front(), .item_bytes = blocks_.front()->size()};
}

void Data::copy(const Patch& patch, void* user, std::span<const vx_size> user_strides,
                vx_enum usage, vx_enum memory_type) const {
  require_access(usage);
  patch.copy(user, user_strides, usage, memory_type);
}

void Data::map(const Patch& patch, vx_enum usage, vx_enum memory_type, Mapped mapped) {
  require_access(usage);
  Mapping mapping(patch, usage, memory_type);
  const std::scoped_lock lock(mutex_);
  *given(mapped.id) = ++last_mapping_;
  *given(mapped.address) = mapping.address();
  mappings_.emplace(last_mapping_, std::move(mapping));
}

void Data::unmap(vx_map_id id) {
  const std::scoped_lock lock(mutex_);
  const auto entry = mappings_.extract(id);
  require(!entry.empty(), VX_ERROR_INVALID_PARAMETERS, "the object has no mapping {}", id);
  entry.mapped().commit();
}

void Data::query(const Query& query) {
  if (!form_.answer(query)) Reference::query(query);
}

void Data::make_block(vx_size count, vx_size item_bytes) {
  const vx_size bytes = checked_bytes(count, item_bytes);
  static const vx_size installed = installed_bytes();
  require(bytes <= installed, VX_ERROR_NO_MEMORY, "{} bytes exceed this machine's memory", bytes);
  blocks_.push_back(std::make_shared<Block>(context(), bytes));
}

void Data::add_item(std::shared_ptr<Data> item) {
  item->container_ = share(*this);
  items_.push_back(std::move(item));
}

void Data::require_declared() const {
  require(declared_.is_complete(), VX_ERROR_INVALID_PARAMETERS,
          "a virtual object needs its size and format before it can have this view");
}

bool Data::is_mapped() {
  const std::scoped_lock lock(mutex_);
  return !mappings_.empty();
}

void Data::become_view_of(Data& parent, std::vector<Range> box) {
  root_ = parent.root_ ? parent.root_ : share(parent);
  box_ = std::move(box);
  blocks_ = parent.blocks_;
  is_read_only_ = parent.is_read_only_;
}

}  // namespace keener::vx
