// From PTX to a launch.

#include "CudaBackend.h"
#include "ForeignPtx.h"
#include "nereid/Support/InlineVector.h"

#include <bit>

namespace nereid::device::cuda {
namespace {

/// From this version on, a graph can capture a launch that overlaps the one ahead of it.
constexpr int kOverlapVersion = 12030;

EncodedMap encode(const TensorMap &map, void *anchor) {
  using enum MapElement;
  constexpr MapElement kBySize[] = {U8, U16, U32, U64};
  constexpr int kPromoteTo128Bytes = 2;
  const std::uint64_t extents[] = {std::uint64_t(map.extent[0]), std::uint64_t(map.extent[1]),
                                   TensorMap::kAddressExtent, TensorMap::kAddressExtent};
  const std::uint64_t strides[] = {std::uint64_t(map.stride), 1ULL << TensorMap::kLowShift,
                                   1ULL << TensorMap::kHighShift};
  const unsigned box[] = {unsigned(map.box[0]), unsigned(map.box[1]), 1, 1}, steps[] = {1, 1, 1, 1};
  EncodedMap encoded;
  CUDA_CALL(cuTensorMapEncodeTiled, &encoded, kBySize[std::countr_zero(unsigned(map.elementBytes))],
            std::size(box), anchor, extents, strides, box, steps, /*interleave=*/0,
            std::bit_width(unsigned(map.swizzleBytes) / 32), kPromoteTo128Bytes, /*fill=*/0);
  return encoded;
}

class CudaExecutable : public Executable {
public:
  CudaExecutable(const Artifact &artifact, Module *module, Function *function, CudaBackend &backend,
                 Context *context)
      : Executable(artifact), backend(backend), context(context), function(function),
        overlaps(artifact.overlaps && api.version >= kOverlapVersion) {
    registers = attribute(FunctionAttribute::Registers);
    spilledBytes = attribute(FunctionAttribute::LocalBytes);
    if (attribute(FunctionAttribute::MaxThreads) < mapping.threadBlockSize)
      throw Error(Error::Kind::Resources, "the GPU has too few registers for " + mapping.str() +
                                              " with " + std::to_string(registers) + " each");
    constexpr int kSharedBytesWithoutOptIn = 48 << 10;
    if (sharedBytes > kSharedBytesWithoutOptIn)
      CUDA_CALL(cuFuncSetAttribute, function, FunctionAttribute::MaxDynamicSharedBytes,
                sharedBytes);
    // If the GPU allows no such cluster, `capacity` says so.
    constexpr int kPortableClusterSize = 8;
    if (mapping.clusterSize() > kPortableClusterSize)
      api.cuFuncSetAttribute(function, FunctionAttribute::AllowNonPortableCluster, 1);
    if (faultSlot >= 0)
      sites = std::make_shared<const std::vector<FaultSite>>(artifact.faultSites);
    if (!maps.empty())
      CUDA_CALL(cuModuleGetGlobal, &anchor, nullptr, module, TensorMap::kAnchor);
    if (mapping.persistent)
      residents = countResidents();
  }

  std::int64_t capacity(void *stream) const override {
    // Each launch of a persistent kernel asks. A green context only makes it take two waves.
    if (mapping.persistent)
      return std::int64_t{std::max(residents, 1)} * backend.info.multiprocessors;
    requireStream(stream);
    Pushed pushed(context);
    if (!mapping.isCluster())
      return std::int64_t{countResidents()} * mapping.programsPerThreadBlock() *
             backend.partitionOf(stream).multiprocessors;
    int count = 0;
    // A cluster must fit one group of multiprocessors, whose size differs from one GPU to the next.
    LaunchAttribute cluster{LaunchAttributeId::ClusterSize,
                            {unsigned(mapping.clusterSize()), 1, 1}};
    LaunchConfig config = configure(stream, GridSize(), cluster);
    Result result = api.cuOccupancyMaxActiveClusters(&count, function, &config);
    if (result != Result::InvalidClusterSize)
      check(result, "cuOccupancyMaxActiveClusters");
    return count;
  }

