// A libcuda.so.1 that gets no further than describing one GPU, with the flaw that FLAW names.
// SM gives its compute capability. With the flaw "runs-nothing" it gets as far as launches, which
// do nothing, and has ptxas assemble their code in the current folder.

#include <cstdlib>
#include <cstring>
#include <fstream>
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
  constexpr int kMultiprocessors = 16, kMajor = 75, kMinor = 76;
  if (which == kMultiprocessors)
    return *value = 1, 0;
  const char *chosen = std::getenv("SM");
  int capability = chosen ? std::stoi(chosen) : has("old-gpu") ? 70 : 90;
  return *value = which == kMajor ? capability / 10 : which == kMinor ? capability % 10 : 0, 0;
}
static int retain(void **, int) { return has("busy") ? 46 : has("runs-nothing") ? 0 : 2; }
static int succeed() { return 0; }
static int functionAttribute(int *value, int, void *) { return *value = 1024, 0; }

/// The link is the log, which Nereid passes first.
static int createLink(unsigned, void *, void **values, void **link) { return *link = values[0], 0; }
static int assemble(char *log, int, const char *ptx) {
  std::ofstream("linked.ptx") << ptx;
  // NOLINTNEXTLINE(bugprone-command-processor, concurrency-mt-unsafe)
  int status = std::system(R"(ptxas -c linked.ptx 2>linked.log -arch=$(
                                sed -n 's/^.target \(sm_[0-9a]*\).*/\1/p' linked.ptx))");
  std::ifstream("linked.log").get(log, 1024, '\0');
  return status == 0 ? 0 : 218;
}
static int completeLink(void *log, void **cubin, std::size_t *bytes) {
  return *cubin = log, *bytes = 1, 0;
}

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
  offer("cuFuncGetAttribute", functionAttribute);
  offer("cuLinkCreate", createLink);
  offer("cuLinkAddData", assemble);
  offer("cuLinkComplete", completeLink);
  if (has("null-function") && name == std::string_view("cuLinkCreate"))
    *address = nullptr;
  return 0;
}
// NOLINTEND(readability-identifier-naming)
