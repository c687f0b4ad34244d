#include "runtime/run.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/arithmetic.h"
#include "base/denormals.h"

namespace keener {

namespace {

/// The arena, and then each member's scratch, in whole pages: a core's prefetcher reads on to the
/// end of one, into its neighbour's lines.
struct Partition {
  Partition(const Plan& plan, const Team& team)
      : scratch_start(round_up(static_cast<int64_t>(plan.arena_bytes), page)),
        scratch_stride(round_up(static_cast<int64_t>(plan.scratch_bytes), page)),
        total(checked_add(scratch_start, checked_multiply(scratch_stride, team.capacity()))) {}

  static constexpr int64_t page = 4096;
  int64_t scratch_start;
  int64_t scratch_stride;
  int64_t total;
};

void run_step(const PlannedStep& planned, const StepContext& context) {
  with_context([&] { return planned.describe(); }, [&] { planned.step->run(context); });
}

}  // namespace

void stop_if_asked(const StopCheck& should_stop) {
  if (should_stop && should_stop()) fail(ErrorKind::cancelled, "the run was cancelled");
}

std::size_t Run::bytes_for(const Plan& plan) const {
  int64_t bytes =
      checked_add(Partition(plan, team_).total, static_cast<int64_t>(plan.device_arena_bytes));
  for (const auto& [type, shape] : plan.outputs) {
    bytes = checked_add(bytes, element_count(shape) * static_cast<int64_t>(size_of(type)));
  }
  return bytes;
}

void Run::finish() {
  constexpr std::size_t worth_returning = std::size_t{16} << 20;
  constexpr int patience = 8;
  peak_bytes_ = std::max(peak_bytes_, latest_bytes_);
  const bool is_small = peak_bytes_ > 4 * std::exchange(latest_bytes_, 0) + worth_returning;
  small_inferences_ = is_small ? small_inferences_ + 1 : 0;
  if (small_inferences_ < patience) return;
  memory_.reset();
  capacity_ = peak_bytes_ = 0;
  outputs_ = {};
  device_.release_memory();
}

void Run::reserve_memory(const Plan& plan) {
  latest_bytes_ = std::max(latest_bytes_, bytes_for(plan));
  if (plan.device_memory != nullptr) device_.prepare(plan);
  const auto bytes = static_cast<std::size_t>(Partition(plan, team_).total);
  if (bytes <= capacity_) return;
  memory_.reset();
  capacity_ = 0;
  memory_ = allocate_pages(bytes);
  capacity_ = bytes;
  prefault(memory_.get(), bytes);
  prefer_huge_pages(memory_.get(), bytes);
}

std::vector<Tensor> Run::execute(const Plan& plan, std::span<const Tensor> inputs, ThreadPool& pool,
                                 const TraceSink& trace, const StopCheck& should_stop) {
  reserve_memory(plan);
  inputs_.clear();
  for (const Tensor& input : inputs) inputs_.push_back(const_cast<void*>(input.data()));

  // A caller in a loop still holds one run's outputs during the next.
  most_outputs_ = std::max(most_outputs_, plan.outputs.size());
  std::vector<Tensor> outputs;
  outputs.reserve(plan.outputs.size());
  results_.clear();
  for (const auto& [type, shape] : plan.outputs) {
    const std::size_t bytes = element_count(shape) * size_of(type);
    outputs.emplace_back(type, shape, outputs_.allocate(bytes, 2 * most_outputs_));
    results_.push_back(outputs.back().data());
  }
  run_steps(plan, pool, trace, should_stop);
  return outputs;
}

void Run::enqueue(const Plan& plan, std::span<void* const> inputs, std::span<void* const> outputs,
                  ThreadPool& pool) {
  reserve_memory(plan);
  inputs_.assign(inputs.begin(), inputs.end());
  results_.assign(outputs.begin(), outputs.end());
  run_steps(plan, pool, {}, {});
}

StepContext Run::context_for(const PlannedStep& planned, const Plan& plan) {
  const auto start_of = [&](const Address& address) -> void* {
    const bool is_hosts = address.side == Side::host;
    switch (address.space) {
      case Address::Space::none: break;
      case Address::Space::arena: return is_hosts ? memory_.get() : device_.arena();
      case Address::Space::input: return inputs_[address.index];
      case Address::Space::output: return results_[address.index];
      case Address::Space::constant:
        return is_hosts ? const_cast<void*>(plan.constants[address.index].data())
                        : plan.device_constants[address.index].get();
    }
    return nullptr;
  };
  operands_.clear();
  device_operands_.clear();
  for (const Address& address : planned.operands) {
    void* const start = start_of(address);
    const bool is_hosts = address.side == Side::host;
    operands_.push_back(is_hosts ? static_cast<std::byte*>(start) + address.byte_offset : nullptr);
    if (planned.side == Side::device) {
      device_operands_.push_back({is_hosts ? nullptr : start, address.byte_offset});
    }
  }
  const Partition partition(plan, team_);
  const std::size_t input_count = planned.workload.inputs.size();
  return {std::span(operands_).first(input_count),
          std::span(operands_).subspan(input_count),
          team_,
          static_cast<std::byte*>(memory_.get()) + partition.scratch_start,
          static_cast<std::size_t>(partition.scratch_stride),
          device_.queue(),
          device_operands_};
}

void Run::run_observed(const PlannedStep& planned, const Plan& plan, const TraceSink& trace) {
  const StepContext context = context_for(planned, plan);
  const bool asks_device = planned.side == Side::device && (trace || planned.is_modelled);
  const auto start = TraceClock::now();
  if (asks_device) context.queue->start_timing();
  run_step(planned, context);
  if (asks_device) device_.wait(plan);
  const auto end = TraceClock::now();
  const std::chrono::nanoseconds length = asks_device ? context.queue->stop_timing() : end - start;
  if (trace) trace(planned, end - length, end);
  if (planned.label == 0) return;
  TraceLog::of_process()->add({TraceKind::step,
                               planned.label,
                               trace_time(start),
                               trace_time(end),
                               {planned.is_modelled ? length.count() : -1}});
}

void Run::run_steps(const Plan& plan, ThreadPool& pool, const TraceSink& trace,
                    const StopCheck& should_stop) {
  // Helpers would only spin while a device works.
  std::optional<Team::Lease> lease;
  const FlushDenormals flush;
  try {
    for (const PlannedStep& planned : plan.steps) {
      stop_if_asked(should_stop);
      device_.make_way_for(planned, plan);
      if (planned.side == Side::device) {
        lease.reset();
      } else if (!lease) {
        lease.emplace(team_, pool);
      }
      if (trace || planned.label != 0) {
        run_observed(planned, plan, trace);
      } else {
        run_step(planned, context_for(planned, plan));
      }
    }
    if (plan.device_memory != nullptr) device_.finish(plan);
  } catch (...) {
    // The device may be reading or writing memory that is about to be freed.
    if (plan.device_memory != nullptr) device_.queue()->abandon();
    throw;
  }
}

}  // namespace keener
