// A layer's constants, as they lie in the card's memory. No schedule changes them.
#pragma once

#include "devices/vta/compiler/finish.h"
#include "devices/vta/compiler/layer.h"

namespace keener::vta {

struct Packed {
  /// First the weights, by block of outputs, tap, term and block of inputs. Then, for each block of
  /// outputs, a row of the Finish's start; and likewise for each of its constants. Last, one row of
  /// what lies around an image.
  std::vector<uint8_t> bytes;
  /// What each weight is a sum of.
  int64_t terms = 1;
  /// Each counts rows of its own kind.
  int64_t start_row = 0;
  int64_t border_row = 0;
  Finish finish;
};

Packed pack(const Layer& layer, const Workload& workload, Constants constants);

}  // namespace keener::vta
