#include "net/store.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <ranges>
#include <system_error>

#include "base/environment.h"
#include "base/in_file.h"
#include "net/certificate.h"
#include "net/pem.h"
#include "net/socket.h"

namespace keener::net {
namespace {

namespace fs = std::filesystem;

// One file holds all three parts, so that one rename replaces them together.
constexpr std::string_view file_name = "identity.pem";
constexpr std::string_view heading = "Keener identity, format ";
constexpr int format_version = 1;

constexpr std::string_view subfolder_of(Role role) {
  return role == Role::host ? "host" : "device";
}

[[noreturn]] void fail_to_write(const fs::path& path, int code = errno) {
  fail(ErrorKind::file, "cannot write '{}': {}", path.string(),
       std::generic_category().message(code));
}

/// Also if it cannot be told, so that reading it gives the reason.
bool may_exist(const fs::path& path) {
  std::error_code ignored;
  return fs::symlink_status(path, ignored).type() != fs::file_type::not_found;
}

/// Files and folders that only their owner may use. They are removed again unless they are kept.
class Draft {
 public:
  Draft() = default;
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    for (const fs::path& path : std::views::reverse(made_)) std::remove(path.c_str());
  }

  /// With its parents. One that exists stays as it is.
  void add_folder(const fs::path& folder) {
    if (folder.empty() || may_exist(folder)) return;
    add_folder(folder.parent_path());
    if (mkdir(folder.c_str(), S_IRWXU) == 0) {
      made_.push_back(folder);
    } else if (errno != EEXIST) {
      fail_to_write(folder);
    }
  }

  /// Returns a hidden file in `folder`, which is on the disk.
  fs::path add_file(const fs::path& folder, const Identity& identity) {
    add_folder(folder);
    std::string name = folder / ".identity-XXXXXX";
    const Descriptor file(mkostemp(name.data(), O_CLOEXEC));
    if (!file) fail_to_write(folder);
    made_.emplace_back(name);
    const std::string text = fmt::format("{}{}\n{}{}{}", heading, format_version, identity.key,
                                         identity.chain, identity.authorities);
    const ssize_t written = write(file.get(), text.data(), text.size());
    if (written < 0) fail_to_write(folder);
    if (written < std::ssize(text)) fail_to_write(folder, ENOSPC);
    if (fsync(file.get()) != 0) fail_to_write(folder);
    return name;
  }

  /// Gives a file from `add_file` its name.
  fs::path reveal(const fs::path& hidden) {
    fs::path file = hidden.parent_path() / file_name;
    if (std::rename(hidden.c_str(), file.c_str()) != 0) fail_to_write(file);
    made_.push_back(file);
    return file;
  }

  void keep() { made_.clear(); }

 private:
  std::vector<fs::path> made_;
};

void check_version(std::string_view text) {
  const std::size_t start = text.find(heading);
  int version = 0;
  if (start != std::string_view::npos) {
    text.remove_prefix(start + heading.size());
    std::from_chars(text.data(), text.data() + text.size(), version);
  }
  if (version < 1) {
    fail(ErrorKind::invalid_input,
         "Keener did not write it; bring your own files in with 'keener certs import'");
  }
  if (version > format_version) {
    fail(ErrorKind::unsupported, "it has format {}, and this release reads {}; upgrade Keener",
         version, format_version);
  }
}

Identity parse_identity(std::string_view text) {
  check_version(text);
  Identity identity{.key = to_pem(*read_key(text))};
  for (const Certificate& certificate : read_certificates(text)) {
    const bool is_authority = !identity.chain.empty() && is_root(*certificate);
    (is_authority ? identity.authorities : identity.chain) += to_pem(*certificate);
  }
  if (identity.authorities.empty()) fail(ErrorKind::invalid_input, "its CA is missing");
  return identity;
}

}  // namespace

fs::path certs_folder(const fs::path& chosen) {
  if (!chosen.empty()) return chosen;
  // The XDG specification says to ignore a relative path.
  const char* config = std::getenv("XDG_CONFIG_HOME");
  if (config != nullptr && *config == '/') return fs::path(config) / "keener/certs";
  const char* home = environment_variable("HOME");
  if (home != nullptr) return fs::path(home) / ".config/keener/certs";
  fail(ErrorKind::file, "neither XDG_CONFIG_HOME nor HOME is set; name a folder with --certs");
}

fs::path save_identity(const fs::path& folder, const Identity& identity) {
  Draft draft;
  fs::path file = draft.reveal(draft.add_file(folder, identity));
  draft.keep();
  return file;
}

void save_pair(const fs::path& folder, const IdentityPair& pair) {
  const fs::path host = folder / subfolder_of(Role::host);
  const fs::path device = folder / subfolder_of(Role::device);
  for (const fs::path& place : {folder, host, device}) {
    std::error_code ignored;
    if (!fs::exists(place / file_name, ignored)) continue;
    fail(ErrorKind::file, "'{}' holds a key already; remove it, or choose another folder",
         (place / file_name).string());
  }
  Draft draft;
  for (const fs::path& hidden :
       {draft.add_file(host, pair.host), draft.add_file(device, pair.device)}) {
    draft.reveal(hidden);
  }
  draft.keep();
}

Identity load_identity(const fs::path& folder, Role role) {
  fs::path file = folder / file_name;
  if (!may_exist(file)) file = folder / subfolder_of(role) / file_name;
  if (!may_exist(file)) {
    fail(ErrorKind::file,
         "there is no certificate for the {} in '{}'; name another folder with --certs, or run "
         "'keener certs create' or 'keener certs import'",
         subfolder_of(role), folder.string());
  }
  const std::string text = read_pem_file(file);
  return in_file(file, [&] {
    Identity identity = parse_identity(text);
    check_identity(identity, role);
    return identity;
  });
}

}  // namespace keener::net
