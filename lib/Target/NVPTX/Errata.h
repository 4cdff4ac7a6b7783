#ifndef NEREID_LIB_TARGET_NVPTX_ERRATA_H
#define NEREID_LIB_TARGET_NVPTX_ERRATA_H

namespace llvm {
class Function;
} // namespace llvm

namespace nereid::target {

/// Rewrites what ptxas is known to get wrong. It follows LLVM's optimizer, which could undo that.
void avoidErrata(llvm::Function &kernel);

} // namespace nereid::target

#endif // NEREID_LIB_TARGET_NVPTX_ERRATA_H
