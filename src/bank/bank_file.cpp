#include "bank/bank_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "bank/sqlite.h"
#include "base/environment.h"
#include "base/error.h"
#include "base/file.h"
#include "base/mutex.h"

namespace keener {
namespace {

namespace fs = std::filesystem;

bool forbids_writing(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return false;
  return (status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0 ||
         faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0;
}

std::string explanation(const sqlite::Failure& failure) {
  using enum sqlite::Failure::Cause;
  switch (failure.cause()) {
    case busy: return "another process keeps it locked; try again when that has finished";
    case read_only:
      return fmt::format("it or its folder is read-only; make both writable, or {}", try_elsewhere);
    case not_a_database:
      return fmt::format("it is damaged, or is not a bank; move it away, or {}", try_elsewhere);
    case damaged:
      return fmt::format("it is damaged ({}); move it away to start a new one, or {}",
                         failure.what(), try_elsewhere);
    case full: return fmt::format("the disk is full; make room, or {}", try_elsewhere);
    case other: break;
  }
  return fmt::format("{}; check its disk and permissions, or {}", failure.what(), try_elsewhere);
}

}  // namespace

fs::path bank_folder(const fs::path& given) {
  if (!given.empty()) return given;
  if (const char* named = environment_variable("TUNE_BANK_PATH")) {
    return named;
  }
  if (fs::path cache = cache_folder(); !cache.empty()) return cache;
  fail(ErrorKind::file,
       "the bank has no folder, because HOME is not set; name one with --bank or TUNE_BANK_PATH");
}

fs::path bank_file(const fs::path& given) { return bank_folder(given) / "bank.sqlite"; }

bool is_read_only(const fs::path& file) {
  return forbids_writing(file) || forbids_writing(file.parent_path());
}

void work_on_bank(const fs::path& file, const std::function<void()>& work) {
  Mutex any;
  const std::scoped_lock no_fork(any);
  with_context([&] { return fmt::format("cannot use the bank '{}'", file.string()); },
               [&] {
                 try {
                   work();
                 } catch (const sqlite::Failure& failure) {
                   throw Error(ErrorKind::file, explanation(failure));
                 } catch (const fs::filesystem_error& error) {
                   fail(ErrorKind::file, "{}; {}", error.code().message(), try_elsewhere);
                 }
               });
}

}  // namespace keener
