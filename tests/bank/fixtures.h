// Records, and a view of banks that does not go through the code under test.
#pragma once

#include <sqlite3.h>

#include <map>
#include <string>

#include "bank/bank.h"
#include "bank/stored_schedules.h"
#include "base/file.h"
#include "base/scratch.h"

namespace keener {

inline const Target test_target{"a chip", 2, 1};

inline Record record_of(const std::string& workload, int64_t tile_rows = 1) {
  return {test_target, workload, "direct tile_rows=" + std::to_string(tile_rows), 20, 10, true,
          0,           1000};
}

/// Whatever the bank holds for their workloads.
inline void overwrite(Bank& bank, std::span<const Record> records) {
  bank.merge(records, [](const Record& /*held*/) { return true; });
}

inline StoredSchedules stored_in(const std::filesystem::path& folder) {
  return read_stored_schedules(test_target, folder, {});
}

/// Another program's connection.
class Sql {
 public:
  explicit Sql(const std::filesystem::path& file) { sqlite3_open(file.c_str(), &database_); }
  Sql(const Sql&) = delete;
  Sql& operator=(const Sql&) = delete;
  ~Sql() { sqlite3_close(database_); }

  /// The first column of the last row, or the error.
  std::string operator()(const std::string& statements) const {
    std::string answer;
    const auto keep = [](void* text, int /*count*/, char** cells, char** /*names*/) {
      *static_cast<std::string*>(text) = cells[0];
      return 0;
    };
    const int code = sqlite3_exec(database_, statements.c_str(), keep, &answer, nullptr);
    return code == SQLITE_OK ? answer : sqlite3_errmsg(database_);
  }

 private:
  sqlite3* database_ = nullptr;
};

/// Each file's name, and a hash of its bytes.
inline std::map<std::string, std::size_t> files_in(const std::filesystem::path& folder) {
  std::map<std::string, std::size_t> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    files[entry.path().filename()] = std::hash<std::string>()(read_file(entry));
  }
  return files;
}

}  // namespace keener
