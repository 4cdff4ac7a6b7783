#include "nereid/Module.h"

#include "Dispatcher.h"

#include "llvm/Support/MemoryBuffer.h"

namespace nereid {

struct Module::State {
  std::shared_ptr<const frontend::SourceFile> file;
  std::mutex mutex;
  std::map<std::string, Kernel, std::less<>> kernels;
};

Module Module::fromFile(const std::string &path) {
  auto buffer = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                            /*RequiresNullTerminator=*/true, /*IsVolatile=*/true);
  if (!buffer)
    throw Error(Error::Kind::File, "can't read " + path + ": " + buffer.getError().message());
  return fromSource((*buffer)->getBuffer().str(), path);
}

Module Module::fromSource(std::string text, const std::string &fileName) {
  auto state = std::make_shared<State>();
  state->file = fileName.ends_with(".mlir") ? frontend::readMlir(std::move(text), fileName)
                                            : frontend::readPython(std::move(text), fileName);
  return Module(std::move(state));
}

std::vector<std::string> Module::kernelNames() const { return state->file->kernelNames(); }

static std::optional<Autotune> readAutotune(const frontend::KernelSource &source) {
  if (!source.tuning)
    return std::nullopt;
  Autotune autotune{.key = source.tuning->key, .resetToZero = source.tuning->resetToZero};
  for (const frontend::TuningConfig &config : source.tuning->configs)
    autotune.configs.push_back({config.constants, config.numWarps});
  return autotune;
}

Kernel Module::kernel(std::string_view name) const {
  std::scoped_lock lock(state->mutex);
  if (auto found = state->kernels.find(name); found != state->kernels.end())
    return found->second;
  runtime::SourcePtr source = state->file->kernel(name);
  Kernel kernel(std::make_shared<runtime::Dispatcher>(
      runtime::Definition(source, JitOptions(), readAutotune(*source))));
  state->kernels.emplace(name, kernel);
  return kernel;
}

} // namespace nereid
