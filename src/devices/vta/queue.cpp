#include "devices/vta/queue.h"

#include "devices/vta/compiler/ending.h"

namespace keener::vta {
namespace {

/// Routines are joined up to this: well within a card's cycle limit, and soon over if cancelled.
constexpr int64_t most_joined_work = 100'000'000;
/// Of one queue's programs. ResNet-18's has about 0.2 MiB.
constexpr int64_t most_kept_bytes = 16 << 20;

/// The same both ways.
void flip_signs(std::span<uint8_t> bytes) {
  for (uint8_t& byte : bytes) byte ^= unsigned_offset;
}

}  // namespace

std::vector<uint8_t> in_card_form(const void* elements, DataType type, int64_t count) {
  const auto* const start = static_cast<const uint8_t*>(elements);
  std::vector<uint8_t> bytes(start, start + count * size_of(type));
  if (type == DataType::uint8) flip_signs(bytes);
  // A transfer moves whole rows.
  bytes.resize(round_up(count, lanes) * size_of(type));
  return bytes;
}

int64_t CardQueue::tenancy() {
  if (!tenancy_) tenancy_ = workspace_->move_in();
  return *tenancy_;
}

int64_t CardQueue::reach(Region& region) {
  workspace_->send_if_absent(region, tenancy());
  return region.address;
}

int64_t CardQueue::reach(DeviceAddress address) {
  if (address.buffer == nullptr) return 0;
  return reach(*static_cast<Region*>(address.buffer)) + address.byte_offset;
}

void CardQueue::add(const Routine& routine, const Operands& operands) {
  if (instructions_ + std::ssize(routine.lines) >= most_instructions ||
      work_ + routine.work > most_joined_work) {
    run_calls();
  }
  calls_.push_back(
      {&routine,
       {reach(operands[input_base]), reach(operands[residual_base]), reach(operands[output_base]),
        reach(*routine.constants), reach(*routine.micro_ops)}});
  instructions_ += std::ssize(routine.lines);
  work_ += routine.work;
}

Region& CardQueue::program_for_calls() {
  std::vector<int64_t> key;
  for (const auto& [routine, bases] : calls_) {
    key.push_back(routine->id);
    key.insert(key.end(), bases.begin(), bases.end());
  }
  if (const auto found = programs_.find(key); found != programs_.end()) return *found->second;

  std::vector<uint8_t> code;
  for (const auto& [routine, bases] : calls_) {
    for (auto [instruction, base] : routine->lines) {
      Transfer& transfer = instruction.transfer;
      if (transfer.x_size > 0) transfer.dram_base += bases[base] / facts_of(transfer.buffer).bytes;
      encode(instruction, code);
    }
  }
  encode({.opcode = Opcode::finish}, code);
  if (program_bytes_ > most_kept_bytes) {
    programs_.clear();
    program_bytes_ = 0;
  }
  program_bytes_ += std::ssize(code);
  return *programs_.emplace(key, workspace_->store(std::move(code))).first->second;
}

void CardQueue::run_calls() {
  if (calls_.empty()) return;
  const int64_t address = reach(program_for_calls());
  calls_.clear();
  work_ = 0;
  try {
    cycles_ += workspace_->link().run(address, std::exchange(instructions_, 0) + 1);
  } catch (const Error&) {
    // That is the likeliest cause, and has a remedy.
    workspace_->require_tenancy(tenancy());
    throw;
  }
}

std::shared_ptr<void> CardQueue::allocate(std::size_t bytes) {
  return workspace_->allocate(static_cast<int64_t>(bytes));
}

void CardQueue::upload(const void* source, DeviceAddress target, DataType type, int64_t count) {
  run_calls();
  workspace_->link().write(reach(target), in_card_form(source, type, count));
}

void CardQueue::download(DeviceAddress source, void* target, DataType type, int64_t count) {
  run_calls();
  const auto planes = static_cast<int64_t>(size_of(type));
  const std::span bytes(static_cast<uint8_t*>(target), count * planes);
  if (planes == 1) {
    workspace_->link().read(reach(source), bytes);
    if (type == DataType::uint8) flip_signs(bytes);
    return;
  }
  // A STORE moves one byte of each sum, so a buffer of them is a plane for each byte.
  const int64_t plane_bytes = round_up(count, lanes);
  std::vector<uint8_t> stored(plane_bytes * planes);
  workspace_->link().read(reach(source), stored);
  for (int64_t index = 0; index < count; ++index) {
    for (int64_t plane = 0; plane < planes; ++plane) {
      bytes[index * planes + plane] = stored[plane * plane_bytes + index];
    }
  }
}

std::optional<Queue::Fault> CardQueue::wait() {
  submit();
  return std::nullopt;
}

void CardQueue::submit() {
  run_calls();
  if (const auto tenancy = std::exchange(tenancy_, std::nullopt)) {
    workspace_->require_tenancy(*tenancy);
  }
}

void CardQueue::abandon() noexcept {
  calls_.clear();
  instructions_ = work_ = 0;
  tenancy_.reset();
}

std::chrono::nanoseconds CardQueue::stop_timing() {
  const double seconds = static_cast<double>(cycles_) / workspace_->link().facts().speeds.hertz();
  return std::chrono::round<std::chrono::nanoseconds>(std::chrono::duration<double>(seconds));
}

}  // namespace keener::vta
