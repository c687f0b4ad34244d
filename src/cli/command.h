// What a command is. Each has a file of its own, and a line in main.cpp.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/json.h"

namespace keener::cli {

class Flags;

/// A result in both forms. Commands print nothing themselves, so a failure prints no half of one.
struct Report {
  std::string text;
  Json::Object json;
  /// The result is worth printing, but the command did not do all that was asked.
  bool failed = false;
  /// How a launched command ended, as waitpid says it. Unless that is 0, Keener ends the same way.
  int wait_status = 0;
};

class Command {
 public:
  struct Help {
    /// Two words, as in "bank list", put it in a group.
    std::string name;
    std::string summary;
    std::string example;
    /// Given by the first command of a group.
    std::string group_summary;
  };

  virtual ~Command() = default;

  [[nodiscard]] virtual Help help() const = 0;
  /// Binds the command's flags to its members. Every command has --json already.
  virtual void declare(Flags& /*flags*/) {}
  /// May take or rewrite the arguments after the command's name, before they are parsed.
  virtual void respell(std::vector<std::string>& /*arguments*/) {}
  [[nodiscard]] virtual Report execute() const = 0;
};

std::unique_ptr<Command> make_run();
std::unique_ptr<Command> make_bench();
std::unique_ptr<Command> make_inspect();
std::unique_ptr<Command> make_devices();
std::unique_ptr<Command> make_convert();
std::unique_ptr<Command> make_quantize();
std::unique_ptr<Command> make_bind();
std::unique_ptr<Command> make_profile();

using Commands = std::vector<std::unique_ptr<Command>>;

void add_tune(Commands& commands);
void add_bank(Commands& commands);
void add_certs(Commands& commands);
void add_agent(Commands& commands);
void add_serve(Commands& commands);
void add_nic(Commands& commands);
void add_completion(Commands& commands);

}  // namespace keener::cli
