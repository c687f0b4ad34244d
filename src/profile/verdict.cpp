#include "profile/verdict.h"

#include <algorithm>
#include <cctype>

#include "profile/offload.h"

namespace keener::profile {
namespace {

// Each is a share of some time, which its use names.
constexpr double least_throttled = 0.1;
constexpr double least_fallen_back = 0.25;
constexpr double least_contended = 0.3;
constexpr double least_untuned = 0.5;
/// Below it there is room for a tuner, and being untuned is the first thing to say.
constexpr double near_roof = 0.5;
/// Of a device's counters, in percent.
constexpr double least_in_use = 2;
constexpr double least_kept_busy = 60;
constexpr double least_memory_busy = 60;
/// Of the whole duration, for one CPU.
constexpr double least_computing = 0.5;

std::string percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

double sum_over(const auto& items, const auto& part) {
  double sum = 0;
  for (const auto& item : items) sum += std::invoke(part, item);
  return sum;
}

class Judge {
 public:
  Judge(const Recording& recording, const Summary& summary, const Context& context)
      : recording_(recording), summary_(summary), context_(context) {}

  [[nodiscard]] std::vector<Verdict> verdicts() const {
    std::vector<Verdict> found;
    const auto add = [&](const std::optional<Verdict>& verdict) {
      if (verdict && std::ranges::count(found, verdict->name, &Verdict::name) == 0)
        found.push_back(*verdict);
      return verdict.has_value();
    };
    // A throttled thread also counts as waiting for a CPU.
    const bool is_throttled = add(throttled());
    add(fallen_back());
    // An OpenCL driver's threads often wait for each other, so its own account comes first.
    const bool is_explained = add(starved_or_wasteful());
    if (!is_throttled) add(contended());
    add(busy_between_runs());
    if (share_of_roofs().value_or(1) < near_roof) add(untuned());
    if (!is_explained) std::ignore = add(by_roofs()) || add(by_counters()) || add(by_kernels());
    add(untuned());
    if (found.empty()) add(by_threads());
    return found;
  }

 private:
  using Finding = std::optional<Verdict>;

  [[nodiscard]] Verdict host_bound(std::string evidence) const {
    return {"host-bound", std::move(evidence),
            "Give the job CPUs of its own, next to its device; and overlap the host's work with "
            "the device's.",
            "keener bind " + context_.job};
  }

  [[nodiscard]] Finding throttled() const {
    const std::optional<Throttling>& quota = summary_.throttling;
    if (!quota || quota->throttled_ms < least_throttled * summary_.duration_ms) return {};
    return Verdict{
        "throttled",
        fmt::format(
            "The CPU quota of {} stopped its threads in {} of {} periods, for {:.0f} ms in all.",
            quota->group, quota->throttled_periods, quota->periods, quota->throttled_ms),
        "Raise the quota, or use no more threads than it pays for.", "keener devices"};
  }

  [[nodiscard]] Finding contended() const {
    const double waiting = sum_over(summary_.threads, &ThreadTimes::waiting_ms);
    const double share = waiting / (waiting + sum_over(summary_.threads, &ThreadTimes::running_ms));
    if (!(share >= least_contended) || waiting < least_contended * summary_.duration_ms) return {};
    return host_bound(
        fmt::format("Its threads waited for a CPU {} of the time in which they could have run, "
                    "{:.0f} ms in all.",
                    percent(share), waiting));
  }

  [[nodiscard]] Finding busy_between_runs() const {
    const double between = host_work_ms(recording_);
    const double within = sum_over(
        summary_.tasks, [](const Row& row) { return row.kind == "run" ? row.total_ms : 0; });
    if (between <= within) return {};
    return host_bound(
        fmt::format("The threads that run the model computed for {:.0f} ms between runs, and the "
                    "runs took {:.0f} ms.",
                    between, within));
  }

  [[nodiscard]] Finding starved_or_wasteful() const {
    if (!summary_.offload) return {};
    const Offload& time = *summary_.offload;
    const double most =
        std::max({time.kernels_ms, time.transfers_ms, time.launches_ms, time.starved_ms});
    if (most == time.kernels_ms) return {};
    const std::string share = share_of_offload(most);
    if (most == time.starved_ms) {
      return host_bound(fmt::format(
          "For {} the device had nothing queued, and the host was in no OpenCL call.", share));
    }
    if (most == time.transfers_ms) {
      return Verdict{"transfer-bound",
                     fmt::format("{} transfers, of {:.1f} MB in all, took {}.", time.transfers,
                                 1e-6 * time.transferred_bytes, share),
                     "Keep data on the device between kernels, and move it in fewer pieces.",
                     hotspots()};
    }
    return Verdict{
        "launch-bound",
        fmt::format("Launches took {}; {} of the {} kernels ran for under {} microseconds.", share,
                    time.tiny_kernels, time.kernels, tiny_kernel_nanoseconds / 1000),
        "Fuse kernels or give each more work, such as a larger batch; and wait for them less "
        "often.",
        hotspots()};
  }

