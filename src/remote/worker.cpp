#include "remote/worker.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "remote/frames.h"
#include "remote/rig_responder.h"

namespace keener::remote {
namespace {

void lower_limit(decltype(RLIMIT_DATA) resource, rlim_t most) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = limit.rlim_max = std::min(limit.rlim_cur, most);
  setrlimit(resource, &limit);
}

void confine([[maybe_unused]] int64_t memory_bytes) {
  prctl(PR_SET_NAME, "keener-worker");
  lower_limit(RLIMIT_CORE, 0);
  // Unlike RLIMIT_AS, it leaves out libraries and what malloc has only reserved. AddressSanitizer
  // has mapped terabytes already.
#ifndef __SANITIZE_ADDRESS__
  lower_limit(RLIMIT_DATA, memory_bytes);
#endif
  // If the machine runs out first, the kernel is to pick this process.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
}

}  // namespace

void work_if_worker(const RigMaker& make_rig) {
  const char* briefing = std::getenv(worker_variable);
  pid_t agent = 0;
  int64_t memory_bytes = 0;
  if (briefing == nullptr || !(std::istringstream(briefing) >> agent >> memory_bytes)) return;

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // The agent may have died before that.
  if (getppid() != agent) std::_Exit(EXIT_FAILURE);
  confine(memory_bytes);

  const net::Descriptor socket(worker_socket);
  const std::unique_ptr<Responder> responder = make_rig_responder(make_rig, memory_bytes);
  wire::Request request;
  while (receive_frame(socket, request) && send_frame(socket, reply_to(request, *responder))) {
  }
  std::_Exit(EXIT_SUCCESS);
}

}  // namespace keener::remote
