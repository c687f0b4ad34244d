#include "cli/command_line.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "keener/session.h"

namespace keener::cli {
namespace {

/// CLI11's own conversion would read 010 as octal.
template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

void parse_value(const Flag& flag, const Flags::Parser& parse, const std::string& value) {
  try {
    if (value.empty()) throw UsageError("expected a value");
    parse(value);
  } catch (const UsageError& error) {
    throw UsageError(
        fmt::format("{} '{}': {}", flag.names.substr(flag.names.find("--")), value, error.what()));
  }
}

CLI::App& add_subcommand(CLI::App& program, const Command::Help& help) {
  const std::size_t space = help.name.find(' ');
  if (space == std::string::npos) return *program.add_subcommand(help.name, help.summary);
  const std::string group = help.name.substr(0, space);
  if (!help.group_summary.empty()) {
    program.add_subcommand(group, help.group_summary)
        ->require_subcommand(1)
        ->footer("Example:\n  keener " + help.example);
  }
  return *program.get_subcommand(group)->add_subcommand(help.name.substr(space + 1), help.summary);
}

/// The arguments after the program's name, from last to first, as CLI11 takes them.
std::vector<std::string> respelled(std::span<const std::unique_ptr<Command>> commands,
                                   std::span<const char* const> arguments) {
  if (arguments.size() < 2) return {};
  std::vector<std::string> words(arguments.begin() + 2, arguments.end());
  for (const std::unique_ptr<Command>& command : commands) {
    if (command->help().name == arguments[1]) command->respell(words);
  }
  std::ranges::reverse(words);
  words.emplace_back(arguments[1]);
  return words;
}

void declare_all(CLI::App& program, std::span<const std::unique_ptr<Command>> commands,
                 Invocation& invocation) {
  program.set_version_flag("--version", "keener " + version());
  program.require_subcommand(0, 1);
  program.footer("Example:\n  keener " + commands.front()->help().example);
  for (const std::unique_ptr<Command>& command : commands) {
    const Command::Help help = command->help();
    CLI::App& subcommand = add_subcommand(program, help);
    subcommand.footer("Example:\n  keener " + help.example);
    subcommand.callback([&] { invocation.command = command.get(); });
    Flags flags(subcommand);
    command->declare(flags);
    flags.toggle("--json", "Print one JSON document instead of text", invocation.json);
  }
}

Outline outline_of(const CLI::App& app) {
  Outline outline{app.get_name(), app.get_description()};
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_group().empty()) continue;
    const std::string value = option->get_items_expected_max() > 0 ? option->get_type_name() : "";
    for (const std::string& name : option->get_lnames()) {
      outline.flags.push_back({"--" + name, value, option->get_description()});
    }
    for (const std::string& name : option->get_snames()) {
      outline.flags.push_back({"-" + name, value, option->get_description()});
    }
  }
  for (const CLI::App* command : app.get_subcommands({})) {
    outline.commands.push_back(outline_of(*command));
  }
  return outline;
}

}  // namespace

void Flags::positional(const std::string& name, const std::string& help, std::string& target) {
  command_->add_option(name, target, help)->required()->type_name("");
}

void Flags::optional_positional(const std::string& name, const std::string& help,
                                std::string& target) {
  command_->add_option(name, target, help)->type_name("");
}

void Flags::toggle(const std::string& name, const std::string& help, bool& target) {
  command_->add_flag(name, target, help);
}

void Flags::text(const Flag& flag, std::string& target) {
  single(flag, [&target](const std::string& value) { target = value; });
}

void Flags::choice(const std::string& names, const std::vector<std::string>& choices,
                   const std::string& help, std::string& target) {
  single({names, CLI::detail::join(choices, "|"), help},
         [choices, &target](const std::string& value) {
           if (std::ranges::find(choices, value) == choices.end()) {
             throw UsageError("expected " + CLI::detail::join(choices, " or "));
           }
           target = value;
         });
}

void Flags::integer(const Flag& flag, int least, int& target) {
  single(flag, [least, &target](const std::string& value) {
    const std::optional<int> number = parse_number<int>(value);
    if (!number || *number < least) {
      throw UsageError(fmt::format("expected a whole number, {} or more", least));
    }
    target = *number;
  });
}

void Flags::positive_number(const Flag& flag, double& target) {
  single(flag, [&target](const std::string& value) {
    const std::optional<double> number = parse_number<double>(value);
    if (!number || !std::isfinite(*number) || *number <= 0) {
      throw UsageError("expected a number above 0, such as 2.5");
    }
    target = *number;
  });
}

void Flags::repeated(const Flag& flag, const Parser& parse_one) {
  const auto parse_all = [flag, parse_one](const std::vector<std::string>& values) {
    for (const std::string& value : values) parse_value(flag, parse_one, value);
  };
  command_->add_option_function<std::vector<std::string>>(flag.names, parse_all, flag.help)
      ->type_name(flag.value)
      ->allow_extra_args(false);
}

void Flags::list(const Flag& flag, std::vector<std::string>& target) {
  command_->add_option(flag.names, target, flag.help)->type_name(flag.value);
}

void Flags::single(const Flag& flag, const Parser& parse) {
  const auto parse_one = [flag, parse](const std::string& value) {
    parse_value(flag, parse, value);
  };
  command_->add_option_function<std::string>(flag.names, parse_one, flag.help)
      ->type_name(flag.value);
}

void Flags::forbid_together(const std::string& name, const std::string& other) {
  command_->get_option(name)->excludes(command_->get_option(other));
}

void Flags::group(const std::string& heading, const std::function<void()>& declare) {
  const std::string usual = command_->option_defaults()->get_group();
  command_->option_defaults()->group(heading);
  declare();
  command_->option_defaults()->group(usual);
}

void Flags::require_for_group(const std::string& heading, const std::string& name) {
  for (CLI::Option* option : command_->get_options()) {
    if (option->get_group() == heading) option->needs(command_->get_option(name));
  }
}

void Flags::hidden(const std::string& names, const std::function<void()>& on_given) {
  command_->add_option_function<std::string>(names, [on_given](const std::string&) { on_given(); })
      ->expected(0, 1)
      ->take_last()
      ->group("");
}

std::vector<std::string> take_command(std::vector<std::string>& arguments) {
  const auto dashes = std::ranges::find(arguments, "--");
  if (dashes == arguments.end()) return {};
  std::vector<std::string> command(dashes + 1, arguments.end());
  if (command.empty()) throw UsageError("expected a command after --");
  arguments.erase(dashes, arguments.end());
  return command;
}

Outline outline_of(std::span<const std::unique_ptr<Command>> commands) {
  Invocation unused;
  CLI::App program;
  declare_all(program, commands, unused);
  return outline_of(program);
}

Invocation parse_command_line(std::span<const std::unique_ptr<Command>> commands,
                              std::span<const char* const> arguments) {
  Invocation invocation;
  CLI::App program("Runs trained neural networks.", "keener");
  declare_all(program, commands, invocation);

  try {
    program.parse(respelled(commands, arguments));
  } catch (const CLI::CallForVersion& request) {
    return {.text = std::string(request.what()) + '\n'};
  } catch (const CLI::CallForHelp&) {
    return {.text = program.help()};
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  if (invocation.command == nullptr) throw UsageError("a command is required");
  return invocation;
}

}  // namespace keener::cli
