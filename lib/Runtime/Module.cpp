#include "nereid/Module.h"

#include "Dispatcher.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"

namespace nereid {

struct Module::State {
  std::shared_ptr<const frontend::SourceFile> file;
  std::mutex mutex;
  std::map<std::string, Kernel, std::less<>> kernels;
};

/// Stops well past the front end's limit on a source, so that a huge file or an endless stream is
/// refused there without filling the memory first.
static llvm::Expected<std::string> readSource(const std::string &path) {
  namespace fs = llvm::sys::fs;
  constexpr std::size_t kEnoughBytes = 16 << 20;
  llvm::Expected<fs::file_t> file = fs::openNativeFileForRead(path);
  if (!file)
    return file.takeError();
  llvm::scope_exit close([&] { std::ignore = fs::closeFile(*file); });
  std::string text;
  for (std::array<char, 1 << 14> chunk{}; text.size() < kEnoughBytes;) {
    llvm::Expected<std::size_t> count = fs::readNativeFile(*file, chunk);
    if (!count)
      return count.takeError();
    if (*count == 0)
      break;
    text.append(chunk.data(), *count);
  }
  return text;
}

Module Module::fromFile(const std::string &path) {
  llvm::Expected<std::string> text = readSource(path);
  if (!text)
    throw Error(Error::Kind::File, "can't read " + path + ": " + llvm::toString(text.takeError()));
  return fromSource(std::move(*text), path);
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
