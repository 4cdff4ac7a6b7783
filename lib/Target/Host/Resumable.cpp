#include "Resumable.h"
#include "nereid/Support/KernelABI.h"

#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

namespace nereid::target {

int makeResumable(llvm::Function &kernel) {
  llvm::SmallVector<llvm::CallInst *> waits;
  if (llvm::Function *wait = kernel.getParent()->getFunction(kWaitFunction))
    for (llvm::Instruction &instruction : instructions(kernel))
      if (auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction);
          call && call->getCalledFunction() == wait)
        waits.push_back(call);
  if (waits.empty())
    return kSinkBytes;

  llvm::BasicBlock *start = &kernel.getEntryBlock();
  llvm::IRBuilder<> b(llvm::BasicBlock::Create(kernel.getContext(), "dispatch", &kernel, start));
  auto field = [&](size_t offset) { return b.CreatePtrAdd(kernel.getArg(0), b.getInt64(offset)); };
  llvm::Value *frame = b.CreateLoad(b.getPtrTy(), field(offsetof(HostThread, frame)));
  llvm::Value *resumeAt = field(offsetof(HostThread, resumeAt));
  llvm::SwitchInst *dispatch = b.CreateSwitch(b.CreateLoad(b.getInt32Ty(), resumeAt), start);

  // Backwards, since a split moves all that follows it in its block.
  for (llvm::CallInst *wait : llvm::reverse(waits)) {
    llvm::ConstantInt *number = b.getInt32(dispatch->getNumCases() + 1);
    llvm::BasicBlock *before = wait->getParent();
    llvm::BasicBlock *after = before->splitBasicBlock(wait->getNextNode(), "resume");
    if (!llvm::PatternMatch::match(wait->getArgOperand(0),
                                   llvm::PatternMatch::m_SpecificInt(uint64_t(HostWait::Done))))
      dispatch->addCase(number, after);
    before->getTerminator()->eraseFromParent();
    b.SetInsertPoint(before);
    b.CreateStore(number, resumeAt);
    b.CreateRet(wait->getArgOperand(0));
    wait->eraseFromParent();
  }

  // The values that live across a wait are those that the new edges keep from dominating a use.
  llvm::DominatorTree dominators(kernel);
  llvm::SmallVector<llvm::Instruction *> live;
  for (llvm::Instruction &value : instructions(kernel))
    if (llvm::any_of(value.uses(),
                     [&](const llvm::Use &use) { return !dominators.dominates(&value, use); }))
      live.push_back(&value);

  uint64_t size = kSinkBytes;
  for (llvm::Instruction *value : live) {
    llvm::AllocaInst *slot = DemoteRegToStack(*value);
    size = llvm::alignTo(size, slot->getAlign());
    b.SetInsertPoint(dispatch);
    slot->replaceAllUsesWith(b.CreatePtrAdd(frame, b.getInt64(size)));
    size += kernel.getDataLayout().getTypeAllocSize(slot->getAllocatedType());
    slot->eraseFromParent();
  }
  return int(llvm::alignTo(size, 64));
}

} // namespace nereid::target
