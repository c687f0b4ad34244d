#include "bank/upkeep.h"

#include <algorithm>
#include <chrono>

#include "bank/record_json.h"
#include "bank/snapshot.h"
#include "bank/tuned_model.h"
#include "base/error.h"
#include "base/file.h"
#include "formats/model_file.h"

namespace keener {
namespace {

namespace fs = std::filesystem;

enum class SourceKind { bank, model, json };

SourceKind kind_of(const fs::path& file) {
  const MappedFile mapped(file);
  if (mapped.bytes().starts_with("SQLite format 3")) return SourceKind::bank;
  return looks_like_a_model(mapped.bytes()) ? SourceKind::model : SourceKind::json;
}

std::vector<Record> read_source(const fs::path& source) {
  std::error_code unreadable;
  if (fs::is_directory(source, unreadable)) {
    const fs::path file = bank_file(source);
    if (!fs::exists(file, unreadable) && !unreadable) {
      fail(ErrorKind::file, "the folder has no {}", file.filename().string());
    }
    return read_records(file, patience_of_upkeep);
  }
  const SourceKind kind = kind_of(source);
  if (kind == SourceKind::bank) return read_records(source, patience_of_upkeep);
  if (kind == SourceKind::json) return records_from_json(MappedFile(source).bytes());

  const Metadata metadata = read_metadata(source);
  if (!metadata.properties.contains(std::string(schedules_format))) {
    fail(ErrorKind::invalid_input, "the model carries no schedules; `keener tune -o` adds them");
  }
  return records_in(metadata);
}

/// Whether `path` is, or would be, the database or one of SQLite's files beside it.
bool belongs_to_bank(const fs::path& path, const fs::path& bank) {
  const std::string place = without_links(path);
  const std::string database = without_links(bank);
  return !place.empty() &&
         (place == database || place == database + "-wal" || place == database + "-shm");
}

int64_t seconds_since_1970(std::chrono::system_clock::time_point time) {
  return std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
}

}  // namespace

std::vector<Record> all_records(const fs::path& folder) {
  return read_records(bank_file(folder), patience_of_upkeep);
}

std::vector<TargetSummary> summarise(std::span<const Record> records) {
  std::vector<TargetSummary> summaries;
  for (const Record& record : records) {
    if (summaries.empty() || summaries.back().target != record.target) {
      summaries.push_back({.target = record.target, .last_measured_at = record.measured_at});
    }
    TargetSummary& summary = summaries.back();
    ++summary.records;
    if (record.tuned_microseconds < record.untuned_microseconds) ++summary.improved;
    if (!record.is_final) ++summary.unfinished;
    summary.last_measured_at = std::max(summary.last_measured_at, record.measured_at);
  }
  return summaries;
}

std::size_t export_bank(const fs::path& folder, const fs::path& output) {
  if (belongs_to_bank(output, bank_file(folder))) {
    fail(ErrorKind::invalid_input, "cannot write '{}': it is the bank itself; name another file",
         output.string());
  }
  const std::vector<Record> records = all_records(folder);
  write_file(output, {{records_to_json(records)}});
  return records.size();
}

MergeCounts merge_into_bank(const fs::path& folder, std::span<const fs::path> sources) {
  std::vector<Record> records;
  for (const fs::path& source : sources) {
    const auto describe = [&] { return fmt::format("cannot merge '{}'", source.string()); };
    std::ranges::move(with_context(describe, [&] { return read_source(source); }),
                      std::back_inserter(records));
  }
  return Bank(folder).merge(records);
}

std::vector<Record> prune_bank(const fs::path& folder, const Pruning& pruning) {
  const int64_t now = seconds_since_1970(std::chrono::system_clock::now());
  const auto is_unwanted = [&](const Record& record) {
    constexpr int64_t day = std::chrono::seconds(std::chrono::days(1)).count();
    const std::vector<std::string>& kept = pruning.kept_fingerprints;
    return record.target.kernel_version < present_kernel_version ||
           (!kept.empty() && std::ranges::count(kept, record.target.fingerprint) == 0) ||
           (pruning.older_than_days && record.measured_at < now - *pruning.older_than_days * day);
  };
  std::vector<Record> unwanted = read_records(bank_file(folder), patience_of_upkeep, is_unwanted);
  if (pruning.dry_run || unwanted.empty()) return unwanted;
  return Bank(folder).erase_if(is_unwanted);
}

}  // namespace keener
