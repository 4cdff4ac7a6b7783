#include "nereid/Cache.h"
#include "Commands.h"
#include "nereid/Detail.h"

#include <iomanip>
#include <iostream>

namespace nereid::tools {

static std::string countEntries(std::size_t count) {
  return std::to_string(count) + (count == 1 ? " entry" : " entries");
}

static void listEntries() {
  std::vector<detail::CacheEntry> entries = detail::listCache();
  std::uint64_t total = 0;
  for (const detail::CacheEntry &entry : entries) {
    std::cout << std::left << std::setw(9) << entry.kind << std::right << std::setw(9)
              << entry.bytes << "  " << (entry.description.empty() ? entry.path : entry.description)
              << "\n";
    total += entry.bytes;
  }
  std::cout << countEntries(entries.size()) << ", " << total << " bytes";
}

static void manageCache(const CommandLine &line) {
  line.allowOperands(1);
  std::string action = line.operands().empty() ? "" : line.operands()[0];
  if (action == "ls")
    listEntries();
  else if (action == "clear")
    std::cout << "Removed " + countEntries(cache::clear());
  else
    throw UsageError("expected 'ls' or 'clear'");
  std::string directory = cache::options().directory;
  std::cout << (directory.empty() ? ": there is no cache folder" : " in " + directory) << "\n";
}

Command cacheCommand() {
  return {"nereid cache",
          "ls|clear",
          "Lists or removes the compiled kernels and tuning choices on disk.",
          {},
          "The folder is NEREID_CACHE_DIR, or else nereid in your cache folder. `clear` removes\n"
          "only Nereid's own entries from it.\n",
          manageCache};
}

} // namespace nereid::tools
