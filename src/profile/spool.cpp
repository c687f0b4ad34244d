#include "profile/spool.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <system_error>

#include "base/environment.h"
#include "base/error.h"
#include "profile/embedded.h"

namespace keener::profile {
namespace {

constexpr const char* layers_variable = "OPENCL_LAYERS";

}  // namespace

MemoryFile::MemoryFile(const char* name, std::size_t bytes)
    : descriptor_(memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING)) {
  const bool is_sized = ftruncate(descriptor_, static_cast<off_t>(bytes)) == 0 &&
                        fcntl(descriptor_, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) == 0;
  void* const memory =
      is_sized ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0)
               : MAP_FAILED;
  if (memory == MAP_FAILED) {
    const std::string cause = std::generic_category().message(errno);
    close(descriptor_);
    fail(ErrorKind::out_of_memory, "cannot set aside {} bytes for events: {}", bytes, cause);
  }
  bytes_ = {static_cast<char*>(memory), bytes};
}

MemoryFile::~MemoryFile() {
  munmap(bytes_.data(), bytes_.size());
  close(descriptor_);
}

std::string MemoryFile::path() const {
  return fmt::format("/proc/{}/fd/{}", getpid(), descriptor_);
}

Spool::Spool(std::size_t bytes, std::uint32_t sources)
    : file_("keener-trace", bytes),
      log_(TraceLog::create(
          {reinterpret_cast<TraceEvent*>(file_.bytes().data()), bytes / sizeof(TraceEvent)},
          sources)),
      sources_(sources) {}

void Spool::announce() {
  setenv(trace_variable, file_.path().c_str(), /*replace=*/1);
  if ((sources_ & TraceLog::opencl) == 0) return;
  layer_ = std::make_unique<MemoryFile>("keener-opencl-layer", opencl_layer_file().size());
  std::ranges::copy(opencl_layer_file(), layer_->bytes().begin());
  // First, since ocl-icd cuts the variable at its first colon, and children inherit what is left.
  std::string layers = layer_->path();
  if (const char* others = environment_variable(layers_variable)) (layers += ':') += others;
  setenv(layers_variable, layers.c_str(), /*replace=*/1);
}

void Spool::withdraw() {
  for (const char* variable : {trace_variable, layers_variable}) unsetenv(variable);
}

double seconds_per_event() {
  constexpr int events = 4096;
  Spool scratch((events + 1) * sizeof(TraceEvent), 0);
  const std::int64_t start = trace_now();
  for (int event = 0; event < events; ++event) {
    scratch.log().add({TraceKind::call, 0, trace_now(), trace_now()});
  }
  return 1e-9 * static_cast<double>(trace_now() - start) / events;
}

}  // namespace keener::profile
