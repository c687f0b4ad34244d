// Saving an NNEF model as a folder.
#pragma once

#include <functional>

#include "formats/nnef/container.h"

namespace keener::converter {

/// Throws unless `folder` is absent, is empty, or holds a model and nothing else.
void check_replaceable(const std::filesystem::path& folder);

using Rename = std::function<void(const std::filesystem::path&, const std::filesystem::path&)>;

/// For file systems that cannot exchange two folders. On failure the old folder is put back, or
/// else the error says where it is.
void replace_in_two_steps(const std::filesystem::path& fresh, const std::filesystem::path& target,
                          const Rename& rename);

/// The folder appears, or replaces the old one, whole or not at all.
void write_folder(const nnef::Files& files, const std::filesystem::path& folder);

}  // namespace keener::converter
