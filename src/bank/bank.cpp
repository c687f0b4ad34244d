#include "bank/bank.h"

#include "bank/snapshot.h"
#include "base/mutex.h"

namespace keener {
namespace {

namespace fs = std::filesystem;
using sqlite::Database;
using sqlite::Failure;

Database open_to_write(const fs::path& file) {
  if (is_read_only(file)) throw Failure(Failure::Cause::read_only, "read-only");
  fs::create_directories(file.parent_path());
  Database database(file, Database::Access::write, patience_of_upkeep);
  // A row that is longer than a quarter of a page spills onto a page of its own, and a chain's
  // workload takes a kilobyte or two. Changing to WAL turns a read into a write, for which SQLite
  // does not wait.
  sqlite::retry_while_busy(patience_of_upkeep, [&] {
    database.execute("PRAGMA page_size = 16384; PRAGMA journal_mode = WAL");
  });
  // Saves do not wait for the disk. They outlive the process; a power cut may undo the last ones.
  database.execute("PRAGMA synchronous = NORMAL");
  database.transact([&] {
    if (!has_schema(database)) create_schema(database);
  });
  return database;
}

bool is_better(const Record& offered, const Record& held) {
  if (offered.is_final != held.is_final) return offered.is_final;
  if (!offered.is_final && offered.budget_seconds != held.budget_seconds) {
    return offered.budget_seconds > held.budget_seconds;
  }
  return offered.tuned_microseconds < held.tuned_microseconds;
}

}  // namespace

struct Bank::State {
  fs::path file;
  std::optional<Database> database;

  void change(const std::function<void(RecordTable&)>& work) {
    work_on_bank(file, [&] {
      database->transact([&] {
        // A later release may have upgraded it since it was opened.
        has_schema(*database);
        RecordTable table(*database);
        work(table);
      });
    });
  }
};

Bank::Bank(const fs::path& folder) : state_(std::make_unique<State>()) {
  const fs::path& file = state_->file = bank_file(folder);
  // Merely opening and closing a database as its writer can change it, so look as a reader first.
  read_snapshot(file, patience_of_upkeep, check_integrity);
  work_on_bank(file, [&] { state_->database = open_to_write(file); });
}

Bank::~Bank() {
  Mutex any;
  const std::scoped_lock no_fork(any);
  state_.reset();
}

std::vector<Record> Bank::records_for(const Target& target) const {
  std::vector<Record> records;
  work_on_bank(state_->file, [&] { records = select_records(*state_->database, target); });
  return records;
}

MergeCounts Bank::merge(std::span<const Record> records,
                        const std::function<bool(const Record&)>& is_outdated) {
  MergeCounts counts;
  state_->change([&](RecordTable& table) {
    for (const Record& record : records) {
      const std::optional<Record> held = table.find(record);
      if (held && !is_better(record, *held) && !(is_outdated && is_outdated(*held))) {
        ++counts.kept;
        continue;
      }
      table.store(record);
      ++(held ? counts.replaced : counts.added);
    }
  });
  return counts;
}

std::vector<Record> Bank::erase_if(const std::function<bool(const Record&)>& is_unwanted) {
  std::vector<Record> erased;
  state_->change([&](RecordTable& table) {
    erased = select_records(*state_->database, is_unwanted);
    for (const Record& record : erased) table.erase(record);
  });
  if (erased.empty()) return erased;
  work_on_bank(state_->file, [&] {
    try {
      state_->database->execute("VACUUM");
    } catch (const Failure&) {  // NOLINT(bugprone-empty-catch)
      // The records are gone all the same, and later ones will take their space.
    }
  });
  return erased;
}

}  // namespace keener
