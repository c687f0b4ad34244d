// Where a bank is, and what to tell users when it cannot be used.
#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

namespace keener {

/// The remedy for any trouble with a bank.
inline constexpr std::string_view try_elsewhere =
    "name another folder with --bank or TUNE_BANK_PATH";

/// `given` unless it is empty; else TUNE_BANK_PATH, $XDG_CACHE_HOME/keener or ~/.cache/keener.
std::filesystem::path bank_folder(const std::filesystem::path& given);

/// The database in bank_folder(given).
std::filesystem::path bank_file(const std::filesystem::path& given);

/// Whether the file or its folder, which takes SQLite's side files, is there and is not to be
/// written. A mode that lets nobody write counts even for root.
bool is_read_only(const std::filesystem::path& file);

/// Runs `work`, and turns any failure into an Error with the file, the cause and the remedy. A fork
/// waits for it, so that the child inherits none of SQLite's mutexes locked.
void work_on_bank(const std::filesystem::path& file, const std::function<void()>& work);

}  // namespace keener
