#include "Driver.h"

#include "nereid/Error.h"

#include <cstdint>
#include <dlfcn.h>
#include <glob.h>

namespace nereid::device::cuda {
namespace {

/// The version whose signatures Driver.def has. Later ones change some of them.
constexpr int kPinnedVersion = 12000;
/// The first that reads PTX 8.1.
constexpr int kOldestVersion = 12010;

const char *adviceFor(Result result) {
  switch (result) {
  case Result::NotInitialized:
    return "CUDA can't be used in the child of a fork if the parent has used it";
  case Result::OutOfMemory:
    return "free some of the GPU's memory";
  case Result::JitCompilerNotFound:
    return "install the driver's libnvidia-ptxjitcompiler.so.1";
  case Result::UnsupportedPtxVersion:
    return "update the NVIDIA driver";
  case Result::IllegalAddress:
    return "set NEREID_CHECK=1 to find an access that is out of bounds";
  case Result::SystemDriverMismatch:
    return "libcuda.so.1 doesn't match the kernel module: reboot, or reinstall the driver";
  case Result::CompatNotSupported:
    return "take CUDA's compat folder off the library path, or update the driver";
  case Result::SystemNotReady:
    return "start the driver's daemons, such as nvidia-fabricmanager";
  case Result::DeviceUnavailable:
    return "another process may hold the GPU: see the compute mode in nvidia-smi";
  case Result::NoDevice:
    return "check CUDA_VISIBLE_DEVICES, and that nvidia-smi lists the GPU";
  case Result::StreamCaptureInvalidated:
    return "the captured work made a call that can't be captured, such as one that waits";
  case Result::StreamCaptureUnjoined:
    return "the captured stream must wait for each stream that has joined the capture";
  default:
    return nullptr;
  }
}

std::string describe(const Driver &api, Result result, const char *call) {
  const char *name = nullptr, *text = nullptr;
  api.cuGetErrorName(result, &name);
  api.cuGetErrorString(result, &text);
  std::string message = std::string(call) + " failed with " +
                        (name ? name : "error " + std::to_string(static_cast<int>(result)));
  if (text)
    message += std::string(" (") + text + ")";
  if (const char *advice = adviceFor(result))
    message += std::string("; ") + advice;
  return message;
}

bool hasGpuDeviceFile() {
  glob_t matches{};
  bool found = glob("/dev/nvidia[0-9]*", GLOB_NOSORT, nullptr, &matches) == 0;
  globfree(&matches);
  return found;
}

/// The one attempt to open and initialize the driver.
struct Opened {
  Opened() {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) {
      problem = std::string(dlerror()) + "; install the NVIDIA driver, or pass it to the container";
      isAbsent = !hasGpuDeviceFile();
    } else if (!findFunctions(library)) {
      isAbsent = !hasGpuDeviceFile();
    } else if (Result result = api.cuInit(0); result != Result::Success) {
      problem = describe(api, result, "cuInit");
      bool hidden = result == Result::NoDevice && std::getenv("CUDA_VISIBLE_DEVICES");
      bool noneFound = result == Result::NoDevice || result == Result::StubLibrary;
      isAbsent = hidden || (noneFound && !hasGpuDeviceFile());
    }
  }

  bool findFunctions(void *library) {
    auto *getVersion = reinterpret_cast<Result (*)(int *)>(dlsym(library, "cuDriverGetVersion"));
    auto *getAddress =
        reinterpret_cast<Result (*)(const char *, void **, int, std::uint64_t, int *)>(
            dlsym(library, "cuGetProcAddress_v2"));
    if (!getVersion || getVersion(&api.version) != Result::Success) {
      problem =
          "libcuda.so.1 isn't a working driver; take the toolkit's stubs off the library path";
      return false;
    }
    if (api.version < kOldestVersion || !getAddress) {
      problem = "the driver supports CUDA " + api.versionName() +
                " and Nereid needs 12.1; update it to release 530 or later";
      return false;
    }

    auto find = [&]<typename Pointer>(const char *name, Pointer &function) {
      constexpr std::uint64_t kLegacyDefaultStream = 1;
      void *address = nullptr;
      int status = 0;
      // For a name that it doesn't know, this succeeds and gives null.
      getAddress(name, &address, kPinnedVersion, kLegacyDefaultStream, &status);
      function = reinterpret_cast<Pointer>(address);
      if (!address)
        problem = std::string("the driver has no ") + name + "; reinstall or update it";
    };
#define DRIVER_FUNCTION(name, ...) find(#name, api.name);
#include "Driver.def"
    api.cuCtxGetDevResource =
        reinterpret_cast<decltype(api.cuCtxGetDevResource)>(dlsym(library, "cuCtxGetDevResource"));
    return problem.empty();
  }

  Driver api{};
  std::string problem;   ///< Empty if the driver works.
  bool isAbsent = false; ///< The problem is only that there is no GPU.
};

const Opened &opened() {
  static const Opened &attempt = *new Opened;
  return attempt;
}

} // namespace

const Driver &driver() {
  const Opened &attempt = opened();
  if (!attempt.problem.empty())
    throw Error(Error::Kind::Device,
                (attempt.isAbsent ? "there is no GPU: " : "the GPU can't be used: ") +
                    attempt.problem);
  return attempt.api;
}

int countGpus() {
  int count = 0;
  if (!opened().isAbsent)
    CUDA_CALL(cuDeviceGetCount, &count);
  return count;
}

void fail(Result result, const char *call, const std::string &details) {
  Error::Kind kind = Error::Kind::Device;
  if (result == Result::OutOfMemory || result == Result::LaunchOutOfResources ||
      result == Result::InvalidClusterSize || result == Result::CooperativeLaunchTooLarge)
    kind = Error::Kind::Resources;
  else if (result == Result::InvalidPtx)
    kind = Error::Kind::Internal;
  throw Error(kind, describe(driver(), result, call) + (details.empty() ? "" : "\n" + details));
}

} // namespace nereid::device::cuda
