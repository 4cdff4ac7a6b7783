#include "Cache/DiskCache.h"

#include "nereid/Detail.h"
#include "nereid/Error.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

#include <fcntl.h>
#include <unistd.h>

namespace nereid::runtime::disk {
namespace {

namespace fs = llvm::sys::fs;

constexpr llvm::StringLiteral kVersion = "nereid-1";
constexpr std::size_t kHashBytes = 16, kDigestDigits = 32;
constexpr llvm::StringLiteral kPartial = "partial-";

constexpr const char *kInMemoryAlone = ", so new kernels are kept in memory alone";

/// The cache holds code that gets run, so only this user and root may be able to change it.
bool isTrusted(const fs::file_status &status) {
  return (status.getUser() == geteuid() || status.getUser() == 0) &&
         !(status.permissions() & (fs::group_write | fs::others_write));
}

bool isFolderUsable(const cache::Options &options) {
  fs::file_status status;
  if (options.directory.empty())
    return false;
  if (fs::status(options.directory, status) || isTrusted(status))
    return true;
  warnOnce(options,
           std::string("can be written by other users and isn't trusted") + kInMemoryAlone);
  return false;
}

std::string hashOf(llvm::StringRef bytes) {
  return llvm::toStringRef(llvm::BLAKE3::hash<kHashBytes>(llvm::arrayRefFromStringRef(bytes)))
      .str();
}

std::optional<Envelope> readFile(const std::string &path, const cache::Options &options,
                                 bool markUsed) {
  // The checks are made on the open file, which nobody can swap. A pipe must not block the open.
  int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) {
    if (errno == EACCES)
      warnOnce(options, "has entries that this user may not read");
    return std::nullopt;
  }
  llvm::scope_exit closeFile([&] { close(file); });
  fs::file_status status;
  if (fs::status(file, status) || !fs::is_regular_file(status) ||
      status.getSize() > options.maxBytes)
    return std::nullopt;
  if (!isTrusted(status)) {
    warnOnce(options, "has entries that other users can write, which aren't trusted");
    return std::nullopt;
  }
  // As volatile it is copied: a mapped file that is cut short would raise SIGBUS.
  auto buffer = llvm::MemoryBuffer::getOpenFile(file, path, status.getSize(),
                                                /*RequiresNullTerminator=*/true,
                                                /*IsVolatile=*/true);
  if (!buffer)
    return std::nullopt;
  std::optional<Envelope> envelope = unseal((*buffer)->getBuffer());
  if (!envelope || envelope->name != llvm::sys::path::filename(path))
    return std::nullopt;
  if (markUsed)
    std::ignore = fs::setLastAccessAndModificationTime(file, std::chrono::system_clock::now());
  return envelope;
}

std::error_code writeFile(const std::string &path, llvm::StringRef contents) {
  // Not `createUniqueFile`, which would replace each '%' in the folder's name.
  std::string partial = path + "." + kPartial.str() + "XXXXXX";
  int file = mkostemp(partial.data(), O_CLOEXEC);
  if (file < 0)
    return llvm::errnoAsErrorCode();
  llvm::raw_fd_ostream out(file, /*shouldClose=*/true);
  out << contents;
  out.close();
  std::error_code error = out.error();
  out.clear_error();
  if (!error)
    error = fs::rename(partial, path);
  if (error)
    std::ignore = fs::remove(partial);
  // Another process has cleared the cache meanwhile.
  return error == std::errc::no_such_file_or_directory ? std::error_code() : error;
}

struct File {
  std::string path, kind;
  bool isPartial;
  std::uint64_t bytes;
  llvm::sys::TimePoint<> used;
};

/// The cache's own files, least recently used first. The folder may hold others.
std::vector<File> listFiles(const std::string &directory, std::string_view prefix = {}) {
  std::vector<File> files;
  std::error_code error;
  if (directory.empty())
    return files;
  for (fs::directory_iterator next(directory, error), end; next != end && !error;
       next.increment(error)) {
    auto [digest, suffixes] = llvm::sys::path::filename(next->path()).split('.');
    auto [kind, rest] = suffixes.split('.');
    if (digest.size() != kDigestDigits || !digest.starts_with(prefix) ||
        !llvm::all_of(digest, llvm::isHexDigit) ||
        !llvm::is_contained({kTraits, kArtifact, kTuning, kRefusal}, std::string_view(kind)) ||
        !(rest.empty() || rest.starts_with(kPartial)))
      continue;
    if (auto status = next->status())
      files.push_back({next->path(), kind.str(), !rest.empty(), status->getSize(),
                       status->getLastModificationTime()});
  }
  std::ranges::sort(files, {}, &File::used);
  return files;
}

/// Listing a large cache takes longer than compiling a kernel. So a write does it with a chance in
/// proportion to its size, about once for each 64th of the limit, however short-lived the writers.
/// Each time it frees an eighth, so the limit is passed with a chance of about e^-8.
void evictSometimes(const cache::Options &options, const std::string &digest, std::size_t written) {
  std::uint64_t random = std::stoull(digest.substr(16), nullptr, 16);
  if (random % (options.maxBytes / 64 + 1) >= written)
    return;
  std::vector<File> files = listFiles(options.directory);
  std::uint64_t total = 0;
  for (const File &file : files)
    total += file.bytes;
  for (const File &file : files) {
    bool isAbandoned =
        file.isPartial && file.used < std::chrono::system_clock::now() - std::chrono::hours(1);
    if (isAbandoned || total > options.maxBytes - options.maxBytes / 8) {
      std::ignore = fs::remove(file.path);
      total -= file.bytes;
    }
  }
}

std::string nameOf(std::string_view kind, const std::string &digest) {
  return digest + "." + std::string(kind);
}

} // namespace

