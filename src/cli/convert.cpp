// keener convert: from ONNX to NNEF and back, with how far apart the two models' results are.
#include "convert/convert.h"

#include <fmt/core.h>

#include "cli/command.h"
#include "cli/model_flags.h"
#include "cli/progress.h"
#include "cli/table.h"

namespace keener::cli {
namespace {

class Convert : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"convert", "Translate a model from ONNX to NNEF, or back",
            "convert resnet18.onnx resnet18.nnef.tgz --shape input=1x3x224x224"};
  }

  void declare(Flags& flags) override {
    model_.declare(flags);
    flags.positional("OUT", "What to write: .onnx, .nnef (a folder), .nnef.tgz or .nnef.tar",
                     output_);
    sample_.declare(flags);
  }

  [[nodiscard]] Report execute() const override {
    mention_precision(model_.options);
    const auto [differences, warnings] = converter::convert(
        {model_.path, output_, model_.options, sample_.files, sample_.preprocess});
    for (const std::string& warning : warnings) notify("warning: " + warning);
    Table table;
    table.add({"output", "largest difference", "largest value"});
    Json::Array array;
    for (const auto& [name, difference, value] : differences) {
      table.add({name, fmt::format("{:.3g}", difference), fmt::format("{:.3g}", value)});
      array.emplace_back(Json::Object{
          {"name", name}, {"largest_difference", difference}, {"largest_value", value}});
    }
    const std::string comparison =
        differences.empty()
            ? ""
            : fmt::format("both models, on {} sample:\n{}",
                          sample_.files.empty() ? "a random" : "your", table.text());
    return {fmt::format("{}wrote {}\n", comparison, printable(output_)),
            {{"output", output_}, {"differences", array}, {"warnings", warnings}}};
  }

 private:
  ModelFlags model_;
  std::string output_;
  InputFlags sample_;
};

}  // namespace

std::unique_ptr<Command> make_convert() { return std::make_unique<Convert>(); }

}  // namespace keener::cli
