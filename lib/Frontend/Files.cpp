#include "nereid/Error.h"
#include "nereid/Frontend/Source.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"

namespace nereid::frontend {

static llvm::Expected<std::string> readSource(const std::string &path) {
  namespace fs = llvm::sys::fs;
  llvm::Expected<fs::file_t> file = fs::openNativeFileForRead(path);
  if (!file)
    return file.takeError();
  llvm::scope_exit close([&] { std::ignore = fs::closeFile(*file); });
  std::string text;
  for (std::array<char, 1 << 14> chunk{}; text.size() < kMostBytesRead;) {
    llvm::Expected<std::size_t> count = fs::readNativeFile(*file, chunk);
    if (!count)
      return count.takeError();
    if (*count == 0)
      break;
    text.append(chunk.data(), *count);
  }
  return text;
}

std::string readFile(const std::string &path) {
  llvm::Expected<std::string> text = readSource(path);
  if (!text)
    throw Error(Error::Kind::File, "can't read " + path + ": " + llvm::toString(text.takeError()));
  return std::move(*text);
}

} // namespace nereid::frontend
