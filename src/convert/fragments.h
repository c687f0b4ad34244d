// What NNEF lacks, written over its standard operations.
#pragma once

#include <set>
#include <string>

namespace keener::converter {

/// The definitions of those that are fragments, and of what they call, each before its first use.
std::string definitions_of(const std::set<std::string>& operations);

}  // namespace keener::converter
