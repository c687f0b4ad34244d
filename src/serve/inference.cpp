#include "serve/inference.h"

#include <algorithm>

#include "serve/request_check.h"

namespace keener::serve {
namespace {

/// A deadline is the client's, so the last part of it is left for the two ways over the network
/// and for the threads at their ends to wake.
Duration less_travel(Duration timeout) {
  return timeout - std::min<Duration>(timeout / 20, std::chrono::milliseconds(2));
}

}  // namespace

Inference::Inference(Service& service, std::string_view model_name, std::string_view version,
                     Time arrival)
    : service_(service), model_(service.repository.find(model_name, version)), arrival_(arrival) {
  runnable = model_->runnable;
}

void Inference::accept(Request request, Time give_up_at) {
  check_request(request, model_->signature, service_.settings.max_body_bytes);
  request_ = std::move(request);
  inputs = model_inputs(request_, model_->signature);
  set_terms(give_up_at);
}

void Inference::set_terms(Time give_up_at) {
  const Priorities& priorities = model_->priorities;
  const bool is_a_level = priorities.levels == 0 || request_.priority <= priorities.levels;
  priority = request_.priority > 0 && is_a_level ? request_.priority : priorities.usual;
  const auto own_rules = priorities.rules.find(priority);
  const QueueRules& rules =
      own_rules == priorities.rules.end() ? priorities.usual_rules : own_rules->second;

  const std::optional<Duration> timeout = request_.timeout && rules.heeds_request_timeout
                                              ? request_.timeout
                                              : service_.settings.deadline;
  const Time wanted_by = timeout ? arrival_ + less_travel(*timeout) : never;
  const Time wanted_started_by = rules.timeout ? arrival_ + *rules.timeout : never;
  deadline = rules.runs_late_requests ? give_up_at : std::min(wanted_by, give_up_at);
  start_by = rules.runs_late_requests ? never : wanted_started_by;
  due = std::min({wanted_by, wanted_started_by, give_up_at, arrival_ + unhurried});
  most_waiting = rules.most_waiting;

  const int64_t rows = rows_of(request_, model_->signature);
  const auto has_the_rows = [&](const Tensor& input) {
    return !input.shape().empty() && input.shape()[0] == rows;
  };
  if (rows > 0 && rows < model_->merged_rows && std::ranges::all_of(inputs, has_the_rows)) {
    most_merged = model_->merged_rows / rows;
  }
}

void Inference::submit(Handlers handlers) {
  inputs = model_inputs(request_, model_->signature);
  handlers_ = std::move(handlers);
  submitted_ = Clock::now();
  ++model_->tally->pending;
  try {
    service_.scheduler.submit(shared_from_this());
  } catch (const std::exception&) {
    --model_->tally->pending;
    handlers_ = {};
    throw;
  }
}

void Inference::give_up(const Failure& failure) const {
  model_->tally->add(failure, Clock::now() - arrival_);
  log_request(Duration(), /*has_failed=*/true);
}

void Inference::log_request(Duration waited, bool has_failed) const {
  if (model_->traced_name == 0) return;
  TraceLog::of_process()->add({TraceKind::request,
                               model_->traced_name,
                               trace_time(arrival_),
                               trace_now(),
                               {std::chrono::nanoseconds(waited).count(), has_failed ? 1 : 0}});
}

void Inference::abandon(bool even_if_running) {
  if (even_if_running) is_abandoned = true;
  service_.scheduler.withdraw(*this);
}

void Inference::finish(Outcome outcome) noexcept {
  // They may hold on to whatever holds on to this.
  const Handlers handlers = std::exchange(handlers_, {});
  try {
    if (!outcome.failure) {
      handlers.encode({model_->name, model_->version, request_.id,
                       chosen_outputs(request_, model_->signature, outcome.outputs),
                       outcome.start - submitted_, outcome.end - outcome.start});
    }
  } catch (const std::exception&) {
    outcome.failure = Failure::from_current_exception();
  }
  if (outcome.failure) {
    give_up(*outcome.failure);
  } else {
    const Time now = Clock::now();
    const int64_t rows = rows_of(request_, model_->signature);
    model_->tally->add(
        Success{.durations = {now - arrival_, submitted_ - arrival_, outcome.start - submitted_,
                              outcome.end - outcome.start, now - outcome.end},
                .rows = rows,
                .run_rows = outcome.place == 0 ? rows * static_cast<int64_t>(outcome.merged) : 0,
                .is_late = now > deadline});
    log_request(outcome.start - submitted_, /*has_failed=*/false);
  }
  --model_->tally->pending;
  handlers.done(outcome.failure);
}

}  // namespace keener::serve
