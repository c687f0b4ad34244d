#include "runtime/buffers.h"

#include "base/arithmetic.h"

namespace keener {
namespace {

using Space = Address::Space;

}  // namespace

int64_t Buffers::bytes_of(int64_t elements, DataType type, Side side) const {
  const std::size_t each = side == Side::host ? size_of(type) : memory_->element_bytes(type);
  return checked_multiply(elements, static_cast<int64_t>(each));
}

Place Buffers::add(DataType type, Layout layout, const SizedValue* value) {
  buffers_.push_back({type, layout.size(), value});
  return {static_cast<int>(buffers_.size() - 1), type, std::move(layout)};
}

Place Buffers::add_temporary(DataType type, Layout layout, int64_t alignment) {
  Place place = add(type, std::move(layout), nullptr);
  if (alignment > 1 && place.layout.size() > 0) {
    const int64_t last = offset_at(place.layout, place.layout.rank(), place.layout.size() - 1);
    buffers_.back().elements = round_up(last + 1, alignment);
  }
  return place;
}

Place Buffers::add_input(std::size_t index, const SizedValue& value) {
  Place place = add(value.type, Layout::dense(value.shape), &value);
  buffers_.back().twins[ports_].address = {Space::input, index};
  note_write(place, ports_);
  return place;
}

Place Buffers::add_constant(const SizedValue& value) {
  Place place = add(value.type, Layout::dense(value.shape), &value);
  auto& [host, device] = buffers_.back().twins;
  host.address = device.address = {Space::constant};
  return place;
}

bool Buffers::is_whole(const Place& place) const {
  return place.layout.offset == 0 && place.layout.is_dense(place.layout.order()) &&
         place.layout.size() == buffers_[place.buffer].elements;
}

bool Buffers::move_to_output(const Place& place, std::size_t index) {
  Address& address = buffers_[place.buffer].twins[ports_].address;
  if (address.space != Space::arena || !is_whole(place) || !place.layout.is_dense()) return false;
  address = {Space::output, index};
  return true;
}

std::shared_ptr<Constant> Buffers::constant_at(const Place& place) const {
  const SizedValue* value = buffers_[place.buffer].value;
  return value != nullptr && value->constant && is_whole(place) ? value->constant : nullptr;
}

bool Buffers::is_stale(const Place& place, Side side) const {
  return place.layout.size() > 0 && buffers_[place.buffer].twins[side].is_stale;
}

Place Buffers::refresh(const Place& place) {
  Buffer& buffer = buffers_[place.buffer];
  buffer.twins.host.is_stale = buffer.twins.device.is_stale = false;
  return place.viewed_as(is_whole(place) ? place.layout : Layout::dense({buffer.elements}));
}

void Buffers::note_write(const Place& place, Side side) {
  buffers_[place.buffer].twins[other(side)].is_stale = true;
}

Address Buffers::use(const Place& place, std::size_t step, Side side) {
  Buffer& buffer = buffers_[place.buffer];
  Lifetime& life = buffer.twins[side].life;
  life.last = static_cast<int64_t>(step);
  if (life.first < 0) life = {bytes_of(buffer.elements, buffer.type, side), life.last, life.last};
  return {Space::arena, static_cast<std::size_t>(place.buffer),
          bytes_of(place.layout.offset, place.type, side), side};
}

std::size_t Buffers::gather_constant(const SizedValue& value, Side side, Plan& plan) const {
  if (!value.constant) plan.own_bytes += value.known.byte_size();
  if (side == Side::host) {
    plan.constants.push_back(value.constant ? value.constant->keep() : value.known);
    return plan.constants.size() - 1;
  }
  plan.device_constants.push_back(value.constant ? memory_->share(value.constant)
                                                 : memory_->store(value.known));
  return plan.device_constants.size() - 1;
}

void Buffers::assign_addresses(Plan& plan) const {
  assign_addresses(plan, Side::host);
  if (memory_ != nullptr) assign_addresses(plan, Side::device);
}

void Buffers::assign_addresses(Plan& plan, Side side) const {
  std::vector<Address> starts(buffers_.size());
  std::vector<Lifetime> lives;
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    const Twin& twin = buffers_[i].twins[side];
    if (twin.life.first < 0) continue;
    starts[i] = twin.address;
    if (twin.address.space == Space::arena) {
      starts[i].index = lives.size();
      lives.push_back(twin.life);
    } else if (twin.address.space == Space::constant) {
      starts[i].index = gather_constant(*buffers_[i].value, side, plan);
    }
  }

  const ArenaLayout arena = lay_out_arena(lives);
  (side == Side::host ? plan.arena_bytes : plan.device_arena_bytes) = arena.bytes;
  for (PlannedStep& step : plan.steps) {
    for (Address& operand : step.operands) {
      if (operand.space == Space::none || operand.side != side) continue;
      const Address& start = starts[operand.index];
      const int64_t base = start.space == Space::arena ? arena.offsets[start.index] : 0;
      operand = {start.space, start.index, base + operand.byte_offset, side};
    }
  }
}

}  // namespace keener
