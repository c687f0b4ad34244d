// Putting questions to one vendor's tool, and noting what goes wrong.
#pragma once

#include <map>
#include <string>

#include "bind/tables.h"
#include "bind/tool.h"

namespace keener::bind {

/// The answers that do not change while the machine is up, by command line.
using KeptAnswers = std::map<std::string, std::string>;

class Inquiry {
 public:
  Inquiry(std::string tool, const RunTool& run, KeptAnswers& kept)
      : tool_(std::move(tool)), run_(run), kept_(kept) {}

  /// Empty if the tool fails. Once it has hung, or proved missing, it is asked nothing more.
  std::string ask(const std::string& arguments);
  /// Runs the tool only if no earlier inquiry had an answer that `parse` could read.
  template <typename Parse>
  auto ask_once(const std::string& arguments, const Parse& parse) {
    std::string& text = kept_[tool_ + ' ' + arguments];
    if (text.empty()) text = ask(arguments);
    auto parsed = parse(text);
    if (parsed.empty()) text.clear();
    return parsed;
  }

  /// Notes that the last answer was needed, and is of no use.
  void complain();
  /// Other answers have made up for the one that was of no use.
  void forgive() {
    if (!has_given_up_) trouble_.clear();
  }
  /// The first thing that went wrong, if any did.
  [[nodiscard]] const std::string& trouble() const { return trouble_; }

 private:
  std::string tool_;
  const RunTool& run_;
  KeptAnswers& kept_;
  std::string last_command_;
  ToolAnswer last_answer_;
  bool has_given_up_ = false;
  std::string trouble_;
};

/// What one vendor's tool says.
struct Listing {
  /// `near` is as the tool's table has it.
  Devices devices;
  /// If not, the devices' `listed` are incomplete.
  bool has_processes = false;
};

Listing list_ascend(Inquiry& npu_smi, const Topology& topology);
Listing list_nvidia(Inquiry& nvidia_smi, const Topology& topology);

/// Sets the device's locality, if the row has any.
void locate_by_table(Device& device, const AffinityRow& row, const Topology& topology);

}  // namespace keener::bind
