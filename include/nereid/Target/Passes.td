#ifndef NEREID_TARGET_PASSES_TD
#define NEREID_TARGET_PASSES_TD

include "mlir/Pass/PassBase.td"

def LowerForNVPTX : Pass<"nereid-lower-for-nvptx", "::mlir::ModuleOp"> {
  let summary = "Rewrites the machine ops and math of thread IR as NVVM intrinsics and PTX";
  let description = [{
    Memory accesses become inline PTX, because LLVM would turn their predicates into branches and
    drop their hints and scopes.
  }];
  let options = [Option<"capability", "sm", "int", "90", "The GPU's compute capability">];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::LLVM::LLVMDialect",
                           "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect"];
}

def LowerForHost : Pass<"nereid-lower-for-host", "::mlir::ModuleOp"> {
  let summary = "Rewrites the machine ops and math of thread IR for the CPU";
  let description = [{
    The kernel then takes one `HostThread`, and calls `nereid_wait` wherever a GPU thread would wait
    for others. Code generation turns those calls into returns from a resumable function.
  }];
  let options = [Option<"level", "level", "int", "0",
                        "The level of x86-64 whose arithmetic to use, or 0 to emulate a GPU">];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::LLVM::LLVMDialect",
                           "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect"];
}

def ConvertToLLVM : Pass<"nereid-convert-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Converts the upstream ops that remain to the LLVM dialect";
  let options = [Option<"halvesAsIntegers", "halves-as-integers", "bool", "false",
                        "Hold 16-bit floats as integers; nothing may compute with them">];
  let dependentDialects = ["::mlir::cf::ControlFlowDialect", "::mlir::LLVM::LLVMDialect",
                           "::mlir::ub::UBDialect"];
}

#endif // NEREID_TARGET_PASSES_TD
