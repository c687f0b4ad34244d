// keener.ports: the names and element types that a converted model's inputs and outputs had, where
// NNEF cannot say them. Other readers ignore the file.
#pragma once

#include <map>
#include <string>

#include "formats/nnef/language/source.h"
#include "keener/tensor.h"

namespace keener::nnef {

struct PortAlias {
  std::string name;
  DataType type = DataType::undefined;
};

/// By the port's identifier in the graph.
using PortAliases = std::map<std::string, PortAlias, std::less<>>;

PortAliases parse_ports(const Source& source);
/// No name may hold a line break.
std::string ports_text(const PortAliases& aliases);

}  // namespace keener::nnef
