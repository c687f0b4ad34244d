// From the flags of `keener tune`, its own and AOE's, to one account of what is wanted.
#pragma once

#include <filesystem>
#include <string>

#include "cli/command_line.h"
#include "cli/tune/aoe_flags.h"
#include "cli/tune/shape_sets.h"
#include "remote/client.h"
#include "tune/tune.h"

namespace keener::cli {

struct TuneRequest {
  /// A model, or a folder of them.
  std::filesystem::path input;
  bool is_folder = false;
  /// Empty if only the bank is to be filled.
  std::filesystem::path output;
  TuneOptions search;
  /// Where to measure; without an address, in this process.
  remote::Endpoint rig;
  bool progress_bar = true;
  /// AOE's flags were used: `output` lacks its suffix, and a result file goes to `result_folder`.
  bool like_aoe = false;
  std::filesystem::path result_folder;
};

class TuneFlags {
 public:
  void declare(Flags& flags);
  /// Throws UsageError where flags or environment variables do not go together.
  [[nodiscard]] TuneRequest request() const;

 private:
  void declare_rig(Flags& flags);
  [[nodiscard]] std::string input() const;
  [[nodiscard]] remote::Endpoint rig(int preparers) const;

  std::string model_;
  std::string output_;
  double budget_seconds_ = TuneOptions().budget_seconds;
  ShapeArguments shapes_;
  bool repeat_ = false;
  std::filesystem::path bank_;
  std::string progress_bar_ = "on";
  Options options_;
  std::string address_;
  /// 0 if it was not given.
  int port_ = 0;
  std::string certs_;
  AoeFlags aoe_;
};

}  // namespace keener::cli
