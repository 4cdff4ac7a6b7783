#include "Resumable.h"
#include "nereid/Support/KernelABI.h"

#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace nereid::target {

int makeResumable(Function &kernel) {
  SmallVector<CallInst *> waits;
  if (Function *wait = kernel.getParent()->getFunction(kWaitFunction))
    for (Instruction &instruction : instructions(kernel))
      if (auto *call = dyn_cast<CallInst>(&instruction); call && call->getCalledFunction() == wait)
        waits.push_back(call);
  if (waits.empty())
    return kSinkBytes;

  BasicBlock *start = &kernel.getEntryBlock();
  IRBuilder<> b(BasicBlock::Create(kernel.getContext(), "dispatch", &kernel, start));
  auto field = [&](size_t offset) { return b.CreatePtrAdd(kernel.getArg(0), b.getInt64(offset)); };
  Value *frame = b.CreateLoad(b.getPtrTy(), field(offsetof(HostThread, frame)));
  Value *resumeAt = field(offsetof(HostThread, resumeAt));
  SwitchInst *dispatch = b.CreateSwitch(b.CreateLoad(b.getInt32Ty(), resumeAt), start);

  // Backwards, since a split moves all that follows it in its block.
  for (CallInst *wait : reverse(waits)) {
    ConstantInt *number = b.getInt32(dispatch->getNumCases() + 1);
    BasicBlock *before = wait->getParent();
    BasicBlock *after = before->splitBasicBlock(wait->getNextNode(), "resume");
    if (!PatternMatch::match(wait->getArgOperand(0),
                             PatternMatch::m_SpecificInt(uint64_t(HostWait::Done))))
      dispatch->addCase(number, after);
    before->getTerminator()->eraseFromParent();
    b.SetInsertPoint(before);
    b.CreateStore(number, resumeAt);
    b.CreateRet(wait->getArgOperand(0));
    wait->eraseFromParent();
  }

  // The values that live across a wait are those that the new edges keep from dominating a use.
  DominatorTree dominators(kernel);
  SmallVector<Instruction *> live;
  for (Instruction &value : instructions(kernel))
    if (any_of(value.uses(), [&](const Use &use) { return !dominators.dominates(&value, use); }))
      live.push_back(&value);

  uint64_t size = kSinkBytes;
  for (Instruction *value : live) {
    AllocaInst *slot = DemoteRegToStack(*value);
    size = alignTo(size, slot->getAlign());
    b.SetInsertPoint(dispatch);
    slot->replaceAllUsesWith(b.CreatePtrAdd(frame, b.getInt64(size)));
    size += kernel.getDataLayout().getTypeAllocSize(slot->getAllocatedType());
    slot->eraseFromParent();
  }
  return int(alignTo(size, 64));
}

} // namespace nereid::target
