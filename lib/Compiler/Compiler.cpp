#include "nereid/Compiler/Compiler.h"
#include "Contexts.h"
#include "Foreign.h"
#include "Limits.h"
#include "Traits.h"
#include "nereid/Compiler/Mappings.h"
#include "nereid/Dialect/BlockOps.h"
#include "nereid/Dialect/Kernel.h"
#include "nereid/Error.h"
#include "nereid/Frontend/Diagnostic.h"
#include "nereid/Target/CodeGen.h"
#include "nereid/Target/Passes.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace nereid::compiler {

namespace {

constexpr int64_t kMaxFrameBytes = 1 << 30;

/// One kernel on its way down.
class Compilation {
public:
  Compilation(const frontend::KernelSource &source, const Signature &signature,
              frontend::Machine machine)
      : source(source), signature(signature), module(source.emit(*context, signature, machine)),
        kernel(*module->getOps<func::FuncOp>().begin()),
        handler(&*context, [this](Diagnostic &diagnostic) {
          if (diagnostic.getSeverity() == DiagnosticSeverity::Error && firstError.empty())
            firstError = describe(diagnostic.getLocation(), diagnostic.str());
        }) {
    if (failed(verify(*module)))
      throw Error(Error::Kind::Internal, firstError);
    if (machine.target.isHost())
      refuse(findAssembly(kernel), "tl.inline_asm_elementwise needs a GPU: the CPU can't run PTX");
    recordFacts();
    run(Error::Kind::Source, [&](PassManager &passes) {
      OpPassManager &nested = passes.nest<func::FuncOp>();
      if (!signature.fuses)
        nested.addPass(ir::createForbidFusion());
      ir::buildSimplifyPipeline(nested, signature.checkBounds);
      // Which products meet which sums in one thread depends on the layouts. Sums that have been
      // folded into matrix products stay there.
      if (signature.isReproducible)
        nested.addPass(ir::createForbidFusion());
    });
  }

  Traits traits() const {
    Traits traits = traitsOf(kernel);
    for (int &argument : llvm::concat<int>(traits.written, traits.read, traits.steering))
      argument = passed[argument];
    for (int &argument : llvm::make_first_range(traits.lineDivisors))
      argument = passed[argument];
    return traits;
  }

  void layOut(Mapping mapping, Target target) {
    if (std::string reason = target.objectionTo(mapping); !reason.empty())
      throw Error(Error::Kind::Resources, reason);
    if (signature.isReproducible)
      ir::setReproducible(kernel);
    isLooped = runsAsLoops(largestBlock(kernel), mapping, target);
    maxRegisters = mapping.registers;
    if (maxRegisters == 0 && mapping.isCluster() && !signature.checkBounds &&
        !ir::hasProducts(kernel))
      maxRegisters = registerLimit(kernel, mapping, target);
    if (mapping.residents > 0) {
      // The driver takes 1 KB for each thread block, and rounds up.
      constexpr int kOverhead = 1280;
      maxRegisters = target.registerShare(mapping);
      ir::setSharedBudget(kernel, target->sharedBytes / mapping.residents - kOverhead);
    }
    run(Error::Kind::Internal, [&](PassManager &passes) {
      OpPassManager &nested = passes.nest<func::FuncOp>();
      if (signature.checkBounds)
        nested.addPass(ir::createCheckBounds());
      if (!isLooped)
        ir::buildLayoutPipeline(nested, mapping, target);
    });
  }

  /// Returns all of the artifact but its code.
  Artifact distribute(Mapping mapping, Target target) {
    run(Error::Kind::Internal, [&](PassManager &passes) {
      OpPassManager &nested = passes.nest<func::FuncOp>();
      isLooped ? ir::buildLoopPipeline(nested, target) : ir::buildThreadPipeline(nested);
    });
    if (std::string excess = findExcess(kernel, mapping, target); !excess.empty())
      throw Error(Error::Kind::Resources, "kernel '" + source.name + "' " + excess);
    refuse(findDivergentMeeting(kernel),
           "this needs all threads of the program, and whether a thread comes here depends on what "
           "inline assembly has told it alone");
    Artifact artifact{
        .mapping = mapping, .maps = ir::mapsOf(kernel), .sharedBytes = ir::sharedBytesOf(kernel)};
    artifact.overlaps = kernel->hasAttr(ir::kOverlapsAttr) && target.overlapsLaunches();
    for (unsigned number = 0; number < kernel.getNumArguments(); ++number) {
      KernelParameter parameter = ir::parameterOf(kernel, number);
      using enum KernelParameter::Kind;
      if (llvm::is_contained({Argument, Begin, End}, parameter.kind))
        parameter.argument = passed[parameter.argument];
      artifact.parameters.push_back(parameter);
    }
    for (const ir::Fault &fault : ir::faultsOf(kernel))
      artifact.faultSites.push_back({fault.isBoundsCheck, describe(fault.location, fault.message)});
    for (Location site : numberAssemblies(kernel))
      artifact.assemblySites.push_back(
          describe(site, "the assembler rejects this inline assembly"));
    return artifact;
  }

