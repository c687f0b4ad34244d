#include "serve/statistics.h"

#include <algorithm>

namespace keener::serve {
namespace {

/// Clients choose the sizes, so the list of them needs a bound.
constexpr std::size_t most_batch_sizes = 256;

}  // namespace

void ModelTally::add(const Success& success) {
  const std::scoped_lock lock(mutex_);
  Counts::Phases* batch = nullptr;
  if (success.run_rows > 0) {
    ++counts_.runs;
    if (counts_.batches.size() < most_batch_sizes || counts_.batches.contains(success.run_rows)) {
      batch = &counts_.batches[success.run_rows];
    }
  }
  for (std::size_t phase = 0; phase < phase_names.size(); ++phase) {
    const Duration duration = success.durations[phase];
    counts_.phases[phase].add(duration);
    if (batch != nullptr) (*batch)[phase].add(duration);
    const auto bound = std::ranges::lower_bound(bucket_bounds, in_microseconds(duration));
    ++counts_.buckets[phase][bound - bucket_bounds.begin()];
  }
  counts_.rows += success.rows;
  counts_.late += success.is_late ? 1 : 0;
  counts_.latest = std::chrono::system_clock::now();
}

void ModelTally::add(const Failure& failure, Duration duration) {
  const std::scoped_lock lock(mutex_);
  counts_.failures.add(duration);
  ++counts_.failures_by_status[failure.status()];
  ++counts_.refusals[static_cast<std::size_t>(failure.refusal())];
}

Counts ModelTally::counts() const {
  const std::scoped_lock lock(mutex_);
  return counts_;
}

std::shared_ptr<ModelTally> Statistics::tally_of(const Key& key) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<ModelTally>& tally = tallies_[key];
  if (!tally) tally = std::make_shared<ModelTally>();
  return tally;
}

std::map<Statistics::Key, std::shared_ptr<ModelTally>> Statistics::tallies() const {
  const std::scoped_lock lock(mutex_);
  return tallies_;
}

}  // namespace keener::serve
