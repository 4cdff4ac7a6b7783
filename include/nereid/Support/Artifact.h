// What the compiler makes, and a device loads.

#ifndef NEREID_SUPPORT_ARTIFACT_H
#define NEREID_SUPPORT_ARTIFACT_H

#include "nereid/Support/KernelABI.h"
#include "nereid/Support/Mapping.h"
#include "nereid/Support/TensorMap.h"

#include <vector>

namespace nereid {

/// A place where a kernel can report a fault.
struct FaultSite {
  bool isBoundsCheck = false; ///< Otherwise a `device_assert`.
  std::string message;        ///< With the file, line and column.
};

/// In PTX, this and an index into `Artifact::assemblySites` precede a user's inline assembly.
inline constexpr const char *kAssemblyHeading = "// assembly ";

/// A compiled kernel.
struct Artifact {
  std::string entry; ///< The function's name in `code`.
  std::string code;  ///< PTX, or an object file for the host.
  Mapping mapping;
  std::vector<KernelParameter> parameters;
  std::vector<MapRecipe> maps;
  std::vector<FaultSite> faultSites;
  /// For each inline assembly in the source, the error that says that the assembler rejects it.
  std::vector<std::string> assemblySites;
  int sharedBytes = 0;   ///< Dynamic shared memory for each thread block, a multiple of 64.
  int frameBytes = 0;    ///< On the host: the size of `HostThread::frame`, a multiple of 64.
  bool overlaps = false; ///< The code itself waits for the launch ahead of it.
};

} // namespace nereid

#endif // NEREID_SUPPORT_ARTIFACT_H
