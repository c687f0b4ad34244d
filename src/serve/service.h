// All that the protocols share.
#pragma once

#include "serve/gate.h"
#include "serve/models/repository.h"

namespace keener::serve {

struct Service {
  explicit Service(Settings given);

  const Settings settings;
  Statistics statistics;
  Gate gate;
  Scheduler scheduler;
  Repository repository;
};

}  // namespace keener::serve
