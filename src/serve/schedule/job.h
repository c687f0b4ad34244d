// One run of one model, as the scheduler sees it.
#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "api/loaded_model.h"
#include "serve/schedule/policy.h"

namespace keener::serve {

struct Runnable {
  explicit Runnable(LoadedModel model) : loaded(std::move(model)) {}

  LoadedModel loaded;
  /// Only the scheduler touches it, under its lock.
  Predictor predictor;
};

struct Outcome {
  /// In the model's order.
  std::vector<Tensor> outputs;
  std::optional<Failure> failure;
  Time start;
  Time end;
  /// The jobs that shared the run, and which of them this is.
  std::size_t merged = 1;
  std::size_t place = 0;
};

class Job : public Ticket {
 public:
  Job() = default;
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  virtual ~Job() = default;

  /// Called once for a job that was taken, on any thread, after its cores have been passed on.
  virtual void finish(Outcome outcome) noexcept = 0;

  std::shared_ptr<Runnable> runnable;
  /// In the model's order. To be checked, they need only their shapes.
  std::vector<Tensor> inputs;
  /// Ends a run at its next step.
  std::atomic<bool> is_abandoned = false;
};

}  // namespace keener::serve
