// What the cache on disk holds, and its encoding. A record is read only by the build that wrote it,
// since the build's id is part of every key.

#ifndef NEREID_RUNTIME_CACHE_RECORDS_H
#define NEREID_RUNTIME_CACHE_RECORDS_H

#include "nereid/Compiler/Compiler.h"
#include "nereid/Error.h"
#include "nereid/Launch/Variant.h"

namespace nereid::runtime {

struct ArtifactRecord {
  Compiled compiled;
  /// Empty until a launch has run it. Then it is a pack without code that says for which, so that
  /// it can serve others where nothing may be compiled.
  std::string launches;
};

/// The outcome of a tuning, and what it was made for.
struct Choice {
  TuningResult result;
  std::vector<Mapping> ranking; ///< The best config's mappings, fastest first.
  /// Digests of the launch's constexprs and options, and of all that its plan depends on.
  std::string family, occasion;
  Mapping usual;            ///< The heuristic's mapping for it.
  long long programs = 0;   ///< Its grid's bucket.
  bool isPostponed = false; ///< It stands in for a tuning that the next launch should try again.

  int config() const { return result.trials[result.best].config; }
};

/// Why the compiler turned a candidate down: a failed `static_assert`, or a lack of resources.
struct Refusal {
  Error::Kind kind;
  std::string message;
};

/// The contents of a cache file, after its header.
struct Envelope {
  std::string name; ///< The file's own, so that a renamed file isn't taken for another.
  std::string description;
  std::string record;
};

/// These take the four types above and `compiler::Traits`. Decoding gives nothing for bad
/// bytes.
template <typename Record>
std::string encode(const Record &record);
template <typename Record>
std::optional<Record> decode(std::string_view bytes);

} // namespace nereid::runtime

#endif // NEREID_RUNTIME_CACHE_RECORDS_H
