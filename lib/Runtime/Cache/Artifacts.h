// The compiler's results, from memory, else from disk, else from the compiler. Each is made once
// however many threads ask, and stays in memory for the life of the process.

#ifndef NEREID_RUNTIME_CACHE_ARTIFACTS_H
#define NEREID_RUNTIME_CACHE_ARTIFACTS_H

#include "Cache/Records.h"

namespace nereid::runtime {

using SourcePtr = std::shared_ptr<const frontend::KernelSource>;

/// All teams share one analysis, unless the kernel asks for `machine.threads`.
const compiler::Traits &getTraits(const SourcePtr &source, Signature signature,
                                  frontend::Machine machine);

/// Loads the variant on `backend`, unless that is null. Throws an `Error` of kind `Resources` if
/// the mapping asks too much.
const Variant &getVariant(const SourcePtr &source, const Signature &signature, Mapping mapping,
                          Target target, device::Backend *backend);

} // namespace nereid::runtime

#endif // NEREID_RUNTIME_CACHE_ARTIFACTS_H
