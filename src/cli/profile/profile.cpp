// keener profile: where a model's or a program's time goes, and why.
#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdio>
#include <cstring>

#include "cli/command.h"
#include "cli/model_flags.h"
#include "cli/pid_flag.h"
#include "cli/profile/knobs.h"
#include "cli/profile/reports.h"
#include "cli/stop_signal.h"
#include "cli/table.h"
#include "formats/data/random_input.h"
#include "profile/result_folder.h"

namespace keener::cli {
namespace {

constexpr double usual_model_seconds = 2;
constexpr int usual_rows = 25;
constexpr int most_data_mebibytes = 4096;

std::string ending_of(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return fmt::format("exit status {}", WEXITSTATUS(wait_status));
  return fmt::format("ended by signal {} ({})", WTERMSIG(wait_status),
                     strsignal(WTERMSIG(wait_status)));
}

class Profile : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"profile", "Show where the time goes in a MODEL, a -- COMMAND or a --pid, and why",
            "profile -r before -- python infer.py"};
  }

  void respell(std::vector<std::string>& arguments) override {
    command_ = take_command(arguments);
    respell_vtune_flags(arguments);
  }

  void declare(Flags& flags) override {
    flags.optional_positional("MODEL", "An ONNX file, or an NNEF folder or archive", model_.path);
    flags.repeated(
        {"--pid,--target-pid", "P[,P...]", "Watch these running processes and their children"},
        [this](const std::string& list) { add_pids(list, pids_); });
    flags.repeated({"-r,--result-dir", "DIR", "Where the result goes, or is; two are compared"},
                   [this](const std::string& folder) { folders_.push_back(folder); });
    flags.positive_number(
        {"-d,--duration", "SECONDS", "Record for this long (default: 2 for a model)"}, seconds_);
    flags.repeated({"--knob", "NAME=VALUE",
                    "sampling-interval=1 (ms), target-devices=all, collect-programming-api=true"},
                   [this](const std::string& knob) { apply_knob(knob, settings_, refused_); });
    flags.integer({"--data-limit", "MIB", "Events after this much are dropped (default: 128)"}, 1,
                  mebibytes_);
    flags.choice("--collect", {"xpu-offload", "gpu-offload"}, "VTune's name for what this records",
                 analysis_);
    flags.group("For a result", [&] {
      flags.choice("--report", {"summary", "hotspots"}, "What to print (default: summary)",
                   report_);
      flags.choice("--format", {"text", "csv"}, "How to print it (default: text)", format_);
      flags.integer({"--limit", "N", "Rows in each table of text (default: 25; for hotspots, all)"},
                    1, rows_);
    });
    flags.group("For a model", [&] {
      inputs_.declare(flags);
      flags.integer({"--runs", "N", "Run it exactly N times"}, 1, runs_);
      model_.declare_options(flags);
    });
    flags.require_for_group("For a model", "MODEL");
    flags.forbid_together("--runs", "--duration");
  }

  [[nodiscard]] Report execute() const override {
    const int targets = !model_.path.empty() + !command_.empty() + !pids_.empty();
    if (targets > 1) throw UsageError("give only one of MODEL, --pid and -- COMMAND");
    if (targets == 0) return report_on_results();
    if (folders_.size() > 1 || !report_.empty()) {
      throw UsageError(
          "--report and a second -r are for results that exist; record first, with one -r");
    }
    if (mebibytes_ > most_data_mebibytes) {
      throw UsageError(fmt::format("--data-limit is at most {}", most_data_mebibytes));
    }
    return record(folders_.empty() ? profile::unused_folder()
                                   : std::filesystem::path(folders_.front()));
  }

 private:
  [[nodiscard]] Report record(const std::filesystem::path& path) const {
    const profile::ResultFolder folder(path);
    profile::Settings settings = settings_;
    settings.data_limit = static_cast<std::size_t>(mebibytes_) << 20;
    if (seconds_ > 0 && model_.path.empty()) settings.seconds = seconds_;

    profile::Launched ended;
    profile::Summary summary;
    std::string job;
    if (!command_.empty()) {
      ended = profile::record_command(command_, settings);
      for (const std::string& word : command_) (summary.target += ' ') += profile::shell_word(word);
      summary.target.erase(0, 1);
      summary.ending = ending_of(ended.wait_status);
      job = "-- " + summary.target;
    } else if (note_stop_signals(); pids_.empty()) {
      ended.recording = record_model(settings);
      summary.target = profile::shell_word(model_.path);
      job = "-- " + bench_line();
    } else {
      ended.recording = profile::record_processes(pids_, settings, stop_was_signalled);
      summary.target = job = fmt::format("--pid {}", fmt::join(pids_, ","));
    }
    ended.recording.readings.gaps.insert(refused_.gaps.begin(), refused_.gaps.end());

    Report report = report_on(folder.write(std::move(ended.recording), summary, job));
    if (format_ == "text")
      report.text += fmt::format("open: {}\n", printable((path / "report.html").string()));
    report.json.push_back({"result", path.string()});
    report.wait_status = ended.wait_status;
    // Standard output is the command's.
    if (!command_.empty()) std::fputs(std::exchange(report.text, "").c_str(), stderr);
    return report;
  }

  /// A command that does what was profiled.
  [[nodiscard]] std::string bench_line() const {
    const Options& options = model_.options;
    std::string line = fmt::format("keener bench {} --device {}", profile::shell_word(model_.path),
                                   profile::shell_word(options.device));
    if (options.threads > 0) line += fmt::format(" --threads {}", options.threads);
    if (options.precision != Options().precision) line += " --precision " + options.precision;
    for (const auto& [name, shape] : options.shapes) {
      line += " --shape " + profile::shell_word(fmt::format("{}={}", name, fmt::join(shape, "x")));
    }
    return line;
  }

  [[nodiscard]] profile::Recording record_model(const profile::Settings& settings) const {
    mention_precision(model_.options);
    std::unique_ptr<Session> session;
    Feeds feeds;
    const auto prepare = [&] {
      session = std::make_unique<Session>(model_.path, model_.options);
      feeds = inputs_.read(*session, model_.options);
      add_random_inputs(feeds, session->inputs(), model_.options.shapes);
      // The first run may compile kernels, which would swamp every step's mean.
      std::ignore = session->run(feeds);
    };
    return profile::record_work(prepare, [&] { run_model(*session, feeds); }, settings);
  }

  void run_model(const Session& session, const Feeds& feeds) const {
    const int64_t start = trace_now();
    const auto wants_more = [&](int done) {
      const double seconds = 1e-9 * static_cast<double>(trace_now() - start);
      return runs_ > 0 ? done < runs_ : seconds < (seconds_ > 0 ? seconds_ : usual_model_seconds);
    };
    int done = 0;
    do {
      std::ignore = session.run(feeds);
    } while (wants_more(++done) && !stop_was_signalled());
  }

  [[nodiscard]] std::size_t most_rows() const {
    return rows_ > 0 ? rows_ : report_ == "hotspots" ? INT32_MAX : usual_rows;
  }

  [[nodiscard]] Report report_of(std::span<const Sheet> sheets) const {
    return {format_ == "csv" ? sheets_csv(sheets) : sheets_text(sheets, most_rows()),
            sheets_json(sheets)};
  }

  [[nodiscard]] Report report_on(const profile::Summary& summary) const {
    if (report_ == "hotspots") return report_of(std::array{hotspots_sheet(summary)});
    return {format_ == "csv" ? sheets_csv(summary_sheets(summary))
                             : summary_report(summary, most_rows()),
            parse_object(profile::summary_text(summary))};
  }

  [[nodiscard]] Report report_on_results() const {
    if (!analysis_.empty() || (folders_.empty() && report_.empty())) {
      throw UsageError("give a MODEL, --pid or -- COMMAND to record, or -r DIR to report on");
    }
    if (folders_.empty() || folders_.size() > 2)
      throw UsageError("give one -r DIR, or two to compare");
    const profile::Summary first = profile::read_result(folders_.front());
    if (folders_.size() == 1) return report_on(first);
    const std::vector<Sheet> sheets =
        comparison_sheets(first, profile::read_result(folders_.back()));
    return report_of(report_ == "hotspots" ? std::span(sheets).last(1) : std::span(sheets));
  }

  ModelFlags model_;
  InputFlags inputs_;
  std::vector<std::string> command_;
  std::vector<pid_t> pids_;
  std::vector<std::string> folders_;
  profile::Settings settings_;
  profile::Readings refused_;
  std::string analysis_;
  std::string report_;
  std::string format_ = "text";
  double seconds_ = 0;
  int mebibytes_ = static_cast<int>(settings_.data_limit >> 20);
  int rows_ = 0;
  int runs_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_profile() { return std::make_unique<Profile>(); }

}  // namespace keener::cli
