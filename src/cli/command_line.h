// Parsing the command line. Only command_line.cpp pays for compiling CLI11.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "cli/command.h"

namespace CLI {
class App;
}

namespace keener::cli {

/// The command line is wrong, whatever the files hold.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Flag {
  /// Such as "-i,--input".
  std::string names;
  /// What help calls its value, such as "FILE"; or the words that it may be, as in "on|off".
  std::string value;
  std::string help;
};

/// One command's flags. A target keeps its value if its flag is absent.
class Flags {
 public:
  /// Throws UsageError on a value that it cannot take.
  using Parser = std::function<void(const std::string&)>;

  explicit Flags(CLI::App& command) : command_(&command) {}

  void positional(const std::string& name, const std::string& help, std::string& target);
  void optional_positional(const std::string& name, const std::string& help, std::string& target);
  void toggle(const std::string& name, const std::string& help, bool& target);
  void text(const Flag& flag, std::string& target);
  void choice(const std::string& names, const std::vector<std::string>& choices,
              const std::string& help, std::string& target);
  void integer(const Flag& flag, int least, int& target);
  void positive_number(const Flag& flag, double& target);
  void single(const Flag& flag, const Parser& parse);
  /// May be given many times, each with one value.
  void repeated(const Flag& flag, const Parser& parse_one);
  /// May be given many times, and takes all the values up to the next flag.
  void list(const Flag& flag, std::vector<std::string>& target);
  void forbid_together(const std::string& name, const std::string& other);
  /// Help lists the flags that `declare` adds under a heading of their own.
  void group(const std::string& heading, const std::function<void()>& declare);
  /// None of that group's flags may be given without `name`.
  void require_for_group(const std::string& heading, const std::string& name);
  /// Help leaves it out. It may have a value, which is dropped.
  void hidden(const std::string& names, const std::function<void()>& on_given);

 private:
  CLI::App* command_;
};

/// Removes "--" and the command line after it, and returns the latter.
std::vector<std::string> take_command(std::vector<std::string>& arguments);

/// The program, a group of commands or a command, as help shows it.
struct Outline {
  std::string name;
  std::string summary;
  /// One for each spelling. The value of a toggle is empty.
  std::vector<Flag> flags;
  std::vector<Outline> commands;
};

Outline outline_of(std::span<const std::unique_ptr<Command>> commands);

struct Invocation {
  /// Null if the user only asked for `text`: the help or the version.
  const Command* command = nullptr;
  bool json = false;
  std::string text;
};

/// Sets the members of the chosen command. `arguments` starts with the program's name.
Invocation parse_command_line(std::span<const std::unique_ptr<Command>> commands,
                              std::span<const char* const> arguments);

}  // namespace keener::cli
