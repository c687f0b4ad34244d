// Models as tar archives, plain or gzipped. Nothing is ever unpacked to disk.
#pragma once

#include "formats/nnef/container.h"

namespace keener::nnef {

/// Judges by a file's first bytes.
bool is_archive(std::string_view start);

/// The model's files, from the folder that holds the graph. Errors name the archive.
Files unpack(const std::filesystem::path& path);

enum class Compression { none, gzip };

std::string pack(const Files& files, Compression compression);

}  // namespace keener::nnef
