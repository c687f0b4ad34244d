#include "convert/model_folder.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <set>

#include "base/error.h"
#include "formats/nnef/reader.h"
#include "formats/staging.h"

namespace keener::converter {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_on_folder(const fs::path& folder, const std::string& reason) {
  fail(ErrorKind::file, "cannot write '{}': {}", folder.string(), reason);
}

std::set<fs::path> files_of_model(const fs::path& folder) {
  if (!nnef::is_model(folder)) return {};
  try {
    const auto files = nnef::read(*nnef::open_container(folder), {}, Weights::optional).files;
    return {files.begin(), files.end()};
  } catch (const Error&) {
    fail_on_folder(folder, "the model in it does not load; remove it, or name another folder");
  }
}

}  // namespace

void check_replaceable(const fs::path& folder) try {
  if (!fs::exists(folder)) return;
  if (!fs::is_directory(folder)) fail_on_folder(folder, "it is a file, and not a folder");
  const std::set<fs::path> own = files_of_model(folder);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if ((entry.is_directory() && !entry.is_symlink()) || own.contains(entry.path())) continue;
    fail_on_folder(folder, fmt::format("that would lose '{}'; move it, or name another folder",
                                       entry.path().string()));
  }
} catch (const fs::filesystem_error& error) {
  fail_on_folder(folder, error.code().message());
}

void replace_in_two_steps(const fs::path& fresh, const fs::path& target, const Rename& rename) {
  if (!fs::exists(target)) return rename(fresh, target);
  const fs::path old = fresh.string() + ".old";
  rename(target, old);
  try {
    rename(fresh, target);
  } catch (const fs::filesystem_error& error) {
    try {
      rename(old, target);
    } catch (const fs::filesystem_error&) {
      fail_on_folder(target, fmt::format("{}; the model that was there is now in '{}'",
                                         error.code().message(), old.string()));
    }
    throw;
  }
  std::error_code ignored;
  fs::remove_all(old, ignored);
}

void write_folder(const nnef::Files& files, const fs::path& folder) try {
  const fs::path target = (fs::weakly_canonical(fs::absolute(folder)) / "").parent_path();
  const Staging staging{target.parent_path() / fmt::format(".keener-{}.partial.nnef", gettid())};
  fs::create_directory(staging.path());
  for (const auto& [name, contents] : files) write_file(staging.path() / name, {{*contents}});
  check_replaceable(folder);
  if (renameat2(AT_FDCWD, staging.path().c_str(), AT_FDCWD, target.c_str(), RENAME_EXCHANGE) == 0) {
    return;
  }
  // There is nothing to exchange with, or the file system cannot.
  replace_in_two_steps(staging.path(), target,
                       [](const fs::path& from, const fs::path& to) { fs::rename(from, to); });
} catch (const fs::filesystem_error& error) {
  fail_on_folder(folder, error.code().message());
}

}  // namespace keener::converter
