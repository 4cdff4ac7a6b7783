#include "ForeignPtx.h"

#include "llvm/ADT/StringExtras.h"

#include <algorithm>

namespace nereid::device::cuda {

using llvm::StringRef;

/// CUDA 12.4 has PTX 8.4, and 13.0 has 9.0. CUDA 12.6 brought none.
static int newestPtxOf(int driverVersion) {
  int major = driverVersion / 1000, minor = std::min(driverVersion % 1000 / 10, 9);
  return 10 * (major - 4) + minor - (major == 12 && minor >= 6 ? 1 : 0);
}

std::string withAllFeatures(std::string ptx, int capability, int driverVersion) {
  auto setDirective = [&](const std::string &name, const std::string &value) {
    if (std::size_t at = ptx.find("\n" + name + " "); at != std::string::npos) {
      at += name.size() + 2;
      ptx.replace(at, ptx.find_first_of(",\n", at) - at, value);
    }
  };
  constexpr int kFirstWithOwnFeatures = 90;
  int version = newestPtxOf(driverVersion);
  setDirective(".version", std::to_string(version / 10) + "." + std::to_string(version % 10));
  setDirective(".target", "sm_" + std::to_string(capability) +
                              (capability >= kFirstWithOwnFeatures ? "a" : ""));
  return ptx;
}

/// A mistake such as an open brace shows only later, so this is the last assembly that starts at
/// or before the line.
static const std::string *siteAt(const Artifact &artifact, llvm::ArrayRef<StringRef> upToIt) {
  for (StringRef line : llvm::reverse(upToIt)) {
    line = line.trim();
    if (std::size_t site = 0; line.consume_front(kAssemblyHeading) &&
                              !line.getAsInteger(10, site) && site < artifact.assemblySites.size())
      return &artifact.assemblySites[site];
  }
  return nullptr;
}

// A line of the log reads "ptxas application ptx input, line 42; error   : Unknown symbol 'x'".
std::string explainRejection(const Artifact &artifact, std::string_view log) {
  llvm::SmallVector<StringRef> lines;
  StringRef(artifact.code).split(lines, '\n');
  for (StringRef entry : llvm::split(log, '\n')) {
    auto [place, verdict] = entry.split(", line ").second.split("; ");
    std::size_t number = 0;
    if (place.getAsInteger(10, number) || verdict.starts_with("warning"))
      continue;
    llvm::ArrayRef<StringRef> upToIt = llvm::ArrayRef(lines).take_front(number);
    if (const std::string *site = siteAt(artifact, upToIt))
      return (*site + "\nptxas: " + verdict.split(':').second.trim() + "\n    " +
              upToIt.back().trim())
          .str();
  }
  return artifact.assemblySites.front() + "\n" + StringRef(log).trim().str();
}

} // namespace nereid::device::cuda
