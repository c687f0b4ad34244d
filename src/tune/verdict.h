// The last word on a specimen: all of it, tuned against untuned.
#pragma once

#include <vector>

#include "tune/findings.h"
#include "tune/gain.h"
#include "tune/trials.h"

namespace keener {

struct Verdict {
  Timing untuned;
  /// The same as `untuned` if that is what has been kept.
  Timing tuned;
  /// As a share of the untuned time.
  Gain gain;
  /// There was a tuned plan, and it has been withdrawn.
  bool kept_untuned = false;
};

/// How sure it must be that the tuned plan is slower, to withdraw it.
enum class Doubt {
  /// It has just been found, and must be the faster.
  favours_untuned,
  /// It has passed before, and one unlucky timing should not undo that.
  favours_tuned,
};

/// Takes about `seconds`, and withdraws the findings unless they are the faster.
Verdict judge(Trials& trials, Findings& findings, Pace& pace, double seconds, Doubt doubt);

/// One for each site of the plan that has been kept.
std::vector<TunedLayer> layers_of(const Verdict& verdict, const Specimen& specimen,
                                  const Findings& findings);

}  // namespace keener
