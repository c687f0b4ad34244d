#include "cli/completion/candidates.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/words.h"

namespace keener::cli {
namespace {

const Flag* find_flag(const Outline& command, std::string_view name) {
  const auto flag = std::ranges::find(command.flags, name, &Flag::names);
  return flag != command.flags.end() && !flag->value.empty() ? &*flag : nullptr;
}

/// A placeholder such as FILE has capitals, and so offers nothing.
std::string values_of(const Flag& flag, std::string_view start, std::string_view prefix = "") {
  std::string lines;
  for (const std::string_view form : split(flag.value, "|")) {
    const std::string_view word = form.substr(0, form.find('['));
    if (!word.empty() && word == lower_case(word) && word.starts_with(start)) {
      lines += fmt::format("{}{}\n", prefix, word);
    }
  }
  return lines;
}

std::string names_in(const Outline& command, std::string_view start) {
  std::string lines;
  const auto offer = [&](const std::string& name, const std::string& description) {
    if (name.starts_with(start)) lines += fmt::format("{}\t{}\n", name, description);
  };
  for (const Outline& inner : command.commands) offer(inner.name, inner.summary);
  if (!start.starts_with('-')) return lines;
  for (const Flag& flag : command.flags) offer(flag.names, flag.help);
  return lines;
}

}  // namespace

std::string candidates_for(const Outline& program, std::span<const char* const> words) {
  std::vector<std::string_view> typed(words.begin(), words.end());
  // Bash makes three words of --flag=value.
  if (typed.empty() || typed.back() == "=") typed.emplace_back();
  std::erase(typed, "=");
  const std::string_view last = typed.back();
  typed.pop_back();

  const Outline* command = &program;
  for (const std::string_view word : typed) {
    if (word == "--") return "";
    const auto inner = std::ranges::find(command->commands, word, &Outline::name);
    if (inner != command->commands.end()) command = &*inner;
  }
  if (const Flag* flag = typed.empty() ? nullptr : find_flag(*command, typed.back())) {
    return values_of(*flag, last);
  }
  const std::size_t equals = last.find('=');
  if (equals == std::string_view::npos) return names_in(*command, last);
  const Flag* flag = find_flag(*command, last.substr(0, equals));
  return flag != nullptr ? values_of(*flag, last.substr(equals + 1), last.substr(0, equals + 1))
                         : "";
}

}  // namespace keener::cli
