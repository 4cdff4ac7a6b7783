// The cache on disk. It holds analyses, compiled kernels and tuning choices, so that a process
// with a warm one runs no compiler.

#ifndef NEREID_CACHE_H
#define NEREID_CACHE_H

#include "nereid/Export.h"

#include <cstdint>
#include <string>

namespace nereid::cache {

/// `NEREID_CACHE_DIR`, or else "nereid" in the user's cache folder.
NEREID_API std::string defaultDirectory();

struct Options {
  /// Empty for none. A relative path starts at the current folder of the call to `configure`.
  std::string directory = defaultDirectory();
  std::uint64_t maxBytes = std::uint64_t{1} << 30; ///< Past it, the least recently used entries go.
  bool readOnly = false;                           ///< Write nothing, and don't warn of it.
  bool missIsError = false; ///< Throw an `Error` of kind `File` rather than compile or tune.
};

NEREID_API Options options();
NEREID_API void configure(const Options &options);

/// Removes every entry, and no other file. Returns how many there were.
NEREID_API int clear();

} // namespace nereid::cache

#endif // NEREID_CACHE_H
