// Preloaded, it makes this process's CPU seem to lack AVX-512. OpenVINO's own switch for that does
// not reach the library that does its matrix products. Linux can make CPUID fault, and the handler
// then answers in its place.
#include <asm/prctl.h>
#include <cpuid.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>

namespace {

bool allow_cpuid(bool is_allowed) {
  return syscall(SYS_arch_prctl, ARCH_SET_CPUID, is_allowed) == 0;
}

void answer_cpuid(int number, siginfo_t* /*info*/, void* context) {
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  constexpr unsigned char opcode[] = {0x0f, 0xa2};
  const auto* instruction = reinterpret_cast<void*>(registers[REG_RIP]);  // NOLINT(*-int-to-ptr)
  if (std::memcmp(instruction, opcode, sizeof(opcode)) != 0) {
    std::signal(number, SIG_DFL);
    return;
  }
  const auto leaf = static_cast<unsigned>(registers[REG_RAX]);
  const auto part = static_cast<unsigned>(registers[REG_RCX]);
  unsigned a = 0;
  unsigned b = 0;
  unsigned c = 0;
  unsigned d = 0;
  allow_cpuid(true);
  __cpuid_count(leaf, part, a, b, c, d);
  allow_cpuid(false);
  constexpr unsigned extended_features = 7;
  if (leaf == extended_features && part == 0) {
    b &= ~(bit_AVX512F | bit_AVX512DQ | bit_AVX512CD | bit_AVX512BW | bit_AVX512VL);
    c &= ~bit_AVX512VNNI;
  }
  registers[REG_RAX] = a;
  registers[REG_RBX] = b;
  registers[REG_RCX] = c;
  registers[REG_RDX] = d;
  registers[REG_RIP] += sizeof(opcode);
}

[[gnu::constructor]] void hide_avx512() {
  struct sigaction action{};
  action.sa_sigaction = answer_cpuid;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, nullptr);
  if (!allow_cpuid(false))
    std::perror("AVX-512 stays in view, since CPUID cannot be made to fault");
}

}  // namespace
