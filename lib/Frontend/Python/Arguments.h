// From a signature's flat list of arguments to a value for each of a kernel's parameters.

#ifndef NEREID_FRONTEND_PYTHON_ARGUMENTS_H
#define NEREID_FRONTEND_PYTHON_ARGUMENTS_H

#include "Emit/BlockBuilder.h"
#include "nereid/Frontend/Source.h"

namespace nereid::frontend {

/// The parameters' names, and then such as "pair[0]" or "tiles.shape[1]" for their elements.
std::vector<std::string> nameArguments(const KernelSource &kernel, const Signature &signature);

/// Moves the elements into their tuples and descriptors, which leaves one value for each parameter.
void gatherArguments(BlockBuilder &builder, const KernelSource &kernel, const Signature &signature,
                     Values &arguments);

} // namespace nereid::frontend

#endif // NEREID_FRONTEND_PYTHON_ARGUMENTS_H
