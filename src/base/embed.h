// Building files into the program, so that it needs none beside it.
#pragma once

#include <string_view>

/// Defines `std::string_view name()`, which gives those KEENER_FILEs one after the other. The
/// assembler finds them through the build's -I flags.
#define KEENER_EMBED(name, files)                                                   \
  asm(".pushsection .rodata\n" #name "_start:\n" files #name "_end:\n.popsection"); \
  extern "C" [[gnu::visibility("hidden")]] const char name##_start[], name##_end[]; \
  std::string_view name() { return {name##_start, name##_end}; }

#define KEENER_FILE(path) ".incbin \"" path "\"\n"
