// From the LLVM dialect, through LLVM, to PTX or an object file.

#include "nereid/Target/CodeGen.h"
#include "BackEnd.h"
#include "Host/Metering.h"
#include "Host/Resumable.h"
#include "Libdevice.h"
#include "NVPTX/Errata.h"
#include "NVPTX/Words.h"
#include "nereid/Support/KernelABI.h"

#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

namespace nereid::target {

// Thread IR is already in its final shape, and ptxas optimizes again, so little is left to do:
// split the vectors into registers, share what they have in common, and drop the dead ones.
static constexpr llvm::StringLiteral kInlineLibdevice = "nvvm-reflect,always-inline,globaldce,";
static constexpr llvm::StringLiteral kSimplify =
    "function(scalarizer,adce,sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,adce)";
// Loops keep their vectors. The short ones are unrolled, so that small slots become registers. The
// passes that do so take quadratic time in the number of loops.
static constexpr llvm::StringLiteral kCleanLoops =
    "function(sroa,early-cse,adce,instcombine<no-verify-fixpoint>,simplifycfg)";
static constexpr llvm::StringLiteral kOptimizeLoops =
    ",function(loop-mssa(loop-rotate,licm),loop(indvars,loop-deletion,loop-unroll-full),sroa,"
    "early-cse<memssa>,correlated-propagation,jump-threading,instcombine<no-verify-fixpoint>,"
    "simplifycfg,adce)";
static constexpr size_t kMostOptimizedLoops = 256;

void registerTranslations(mlir::DialectRegistry &registry) {
  mlir::registerBuiltinDialectTranslation(registry);
  mlir::registerLLVMDialectTranslation(registry);
}

static void initializeTargets() {
  [[maybe_unused]] static const bool once = [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    return true;
  }();
}

/// Code with `wgmma` is for one generation alone, so only a kernel that needs to says so.
static bool usesWarpgroups(llvm::Function &kernel) {
  return llvm::any_of(instructions(kernel), [](llvm::Instruction &instruction) {
    auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    auto *text = call ? llvm::dyn_cast<llvm::InlineAsm>(call->getCalledOperand()) : nullptr;
    return text && text->getAsmString().contains("wgmma.");
  });
}

static std::unique_ptr<llvm::TargetMachine> makeMachine(Target target, llvm::Function &kernel) {
  initializeTargets();
  llvm::Triple triple(target.isHost() ? "x86_64-unknown-linux-gnu" : "nvptx64-nvidia-cuda");
  std::string processor(target->name), unused;
  if (target->hasWarpgroups && usesWarpgroups(kernel))
    processor += "a";
  std::string features = "+ptx" + std::to_string(target->ptxVersion);
  // A level, and not this CPU's own features, so that the code runs on other machines.
  if (target.isHost()) {
    processor = target.levelName();
    features.clear();
  }
  return std::unique_ptr<llvm::TargetMachine>(
      llvm::TargetRegistry::lookupTarget(triple, unused)
          ->createTargetMachine(triple, processor, features, llvm::TargetOptions(),
                                llvm::Reloc::PIC_, std::nullopt, llvm::CodeGenOptLevel::Less));
}

std::string entryName(llvm::StringRef name, Target target) {
  std::string entry(name);
  std::ranges::replace_if(entry, [](char c) { return !llvm::isAlnum(c); }, '_');
  // What the kernel may call, and the words that ptxas keeps for itself.
  bool isTaken =
      target.isHost() || entry.size() < 2 || llvm::isDigit(entry.front()) ||
      entry.starts_with("__") || entry.starts_with("nereid_") ||
      llvm::is_contained({"vprintf", "A7", "WARP_SZ", "function_name", "inlined_at"}, entry);
  return isTaken ? "kernel_" + entry : entry;
}

static void markAsKernel(llvm::Function &kernel, Mapping mapping, int maxRegisters) {
  kernel.setCallingConv(llvm::CallingConv::PTX_Kernel);
  kernel.addFnAttr("nvvm.reqntid", std::to_string(mapping.threadBlockSize));
  // A tensor map is read where it is, and not copied.
  for (llvm::Argument &parameter : kernel.args())
    if (parameter.hasByValAttr())
      parameter.addAttr(llvm::Attribute::get(kernel.getContext(), "nvvm.grid_constant"));
  if (maxRegisters > 0)
    kernel.addFnAttr("nvvm.maxnreg", std::to_string(maxRegisters));
  if (int size = mapping.asLaunched().clusterSize(); size > 1)
    kernel.addFnAttr("nvvm.cluster_dim", std::to_string(size) + ",1,1");
}

static llvm::Error optimize(llvm::Module &module, llvm::TargetMachine &machine,
                            llvm::StringRef pipeline) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  llvm::ModulePassManager passes;
  if (llvm::Error error = builder.parsePassPipeline(passes, pipeline))
    return error;
  passes.run(module, modules);
  return llvm::Error::success();
}

