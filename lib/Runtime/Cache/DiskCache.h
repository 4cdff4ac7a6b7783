// The cache on disk: one file for each record, named "<digest>.<kind>".
//
//     "nereid-1"   the format's version
//     16 bytes     a hash of the rest
//     an Envelope
//
// A file is written under a temporary name and then renamed, and a reader checks the hash. So
// processes need no lock: whatever is cut short, altered or evicted meanwhile is just a miss.

#ifndef NEREID_RUNTIME_CACHE_DISKCACHE_H
#define NEREID_RUNTIME_CACHE_DISKCACHE_H

#include "Cache/Records.h"
#include "nereid/Cache.h"

namespace nereid::runtime::disk {

inline constexpr std::string_view kTraits = "traits", kArtifact = "artifact", kTuning = "tuning",
                                  kRefusal = "refusal";

/// The contents of a file, and back. `unseal` gives nothing unless the version and the hash match.
std::string seal(const Envelope &envelope);
std::optional<Envelope> unseal(std::string_view contents);

std::optional<std::string> readBytes(std::string_view kind, const std::string &digest);

template <typename Record>
std::optional<Record> read(std::string_view kind, const std::string &digest) {
  std::optional<std::string> bytes = readBytes(kind, digest);
  return bytes ? decode<Record>(*bytes) : std::nullopt;
}

/// The digests of the entries of this kind that start with `prefix`.
std::vector<std::string> list(std::string_view kind, std::string_view prefix);

/// A failure is only a warning, and only the first one.
void write(std::string_view kind, const std::string &digest, const std::string &description,
           std::string record);

/// Logs what is wrong with the folder, unless these options have met trouble before.
void warnOnce(const cache::Options &options, const std::string &trouble);

/// Called before making what wasn't found. Throws if the user has made a miss an error.
void permitMiss(std::string_view kind, const std::string &description);

} // namespace nereid::runtime::disk

#endif // NEREID_RUNTIME_CACHE_DISKCACHE_H