  target::Code generate(Mapping mapping, Target target, target::Output output,
                        StringRef label = {}) {
    kernel.setName(target::entryName(kernel.getName(), target) + label.str());
    Location location = kernel.getLoc();
    run(Error::Kind::Internal,
        [&](PassManager &passes) { target::buildTargetPipeline(passes, target); });
    llvm::Expected<target::Code> code =
        target::generate(*module, target, mapping, output, maxRegisters, isLooped);
    if (code && code->frameBytes > kMaxFrameBytes)
      throw Error(Error::Kind::Resources,
                  "kernel '" + source.name + "' needs " + std::to_string(code->frameBytes) +
                      " bytes for its blocks, and the limit is " + std::to_string(kMaxFrameBytes));
    if (code)
      return std::move(*code);
    std::string reason = llvm::toString(code.takeError());
    if (!firstError.empty())
      throw Error(Error::Kind::Internal, firstError);
    throw Error(Error::Kind::Source, describe(location, reason));
  }

  std::string text() {
    std::string text;
    llvm::raw_string_ostream(text) << *module << "\n";
    return text;
  }

private:
  /// Puts what the signature knows on the function, where passes find it.
  void recordFacts() {
    Builder builder(&*context);
    for (auto [index, argument] : llvm::enumerate(signature.arguments)) {
      if (argument.kind == ArgumentType::Kind::Constant)
        continue;
      unsigned number = passed.size();
      passed.push_back(int(index));
      if (argument.divisor > 1)
        kernel.setArgAttr(number, ir::kDivisibilityAttr,
                          builder.getI32IntegerAttr(argument.divisor));
      if (Type type = kernel.getArgument(number).getType(); argument.equalsOne && type.isInteger())
        kernel.setArgAttr(number, ir::kValueAttr, builder.getIntegerAttr(type, 1));
      if (argument.group != 0)
        kernel.setArgAttr(number, ir::kGroupAttr, builder.getI32IntegerAttr(argument.group));
      else
        kernel.removeArgAttr(number, ir::kGroupAttr);
    }
    kernel->setAttr(ir::kDisjointAttr, builder.getUnitAttr());
  }

  void run(Error::Kind blame, function_ref<void(PassManager &)> build) {
    PassManager passes(&*context);
#ifdef NDEBUG
    passes.enableVerifier(false);
#endif
    build(passes);
    if (failed(passes.run(*module)))
      throw Error(blame, firstError);
  }

  void refuse(Operation *culprit, StringRef message) const {
    if (culprit)
      throw Error(Error::Kind::Source, describe(culprit->getLoc(), message));
  }

  std::string describe(Location location, StringRef message) const {
    auto position = location->findInstanceOf<FileLineColLoc>();
    if (!position)
      return "kernel '" + source.name + "': " + message.str();
    StringRef file = position.getFilename();
    return frontend::formatDiagnostic(file, position.getLine(), position.getColumn(), message,
                                      source.lineText(file, position.getLine()));
  }

  const frontend::KernelSource &source;
  const Signature &signature;
  BorrowedContext context;
  OwningOpRef<ModuleOp> module;
  func::FuncOp kernel;
  std::vector<int> passed; ///< For each argument of the function, its index in the signature.
  int maxRegisters = 0;
  bool isLooped = false;
  std::string firstError;
  ScopedDiagnosticHandler handler;
};

} // namespace

Traits analyze(const frontend::KernelSource &source, const Signature &signature,
               frontend::Machine machine) {
  try {
    return Compilation(source, signature, machine).traits();
  } catch (const frontend::TeamUnknown &) {
    return {.threads = kTeamUnknown};
  }
}

Artifact compile(const frontend::KernelSource &source, const Signature &signature, Mapping mapping,
                 Target target, std::string_view label) {
  Compilation compilation(source, signature, {target, mapping.threads});
  compilation.layOut(mapping, target);
  Artifact artifact = compilation.distribute(mapping, target);
  target::Code code = compilation.generate(mapping, target, target::Output::Loadable, label);
  artifact.entry = std::move(code.entry);
  artifact.code = std::move(code.bytes);
  artifact.frameBytes = int(code.frameBytes);
  return artifact;
}

std::string print(const frontend::KernelSource &source, const Signature &signature, Mapping mapping,
                  Target target, Stage stage) {
  Compilation compilation(source, signature, {target, mapping.threads});
  if (stage >= Stage::Layout)
    compilation.layOut(mapping, target);
  if (stage >= Stage::Thread)
    compilation.distribute(mapping, target);
  if (stage < Stage::LLVM)
    return compilation.text();
  auto output = stage == Stage::LLVM ? target::Output::LLVM : target::Output::Assembly;
  return compilation.generate(mapping, target, output).bytes;
}

} // namespace nereid::compiler
