// The knowledge bank: what tuning has found, for all models.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "bank/bank_file.h"
#include "bank/record.h"

namespace keener {

struct MergeCounts {
  std::size_t added = 0;
  std::size_t replaced = 0;
  /// The bank's own record was at least as good.
  std::size_t kept = 0;
};

/// A bank that is open for writing. Any number of processes may share one. Errors name the file.
/// One thread at a time may call it, and a forked child must leave it alone.
class Bank {
 public:
  /// Opens the one in bank_folder(folder), and makes the folder and the bank if need be. Throws,
  /// and changes nothing, if the bank is damaged, read-only or from a later release.
  explicit Bank(const std::filesystem::path& folder);
  Bank(const Bank&) = delete;
  Bank& operator=(const Bank&) = delete;
  ~Bank();

  [[nodiscard]] std::vector<Record> records_for(const Target& target) const;

  // Each of these does all or nothing, even if the process is killed.

  /// Each takes the place of the record for its target and workload if it is the better: from a
  /// search that ended, else from one with a larger budget, else faster. One that the caller says
  /// `is_outdated` is replaced even by a worse.
  MergeCounts merge(std::span<const Record> records,
                    const std::function<bool(const Record&)>& is_outdated = {});
  /// Returns those that it erased.
  std::vector<Record> erase_if(const std::function<bool(const Record&)>& is_unwanted);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace keener
