// A result: profile.json, which later commands read, and trace.json and report.html for people.
#pragma once

#include <filesystem>

#include "profile/summary.h"
#include "profile/verdict.h"

namespace keener::profile {

/// The first of keener-profile-000 and so on that does not exist.
std::filesystem::path unused_folder();

/// Makes the folder, and throws now what writing would. It removes the folder again if it has made
/// it and nothing has been written.
class ResultFolder {
 public:
  explicit ResultFolder(std::filesystem::path path);
  ResultFolder(const ResultFolder&) = delete;
  ResultFolder& operator=(const ResultFolder&) = delete;
  ~ResultFolder();

  /// Measures the roofs, sums the recording up, and writes the three files. `summary` has the
  /// target and its ending. `job` is as in Context.
  Summary write(Recording recording, Summary summary, const std::string& job) const;

 private:
  std::filesystem::path path_;
  bool is_new_ = false;
};

Summary read_result(const std::filesystem::path& folder);

/// The Trace Event Format, which Perfetto and Chrome open.
std::string trace_text(const Recording& recording, std::span<const Lane> lanes);
std::string page_text(const Recording& recording, std::span<const Lane> lanes,
                      const Summary& summary);

}  // namespace keener::profile
