// The cache's options, and what the user is told when the folder fails them.

#include "Cache/DiskCache.h"
#include "nereid/Launch/Compiling.h"
#include "nereid/Launch/Monitoring.h"
#include "nereid/Launch/Packs.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <mutex>

namespace nereid::runtime::disk {
namespace {

cache::Options anchored(cache::Options options) {
  llvm::SmallString<128> folder(options.directory);
  if (!folder.empty() && !llvm::sys::fs::make_absolute(folder))
    options.directory = std::string(folder);
  return options;
}

std::atomic<bool> missIsError = false; ///< The option, for those who take no lock.

struct Settings {
  static Settings &get() {
    static Settings &settings = *new Settings;
    return settings;
  }

  std::mutex mutex;
  cache::Options options = anchored({});
  std::string trouble; ///< The first that these options have met, which the user is warned of.
};

} // namespace

void warnOnce(const cache::Options &options, const std::string &trouble) {
  {
    std::scoped_lock lock(Settings::get().mutex);
    if (!Settings::get().trouble.empty())
      return;
    Settings::get().trouble = trouble;
  }
  log(LogLevel::Warning, "the cache in " + options.directory + " " + trouble +
                             "; NEREID_CACHE_DIR chooses another folder");
}

void permitMiss(std::string_view kind, const std::string &description) {
  std::scoped_lock lock(Settings::get().mutex);
  const auto &[mutex, options, trouble] = Settings::get();
  if (options.missIsError)
    throw Error(Error::Kind::File,
                "the cache in '" + options.directory + "' has no " + std::string(kind) + " for " +
                    description + ", and a miss is set to be an error; " +
                    (trouble.empty()
                         ? "an entry serves only the source, the build of Nereid and the "
                           "kind of device that it was made with"
                         : "the folder " + trouble));
}

} // namespace nereid::runtime::disk

bool nereid::runtime::mayCompile() { return !disk::missIsError; }

namespace nereid::cache {

using namespace runtime::disk;

std::string defaultDirectory() {
  if (const char *chosen = std::getenv("NEREID_CACHE_DIR"))
    return chosen;
  llvm::SmallString<128> folder;
  return llvm::sys::path::cache_directory(folder) ? (folder + "/nereid").str() : "";
}

Options options() {
  std::scoped_lock lock(Settings::get().mutex);
  return Settings::get().options;
}

void configure(const Options &options) {
  std::scoped_lock lock(Settings::get().mutex);
  Settings::get().options = anchored(options);
  Settings::get().trouble.clear();
  missIsError = options.missIsError;
  runtime::advanceStoreGeneration();
}

} // namespace nereid::cache
