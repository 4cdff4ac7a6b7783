// Plays a program that uses CUDA itself, through the driver.

#ifndef NEREID_TEST_RUNTIME_APPLICATION_H
#define NEREID_TEST_RUNTIME_APPLICATION_H

#include "Fixtures.h"

#include <dlfcn.h>

namespace nereid::test {

/// Calls a function of the driver, whose handles are all pointers, and requires it to succeed.
template <typename... Arguments>
void cuda(const char *name, Arguments... arguments) {
  static void *library = dlopen("libcuda.so.1", RTLD_NOW);
  INFO(name);
  auto *function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
  REQUIRE(function);
  REQUIRE(function(arguments...) == 0);
}

inline void *currentContext() {
  void *context = nullptr;
  cuda("cuCtxGetCurrent", &context);
  return context;
}

/// Makes the primary context current, with a stream and a graph of its own.
class Application {
public:
  Application() {
    void *context = nullptr;
    cuda("cuDevicePrimaryCtxRetain", &context, 0);
    cuda("cuCtxPushCurrent_v2", context);
    cuda("cuStreamCreate", &handle, /*CU_STREAM_NON_BLOCKING*/ 1U);
  }
  Application(const Application &) = delete;
  Application &operator=(const Application &) = delete;
  ~Application() {
    void *context = nullptr;
    if (executable)
      cuda("cuGraphExecDestroy", executable);
    cuda("cuStreamDestroy_v2", handle);
    cuda("cuCtxPopCurrent_v2", &context);
  }

  Stream stream() const { return Stream(Device::cuda(), handle); }

  void capture(const std::function<void()> &work) {
    void *graph = nullptr;
    cuda("cuStreamBeginCapture_v2", handle, /*CU_STREAM_CAPTURE_MODE_GLOBAL*/ 0);
    CHECK_NOTHROW(work());
    cuda("cuStreamEndCapture", handle, &graph);
    cuda("cuGraphInstantiateWithFlags", &executable, graph, 0ULL);
    cuda("cuGraphDestroy", graph);
  }

  void replay() const { replay(stream()); }
  void replay(const Stream &in) const { cuda("cuGraphLaunch", executable, in.handle()); }

private:
  void *handle = nullptr, *executable = nullptr;
};

} // namespace nereid::test

#endif // NEREID_TEST_RUNTIME_APPLICATION_H
