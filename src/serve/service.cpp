#include "serve/service.h"

#include "api/devices.h"

namespace keener::serve {

Service::Service(Settings given)
    : settings(std::move(given)),
      gate(settings),
      scheduler(team_size(settings.options), settings.max_queue),
      repository({settings, scheduler, statistics}) {}

}  // namespace keener::serve
