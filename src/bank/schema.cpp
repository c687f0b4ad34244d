#include "bank/schema.h"

#include "bank/bank_file.h"
#include "bank/record_fields.h"
#include "base/error.h"

namespace keener {
namespace {

/// "Keen" in ASCII.
constexpr int64_t application_id = 0x4b65656e;
constexpr int64_t schema_version = 1;

/// Without a rowid, a target's records lie together, and reading them touches no others.
constexpr std::string_view table = R"(CREATE TABLE records (
  fingerprint TEXT NOT NULL,
  threads INTEGER NOT NULL,
  kernel_version INTEGER NOT NULL,
  workload TEXT NOT NULL,
  schedule TEXT NOT NULL,
  untuned_us REAL NOT NULL,
  tuned_us REAL NOT NULL,
  is_final INTEGER NOT NULL,
  budget_seconds REAL NOT NULL,
  measured_at INTEGER NOT NULL,
  PRIMARY KEY (fingerprint, threads, kernel_version, workload)
) WITHOUT ROWID)";

std::string columns() {
  std::string list;
  const Record any;
  for_each_field(any, [&](const char* name, const auto& /*field*/) {
    (list += list.empty() ? "" : ", ") += name;
  });
  return list;
}

std::string select_all() { return fmt::format("SELECT {} FROM records", columns()); }

std::string where_key() { return fmt::format("{} AND workload = ?", where_target); }

sqlite::Statement& with_key(sqlite::Statement& statement, const Record& key) {
  const Target& target = key.target;
  return statement.with(target.fingerprint, target.threads, target.kernel_version, key.workload);
}

std::vector<Record> collect(sqlite::Statement& rows, const RecordFilter& filter = {}) {
  std::vector<Record> records;
  Record record;
  while (rows.step()) {
    int column = 0;
    for_each_field(record, [&]<typename Field>(const char* /*name*/, Field& field) {
      if constexpr (std::same_as<Field, std::string>) {
        field = rows.text(column);
      } else if constexpr (std::same_as<Field, double>) {
        field = storable(rows.real(column));
      } else {
        field = static_cast<Field>(rows.integer(column));
      }
      ++column;
    });
    if (!filter || filter(record)) records.push_back(record);
  }
  return records;
}

}  // namespace

bool has_schema(sqlite::Database& database) {
  const int64_t owner = database.only_row("PRAGMA application_id").integer(0);
  const int64_t version = database.only_row("PRAGMA user_version").integer(0);
  if (owner == application_id && version > schema_version) {
    fail(ErrorKind::unsupported,
         "a later release wrote it, in version {} of the format, and this one knows up to {}; "
         "upgrade Keener, or {}",
         version, schema_version, try_elsewhere);
  }
  if (owner == application_id && version == schema_version) return true;
  if (owner == 0 && version == 0 &&
      database.only_row("SELECT count(*) FROM sqlite_schema").integer(0) == 0) {
    return false;
  }
  fail(ErrorKind::file, "it is another program's SQLite database; move it away, or {}",
       try_elsewhere);
}

void create_schema(sqlite::Database& database) {
  database.execute(fmt::format("{}; PRAGMA application_id = {}; PRAGMA user_version = {}", table,
                               application_id, schema_version));
}

void check_integrity(sqlite::Database& database) {
  if (database.only_row("PRAGMA integrity_check(1)").text(0) != "ok") {
    throw sqlite::Failure(sqlite::Failure::Cause::damaged, "it fails SQLite's integrity check");
  }
  // Its statements compile only if the table is as it should be.
  const RecordTable table(database);
}

std::vector<Record> select_records(sqlite::Database& database, const RecordFilter& filter) {
  sqlite::Statement rows = database.prepare(select_all() + " ORDER BY 1, 2, 3, 4");
  return collect(rows, filter);
}

std::vector<Record> select_records(sqlite::Database& database, const Target& target) {
  sqlite::Statement rows =
      database.prepare(fmt::format("{}{} ORDER BY workload", select_all(), where_target));
  return collect(rows.with(target.fingerprint, target.threads, target.kernel_version));
}

RecordTable::RecordTable(sqlite::Database& database)
    : find_(database.prepare(select_all() + where_key())),
      store_(database.prepare(fmt::format(
          "REPLACE INTO records ({}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", columns()))),
      erase_(database.prepare("DELETE FROM records" + where_key())) {}

std::optional<Record> RecordTable::find(const Record& key) {
  std::vector<Record> found = collect(with_key(find_, key));
  if (found.empty()) return std::nullopt;
  return std::move(found.front());
}

void RecordTable::store(const Record& record) {
  store_.with();
  for_each_field(record,
                 [&](const char* /*name*/, const auto& field) { store_.bind(storable(field)); });
  store_.step();
}

void RecordTable::erase(const Record& key) { with_key(erase_, key).step(); }

}  // namespace keener
