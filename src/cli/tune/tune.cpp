// keener tune: searches for faster schedules, fills the bank, and writes a tuned model.
#include "tune/tune.h"

#include <fmt/core.h>

#include <stdexcept>

#include "bank/bank.h"
#include "bank/tuned_model.h"
#include "cli/command.h"
#include "cli/cpus_flag.h"
#include "cli/model_flags.h"
#include "cli/progress.h"
#include "cli/stop_signal.h"
#include "cli/tune/aoe_result.h"
#include "cli/tune/jobs.h"
#include "cli/tune/report.h"
#include "cli/tune/request.h"
#include "keener/error.h"
#include "remote/client.h"
#include "tune/local_rig.h"

namespace keener::cli {
namespace {

std::unique_ptr<Rig> open_rig(remote::Endpoint endpoint) {
  if (endpoint.address.empty()) {
    mention_precision(endpoint.options);
    return make_local_rig(endpoint.options, endpoint.preparers);
  }
  endpoint.interrupted = stop_was_signalled;
  return remote::connect(endpoint);
}

/// AOE's own manuals disagree on which job type is which, so this always says what runs.
const char* kinds_text(const TuneOptions& search) {
  if (!search.operators) return "subgraph tuning (job type 1)";
  if (!search.subgraphs) return "operator tuning (job type 2)";
  return "subgraph tuning, then operator tuning";
}

const char* name_of(TunePhase phase) {
  switch (phase) {
    case TunePhase::preparing: return "preparing";
    case TunePhase::subgraphs: return "subgraph tuning";
    case TunePhase::operators: return "operator tuning";
    case TunePhase::verifying: return "verifying";
  }
  return "";
}

TuneReport search(const TuneRequest& request, const TuneJob& job, Rig& rig) {
  notify(fmt::format("'{}': {}, for up to {:g} s", job.model.string(), kinds_text(request.search),
                     request.search.budget_seconds));
  ProgressBar bar(request.progress_bar);
  TuneOptions options = request.search;
  options.on_progress = [&bar](const TuneProgress& progress) {
    bar.show(name_of(progress.phase), progress.fraction,
             fmt::format("{:.0f} s, gains: {}", progress.seconds, progress.improvements));
    return !stop_was_signalled();
  };
  try {
    return tune(job.model, options, rig);
  } catch (const Error&) {
    // A rig that is waiting for its agent can stop only by failing.
    if (!stop_was_signalled()) throw;
    return {.stopped = true};
  }
}

FinishedJob run(const TuneRequest& request, const TuneJob& job, Rig& rig) {
  FinishedJob finished{.job = job, .tuning = search(request, job, rig)};
  for (const std::string& warning : finished.tuning.warnings) notify("warning: " + warning);
  if (finished.tuning.stopped) {
    throw std::runtime_error(fmt::format(
        "stopped; what was found is in the bank in '{}', and the same command goes on from there",
        bank_folder(request.search.bank).string()));
  }
  if (!job.output.empty()) write_tuned_model(job.model, job.output, finished.tuning.records);
  if (request.like_aoe) {
    finished.result_file = write_aoe_result(request.result_folder, job.model.stem().string(),
                                            request.search, finished.tuning);
  }
  return finished;
}

/// A model that fails does not keep the others from being tuned.
Report run_all(const TuneRequest& request, const std::vector<TuneJob>& jobs, Rig& rig) {
  std::vector<FinishedJob> finished;
  for (const TuneJob& job : jobs) {
    try {
      finished.push_back(run(request, job, rig));
    } catch (const Error& error) {
      notify(error.what());
    }
  }
  Report report = folder_report(finished);
  report.failed = finished.size() < jobs.size();
  if (report.failed) notify(fmt::format("tuned {} of {} models", finished.size(), jobs.size()));
  return report;
}

class Tune : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"tune", "Find the fastest schedules for a model, and keep them in the bank",
            "tune resnet50.onnx --budget 60 -o resnet50.tuned.onnx"};
  }

  void declare(Flags& flags) override {
    flags_.declare(flags);
    cpus_.declare(flags);
    flags.forbid_together("--cpus", "--ip");
  }

  [[nodiscard]] Report execute() const override {
    cpus_.apply();
    const TuneRequest request = flags_.request();
    const std::vector<TuneJob> jobs = prepare_jobs(request);
    const std::unique_ptr<Rig> rig = open_rig(request.rig);
    note_stop_signals();
    return request.is_folder ? run_all(request, jobs, *rig)
                             : model_report(run(request, jobs.front(), *rig));
  }

 private:
  TuneFlags flags_;
  CpusFlag cpus_;
};

}  // namespace

void add_tune(Commands& commands) { commands.push_back(std::make_unique<Tune>()); }

}  // namespace keener::cli
