// The names of what is cached beyond one `Kernel`: in the process, and on disk.

#ifndef NEREID_RUNTIME_CACHE_KEYS_H
#define NEREID_RUNTIME_CACHE_KEYS_H

#include "nereid/Support/Interface.h"
#include "nereid/Support/Mapping.h"
#include "nereid/Support/Signature.h"
#include "nereid/Support/Target.h"

#include "llvm/Support/BLAKE3.h"

namespace nereid::runtime {

/// Hashes all that an entry depends on, starting with this build of the compiler.
class Digest {
public:
  Digest();

  Digest &add(std::string_view text);
  Digest &add(std::int64_t number);
  Digest &add(const KernelInterface &source);
  Digest &add(const std::map<std::string, Constant> &constants);
  Digest &add(const Signature &signature);
  Digest &add(const Mapping &mapping);

  /// 32 hexadecimal digits.
  std::string str() const;

private:
  llvm::BLAKE3 hash;
};

/// The digests of a kernel's artifacts start alike, so that all of them can be found.
inline constexpr std::size_t kPrefixDigits = 8;
inline std::string prefixOf(const KernelInterface &source) {
  return Digest().add(source).str().substr(0, kPrefixDigits);
}

/// For people: "scale(*f32, i32, f32, 1024)".
std::string describe(const KernelInterface &source, const Signature &signature);
std::string describe(const KernelInterface &source, const Signature &signature, Mapping mapping,
                     Target target);

/// For a profiler: "__f32_1024_t128_3fa9c2" has the types of the tensors, the integer constexprs,
/// the team, and a hash of all else.
std::string labelOf(const KernelInterface &source, const Signature &signature, Mapping mapping);

} // namespace nereid::runtime

#endif // NEREID_RUNTIME_CACHE_KEYS_H
