// An NNEF model in the making. Only what its outputs need is written.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "formats/nnef/container.h"
#include "formats/nnef/language/types.h"
#include "formats/nnef/ports.h"
#include "graph/graph.h"

namespace keener::converter {

using nnef::Primitive;

/// A tensor or a literal of a Script.
struct Term {
  int index = -1;
  Primitive type = Primitive::scalar;

  explicit operator bool() const { return index >= 0; }
};

struct Statement {
  std::string operation;
  std::vector<Term> inputs;
  /// Such as "axes = [1], normalize = true".
  std::string attributes;
  Primitive type = Primitive::scalar;
  /// The inputs are one array.
  bool takes_array = false;
  /// If not 0, the results are an array of so many.
  int array_length = 0;
  /// How it departs from the original, if it does.
  std::string caveat;
};

struct WrittenModel {
  nnef::Files files;
  /// Where the model only approximates the original.
  std::vector<std::string> caveats;
};

class Script {
 public:
  /// Before anything else, so that ports keep their names.
  Script(const std::vector<Port>& inputs, const std::vector<Port>& outputs);

  [[nodiscard]] Term input(std::size_t position) const { return inputs_[position]; }
  /// Integers in a `scalar` are codes, for which it needs a quantisation.
  Term variable(std::string_view name, const Tensor& contents, Primitive type);
  /// For a tensor of one finite element.
  Term literal(const Tensor& element);
  /// Gives the first result. Any others follow it.
  Term add(Statement statement);
  void comment(Term term, std::string text);

  /// Whether it is an operation's result that has no quantisation yet.
  [[nodiscard]] bool can_quantize(Term term) const;
  void quantize(Term term, std::string line);
  /// Terms from this index on are yet to be made.
  [[nodiscard]] int next_index() const { return static_cast<int>(tensors_.size()); }

  /// One term for each output.
  WrittenModel finish(const std::vector<Term>& outputs, std::string_view graph_name);

 private:
  struct TensorEntry {
    /// The identifier or literal. A result gets one at the end.
    std::string text;
    int statement = -1;
    Tensor contents;
    std::string quantization;
    std::string comment;
  };
  struct Entry {
    Statement statement;
    int first_result = 0;
  };

  std::string unique(const std::string& wish);
  std::vector<std::string> name_ports(const std::vector<Port>& ports);
  [[nodiscard]] std::vector<bool> needed_statements(const std::vector<Term>& outputs) const;
  std::string write(const Entry& entry, WrittenModel& model, std::string& quantizations);

  std::vector<TensorEntry> tensors_;
  std::vector<Entry> statements_;
  std::vector<Term> inputs_;
  std::vector<std::string> output_identifiers_;
  nnef::PortAliases aliases_;
  /// In lower case, since variables' identifiers are also their labels.
  std::set<std::string> taken_;
  std::map<std::string, int> counts_;
};

/// Empty parts are left out.
std::string joined_by_commas(const std::vector<std::string>& parts);
/// Such as "[1, 3]".
std::string list_text(std::span<const int64_t> numbers);
/// Throws unless it is finite.
std::string real_text(float number);

}  // namespace keener::converter
