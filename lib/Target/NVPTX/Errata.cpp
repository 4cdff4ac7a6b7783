// For sm_90, ptxas 12.8 and 13.0 join two signed minima or maxima in one instruction, and lose a
// negation on the way:
//
//     neg.s32 n, b;  min.s32 t, a, n;  min.s32 r, t, c;      becomes      VIMNMX3 r, a, b, c
//
// It may first bring the two together by unrolling a loop, and it may be given PTX for an earlier
// GPU. So wherever an operand may end as a negation, a `prmt` that changes nothing hides that.

#include "Errata.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

namespace nereid::target {

static bool mayNegate(llvm::Value *value) {
  auto *op = llvm::dyn_cast<llvm::Instruction>(value);
  return op &&
         llvm::is_contained({llvm::Instruction::Sub, llvm::Instruction::SDiv}, op->getOpcode());
}

void avoidErrata(llvm::Function &kernel) {
  for (llvm::Instruction &instruction : instructions(kernel)) {
    auto *extremum = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&instruction);
    if (!extremum || !extremum->isSigned() || !extremum->getType()->isIntegerTy(32))
      continue;
    llvm::IRBuilder<> b(extremum);
    llvm::InlineAsm *same =
        llvm::InlineAsm::get(llvm::FunctionType::get(b.getInt32Ty(), b.getInt32Ty(), false),
                             "prmt.b32 $0, $1, $1, 0x3210;", "=r,r", false);
    for (llvm::Use &operand : extremum->args())
      if (mayNegate(operand))
        operand.set(b.CreateCall(same, operand.get()));
  }
}

} // namespace nereid::target
