#include "cli/tune/aoe_flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "base/cpu_budget.h"
#include "base/words.h"

namespace keener::cli {
namespace {

/// AOE's default and limit for its compiling processes.
constexpr int usual_preparers = 8;
constexpr int most_preparers = 32;

AoeFlags::JobType job_type_of(const std::string& code) {
  if (code == "1") return AoeFlags::JobType::subgraph;
  if (code == "2") return AoeFlags::JobType::operators;
  throw UsageError(
      "Keener tunes inference only; give 1 for subgraph tuning, 2 for operator tuning, or leave "
      "the flag out for both");
}

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

int read_preparers() {
  const std::string text(trimmed(variable("TE_PARALLEL_COMPILER")));
  if (text.empty()) return std::min(usual_preparers, cpu_budget().threads);
  const std::optional<int64_t> count = whole_number(text);
  if (!count || *count < 1 || *count > most_preparers) {
    throw UsageError(fmt::format("TE_PARALLEL_COMPILER '{}': expected a whole number from 1 to {}",
                                 text, most_preparers));
  }
  return static_cast<int>(*count);
}

bool read_repeat() {
  const std::string text(trimmed(variable("REPEAT_TUNE")));
  if (lower_case(text) == "true") return true;
  if (lower_case(text) == "false" || text.empty()) return false;
  throw UsageError(fmt::format("REPEAT_TUNE '{}': expected True or False", text));
}

}  // namespace

void AoeFlags::declare(Flags& flags) {
  flags.text({"-m,--model", "FILE", "The same as MODEL"}, model);
  flags.text({"--model_path", "DIR", "Tune each .onnx file in DIR; --output is then a folder"},
             model_folder);
  flags.single({"-f,--framework", "5", "5 is ONNX"}, [this](const std::string& code) {
    check_framework(code);
    has_framework = true;
  });
  flags.single({"-j,--job_type", "1|2", "Only subgraph tuning (1), or only operator tuning (2)"},
               [this](const std::string& code) { job_type = job_type_of(code); });
  flags.integer({"--aicore_num", "N", "The same as --threads"}, 1, cores);
  shapes.declare(flags);
  flags.toggle("--reload", "No effect: every run goes on from the bank", reload);
  flags.choice("--log", {"debug", "info", "warning", "error", "null"},
               "No effect: Keener keeps no log", log);
  refused.declare(flags);
}

bool AoeFlags::any_given() const {
  return !model.empty() || !model_folder.empty() || job_type != JobType::both || cores > 0 ||
         shapes.is_given() || has_framework || reload || !log.empty();
}

AoeEnvironment AoeEnvironment::read() {
  return {.preparers = read_preparers(),
          .repeat = read_repeat(),
          .result_folder = variable("ASCEND_WORK_PATH")};
}

}  // namespace keener::cli
