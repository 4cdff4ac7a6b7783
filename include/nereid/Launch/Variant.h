#ifndef NEREID_LAUNCH_VARIANT_H
#define NEREID_LAUNCH_VARIANT_H

#include "nereid/Device/Backend.h"
#include "nereid/Support/Interface.h"
#include "nereid/Support/Signature.h"

namespace nereid::runtime {

/// An artifact, and what a device's assembler made of it.
struct Compiled {
  Artifact artifact;
  std::string binary;
};

/// A kernel for one signature, mapping and target. It lives as long as the process.
struct Variant {
  InterfacePtr source;
  Signature signature;
  Target target;
  const Compiled &compiled;
  device::Backend *backend; ///< Null, like the next, if it was only compiled.
  std::unique_ptr<device::Executable> executable;
  std::string digest; ///< Its name in the cache. Empty if it comes from a pack.
};

/// What parts a kernel's name from the label that tells its variants apart in a profiler.
inline constexpr std::string_view kLabelMark = "__";

/// Stored messages name their files from the kernel's folder on, so that code serves any copy of
/// its source. This takes the folder `from` off those names, and puts `to` there.
std::string relocate(const std::string &message, const std::string &from, const std::string &to);

/// Loads a stored artifact, whose faults are to name the files of this source.
std::unique_ptr<device::Executable> load(device::Backend &backend, const KernelInterface &source,
                                         Artifact artifact, const std::string &binary);

} // namespace nereid::runtime

#endif // NEREID_LAUNCH_VARIANT_H
