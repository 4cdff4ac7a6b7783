// Which mappings suit a kernel with matrix products. Mappings.cpp drops those that it can't have.

#ifndef NEREID_LIB_COMPILER_PRODUCTMAPPINGS_H
#define NEREID_LIB_COMPILER_PRODUCTMAPPINGS_H

#include "nereid/Compiler/Mappings.h"

namespace nereid::compiler {

/// Past this many elements a thread, code takes seconds to compile and spills, so it never wins.
inline constexpr int kMaxUsefulElements = 256;

/// The size of the thread block that suits its blocks.
int teamForProducts(const Workload &workload);
/// The same from `num_warps` and the blocks' sizes alone.
int authorsTeam(const Workload &workload);
bool mayPersist(const Workload &workload);
/// The usual mapping for a team of this size, with the author's stages if there are any.
Mapping placeProducts(const Workload &workload, int threads);
/// `mapping` with the stages that suit the grid, and as a cluster if that leaves the GPU half idle.
Mapping refineProducts(const Workload &workload, Mapping mapping);
/// What else the autotuner should time.
std::vector<Mapping> otherProductMappings(const Workload &workload, Mapping first);

} // namespace nereid::compiler

#endif // NEREID_LIB_COMPILER_PRODUCTMAPPINGS_H
