#include "cli/tune/request.h"

#include <cstdint>

#include "base/words.h"
#include "cli/address_flag.h"
#include "cli/model_flags.h"

namespace keener::cli {
namespace {

/// AOE numbers its devices.
std::string device_named(const std::string& text) {
  const std::optional<int64_t> number = whole_number(text);
  if (!number) return text;
  if (*number == 0) return Options().device;
  throw UsageError("only the default device has a number, 0; give a name from `keener devices`");
}

}  // namespace

void TuneFlags::declare(Flags& flags) {
  flags.optional_positional("MODEL", "An ONNX file, or an NNEF folder or archive", model_);
  flags.text({"-o,--output", "FILE", "Also write a copy of the model that carries its schedules"},
             output_);
  flags.positive_number({"--budget", "SECONDS", "The time to spend (default: 60)"},
                        budget_seconds_);
  flags.repeated({"--shape", "NAME=AxB", "An input's shape; repeat a NAME to tune for several"},
                 [this](const std::string& argument) { shapes_.add(argument); });
  declare_bank(flags, bank_);
  flags.toggle("--repeat", "Search again, even where the bank has the answer", repeat_);
  flags.choice("--progress_bar", {"on", "off"}, "Draw one on a terminal (default: on)",
               progress_bar_);
  declare_rig(flags);
  flags.group("For those who come from AOE", [&] { aoe_.declare(flags); });
  flags.forbid_together("--threads", "--aicore_num");
  flags.forbid_together("--shape", "--input_shape");
}

void TuneFlags::declare_rig(Flags& flags) {
  flags.single(
      {"--device", device_forms, "What to tune for; `keener devices` lists them (default: cpu)"},
      [this](const std::string& text) { options_.device = device_named(text); });
  flags.integer({"--threads", "N", "Tune for N threads (default: all that are allowed)"}, 0,
                options_.threads);
  declare_precision(flags, options_.precision);
  flags.group("Tuning for another machine", [&] {
    flags.single({"--ip", "ADDRESS", "Measure on the `keener agent` there"},
                 [this](const std::string& text) { address_ = parse_address(text).text(); });
    flags.single({"--port", "PORT", "The agent's port (default: 8000)"},
                 [this](const std::string& text) { port_ = parse_port(text, 1); });
    flags.text({"--certs", "DIR", "This machine's keys (default: ~/.config/keener/certs)"}, certs_);
  });
}

TuneRequest TuneFlags::request() const {
  aoe_.refused.refuse_any();
  const AoeEnvironment environment = AoeEnvironment::read();
  return {.input = input(),
          .is_folder = !aoe_.model_folder.empty(),
          .output = output_,
          .search = {.shape_sets = aoe_.shapes.is_given() ? aoe_.shapes.sets() : shapes_.sets(),
                     .budget_seconds = budget_seconds_,
                     .subgraphs = aoe_.job_type != AoeFlags::JobType::operators,
                     .operators = aoe_.job_type != AoeFlags::JobType::subgraph,
                     .repeat = repeat_ || environment.repeat,
                     .bank = bank_},
          .rig = rig(environment.preparers),
          .progress_bar = progress_bar_ == "on",
          .like_aoe = aoe_.any_given(),
          .result_folder = environment.result_folder};
}

std::string TuneFlags::input() const {
  std::string input;
  for (const std::string& given : {model_, aoe_.model, aoe_.model_folder}) {
    if (given.empty()) continue;
    if (!input.empty()) throw UsageError("give only one of MODEL, --model and --model_path");
    input = given;
  }
  if (input.empty()) throw UsageError("MODEL is required, or else --model or --model_path");
  return input;
}

remote::Endpoint TuneFlags::rig(int preparers) const {
  if (address_.empty() && (port_ != 0 || !certs_.empty())) {
    throw UsageError(std::string(port_ != 0 ? "--port" : "--certs") +
                     " is for reaching an agent; give the agent's address in --ip");
  }
  Options options = options_;
  if (aoe_.cores > 0) options.threads = aoe_.cores;
  return {.address = address_,
          .port = port_ != 0 ? port_ : remote::default_port,
          .certs = certs_,
          .options = options,
          .preparers = preparers};
}

}  // namespace keener::cli
