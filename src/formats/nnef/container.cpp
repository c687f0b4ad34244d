#include "formats/nnef/container.h"

#include <array>
#include <fstream>

#include "base/error.h"
#include "base/words.h"
#include "formats/nnef/archive.h"
#include "formats/nnef/language/lexer.h"
#include "formats/source_log.h"

namespace keener::nnef {
namespace {

namespace fs = std::filesystem;

class FilesInMemory : public Container {
 public:
  FilesInMemory(Files files, fs::path name) : files_(std::move(files)), name_(std::move(name)) {
    for (const auto& [path, contents] : files_) spellings_.emplace(lower_case(path), path);
  }

  std::optional<Member> find(const std::string& name) override {
    const auto spelling = spellings_.find(lower_case(name));
    if (spelling == spellings_.end()) return std::nullopt;
    const auto& [path, contents] = *files_.find(files_.contains(name) ? name : spelling->second);
    return Member{name_ / path, *contents, contents};
  }

 private:
  Files files_;
  fs::path name_;
  std::map<std::string, std::string> spellings_;
};

/// It opens only what lies under the folder, or beside the file that the graph really is. The
/// second serves Hugging Face's cache, where all are links into one store.
class Folder : public Container {
 public:
  explicit Folder(const fs::path& graph)
      : graph_(graph),
        root_(graph.parent_path()),
        homes_{real_path(root_ / "."), real_path(graph).parent_path()} {}

  std::optional<Member> find(const std::string& name) override {
    const std::optional<fs::path> path = name == graph_file ? graph_ : spelled(name);
    if (!path) return std::nullopt;
    const fs::path real = real_path(*path);
    if (!is_under(real, homes_[0]) && !is_under(real, homes_[1])) {
      fail(ErrorKind::invalid_model, "'{}' is a link that leads out of the model", path->string());
    }
    SourceLog::note(*path);
    auto mapping = std::make_shared<const MappedFile>(*path);
    // A process may have only so many mappings, and a model thousands of small files.
    constexpr std::size_t least_mapped = 1 << 16;
    if (mapping->bytes().size() >= least_mapped) return {{*path, mapping->bytes(), {}, mapping}};
    auto text = std::make_shared<const std::string>(mapping->bytes());
    return {{*path, *text, text}};
  }

 private:
  /// A folder's entries, by their names in lower case.
  using Listing = std::map<std::string, fs::path>;

  static fs::path real_path(const fs::path& path) {
    std::error_code problem;
    fs::path real = fs::canonical(path, problem);
    if (problem) fail(ErrorKind::file, "cannot read '{}': {}", path.string(), problem.message());
    return real;
  }

  const Listing& listing_of(const fs::path& folder) {
    const auto [known, is_new] = listings_.try_emplace(folder);
    if (!is_new) return known->second;
    std::error_code unreadable;
    for (fs::directory_iterator next(folder / ".", unreadable), end; next != end;
         next.increment(unreadable)) {
      const fs::path entry = next->path().filename();
      known->second.emplace(lower_case(entry.string()), entry);
    }
    return known->second;
  }

  std::optional<fs::path> spelled(const fs::path& name) {
    fs::path path = root_;
    for (const fs::path& part : name) {
      std::error_code missing;
      if (fs::exists(fs::symlink_status(path / part, missing))) {
        path /= part;
        continue;
      }
      const Listing& listing = listing_of(path);
      const auto entry = listing.find(lower_case(part.string()));
      if (entry == listing.end()) return std::nullopt;
      path /= entry->second;
    }
    return path;
  }

  fs::path graph_;
  fs::path root_;
  std::array<fs::path, 2> homes_;
  std::map<fs::path, Listing> listings_;
};

/// Empty for what is not a regular file.
std::string start_of_file(const fs::path& path) {
  std::error_code unreadable;
  if (!fs::is_regular_file(path, unreadable)) return {};
  // Enough for a licence in comments.
  std::string start(std::size_t{1} << 14, '\0');
  start.resize(
      std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start)).gcount());
  return start;
}

bool starts_like_a_graph(std::string_view text) {
  constexpr std::string_view keyword = "version";
  text = without_leading_blanks(without_byte_order_mark(text));
  if (!text.starts_with(keyword)) return false;
  // Git LFS pointers start with that word too.
  return without_leading_blanks(text.substr(keyword.size())).find_first_of("0123456789") == 0;
}

}  // namespace

bool is_model(const fs::path& path) {
  std::error_code unreadable;
  if (fs::is_directory(path, unreadable)) return fs::exists(path / graph_file, unreadable);
  if (path.extension() == ".onnx") return false;
  const std::string start = start_of_file(path);
  return path.extension() == ".nnef" || is_archive(start) || starts_like_a_graph(start);
}

std::unique_ptr<Container> open_container(const fs::path& path) {
  std::error_code unreadable;
  if (fs::is_directory(path, unreadable)) return std::make_unique<Folder>(path / graph_file);
  if (is_archive(start_of_file(path))) return container_of(unpack(path), path);
  return std::make_unique<Folder>(path);
}

std::unique_ptr<Container> container_of(Files files, fs::path name) {
  return std::make_unique<FilesInMemory>(std::move(files), std::move(name));
}

std::optional<std::string> path_within(std::string_view name) {
  std::string path;
  for (const std::string_view part : split(name, "/\\")) {
    if (part == "..") return std::nullopt;
    if (!part.empty() && part != ".") path.append(path.empty() ? "" : "/").append(part);
  }
  return path;
}

}  // namespace keener::nnef