  [[nodiscard]] std::string share_of_offload(double milliseconds) const {
    const Offload time = summary_.offload.value_or(Offload());
    const double all = time.kernels_ms + time.transfers_ms + time.launches_ms + time.starved_ms;
    return fmt::format("{} of the {:.0f} ms in which OpenCL was in use",
                       percent(all > 0 ? milliseconds / all : 0), all);
  }

  /// Of all steps' time.
  [[nodiscard]] double share_of_steps(const auto& includes) const {
    const double all = sum_over(summary_.steps, &Row::total_ms);
    const double own = sum_over(summary_.steps, [&](const Row& row) {
      return std::invoke(includes, row) ? row.total_ms : 0;
    });
    return all > 0 ? own / all : 0;
  }

  [[nodiscard]] const Row& longest_step(const auto& includes) const {
    return *std::ranges::max_element(summary_.steps, {}, [&](const Row& row) {
      return std::invoke(includes, row) ? row.total_ms : -1;
    });
  }

  static std::string step_text(const Row& step) {
    return step.nodes.empty() ? step.name : fmt::format("{} '{}'", step.name, step.nodes.front());
  }

  static std::string model_word(const Row& step) {
    return step.model.empty() ? "MODEL" : shell_word(step.model);
  }

  /// With the flags of the session that it is from.
  [[nodiscard]] std::string command_for(std::string_view verb, const Row& step) const {
    std::string command = fmt::format("keener {} {}", verb, model_word(step));
    for (const Subject& subject : recording_.subjects) {
      if (!subject.step || subject.step->model != step.model) continue;
      const StepLabel& label = *subject.step;
      return command + (label.wanted_device == "cpu"
                            ? fmt::format(" --threads {}", label.threads)
                            : " --device " + shell_word(label.wanted_device));
    }
    return command;
  }

  [[nodiscard]] Finding fallen_back() const {
    const double share = share_of_steps(&Row::fell_back);
    if (share < least_fallen_back) return {};
    const Row& worst = longest_step(&Row::fell_back);
    return Verdict{
        "fallen back to the CPU",
        fmt::format(
            "Steps that the device did not take have {} of the steps' time; the longest is {}.",
            percent(share), step_text(worst)),
        "See which steps those are. The VTA takes only int8 layers, and OpenCL only float ones.",
        command_for("inspect", worst)};
  }

  [[nodiscard]] Finding untuned() const {
    const double share = share_of_steps(&Row::is_untuned);
    if (share < least_untuned) return {};
    return Verdict{"untuned",
                   fmt::format("Steps that no tuner has looked at have {} of the steps' time.",
                               percent(share)),
                   "Tune the model on this machine; later sessions then use the result.",
                   command_for("tune", longest_step(&Row::is_untuned))};
  }

  /// How near the steps that have roofs are to their nearer ones, by time.
  [[nodiscard]] std::optional<double> share_of_roofs() const {
    const double all = sum_over(
        summary_.steps, [](const Row& row) { return row.compute_roof_share ? row.total_ms : 0; });
    if (all <= 0) return std::nullopt;
    return sum_over(summary_.steps,
                    [](const Row& row) {
                      return row.total_ms *
                             std::max(row.compute_roof_share, row.memory_roof_share).value_or(0);
                    }) /
           all;
  }

