// Where devices' metrics come from. Each says what it cannot give, and why; none guesses.
#pragma once

#include <filesystem>
#include <memory>
#include <set>

#include "profile/recording.h"

namespace keener::profile {

class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  /// The least that it allows between two readings, in nanoseconds.
  [[nodiscard]] virtual int64_t period() const = 0;
  /// The first call only starts it. The last may come early.
  virtual void read(int64_t now, Readings& readings) = 0;
};

/// Which devices the user wants.
class Targets {
 public:
  /// Each is a source such as "nvml", a device such as "nvml:0", or a PCI address as Linux or VTune
  /// writes it. With none, all are wanted.
  explicit Targets(std::vector<std::string> names = {}) : names_(std::move(names)) {}

  /// Whether any device of the source might be.
  [[nodiscard]] bool may_include(std::string_view source) const;
  /// `address` is as Linux writes it, or empty.
  bool includes(const std::string& id, const std::string& address);
  /// Notes those that no device has answered to.
  void add_unmatched(Readings& readings) const;

 private:
  std::vector<std::string> names_;
  std::set<std::string> matched_;
  std::set<std::string> offered_;
};

struct SourceSetting {
  /// Stands for "/".
  std::filesystem::path root;
  /// What the user asks for, in nanoseconds.
  int64_t interval;
  Targets& targets;
  Readings& readings;
};

/// Each is null, and has noted why, if it has nothing to give.
std::unique_ptr<Source> open_drm(const SourceSetting& setting);
std::unique_ptr<Source> open_level_zero(const SourceSetting& setting);
std::unique_ptr<Source> open_npu(const SourceSetting& setting);
std::unique_ptr<Source> open_nvml(const SourceSetting& setting);

/// A vendor's library, which stays loaded: some have threads of their own.
class VendorLibrary {
 public:
  /// Throws, with the reason, if it cannot be loaded.
  explicit VendorLibrary(const char* file);

  /// Throws if it is missing.
  template <typename Function>
  [[nodiscard]] Function* find(const char* name) const {
    return reinterpret_cast<Function*>(find_symbol(name));
  }

 private:
  [[nodiscard]] void* find_symbol(const char* name) const;

  const char* file_;
  void* handle_;
};

/// Runs `work`. If that throws an Error, notes its message as the reason for lacking `what`.
bool or_note_lack(Readings& readings, const std::string& what, const std::function<void()>& work);

}  // namespace keener::profile
