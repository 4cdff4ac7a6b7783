// What the compiler can tell of a user's PTX, from its text and its constraints.

#ifndef NEREID_DIALECT_ASSEMBLY_H
#define NEREID_DIALECT_ASSEMBLY_H

#include "mlir/IR/TypeRange.h"
#include "llvm/Support/Error.h"

namespace nereid::ir {

/// What a text may do beside computing its outputs. PTX shows all of it: an address is always in
/// brackets, and a thread learns of the others only through a few instructions and registers.
///
///     rcp.approx.f32 $0, $1;               nothing
///     ld.acquire.gpu.b32 $0, [$1];         reads
///     bar.sync 0;                          orders, seesThreads, meets
///     mov.u32 $0, %tid.x;                  seesThreads, varies
struct Conduct {
  bool reads = false;
  bool writes = false;      ///< Or it traps or calls, which is no safer to rehearse.
  bool orders = false;      ///< It has a fence or a barrier.
  bool loops = false;       ///< It branches backwards.
  bool seesThreads = false; ///< It is written for the threads of Triton's thread block.
  bool varies = false;      ///< Threads may get different outputs from the same inputs.
  bool meets = false;       ///< All threads of a warp or of a thread block must run it together.
  bool drifts = false;      ///< It reads a clock, or where it runs.
  int instructions = 0;

  bool touchesMemory() const { return reads || writes || orders; }
};

Conduct conductOf(llvm::StringRef text, llvm::StringRef constraints);

std::string withoutComments(llvm::StringRef text);

/// One register of an assembly, which its text calls `$0`, `$1` and so on.
struct Constraint {
  unsigned bits = 0; ///< 1 for a predicate. 0 for an immediate, which is written into the text.
  bool isOutput = false;
  std::optional<unsigned> tiedTo; ///< The output whose register this input starts in.
};

/// Reads LLVM's notation, such as "=r,=h,f,0,~{memory}". A clobber names no register.
llvm::Expected<llvm::SmallVector<Constraint>> parseConstraints(llvm::StringRef constraints);

/// The bits of an element, and how many of `pack` elements of this type share a register. The
/// first of them is lowest.
unsigned bitsInRegister(mlir::Type type);
unsigned elementsInRegister(mlir::Type type, unsigned pack);

/// Why these don't go together, or nothing. LLVM would abort on most such mistakes.
std::string flawOfAssembly(llvm::StringRef text, llvm::StringRef constraints, unsigned pack,
                           mlir::TypeRange arguments, mlir::TypeRange results);

} // namespace nereid::ir

#endif // NEREID_DIALECT_ASSEMBLY_H
