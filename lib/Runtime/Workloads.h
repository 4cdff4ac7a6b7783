// A launch as the compiler sees it.

#ifndef NEREID_RUNTIME_WORKLOADS_H
#define NEREID_RUNTIME_WORKLOADS_H

#include "Cache/Artifacts.h"
#include "nereid/Compiler/Mappings.h"
#include "nereid/Launch/KernelCall.h"

namespace nereid::runtime {

/// The kernel doesn't come from a pack.
inline SourcePtr sourceOf(const KernelCall &call) {
  return std::static_pointer_cast<const frontend::KernelSource>(call.kernel.source);
}

const compiler::Traits &traitsOf(const KernelCall &call, Target target);

/// Its `traits` are the kernel's, with what the launch adds to them.
compiler::Workload workloadOf(const KernelCall &call, Target target, int multiprocessors);

} // namespace nereid::runtime

#endif // NEREID_RUNTIME_WORKLOADS_H
