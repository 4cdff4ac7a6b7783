#include "Metering.h"

#include "nereid/Support/KernelABI.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;

namespace nereid::target {

static void charge(Function &kernel, BasicBlock *header, int64_t instructions) {
  LLVMContext &context = kernel.getContext();
  BasicBlock *rest = header->splitBasicBlock(header->getFirstNonPHIIt());
  BasicBlock *dry = BasicBlock::Create(context, "dry", &kernel);
  BasicBlock *abandon = BasicBlock::Create(context, "abandon", &kernel);
  header->getTerminator()->eraseFromParent();

  IRBuilder<> b(header);
  auto pointerAt = [&](Value *base, size_t offset) {
    return b.CreateLoad(b.getPtrTy(), b.CreatePtrAdd(base, b.getInt64(offset)));
  };
  static_assert(offsetof(HostMeter, fuel) == 0);
  Value *meter = pointerAt(kernel.getArg(0), offsetof(HostThread, meter));
  Value *fuel = b.CreateSub(b.CreateLoad(b.getInt64Ty(), meter), b.getInt64(instructions));
  b.CreateStore(fuel, meter);
  b.CreateCondBr(b.CreateIsNeg(fuel), dry, rest, MDBuilder(context).createUnlikelyBranchWeights());

  b.SetInsertPoint(dry);
  Value *goesOn = b.CreateCall(FunctionType::get(b.getInt32Ty(), b.getPtrTy(), false),
                               pointerAt(meter, offsetof(HostMeter, refuel)), meter);
  b.CreateCondBr(b.CreateIsNotNull(goesOn), rest, abandon);
  b.SetInsertPoint(abandon);
  b.CreateRet(b.getInt32(uint32_t(HostWait::Done)));
}

void meterLoops(Function &kernel) {
  SmallVector<std::pair<BasicBlock *, int64_t>> turns;
  DominatorTree dominators(kernel);
  LoopInfo loops(dominators);
  for (Loop *loop : loops.getLoopsInPreorder()) {
    turns.emplace_back(loop->getHeader(), 0);
    for (BasicBlock *block : loop->blocks())
      turns.back().second += int64_t(block->size());
  }
  for (auto [header, instructions] : turns)
    charge(kernel, header, instructions);
}

} // namespace nereid::target
