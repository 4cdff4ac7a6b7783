// Several of LLVM's optional passes take quadratic time or worse, so a large kernel goes without
// them. On a GPU that costs little, since ptxas optimizes again.

#include "BackEnd.h"
#include "nereid/Support/KernelABI.h"

#include "llvm/Analysis/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Pass.h"

namespace nereid::target {
namespace {

constexpr int64_t kMostSums = 400;
constexpr size_t kMostLoops = 32;
constexpr unsigned kMostInstructions = 30000;
/// The host's scheduler and register allocator can only be left out with all the rest. Loops
/// keep them longer, since their basic blocks are short.
constexpr unsigned kMostHostInstructions = 4000;

/// Refuses passes as they are added. A gate would still compute the analyses that they require.
class ChoosyManager : public llvm::legacy::PassManager {
public:
  void add(llvm::Pass *pass) override {
    if (llvm::is_contained(refused, pass->getPassName()))
      delete pass;
    else
      PassManager::add(pass);
  }

  llvm::SmallVector<llvm::StringRef> refused;
};

} // namespace

size_t countLoops(const llvm::Function &kernel) {
  llvm::SmallVector<std::pair<const llvm::BasicBlock *, const llvm::BasicBlock *>> edges;
  FindFunctionBackedges(kernel, edges);
  return edges.size();
}

std::string runBackEnd(llvm::Function &kernel, llvm::TargetMachine &machine,
                       llvm::CodeGenFileType type) {
  ChoosyManager passes;
  // These compare each integer sum with those before it.
  auto isSum = [](const llvm::Instruction &some) {
    return some.getOpcode() == llvm::Instruction::Add;
  };
  if (llvm::count_if(instructions(kernel), isSum) > kMostSums)
    passes.refused.append({"Straight line strength reduction", "Nary reassociation"});
  // These describe each loop's values in terms of all loops before it, and recursively.
  if (countLoops(kernel) > kMostLoops)
    passes.refused.append({"Canonicalize Freeze Instructions in Loops", "Loop Strength Reduction",
                           "Straight line strength reduction", "Nary reassociation",
                           "GPU Load and Store Vectorizer"});
  // These visit all uses of a value for each one that they change.
  if (kernel.getInstructionCount() > kMostInstructions)
    passes.refused.append({"CodeGen Prepare", "Early Machine Loop Invariant Code Motion",
                           "Machine Common Subexpression Elimination", "Machine code sinking",
                           "Peephole Optimizations", "Register Coalescer",
                           "Machine Instruction Scheduler"});
  if (!machine.getTargetTriple().isNVPTX() &&
      kernel.getInstructionCount() >
          (kernel.getName() == kHostProgram ? kMostInstructions : kMostHostInstructions))
    machine.setOptLevel(llvm::CodeGenOptLevel::None);

  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream os(bytes);
  machine.addPassesToEmitFile(passes, os, nullptr, type);
  passes.run(*kernel.getParent());
  return std::string(bytes);
}

} // namespace nereid::target
