#pragma once

#include "devices/vta/compiler/assembler.h"
#include "devices/vta/compiler/packing.h"
#include "devices/vta/compiler/tiling.h"

namespace keener::vta {

/// One image of the layer, tile by tile. The tiling must fit.
void emit_layer(const Layer& layer, const Tiling& tiling, const Packed& packed,
                Assembler& assembler);

}  // namespace keener::vta
