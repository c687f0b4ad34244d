#include "bind/records.h"

#include <sys/stat.h>

#include <array>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/file.h"
#include "base/words.h"

namespace keener::bind {
namespace {

constexpr int record_version = 1;

std::filesystem::path state_folder() {
  const auto folder_in = [](const char* variable) {
    const char* value = std::getenv(variable);
    return std::filesystem::path(value != nullptr && *value == '/' ? value : "");
  };
  if (const auto state = folder_in("XDG_STATE_HOME"); !state.empty()) return state;
  const std::filesystem::path home = folder_in("HOME");
  return home.empty() ? home : home / ".local/state";
}

/// A pid and its start name one process only within these. Machines may share a home folder.
std::string boot_and_namespace() {
  struct stat space{};
  stat("/proc/self/ns/pid", &space);
  return fmt::format("{}-{}", trimmed(text_if_any("/proc/sys/kernel/random/boot_id")),
                     space.st_ino);
}

std::string encode_record(const Record& record) {
  nlohmann::json threads = nlohmann::json::object();
  for (const auto& [thread, mask] : record.threads) threads[std::to_string(thread)] = mask.text();
  std::vector<std::string> given;
  for (const CpuSet& mask : record.given) given.push_back(mask.text());
  const nlohmann::json document{{"version", record_version},
                                {"since", record.since},
                                {"before", record.before.text()},
                                {"threads", threads},
                                {"given", given}};
  return document.dump() + '\n';
}

CpuSet decode_mask(const nlohmann::json& list) {
  const CpuSet mask = CpuSet::parse(list.get<std::string>()).value_or(CpuSet());
  if (mask.empty()) fail(ErrorKind::invalid_input, "it is damaged; delete it");
  return mask;
}

Record decode_record(ProcessId process, const std::string& text) try {
  const nlohmann::json document = nlohmann::json::parse(text);
  if (const int version = document.at("version"); version != record_version) {
    fail(ErrorKind::unsupported, "it has version {}, and this Keener reads only {}; upgrade Keener",
         version, record_version);
  }
  Record record{process, document.at("since"), decode_mask(document.at("before"))};
  for (const auto& thread : document.at("threads").items()) {
    record.threads[id_number(thread.key()).value_or(0)] = decode_mask(thread.value());
  }
  for (const nlohmann::json& mask : document.at("given")) record.given.insert(decode_mask(mask));
  return record;
} catch (const nlohmann::json::exception&) {
  fail(ErrorKind::invalid_input, "it is damaged; delete it");
}

}  // namespace

CpuSet Record::original(pid_t thread, const CpuSet& mask) const {
  if (!given.contains(mask)) return mask;
  const auto known = threads.find(thread);
  return known == threads.end() ? before : known->second;
}

Records::Records() : folder_(state_folder()) {
  if (!folder_.empty()) folder_ /= "keener/bind/" + boot_and_namespace();
}

std::filesystem::path Records::file_of(ProcessId process) const {
  if (folder_.empty()) return {};
  return folder_ / fmt::format("{}-{}.json", process.pid, process.started);
}

bool Records::has(ProcessId process) const {
  std::error_code ignored;
  return std::filesystem::exists(file_of(process), ignored);
}

std::optional<Record> Records::read(ProcessId process) const {
  if (!has(process)) return std::nullopt;
  const std::filesystem::path file = file_of(process);
  const std::string text = read_file(file);
  return with_context([&] { return fmt::format("the record '{}'", file.string()); },
                      [&] { return decode_record(process, text); });
}

std::optional<Record> Records::find(const Process& process, const ProcessTable& table) const {
  if (std::optional<Record> own = read(process.id)) return own;
  auto ancestor = table.find(process.parent);
  // The table is not read in one instant, so its parents could form a ring.
  for (std::size_t depth = 0; ancestor != table.end() && depth < table.size(); ++depth) {
    if (const std::optional<Record> above = read(ancestor->second.id)) {
      if (process.id.started < above->since) break;
      return Record{process.id, above->since, above->before, {}, above->given};
    }
    ancestor = table.find(ancestor->second.parent);
  }
  return std::nullopt;
}

std::vector<ProcessId> Records::processes() const {
  std::vector<ProcessId> recorded;
  for (const std::filesystem::path& file : entries_if_any(folder_)) {
    const auto numbers = whole_numbers(file.stem().native(), "-", /*least=*/0);
    if (file.extension() == ".json" && numbers && numbers->size() == 2) {
      recorded.push_back({static_cast<pid_t>(numbers->front()), numbers->back()});
    }
  }
  return recorded;
}

void Records::note(const Process& process, const ProcessTable& table, const Masks& masks,
                   const CpuSet& cpus) const {
  if (folder_.empty()) fail(ErrorKind::file, "neither XDG_STATE_HOME nor HOME names a folder");
  const Record earlier = find(process, table).value_or(Record{process.id, clock_ticks()});
  Record record{process.id, earlier.since, earlier.before, {}, earlier.given};
  for (const auto& [thread, mask] : masks) {
    record.threads[thread] = earlier.original(thread, mask);
    if (thread == process.id.pid || record.before.empty()) record.before = record.threads[thread];
  }
  record.given.insert(cpus);

  make_folder(folder_);
  const std::string text = encode_record(record);
  write_file(file_of(process.id), std::array{std::string_view(text)});
}

void Records::erase(ProcessId process) const {
  std::error_code ignored;
  std::filesystem::remove(file_of(process), ignored);
}

void Records::prune() const {
  for (const ProcessId process : processes()) {
    if (!ProcFiles().is_running(process)) erase(process);
  }
}

}  // namespace keener::bind
