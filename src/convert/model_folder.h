// Saving an NNEF model as a folder.
#pragma once

#include "formats/nnef/container.h"

namespace keener::converter {

/// Throws unless `folder` is absent, is empty, or holds a model and nothing else.
void check_replaceable(const std::filesystem::path& folder);

/// The folder appears, or replaces the old one, whole or not at all.
void write_folder(const nnef::Files& files, const std::filesystem::path& folder);

}  // namespace keener::converter
