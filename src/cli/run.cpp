// keener run: one inference.
#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "base/in_file.h"
#include "base/layout.h"
#include "cli/command.h"
#include "cli/model_flags.h"
#include "cli/table.h"
#include "formats/data/labels.h"
#include "formats/data/output_folder.h"
#include "formats/data/ranking.h"
#include "ops/elements.h"

namespace keener::cli {
namespace {

constexpr std::size_t values_in_text = 10;
constexpr std::size_t most_values_in_json = 4096;
constexpr int top_with_labels = 5;

std::string number_text(double fraction) { return fmt::format("{:g}", fraction); }
std::string number_text(std::integral auto whole) { return std::to_string(whole); }

std::string first_values(const Tensor& tensor) {
  std::string text;
  with_wide_type(tensor.type(), [&]<typename Wide>(Wide) {
    std::vector<Wide> values(std::min(tensor.size(), values_in_text));
    load_elements<Wide>(tensor, 0, 1, values);
    for (const Wide value : values) text += "  " + number_text(value);
  });
  if (tensor.size() > values_in_text) text += "  ...";
  return text.empty() ? text : text + '\n';
}

Json all_values(const Tensor& tensor) {
  Json values;
  with_wide_type(tensor.type(), [&]<typename Wide>(Wide) { values = widen<Wide>(tensor); });
  return values;
}

/// Some classifiers put the winning index first, and the scores after it.
std::size_t scores_among(const std::vector<Tensor>& results) {
  const auto found = std::ranges::find_if(results, is_float, &Tensor::type);
  return found == results.end() ? 0 : found - results.begin();
}

struct Arrays {
  std::vector<TensorSpec> specs;
  std::vector<Tensor> tensors;
};

/// A sequence's items are NAME.0, NAME.1 and so on. An absent optional is left out.
Arrays arrays_among(const std::vector<TensorSpec>& specs, const std::vector<Tensor>& values) {
  Arrays arrays;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const bool is_sequence = values[i].is_sequence();
    const std::vector<Tensor> items =
        is_sequence ? values[i].items() : std::vector(values[i] ? 1 : 0, values[i]);
    for (std::size_t item = 0; item < items.size(); ++item) {
      arrays.specs.push_back(
          {is_sequence ? fmt::format("{}.{}", specs[i].name, item) : specs[i].name});
      arrays.tensors.push_back(items[item]);
    }
  }
  return arrays;
}

class Run : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"run", "Run one inference",
            "run resnet18.onnx -i cat.jpg --preprocess imagenet --top 5 --labels classes.txt"};
  }

  void declare(Flags& flags) override {
    inputs_.declare(flags);
    flags.text({"-o,--output", "DIR", "Write each output to DIR/NAME.npy"}, folder_);
    flags.integer({"--top", "K", "Print the K classes with the highest scores"}, 1, top_);
    flags.text({"--labels", "FILE", "Class names, one to a line; implies --top 5"}, labels_file_);
    model_.declare(flags);
  }

  [[nodiscard]] Report execute() const override {
    mention_precision(model_.options);
    const Session session(model_.path, model_.options);
    const auto [specs, results] =
        arrays_among(session.outputs(), session.run(inputs_.read(session, model_.options)));
    model_.mention_idle_card();

    // Labels can be wrong, so they come before any file is written.
    const bool ranks = !results.empty() && (top_ > 0 || !labels_file_.empty());
    const std::size_t scores = scores_among(results);
    const Report ranking = ranks ? rank(results[scores]) : Report();
    std::vector<std::filesystem::path> files;
    if (!folder_.empty()) files = write_outputs(folder_, specs, results);

    std::string text;
    Json::Array outputs;
    for (std::size_t index = 0; index < results.size(); ++index) {
      Report output =
          describe(specs[index].name, results[index], files.empty() ? "" : files[index].string());
      const bool ranked = ranks && index == scores;
      if (ranked) output.json.push_back(ranking.json.front());
      text += output.text + (ranked ? ranking.text : first_values(results[index]));
      outputs.emplace_back(std::move(output.json));
    }
    return {text, {{"outputs", outputs}}};
  }

 private:
  static Report describe(const std::string& name, const Tensor& tensor, const std::string& file) {
    const std::string type(name_of(tensor.type()));
    Report report{printable(fmt::format("{}: {} {}{}{}", name, type, shape_text(tensor.shape()),
                                        file.empty() ? "" : " -> ", file)) +
                      '\n',
                  {{"name", name}, {"type", type}, {"shape", tensor.shape()}}};
    if (!file.empty()) report.json.push_back({"file", file});
    if (tensor.size() <= most_values_in_json) report.json.push_back({"values", all_values(tensor)});
    return report;
  }

  [[nodiscard]] std::vector<std::string> read_labels(std::size_t classes) const {
    if (labels_file_.empty()) return {};
    const std::string text = read_file(labels_file_);
    return in_file(labels_file_, [&] { return parse_labels(text, classes); });
  }

  [[nodiscard]] Report rank(const Tensor& scores) const {
    const std::size_t classes = class_count(scores.shape());
    const std::vector<std::string> labels = read_labels(classes);
    const bool has_rows = scores.size() > classes;

    Table table({Table::Align::right, Table::Align::right});
    table.add({"class", "score", has_rows ? "row" : "", labels.empty() ? "" : "label"});
    Json::Array top;
    for (const RankedClass& best : best_classes(scores, top_ > 0 ? top_ : top_with_labels)) {
      table.add({std::to_string(best.index), fmt::format("{:.4f}", best.score),
                 has_rows ? std::to_string(best.row) : "",
                 labels.empty() ? "" : labels[best.index]});
      Json::Object entry{{"row", best.row}, {"index", best.index}, {"score", best.score}};
      if (!labels.empty()) entry.push_back({"label", labels[best.index]});
      top.emplace_back(std::move(entry));
    }
    return {table.text(), {{"top", top}}};
  }

  ModelFlags model_;
  InputFlags inputs_;
  std::string folder_;
  std::string labels_file_;
  int top_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_run() { return std::make_unique<Run>(); }

}  // namespace keener::cli
