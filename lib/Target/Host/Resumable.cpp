#include "Resumable.h"
#include "nereid/Support/KernelABI.h"

#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

namespace nereid::target {

/// Leaves what lives across a wait in `alloca`s.
static void returnAtWaits(llvm::Function &kernel) {
  llvm::SmallVector<llvm::CallInst *> waits;
  if (llvm::Function *wait = kernel.getParent()->getFunction(kWaitFunction))
    for (llvm::Instruction &instruction : instructions(kernel))
      if (auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction);
          call && call->getCalledFunction() == wait)
        waits.push_back(call);
  if (waits.empty())
    return;

  llvm::BasicBlock *start = &kernel.getEntryBlock();
  llvm::IRBuilder<> b(llvm::BasicBlock::Create(kernel.getContext(), "dispatch", &kernel, start));
  auto field = [&](size_t offset) { return b.CreatePtrAdd(kernel.getArg(0), b.getInt64(offset)); };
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
    if (!llvm::isa<llvm::AllocaInst>(value) &&
        llvm::any_of(value.uses(),
                     [&](const llvm::Use &use) { return !dominators.dominates(&value, use); }))
      live.push_back(&value);

  for (llvm::Instruction *value : live)
    DemoteRegToStack(*value);
}

int64_t makeResumable(llvm::Function &kernel) {
  returnAtWaits(kernel);
  llvm::SmallVector<llvm::AllocaInst *> slots;
  for (llvm::Instruction &instruction : instructions(kernel))
    if (auto *slot = llvm::dyn_cast<llvm::AllocaInst>(&instruction))
      slots.push_back(slot);
  if (slots.empty())
    return kSinkBytes;

  llvm::IRBuilder<> b(&kernel.getEntryBlock().front());
  llvm::Value *frame = b.CreateLoad(
      b.getPtrTy(), b.CreatePtrAdd(kernel.getArg(0), b.getInt64(offsetof(HostThread, frame))));
  uint64_t size = kSinkBytes;
  for (llvm::AllocaInst *slot : slots) {
    size = llvm::alignTo(size, std::min(slot->getAlign(), llvm::Align(kFrameAlignment)));
    slot->replaceAllUsesWith(b.CreatePtrAdd(frame, b.getInt64(size)));
    uint64_t bytes = kernel.getDataLayout().getTypeAllocSize(slot->getAllocatedType());
    // A load waits for an earlier store to the same place in another page.
    constexpr uint64_t kPage = 4096, kStagger = 5 * kFrameAlignment;
    size += bytes + (bytes >= kPage ? kStagger : 0);
  }
  for (llvm::AllocaInst *slot : slots)
    slot->eraseFromParent();
  return int64_t(llvm::alignTo(size, kFrameAlignment));
}

} // namespace nereid::target
