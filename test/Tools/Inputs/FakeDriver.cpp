// A libcuda.so.1 that gets no further than describing one GPU, with the flaw that FLAW names.
// SM gives its compute capability.

#include <cstdlib>
#include <cstring>
#include <string>

static bool has(std::string_view flaw) {
  const char *chosen = std::getenv("FLAW");
  return chosen && flaw == chosen;
}

static int init(unsigned) { return has("mismatch") ? 803 : has("no-device") ? 100 : 0; }
static int nameError(int, const char **name) { return *name = "CUDA_ERROR_FAKE", 0; }
static int count(int *devices) { return *devices = 1, 0; }
static int nameDevice(char *name, int size, int) { return std::strncpy(name, "Fake", size), 0; }
static int attribute(int *value, int which, int) {
  constexpr int kMajor = 75, kMinor = 76;
  const char *chosen = std::getenv("SM");
  int capability = chosen ? std::stoi(chosen) : has("old-gpu") ? 70 : 90;
  return *value = which == kMajor ? capability / 10 : which == kMinor ? capability % 10 : 0, 0;
}
static int retain(void **, int) { return has("busy") ? 46 : 2; }
static int succeed() { return 0; }

// NOLINTBEGIN(readability-identifier-naming): the driver's names.
extern "C" [[gnu::visibility("default")]] int cuDriverGetVersion(int *version) {
  *version = has("old-driver") ? 11080 : 13000;
  return has("stub") ? 34 : 0;
}

extern "C" [[gnu::visibility("default")]] int cuGetProcAddress_v2(const char *name,
                                                                  void **address) {
  auto offer = [&](std::string_view known, auto *function) {
    if (name == known)
      *address = reinterpret_cast<void *>(function);
  };
  offer(name, succeed);
  offer("cuInit", init);
  offer("cuGetErrorName", nameError);
  offer("cuDeviceGetCount", count);
  offer("cuDeviceGetName", nameDevice);
  offer("cuDeviceGetAttribute", attribute);
  offer("cuDevicePrimaryCtxRetain", retain);
  if (has("null-function") && name == std::string_view("cuLinkCreate"))
    *address = nullptr;
  return 0;
}
// NOLINTEND(readability-identifier-naming)
