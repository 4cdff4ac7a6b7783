// A user's PTX.

#include "NVPTXLowering.h"
#include "nereid/Dialect/Assembly.h"
#include "nereid/Support/Artifact.h"

using namespace mlir;
using namespace nereid::ir;

namespace nereid::target {

// PTX's registers have only a width, so thread IR has made integers of all operands.
void NVPTXLowering::splice(ThreadAssemblyOp op) {
  Assembly ptx(*this);
  for (Type type : op.getResultTypes())
    ptx.outApart(type);
  SmallVector<Constraint> constraints = llvm::cantFail(parseConstraints(op.getConstraints()));
  for (auto [input, constraint] :
       llvm::zip_equal(op.getInputs(), ArrayRef(constraints).drop_front(op.getNumResults()))) {
    if (constraint.tiedTo)
      ptx.in(input, std::to_string(*constraint.tiedTo));
    else if (constraint.bits == 0)
      ptx.in(input, "n");
    else
      ptx.in(input);
  }

  // A thread may have more elements than in Triton, so what each run declares is its own. But it
  // may declare shared memory for a later assembly.
  std::string text = withoutComments(op.getText());
  if (!StringRef(text).contains(".shared"))
    text = "{\n\t" + text + "\n\t}";
  if (std::optional<unsigned> site = op.getSite())
    text = kAssemblyHeading + std::to_string(*site) + "\n\t" + text;
  op->replaceAllUsesWith(ptx.emit(text, /*hasSideEffects=*/!op.getIsPure()));
}

} // namespace nereid::target
