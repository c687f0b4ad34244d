
#include <cerrno>
#include <cstdio>
#include <new>
#include <system_error>

#include "base/error.h"
#include "bind/launch.h"
#include "cli/command.h"
#include "cli/command_line.h"
#include "cli/completion/candidates.h"
#include "cli/progress.h"

namespace keener::cli {
namespace {

constexpr int exit_success = 0;
constexpr int exit_failure = 1;
constexpr int exit_usage = 2;

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail(ErrorKind::file, "cannot write to standard output: {}",
         std::generic_category().message(errno));
  }
}

Commands all_commands() {
  Commands commands;
  for (const auto make : {make_run, make_bench, make_inspect, make_devices, make_convert,
                          make_quantize, make_bind, make_profile}) {
    commands.push_back(make());
  }
  for (const auto add :
       {add_tune, add_bank, add_certs, add_agent, add_serve, add_nic, add_completion})
    add(commands);
  return commands;
}

int dispatch(std::span<const char* const> arguments) {
  const Commands commands = all_commands();
  if (arguments.size() > 1 && arguments[1] == complete_flag) {
    print(candidates_for(outline_of(commands), arguments.subspan(2)));
    return exit_success;
  }
  const Invocation invocation = parse_command_line(commands, arguments);
  if (invocation.command == nullptr) {
    print(invocation.text);
    return exit_success;
  }
  const Report report = invocation.command->execute();
  print(invocation.json ? to_text(report.json) : report.text);
  if (report.wait_status != 0) return bind::end_like(report.wait_status);
  return report.failed ? exit_failure : exit_success;
}

}  // namespace
}  // namespace keener::cli

int main(int argc, char** argv) {
  using namespace keener::cli;
  try {
    return dispatch({argv, argv + argc});
  } catch (const UsageError& error) {
    notify(std::string(error.what()) + "\nRun with --help for usage.");
    return exit_usage;
  } catch (const std::bad_alloc&) {
    notify("there is not enough memory");
  } catch (const std::exception& error) {
    notify(error.what());
  }
  return exit_failure;
}