std::string seal(const Envelope &envelope) {
  std::string body = encode(envelope);
  return kVersion.str() + hashOf(body) + body;
}

std::optional<Envelope> unseal(std::string_view contents) {
  llvm::StringRef bytes = contents;
  if (!bytes.consume_front(kVersion) || !bytes.consume_front(hashOf(bytes.substr(kHashBytes))))
    return std::nullopt;
  return decode<Envelope>(bytes);
}

std::optional<std::string> readBytes(std::string_view kind, const std::string &digest) {
  cache::Options options = cache::options();
  if (!isFolderUsable(options))
    return std::nullopt;
  std::optional<Envelope> envelope =
      readFile(options.directory + "/" + nameOf(kind, digest), options, !options.readOnly);
  return envelope ? std::optional(std::move(envelope->record)) : std::nullopt;
}

std::vector<std::string> list(std::string_view kind, std::string_view prefix) {
  std::vector<std::string> digests;
  for (const File &file : listFiles(cache::options().directory, prefix))
    if (file.kind == kind && !file.isPartial)
      digests.push_back(llvm::sys::path::stem(file.path).str());
  std::ranges::sort(digests);
  return digests;
}

void write(std::string_view kind, const std::string &digest, const std::string &description,
           std::string record) {
  cache::Options options = cache::options();
  if (options.readOnly || !isFolderUsable(options))
    return;
  std::string name = nameOf(kind, digest);
  std::string contents = seal({name, description, std::move(record)});
  std::error_code error =
      fs::create_directories(options.directory, /*IgnoreExisting=*/true, fs::owner_all);
  if (!error)
    error = writeFile(options.directory + "/" + name, contents);
  if (error)
    warnOnce(options, "can't be written (" + error.message() + ")" + kInMemoryAlone);
  else
    evictSometimes(options, digest, contents.size());
}

} // namespace nereid::runtime::disk

namespace nereid::cache {

using namespace runtime::disk;

int clear() {
  int removed = 0;
  for (const File &file : listFiles(options().directory)) {
    if (std::error_code error = fs::remove(file.path))
      throw Error(Error::Kind::File, "can't remove " + file.path + ": " + error.message());
    removed += !file.isPartial;
  }
  return removed;
}

} // namespace nereid::cache

namespace nereid::detail {

using namespace runtime::disk;

std::vector<CacheEntry> listCache() {
  cache::Options current = cache::options();
  std::vector<CacheEntry> entries;
  for (const File &file : listFiles(current.directory)) {
    if (file.isPartial)
      continue;
    if (auto envelope = runtime::disk::readFile(file.path, current, /*markUsed=*/false))
      entries.push_back({file.kind, envelope->description, file.path, file.bytes});
    else
      entries.push_back({"damaged", "", file.path, file.bytes});
  }
  return entries;
}

} // namespace nereid::detail
