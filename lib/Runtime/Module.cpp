#include "nereid/Module.h"

#include "Dispatcher.h"

#include "llvm/Support/VirtualFileSystem.h"

namespace nereid {

struct Module::State {
  State(std::string text, const std::string &name, llvm::vfs::FileSystem *around)
      : file(llvm::StringRef(name).ends_with_insensitive(".mlir")
                 ? frontend::readMlir(std::move(text), name)
                 : frontend::readPython(std::move(text), name, around)) {}

  std::shared_ptr<const frontend::SourceFile> file;
  std::mutex mutex;
  std::map<std::string, Kernel, std::less<>> kernels;
};

Module Module::fromFile(const std::string &path) {
  return Module(std::make_shared<State>(frontend::readFile(path), path,
                                        llvm::vfs::getRealFileSystem().get()));
}

Module Module::fromSource(std::string text, const std::string &fileName) {
  return Module(std::make_shared<State>(std::move(text), fileName, nullptr));
}

std::vector<std::string> Module::kernelNames() const { return state->file->kernelNames(); }

Kernel Module::kernel(std::string_view name) const {
  std::scoped_lock lock(state->mutex);
  if (auto found = state->kernels.find(name); found != state->kernels.end())
    return found->second;
  runtime::SourcePtr source = state->file->kernel(name);
  Kernel kernel = runtime::Dispatcher::makeKernel(source, source->autotune);
  state->kernels.emplace(name, kernel);
  return kernel;
}

} // namespace nereid
