#ifndef NEREID_LIB_TARGET_LIBDEVICE_H
#define NEREID_LIB_TARGET_LIBDEVICE_H

#include "llvm/Support/Error.h"

namespace llvm {
class Module;
} // namespace llvm

namespace nereid::target {

/// Marks the module's calls of libdevice as pure. With `link` it brings in the functions' bodies,
/// marked for inlining. Returns whether there were any calls.
llvm::Expected<bool> resolveLibdevice(llvm::Module &module, bool link);

} // namespace nereid::target

#endif // NEREID_LIB_TARGET_LIBDEVICE_H