/// Keeps LLVM's errors, which would otherwise end the process.
static void collectError(const llvm::DiagnosticInfo *diagnostic, void *errors) {
  llvm::raw_string_ostream os(*static_cast<std::string *>(errors));
  llvm::DiagnosticPrinterRawOStream printer(os);
  if (diagnostic->getSeverity() == llvm::DS_Error)
    diagnostic->print(printer);
}

llvm::Expected<Code> generate(mlir::ModuleOp source, Target target, Mapping mapping, Output output,
                              int maxRegisters, bool isLooped) {
  llvm::LLVMContext context;
  std::string errors;
  context.setDiagnosticHandlerCallBack(collectError, &errors);
  context.setDiscardValueNames(output != Output::LLVM);
  std::unique_ptr<llvm::Module> module =
      mlir::translateModuleToLLVMIR(source, context, "nereid", /*disableVerification=*/true);
  if (!module)
    return llvm::createStringError("the kernel can't be translated to LLVM IR");
  llvm::Function &kernel =
      *llvm::find_if(*module, [](llvm::Function &f) { return !f.isDeclaration(); });
  std::unique_ptr<llvm::TargetMachine> machine = makeMachine(target, kernel);
  module->setTargetTriple(machine->getTargetTriple());
  module->setDataLayout(machine->createDataLayout());

  if (target.isHost())
    kernel.setName(isLooped ? kHostProgram : kHostEntry);
  else
    markAsKernel(kernel, mapping, maxRegisters);

  llvm::Expected<bool> callsLibdevice = resolveLibdevice(*module, /*link=*/!target.isHost());
  if (!callsLibdevice)
    return callsLibdevice.takeError();
  llvm::StringRef inlining =
      *callsLibdevice && !target.isHost() ? llvm::StringRef(kInlineLibdevice) : "";
  bool optimizesLoops = isLooped && countLoops(kernel) <= kMostOptimizedLoops;
  std::string pipeline = (inlining + (isLooped ? kCleanLoops : kSimplify)).str();
  if (optimizesLoops)
    pipeline += kOptimizeLoops;
  if (llvm::Error error = optimize(*module, *machine, pipeline))
    return error;

  if (target.isHost()) {
    meterLoops(kernel, /*sparesShortLoops=*/optimizesLoops);
  } else {
    keepWordsWhole(kernel);
    avoidErrata(kernel);
  }
  Code code{{}, kernel.getName().str(), target.isHost() ? makeResumable(kernel) : 0};
  if (output == Output::LLVM)
    llvm::raw_string_ostream(code.bytes) << *module;
  else if (!target.isHost())
    code.bytes = avoidErrata(runBackEnd(kernel, *machine, llvm::CodeGenFileType::AssemblyFile));
  else
    code.bytes = runBackEnd(kernel, *machine,
                            output == Output::Loadable ? llvm::CodeGenFileType::ObjectFile
                                                       : llvm::CodeGenFileType::AssemblyFile);
  if (!errors.empty())
    return llvm::createStringError(errors);
  return code;
}

} // namespace nereid::target
