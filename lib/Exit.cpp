// A process may exit while another of its threads compiles, as Python's daemon threads do. LLVM's
// static objects would be destroyed under that thread, so the linker sends the requests for such
// destructors here, where they are dropped. What is given to `atexit` still runs.

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,misc-use-internal-linkage)
extern "C" {

int __real___cxa_atexit(void (*function)(void *), void *argument, void *library);

int __wrap___cxa_atexit(void (*)(void *), void *, void *) { return 0; }

int __wrap_atexit(void (*function)()) {
  auto call = [](void *given) { reinterpret_cast<void (*)()>(given)(); };
  return __real___cxa_atexit(call, reinterpret_cast<void *>(function), nullptr);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,misc-use-internal-linkage)
