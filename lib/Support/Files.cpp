#include "nereid/Detail.h"
#include "nereid/Error.h"

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <random>
#include <unistd.h>

namespace fs = std::filesystem;

namespace nereid::detail {
namespace {

struct CloseFile {
  void operator()(std::FILE *file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

Error systemError(const std::string &verb, const std::string &path) {
  std::string reason = std::generic_category().message(errno);
  return {Error::Kind::File, "can't " + verb + " " + path + ": " + reason};
}

bool writeAll(std::FILE *file, std::initializer_list<std::string_view> parts) {
  for (std::string_view part : parts)
    if (!part.empty() && std::fwrite(part.data(), part.size(), 1, file) != 1)
      return false;
  return std::fflush(file) == 0;
}

} // namespace

std::string readFile(const std::string &path, std::string_view start) {
  File file(std::fopen(path.c_str(), "rb"));
  if (!file)
    throw systemError("read", path);
  std::string contents;
  std::error_code isPipe;
  std::uintmax_t size = fs::file_size(path, isPipe);
  char chunk[1 << 16];
  while (std::size_t count = std::fread(chunk, 1, sizeof chunk, file.get())) {
    if (!contents.append(chunk, count).starts_with(start))
      break;
    contents.reserve(isPipe ? 0 : size);
  }
  if (std::ferror(file.get()))
    throw systemError("read", path);
  return contents;
}

void replaceFile(const std::string &path, std::initializer_list<std::string_view> parts) {
  std::error_code ignored;
  fs::file_status old = fs::status(path, ignored);
  if (fs::exists(old) && !fs::is_regular_file(old)) {
    File file(std::fopen(path.c_str(), "wb"));
    if (!file || !writeAll(file.get(), parts))
      throw systemError("write", path);
    return;
  }

  // A link stays, even if its target doesn't exist yet. `status` has refused a cycle of them.
  fs::path target = path;
  while (old.type() != fs::file_type::none && fs::is_symlink(target, ignored))
    target = target.parent_path() / fs::read_symlink(target);
  fs::path temporary = target.parent_path() / (".nereid-" + std::to_string(std::random_device()()));
  File file(std::fopen(temporary.c_str(), "wbx"));
  if (!file)
    throw systemError("write", path);
  if (fs::exists(old))
    fs::permissions(temporary, old.permissions(), ignored);
  if (writeAll(file.get(), parts) && fsync(fileno(file.get())) == 0 &&
      std::rename(temporary.c_str(), target.c_str()) == 0)
    return;
  int reason = errno;
  fs::remove(temporary, ignored);
  errno = reason;
  throw systemError("write", path);
}

} // namespace nereid::detail
