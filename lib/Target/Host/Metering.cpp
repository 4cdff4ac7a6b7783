#include "Metering.h"

#include "nereid/Support/KernelABI.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/MDBuilder.h"

namespace nereid::target {

static void charge(llvm::Function &kernel, llvm::BasicBlock *header, int64_t instructions) {
  llvm::LLVMContext &context = kernel.getContext();
  llvm::BasicBlock *rest = header->splitBasicBlock(header->getFirstNonPHIIt());
  llvm::BasicBlock *dry = llvm::BasicBlock::Create(context, "dry", &kernel);
  llvm::BasicBlock *abandon = llvm::BasicBlock::Create(context, "abandon", &kernel);
  header->getTerminator()->eraseFromParent();

  llvm::IRBuilder<> b(header);
  auto pointerAt = [&](llvm::Value *base, size_t offset) {
    return b.CreateLoad(b.getPtrTy(), b.CreatePtrAdd(base, b.getInt64(offset)));
  };
  static_assert(offsetof(HostMeter, fuel) == 0);
  llvm::Value *meter = pointerAt(kernel.getArg(0), offsetof(HostThread, meter));
  llvm::Value *fuel = b.CreateSub(b.CreateLoad(b.getInt64Ty(), meter), b.getInt64(instructions));
  b.CreateStore(fuel, meter);
  b.CreateCondBr(b.CreateIsNeg(fuel), dry, rest,
                 llvm::MDBuilder(context).createUnlikelyBranchWeights());

  b.SetInsertPoint(dry);
  llvm::Value *goesOn = b.CreateCall(llvm::FunctionType::get(b.getInt32Ty(), b.getPtrTy(), false),
                                     pointerAt(meter, offsetof(HostMeter, refuel)), meter);
  b.CreateCondBr(b.CreateIsNotNull(goesOn), rest, abandon);
  b.SetInsertPoint(abandon);
  b.CreateRet(b.getInt32(uint32_t(HostWait::Done)));
}

void meterLoops(llvm::Function &kernel) {
  llvm::SmallVector<std::pair<llvm::BasicBlock *, int64_t>> turns;
  llvm::DominatorTree dominators(kernel);
  llvm::LoopInfo loops(dominators);
  for (llvm::Loop *loop : loops.getLoopsInPreorder()) {
    turns.emplace_back(loop->getHeader(), 0);
    for (llvm::BasicBlock *block : loop->blocks())
      turns.back().second += int64_t(block->size());
  }
  for (auto [header, instructions] : turns)
    charge(kernel, header, instructions);
}

} // namespace nereid::target
