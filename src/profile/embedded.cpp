#include "profile/embedded.h"

#include "base/embed.h"

namespace keener::profile {

KEENER_EMBED(opencl_layer_file, KEENER_FILE("libkeener_opencl_layer.so"))
KEENER_EMBED(page_markup, KEENER_FILE("report.html"))
KEENER_EMBED(page_style, KEENER_FILE("report.css"))
KEENER_EMBED(page_script,
             KEENER_FILE("common.js") KEENER_FILE("table.js") KEENER_FILE("roofline.js")
                 KEENER_FILE("timeline.js") KEENER_FILE("report.js"))

}  // namespace keener::profile
