#include "Metering.h"

#include "nereid/Support/KernelABI.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"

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

void meterLoops(llvm::Function &kernel, bool sparesShortLoops) {
  llvm::DominatorTree dominators(kernel);
  llvm::LoopInfo loops(dominators);
  // The instructions of a turn, with those of the short loops in it. Null stands for the kernel.
  llvm::DenseMap<llvm::Loop *, int64_t> costs;
  llvm::SmallVector<std::pair<llvm::BasicBlock *, int64_t>> turns;
  {
    llvm::TargetLibraryInfoImpl functions(kernel.getParent()->getTargetTriple());
    llvm::TargetLibraryInfo library(functions);
    llvm::AssumptionCache assumptions(kernel);
    llvm::ScalarEvolution counts(kernel, library, assumptions, dominators, loops);
    for (llvm::BasicBlock &block : kernel)
      if (llvm::Loop *loop = loops.getLoopFor(&block))
        costs[loop] += int64_t(block.size());
    constexpr int64_t kShort = 1 << 20;
    llvm::SmallVector<llvm::Loop *, 4> outermostFirst = loops.getLoopsInPreorder();
    for (llvm::Loop *loop : llvm::reverse(outermostFirst)) {
      int64_t each = costs[loop];
      int64_t all = sparesShortLoops ? each * counts.getSmallConstantMaxTripCount(loop) : 0;
      if (all > 0 && all <= kShort)
        costs[loop->getParentLoop()] += all;
      else
        turns.emplace_back(loop->getHeader(), each);
    }
  }
  if (int64_t once = costs.lookup(nullptr))
    turns.emplace_back(&kernel.getEntryBlock(), once);
  for (auto [header, instructions] : turns)
    charge(kernel, header, instructions);
}

} // namespace nereid::target
