// The libraries load on RHEL 9 and Ubuntu 22.04, wherever they were built. LLVM's archives ask for
// a few functions that those systems lack, or have only in an older version. The linker sends those
// calls here, and ours too. test/install fails when another one appears.

#include <atomic>
#include <chrono>
#include <cstdint>

#include <sys/syscall.h>
#include <unistd.h>

// The newer hypots only drop SVID's handler of errors, and the newer wait lets a thread be
// cancelled in it.
__asm__(".symver firstHypot, hypot@GLIBC_2.2.5");
__asm__(".symver firstHypotf, hypotf@GLIBC_2.2.5");
__asm__(".symver firstWait, "
        "_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE@GLIBCXX_3.4.11");

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,misc-use-internal-linkage)
extern "C" {

double firstHypot(double x, double y);
float firstHypotf(float x, float y);
void firstWait(void *condition, void *lock);

double __wrap_hypot(double x, double y) { return firstHypot(x, y); }

float __wrap_hypotf(float x, float y) { return firstHypotf(x, y); }

void __wrap__ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE(void *condition, void *lock) {
  firstWait(condition, lock);
}

/// LLVM names temporary files with it, and tries again if a name is taken. So where a sandbox
/// forbids the system call, numbers that merely differ will do.
std::uint32_t __wrap_arc4random() {
  std::uint32_t bits = 0;
  if (syscall(SYS_getrandom, &bits, sizeof bits, 0) == sizeof bits)
    return bits;
  static std::atomic<std::uint32_t> calls = 0;
  return std::chrono::steady_clock::now().time_since_epoch().count() + getpid() + calls++;
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,misc-use-internal-linkage)
