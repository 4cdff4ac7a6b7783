// Kernels from their source.

#include "Planner.h"
#include "nereid/Launch/Compiling.h"
#include "nereid/Launch/ModuleState.h"

#include "llvm/Support/VirtualFileSystem.h"

namespace nereid {

template <typename State>
static std::shared_ptr<State> readModule(std::string text, const std::string &name,
                                         llvm::vfs::FileSystem *around) {
  std::shared_ptr<const frontend::SourceFile> file =
      llvm::StringRef(name).ends_with_insensitive(".mlir")
          ? frontend::readMlir(std::move(text), name)
          : frontend::readPython(std::move(text), name, around);
  auto make = [file](std::string_view kernel) {
    runtime::SourcePtr source = file->kernel(kernel);
    return runtime::Planner::makeKernel(source, source->autotune);
  };
  return std::make_shared<State>([file] { return file->kernelNames(); }, make);
}

Module Module::fromFile(const std::string &path) {
  if (isPackName(path))
    return fromPack(path);
  return Module(
      readModule<State>(frontend::readFile(path), path, llvm::vfs::getRealFileSystem().get()));
}

Module Module::fromSource(std::string text, const std::string &fileName) {
  return Module(readModule<State>(std::move(text), fileName, nullptr));
}

Kernel detail::makeKernel(std::shared_ptr<const Function> function, const JitOptions &options) {
  return runtime::Planner::makeKernel(frontend::readFunction(std::move(function), options),
                                      std::nullopt);
}

std::string runtime::printLevel(const Variant &variant, CompiledKernel::Level level) {
  const auto *source = dynamic_cast<const frontend::KernelSource *>(variant.source.get());
  if (!source)
    throw Error(Error::Kind::Value, variant.source->name + " comes from a pack, which has no IR");
  constexpr compiler::Stage kStages[] = {compiler::Stage::Block, compiler::Stage::Layout,
                                         compiler::Stage::Thread, compiler::Stage::LLVM};
  return std::string(level == CompiledKernel::Level::Block ? frontend::kBlockIRHeading : "") +
         compiler::print(*source, variant.signature, variant.compiled.artifact.mapping,
                         variant.target, kStages[static_cast<int>(level)]);
}

} // namespace nereid
