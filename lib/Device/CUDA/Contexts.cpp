#include "Contexts.h"

#include "CudaBackend.h"
#include "nereid/Support/Settings.h"

#include <shared_mutex>

namespace nereid::device::cuda {

static int findHandle(int index) {
  int count = 0, handle = 0;
  CUDA_CALL(cuDeviceGetCount, &count);
  if (index < 0 || index >= count)
    throw Error(Error::Kind::Device, "there is no cuda:" + std::to_string(index) +
                                         ": the number of GPUs is " + std::to_string(count));
  CUDA_CALL(cuDeviceGet, &handle, index);
  return handle;
}

/// The GPU's `own` target, or the older one that the environment asks for.
static Target chooseTarget(Target own, const std::string &gpuName) {
  std::string setting = settingOf("NEREID_CUDA_TARGET");
  if (setting.empty())
    return own;
  std::string runnable;
  for (const Architecture &row : detail::architectures()) {
    if (!row.isGpu() || row.capability > own->capability)
      continue;
    if (row.name == setting)
      return Target::parse(setting);
    runnable += (runnable.empty() ? "" : ", ") + std::string(row.name);
  }
  throw Error(Error::Kind::Value, "NEREID_CUDA_TARGET is '" + setting + "', but the targets that " +
                                      gpuName + " runs are " + runnable);
}

Gpu describeGpu(int index) {
  Gpu gpu{.handle = findHandle(index)};
  auto attribute = [&](DeviceAttribute which) {
    int value = 0;
    CUDA_CALL(cuDeviceGetAttribute, &value, which, gpu.handle);
    return value;
  };
  std::array<char, 256> name{};
  CUDA_CALL(cuDeviceGetName, name.data(), name.size() - 1, gpu.handle);
  gpu.info.name = name.data();

  gpu.capability = 10 * attribute(DeviceAttribute::CapabilityMajor) +
                   attribute(DeviceAttribute::CapabilityMinor);
  std::optional<Target> target = Target::forGpu(gpu.capability);
  if (!target)
    throw Error(Error::Kind::Device, gpu.info.name + " is an sm_" + std::to_string(gpu.capability) +
                                         " GPU and Nereid needs " +
                                         std::string(detail::architectures().front().name) +
                                         " or later: use another GPU, or ask for the CPU");
  gpu.target = chooseTarget(*target, gpu.info.name);

  gpu.info.target = gpu.target.name();
  gpu.info.driver = driver().versionName();
  gpu.info.multiprocessors = attribute(DeviceAttribute::Multiprocessors);
  gpu.info.cacheBytes = attribute(DeviceAttribute::L2Bytes);
  CUDA_CALL(cuDeviceTotalMem, &gpu.info.memoryBytes, gpu.handle);
  gpu.info.sharedBytes = attribute(DeviceAttribute::MaxSharedBytesOptIn);
  gpu.hasMemoryPools = attribute(DeviceAttribute::HasMemoryPools) != 0;
  return gpu;
}

namespace {

/// The contexts seen so far, by id: a handle's address is reused after its context is destroyed.
class Contexts {
public:
  struct Known {
    int index = -1;
    CudaBackend *backend = nullptr; ///< Null until work goes there.
  };

  static Contexts &get() {
    static Contexts &contexts = *new Contexts;
    return contexts;
  }

  /// The backend of the thread's current context, or null if that is on another GPU.
  CudaBackend *backendIfOn(int index, Context *current, unsigned long long id) {
    thread_local unsigned long long lastId = 0;
    thread_local Known last;
    if (!last.backend || lastId != id) {
      last = find(index, current, id);
      lastId = id;
    }
    return last.index == index ? last.backend : nullptr;
  }

  /// A GPU's primary context and its id. It is retained for good, and again after a reset.
  Context *primary(int index, unsigned long long &id) {
    {
      std::shared_lock lock(mutex);
      auto found = primaries.find(index);
      if (found != primaries.end() && driver().cuCtxGetId(found->second, &id) == Result::Success)
        return found->second;
    }
    Gpu gpu = describeGpu(index);
    Context *context = nullptr;
    RelaxedCapture relaxed;
    CUDA_CALL(cuDevicePrimaryCtxRetain, &context, gpu.handle);
    CUDA_CALL(cuCtxGetId, context, &id);
    std::scoped_lock lock(mutex);
    return primaries[index] = context;
  }

private:
  Known find(int wanted, Context *current, unsigned long long id) {
    {
      std::shared_lock lock(mutex);
      auto found = known.find(id);
      if (found != known.end() && (found->second.backend || found->second.index != wanted))
        return found->second;
    }
    int handle = 0, index = 0;
    CUDA_CALL(cuCtxGetDevice, &handle);
    while (findHandle(index) != handle)
      ++index;
    std::scoped_lock lock(mutex);
    Known &entry = known[id];
    entry.index = index;
    if (index == wanted && !entry.backend)
      entry.backend = new CudaBackend(describeGpu(index), current);
    return entry;
  }

  std::shared_mutex mutex;
  std::map<unsigned long long, Known> known;
  std::map<int, Context *> primaries;
};

} // namespace

Backend &enter(int index, bool &pushed) {
  const Driver &api = driver();
  Contexts &contexts = Contexts::get();
  Context *context = nullptr;
  unsigned long long id = 0;
  check(api.cuCtxGetCurrent(&context), "cuCtxGetCurrent");
  // A context that was destroyed stays current, but has no id.
  if (context && api.cuCtxGetId(context, &id) == Result::Success)
    if (CudaBackend *backend = contexts.backendIfOn(index, context, id))
      return *backend;

  context = contexts.primary(index, id);
  check(api.cuCtxPushCurrent(context), "cuCtxPushCurrent");
  try {
    CudaBackend *backend = contexts.backendIfOn(index, context, id);
    pushed = true;
    return *backend;
  } catch (...) {
    leave();
    throw;
  }
}

void leave() noexcept {
  Context *popped = nullptr;
  driver().cuCtxPopCurrent(&popped);
}

} // namespace nereid::device::cuda
