// What a shell may put in place of a half-typed word.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cli/command_line.h"

namespace keener::cli {

/// The scripts' first argument. Users keep those scripts, so it must go on working.
inline constexpr std::string_view complete_flag = "--complete";

/// `words` follow the program's name, and the last is being typed. Each line has a candidate, and
/// may have a tab and a description. No line at all asks for the names of files.
std::string candidates_for(const Outline& program, std::span<const char* const> words);

}  // namespace keener::cli
