// keener bench: how long a model takes to load and to run.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <numeric>

#include "api/devices.h"
#include "api/inspect.h"
#include "base/arithmetic.h"
#include "base/layout.h"
#include "cli/command.h"
#include "cli/cpus_flag.h"
#include "cli/model_flags.h"
#include "cli/steps.h"
#include "cli/table.h"
#include "formats/data/random_input.h"

namespace keener::cli {
namespace {

/// Bounds on the runs that a duration gives: enough for a median, and few enough to keep.
constexpr std::size_t fewest_runs = 5;
constexpr std::size_t most_runs = 10'000'000;
/// Timing steps keeps a sample for each step of each run.
constexpr std::size_t most_runs_for_steps = 200;

class Stopwatch {
 public:
  [[nodiscard]] double milliseconds() const {
    return std::chrono::duration<double, std::milli>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

double time_run(const Session& session, const Feeds& feeds) {
  const Stopwatch watch;
  static_cast<void>(session.run(feeds));
  return watch.milliseconds();
}

/// By nearest rank, so always a time that was measured.
double percentile(const std::vector<double>& sorted, int percent) {
  return sorted[ceil_div(std::ssize(sorted) * percent, 100) - 1];
}

struct Timings {
  double load = 0;
  double first_run = 0;
  /// Sorted.
  std::vector<double> runs;
};

Report report_of(const Feeds& feeds, const Timings& timings) {
  Table inputs;
  Json::Array inputs_json;
  for (const auto& [name, tensor] : feeds) {
    const std::string type(name_of(tensor.type()));
    inputs.add({name, type, shape_text(tensor.shape())});
    inputs_json.emplace_back(
        Json::Object{{"name", name}, {"type", type}, {"shape", tensor.shape()}});
  }

  const std::vector<double>& runs = timings.runs;
  Json::Object json{{"inputs", inputs_json}, {"runs", runs.size()}};
  Table times({Table::Align::left, Table::Align::right});
  const auto add = [&](std::string name, double milliseconds) {
    times.add({name, fmt::format("{:.3f} ms", milliseconds)});
    std::ranges::replace(name, ' ', '_');
    json.push_back({name + "_ms", milliseconds});
  };
  add("load", timings.load);
  add("first answer", timings.load + timings.first_run);
  add("min", runs.front());
  add("median", percentile(runs, 50));
  add("mean", std::reduce(runs.begin(), runs.end()) / static_cast<double>(runs.size()));
  add("p99", percentile(runs, 99));
  add("max", runs.back());
  return {
      fmt::format("inputs:\n{}times, over {} runs:\n{}", inputs.text(), runs.size(), times.text()),
      json};
}

void add_modelled_time(std::span<const StepReport> steps, Report& report) {
  int64_t cycles = 0;
  double milliseconds = 0;
  for (const StepReport& step : steps) {
    cycles += step.modelled_cycles();
    if (step.modelled_hertz > 0) milliseconds += step.milliseconds;
  }
  report.text += fmt::format(
      "those are this host's times; modelled, on one core of the card: {} cycles, {:.3f} ms\n",
      cycles, milliseconds);
  report.json.insert(report.json.end(),
                     {{"modelled_cycles", cycles}, {"modelled_ms", milliseconds}});
}

class Bench : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"bench", "Time a model, on given or random inputs",
            "bench minilm.onnx --shape input_ids=1x128 --threads 2"};
  }

  void declare(Flags& flags) override {
    inputs_.declare(flags);
    flags.integer({"--warmup", "N", "Untimed runs after the first (default: 3)"}, 0, warmup_);
    flags.integer({"--runs", "N", "Time exactly N runs"}, 1, runs_);
    flags.positive_number({"--seconds", "S", "Time runs for S seconds (default: 2)"}, seconds_);
    flags.forbid_together("--runs", "--seconds");
    flags.toggle("--steps", "Also time each step of the plan", steps_);
    model_.declare(flags);
    cpus_.declare(flags);
  }

  [[nodiscard]] Report execute() const override {
    cpus_.apply();
    mention_precision(model_.options);
    Feeds feeds;
    const Timings timings = measure(feeds);
    model_.mention_idle_card();
    Report report = report_of(feeds, timings);
    const bool is_modelled = names_vta(model_.options);
    if (!steps_ && !is_modelled) return report;

    const std::size_t runs = steps_ ? std::min(timings.runs.size(), most_runs_for_steps) : 1;
    const std::vector<StepReport> steps =
        time_steps(model_.path, model_.options, feeds, static_cast<int>(runs));
    if (is_modelled) add_modelled_time(steps, report);
    if (steps_) {
      report.text += "steps:\n" + steps_text(steps, Timed::yes);
      report.json.push_back({"steps", steps_json(steps, Timed::yes)});
    }
    return report;
  }

 private:
  /// Sets `feeds` to the inputs that it used.
  Timings measure(Feeds& feeds) const {
    const Stopwatch loading;
    const Session session(model_.path, model_.options);
    Timings timings{.load = loading.milliseconds()};

    feeds = inputs_.read(session, model_.options);
    add_random_inputs(feeds, session.inputs(), model_.options.shapes);
    timings.first_run = time_run(session, feeds);
    for (int run = 0; run < warmup_; ++run) time_run(session, feeds);

    const Stopwatch running;
    while (wants_more(timings.runs.size(), running)) {
      timings.runs.push_back(time_run(session, feeds));
    }
    std::ranges::sort(timings.runs);
    return timings;
  }

  [[nodiscard]] bool wants_more(std::size_t done, const Stopwatch& running) const {
    if (runs_ > 0) return std::cmp_less(done, runs_);
    return done < fewest_runs || (done < most_runs && running.milliseconds() < 1000 * seconds_);
  }

  ModelFlags model_;
  InputFlags inputs_;
  CpusFlag cpus_;
  int warmup_ = 3;
  int runs_ = 0;
  double seconds_ = 2;
  bool steps_ = false;
};

}  // namespace

std::unique_ptr<Command> make_bench() { return std::make_unique<Bench>(); }

}  // namespace keener::cli
