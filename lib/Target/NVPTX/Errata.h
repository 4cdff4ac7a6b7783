#ifndef NEREID_LIB_TARGET_NVPTX_ERRATA_H
#define NEREID_LIB_TARGET_NVPTX_ERRATA_H

#include "llvm/ADT/StringRef.h"

namespace llvm {
class Function;
} // namespace llvm

namespace nereid::target {

/// Rewrites what ptxas is known to get wrong. It follows LLVM's optimizer, which could undo that.
void avoidErrata(llvm::Function &kernel);
/// The same, for what only LLVM's back end brings about. Each line keeps its number.
std::string avoidErrata(llvm::StringRef ptx);

} // namespace nereid::target

#endif // NEREID_LIB_TARGET_NVPTX_ERRATA_H
