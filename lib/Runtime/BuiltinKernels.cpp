#include "nereid/Launch/BuiltinKernels.h"

#include "Planner.h"

#include "llvm/Support/VirtualFileSystem.h"

namespace nereid::embedded {
std::map<std::string_view, std::string_view> kernelFiles();
} // namespace nereid::embedded

namespace nereid::runtime {

static std::string builtinPath(std::string_view file) {
  return std::string(kBuiltInFolder) + std::string(file);
}

Kernel builtinKernel(const std::string &file, std::string_view name) {
  static const auto texts = embedded::kernelFiles();
  static auto *const folder = [] {
    auto *files = new llvm::vfs::InMemoryFileSystem;
    std::ignore = files->setCurrentWorkingDirectory("/");
    for (auto [other, text] : texts)
      files->addFile(builtinPath(other), 0, llvm::MemoryBuffer::getMemBuffer(text));
    return files;
  }();
  SourcePtr source =
      frontend::readPython(std::string(texts.at(file)), builtinPath(file), folder)->kernel(name);
  return Planner::makeKernel(source, source->autotune);
}

} // namespace nereid::runtime