  [[nodiscard]] Finding by_roofs() const {
    const std::optional<double> nearness = share_of_roofs();
    if (!nearness) return {};
    const auto computes = [](const Row& row) {
      return row.compute_roof_share > row.memory_roof_share;
    };
    const auto moves = [](const Row& row) {
      return row.compute_roof_share < row.memory_roof_share;
    };
    const bool is_compute = share_of_steps(computes) >= share_of_steps(moves);
    const Row& worst = is_compute ? longest_step(computes) : longest_step(moves);
    Verdict verdict{
        is_compute ? "compute-bound" : "memory-bound",
        fmt::format(
            "Steps whose nearer roof is that of {} have {} of the steps' time; the longest is {}. "
            "On average the steps reach {} of their nearer roofs.",
            is_compute ? "arithmetic" : "memory",
            percent(std::max(share_of_steps(computes), share_of_steps(moves))), step_text(worst),
            percent(*nearness)),
        is_compute ? "Less arithmetic will help, or a narrower type."
                   : "Fewer bytes will help: narrower weights, or a batch that shares them."};
    if (*nearness < near_roof) verdict.advice += " So may better schedules, this far below a roof.";
    const bool can_narrow = worst.device == "cpu" && !worst.name.starts_with("Quantized");
    verdict.next = can_narrow ? fmt::format("keener quantize {} --calibration DIR -o int8.onnx",
                                            model_word(worst))
                              : hotspots();
    return verdict;
  }

  /// The highest mean among the device's metrics of that role.
  [[nodiscard]] std::optional<double> level_of(const std::string& device, Metric::Role role) const {
    std::optional<double> level;
    for (const auto& [key, series] : recording_.readings.series) {
      if (key.first == device && series.metric().role == role)
        level = std::max(level, {series.overall()});
    }
    return level;
  }

  [[nodiscard]] Finding by_counters() const {
    std::string device;
    double busy = 0;
    for (const auto& [key, series] : recording_.readings.series) {
      const double own = level_of(key.first, Metric::Role::busy).value_or(0) +
                         level_of(key.first, Metric::Role::stalled).value_or(0);
      if (own > busy) std::tie(device, busy) = std::pair(key.first, own);
    }
    if (busy < least_in_use) return {};
    const std::string use =
        fmt::format("{} was {:.0f}% busy, with all processes' work", device, busy);
    if (busy < least_kept_busy) {
      const double host = busiest_thread_share();
      if (summary_.offload || host < least_computing) return {};
      return host_bound(
          fmt::format("{}, while one thread ran {} of the time.", use, percent(host)));
    }
    const std::optional<double> stalled = level_of(device, Metric::Role::stalled);
    const std::optional<double> memory = level_of(device, Metric::Role::memory_busy);
    const std::string evidence =
        stalled  ? fmt::format("{}, and stalled {:.0f}% of the time.", use, *stalled)
        : memory ? fmt::format("{}, and its memory {:.0f}%.", use, *memory)
                 : use + ". No counter here tells arithmetic from memory.";
    return kept_busy(
        stalled > busy / 2 || memory > least_memory_busy ? "memory-bound" : "compute-bound",
        evidence);
  }

  [[nodiscard]] Finding by_kernels() const {
    if (!summary_.offload) return {};
    return kept_busy(
        "compute-bound",
        fmt::format("Kernels ran for {}. No counter here tells arithmetic from memory.",
                    share_of_offload(summary_.offload->kernels_ms)));
  }

  [[nodiscard]] Verdict kept_busy(std::string name, std::string evidence) const {
    return {std::move(name), std::move(evidence),
            "The device is kept busy, so look at its longest kernels.", hotspots()};
  }

  [[nodiscard]] double busiest_thread_share() const {
    double most = 0;
    for (const ThreadTimes& thread : summary_.threads) most = std::max(most, thread.running_ms);
    return most / summary_.duration_ms;
  }

  [[nodiscard]] Verdict by_threads() const {
    const double cpus = sum_over(summary_.threads, &ThreadTimes::running_ms) / summary_.duration_ms;
    const std::string evidence =
        fmt::format("Its threads kept {:.2f} CPUs busy, and no work on a device was seen.", cpus);
    if (cpus < least_computing) {
      return {"idle", evidence,
              "It mostly slept: on input, the network, a lock, or a device that is listed as "
              "unavailable."};
    }
    return {"compute-bound", evidence,
            "The time is in its own code, which a profiler of call stacks, such as perf, can take "
            "apart."};
  }

  [[nodiscard]] std::string hotspots() const {
    return "keener profile -report hotspots -r " + shell_word(context_.folder);
  }

  const Recording& recording_;
  const Summary& summary_;
  const Context& context_;
};

}  // namespace

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-+./:,@").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? "'\\''" : std::string(1, letter);
  return word + "'";
}

std::vector<Verdict> verdicts_on(const Recording& recording, const Summary& summary,
                                 const Context& context) {
  return Judge(recording, summary, context).verdicts();
}

}  // namespace keener::profile
