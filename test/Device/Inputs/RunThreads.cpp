// usage: run-threads FILE
//
// Runs one program of each kernel in a file of thread IR on the CPU, and prints how it ended. So a
// test can show the CPU a protocol that the compiler would never write. A kernel's one argument is
// the address of the i32s 0, 1, 2, ..., and the first four of them are printed.

#include "CPU/Linker.h"
#include "CPU/Scheduler.h"
#include "nereid/Dialect/Dialect.h"
#include "nereid/Dialect/Kernel.h"
#include "nereid/Error.h"
#include "nereid/Target/CodeGen.h"
#include "nereid/Target/Passes.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"

#include <numeric>

using namespace nereid;

static std::string runAlone(mlir::Operation &kernel) {
  Mapping mapping = ir::mappingOf(&kernel).value_or(Mapping());
  mlir::OwningOpRef<mlir::ModuleOp> module = mlir::ModuleOp::create(kernel.getLoc());
  module->push_back(kernel.clone());
  mlir::PassManager passes(kernel.getContext());
  target::buildTargetPipeline(passes, Target());
  if (failed(passes.run(*module)))
    return "it can't be lowered";
  target::Code code = llvm::cantFail(
      target::generate(*module, Target(), mapping, target::Output::Loadable, 0, false));

  alignas(16) std::array<int, 1024> memory{};
  std::iota(memory.begin(), memory.end(), 0);
  auto address = reinterpret_cast<std::uint64_t>(memory.data());
  try {
    device::cpu::run({.entry = device::cpu::link(code.bytes),
                      .mapping = mapping,
                      .frameBytes = static_cast<std::size_t>(code.frameBytes),
                      .sharedBytes = static_cast<std::size_t>(ir::sharedBytesOf(&kernel)),
                      .parameters = &address,
                      .grid = {static_cast<std::uint32_t>(mapping.clusterSize()), 1, 1}},
                     1);
  } catch (const Error &error) {
    return error.what();
  }
  std::string text;
  llvm::raw_string_ostream os(text);
  llvm::interleaveComma(llvm::ArrayRef(memory).take_front(4), os);
  return text;
}

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  registry.insert<ir::NereidDialect, mlir::vector::VectorDialect>();
  ir::registerUpstreamDialects(registry);
  target::registerTranslations(registry);
  mlir::MLIRContext context(registry);
  auto module = argc == 2 ? mlir::parseSourceFile<mlir::ModuleOp>(argv[1], &context) : nullptr;
  if (!module)
    return 1;
  for (mlir::Operation &kernel : *module->getBody())
    llvm::outs() << mlir::SymbolTable::getSymbolName(&kernel).getValue() << ": " << runAlone(kernel)
                 << "\n";
}
