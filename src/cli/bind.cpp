// keener bind: puts a job on the CPUs next to its accelerator.
#include "bind/bind.h"

#include <fmt/core.h>

#include "bind/launch.h"
#include "cli/bind_report.h"
#include "cli/command_line.h"
#include "cli/pid_flag.h"
#include "cli/progress.h"
#include "cli/stop_signal.h"

namespace keener::cli {
namespace {

constexpr int longest_delay = 10'000;

class Bind : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"bind",
            "Put a job on the CPUs next to its accelerator: --pid P, -- COMMAND, or all jobs",
            "bind --dry-run -- torchrun --nproc-per-node 8 train.py"};
  }

  /// bind_core.py spells two flags in ways that CLI11 does not take.
  void respell(std::vector<std::string>& arguments) override {
    request_.command = take_command(arguments);
    for (std::string& argument : arguments) {
      if (argument == "-app" || argument.starts_with("-app=")) {
        argument.replace(0, std::size("-app") - 1, "--application");
      } else if (argument.starts_with("-t=")) {
        argument.replace(0, std::size("-t") - 1, "--time");
      }
    }
  }

  void declare(Flags& flags) override {
    flags.text({"--application", "LINE", "Run this shell line, and bind it (also -app)"}, line_);
    flags.repeated({"--pid", "P[,P...]", "Bind these running processes and their children"},
                   [this](const std::string& value) { add_pids(value, request_.pids); });
    flags.single(
        {"-t,--time", "SECONDS", "Wait before binding, up to 10000 (default: 0)"},
        [this](const std::string& value) {
          const std::optional<int> seconds = bind::id_number(value);
          if (!seconds || *seconds > longest_delay) {
            throw UsageError(fmt::format("expected a whole number from 0 to {}", longest_delay));
          }
          request_.delay = bind::Seconds(*seconds);
        });
    flags.toggle("--watch", "Keep binding new workers", request_.watch);
    flags.toggle("--dry-run", "Show what would move where, and change nothing", request_.dry_run);
    flags.toggle("--undo", "Give back the masks that earlier calls changed", undo_);
    flags.positive_number({"--interval", "SECONDS", "The time between looks (default: 10)"},
                          interval_);
    flags.positive_number(
        {"--timeout", "SECONDS", "How long npu-smi or nvidia-smi may take (default: 10)"},
        patience_);
    flags.forbid_together("--watch", "--dry-run");
    for (const char* other : {"--application", "--time", "--watch"}) {
      flags.forbid_together("--undo", other);
    }
  }

  [[nodiscard]] Report execute() const override {
    bind::Request request = request_;
    const int kinds = !line_.empty() + !request.pids.empty() + !request.command.empty();
    if (kinds > 1) throw UsageError("give only one of --application, --pid and -- COMMAND");
    if (undo_ && !request.command.empty()) throw UsageError("--undo takes no command");
    if (!line_.empty()) request.command = bind::shell_command(line_);
    request.interval = bind::Seconds(interval_);
    request.patience = bind::Seconds(patience_);
    request.notify = notify;
    if (request.command.empty()) {
      note_stop_signals();
      request.should_stop = stop_was_signalled;
    }
    return bind_report(undo_ ? bind::undo_bindings(request) : bind::bind_job(request), request);
  }

 private:
  bind::Request request_;
  std::string line_;
  double interval_ = request_.interval.count();
  double patience_ = request_.patience.count();
  bool undo_ = false;
};

}  // namespace

std::unique_ptr<Command> make_bind() { return std::make_unique<Bind>(); }

}  // namespace keener::cli
