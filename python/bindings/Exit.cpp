#include "Exit.h"

#include <memory>
#include <pthread.h>
#include <unistd.h>

// The Linux Standard Base's form of `pthread_cleanup_push`, which no header declares. The macro
// of that name is a destructor in C++, and so would run only after the frames within it.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" void _pthread_cleanup_push(_pthread_cleanup_buffer *, void (*)(void *), void *);
extern "C" void _pthread_cleanup_pop(_pthread_cleanup_buffer *, int execute);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace nereid::python {
namespace {

struct Handler {
  /// glibc runs a handler as soon as the unwinding is past its buffer. A buffer that isn't on the
  /// stack counts as passed from the start, so no frame is unwound.
  std::unique_ptr<_pthread_cleanup_buffer> buffer = std::make_unique<_pthread_cleanup_buffer>();
  int guards = 0;
};

thread_local Handler handler;

[[noreturn]] void sleepForGood(void *) {
  while (true)
    pause();
}

} // namespace

ExitGuard::ExitGuard() {
  if (handler.guards++ == 0)
    _pthread_cleanup_push(handler.buffer.get(), sleepForGood, nullptr);
}

ExitGuard::~ExitGuard() {
  if (--handler.guards == 0)
    _pthread_cleanup_pop(handler.buffer.get(), /*execute=*/0);
}

} // namespace nereid::python