  void launch(void *stream, GridSize grid, std::span<std::uint64_t> slots,
              const Manner &manner) const override {
    bool reports = sites && !manner.silent;
    fillFaultSlot(slots, manner,
                  reports ? backend.faults.kernelRecord(backend.ledgerFor(stream), sites)
                          : nullptr);
    InlineVector<void *, 128> parameters;
    for (std::uint64_t &slot : slots)
      parameters.push_back(&slot);
    InlineVector<EncodedMap, 8> encoded;
    encoded.reserve(maps.size());
    for (const auto &[slot, recipe] : maps)
      parameters[slot] = &encoded.push_back(encode(recipe.make(slots), anchor));
    if (manner.cooperative || overlaps) {
      using enum LaunchAttributeId;
      LaunchAttribute special{manner.cooperative ? Cooperative : AllowOverlap, {1}};
      LaunchConfig config = configure(stream, grid, special);
      check(api.cuLaunchKernelEx(&config, function, parameters.data(), nullptr),
            "cuLaunchKernelEx");
      return;
    }
    // The PTX states the cluster's size, so a cluster needs no attribute.
    auto [x, y, z] = threadBlocksFor(stream, grid);
    check(api.cuLaunchKernel(function, x, y, z, mapping.threadBlockSize, 1, 1, sharedBytes, stream,
                             parameters.data(), nullptr),
          "cuLaunchKernel");
  }

private:
  LaunchConfig configure(void *stream, GridSize grid, LaunchAttribute &attribute) const {
    return {.grid = threadBlocksFor(stream, grid),
            .threadBlock = {unsigned(mapping.threadBlockSize), 1, 1},
            .sharedBytes = unsigned(sharedBytes),
            .stream = stream,
            .attributes = &attribute,
            .attributeCount = 1};
  }

  int countResidents() const {
    int count = 0;
    CUDA_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, &count, function,
              mapping.threadBlockSize, sharedBytes);
    return count;
  }

  int attribute(FunctionAttribute which) const {
    int value = 0;
    CUDA_CALL(cuFuncGetAttribute, &value, which, function);
    return value;
  }

  const Driver &api = driver();
  CudaBackend &backend;
  Context *context;
  Function *function;
  bool overlaps;
  int residents = 0;       ///< The thread blocks of a persistent kernel on one multiprocessor.
  FaultBoard::Sites sites; ///< Null if it takes no fault record.
  void *anchor = nullptr;
};

} // namespace

/// Returns nothing if the assembler rejects a user's inline assembly, and then puts its log at the
/// front of `rejection`.
static std::optional<std::string> linkPtx(const Artifact &artifact, std::string ptx,
                                          std::string &rejection) {
  // The driver keeps these arrays, and writes to them, until the link is destroyed.
  std::array<char, 4096> log{};
  JitOption options[] = {JitOption::ErrorLog, JitOption::ErrorLogBytes, JitOption::LineInfo};
  void *values[] = {log.data(), std::bit_cast<void *>(log.size() - 1),
                    std::bit_cast<void *>(std::uintptr_t{1})};
  Link *link = nullptr;
  CUDA_CALL(cuLinkCreate, std::size(options), options, values, &link);
  Owned<Link> owned(link, driver().cuLinkDestroy);

  const char *call = "cuLinkAddData";
  Result result = driver().cuLinkAddData(link, JitInput::Ptx, ptx.data(), ptx.size() + 1,
                                         artifact.entry.c_str(), 0, nullptr, nullptr);
  void *cubin = nullptr;
  std::size_t bytes = 0;
  if (result == Result::Success) {
    call = "cuLinkComplete";
    result = driver().cuLinkComplete(link, &cubin, &bytes);
  }
  if (result == Result::Success)
    return std::string(static_cast<const char *>(cubin), bytes);
  if (artifact.assemblySites.empty() || result == Result::OutOfMemory ||
      (log[0] == '\0' && rejection.empty()))
    fail(result, call, log.data());
  rejection.insert(0, std::string(log.data()) + "\n");
  return std::nullopt;
}

std::string CudaBackend::assemble(const Artifact &artifact) {
  Pushed pushed(context);
  std::string log;
  std::optional<std::string> cubin = linkPtx(artifact, artifact.code, log);
  if (!cubin)
    cubin =
        linkPtx(artifact, withAllFeatures(artifact.code, gpu.capability, driver().version), log);
  if (!cubin)
    throw Error(Error::Kind::Source, explainRejection(artifact, log));
  return std::move(*cubin);
}

std::unique_ptr<Executable> CudaBackend::load(const Artifact &artifact, const std::string &binary) {
  // The compiler knows the target's limit, but a newer GPU that runs its code may have less.
  if (artifact.sharedBytes > info.sharedBytes)
    throw Error(Error::Kind::Resources, "with " + artifact.mapping.str() + " the kernel needs " +
                                            std::to_string(artifact.sharedBytes) +
                                            " bytes of shared memory, and " + info.name + " has " +
                                            std::to_string(info.sharedBytes));
  Pushed pushed(context);
  Module *module = nullptr;
  CUDA_CALL(cuModuleLoadData, &module, binary.data());
  Owned<Module> unloadedIfRefused(module, driver().cuModuleUnload);
  Function *function = nullptr;
  CUDA_CALL(cuModuleGetFunction, &function, module, artifact.entry.c_str());

  auto executable = std::make_unique<CudaExecutable>(artifact, module, function, *this, context);
  std::ignore = unloadedIfRefused.release();
  return executable;
}

} // namespace nereid::device::cuda
