#include "profile/embedded.h"

// The assembler finds the files through the build's -I flags.
#define KEENER_EMBED(name, includes)                                                   \
  asm(".pushsection .rodata\n" #name "_start:\n" includes #name "_end:\n.popsection"); \
  extern "C" [[gnu::visibility("hidden")]] const char name##_start[], name##_end[];    \
  std::string_view keener::profile::name() { return {name##_start, name##_end}; }
#define KEENER_FILE(path) ".incbin \"" path "\"\n"

KEENER_EMBED(opencl_layer_file, KEENER_FILE("libkeener_opencl_layer.so"))
KEENER_EMBED(page_markup, KEENER_FILE("report.html"))
KEENER_EMBED(page_style, KEENER_FILE("report.css"))
KEENER_EMBED(page_script,
             KEENER_FILE("common.js") KEENER_FILE("table.js") KEENER_FILE("roofline.js")
                 KEENER_FILE("timeline.js") KEENER_FILE("report.js"))
