// Which stored variant serves a launch: the most specific one that is valid for it.
//
//     stored for          n = 4096    n = 100    n = 1
//     a multiple of 16    taken       invalid    invalid
//     any i32             valid       taken      taken

#ifndef NEREID_LAUNCH_SELECTION_H
#define NEREID_LAUNCH_SELECTION_H

#include "nereid/Launch/KernelCall.h"
#include "nereid/Launch/Packs.h"

namespace nereid::runtime {

/// The stored variants of one kernel, as they were in one `storeGeneration`.
class Selection {
public:
  /// `cached` are from the cache on disk, and are searched beside the loaded packs.
  Selection(const ResolvedKernel &kernel, std::uint64_t generation, PackContents cached);

  struct Match {
    const StoredKernel *kernel = nullptr;
    const StoredVariant *stored = nullptr;
    const Variant *variant = nullptr; ///< Null if nothing is valid.
    /// Lower is better: how much older its target is, how few facts it has, and how far off its
    /// config, its tuning's key and its grid are.
    std::array<double, 5> rank{};

    bool operator==(const Match &) const = default;
  };

  bool isEmpty() const { return variants.empty(); }
  bool hasCached() const { return !cached.empty(); }

  /// The best variant that is valid, which is loaded. The call is left under its config.
  Match find(KernelCall &call, const Stream &stream, device::Backend &backend);
  /// Why there is none: how the launch differs from the nearest variant.
  std::string explainMiss(const KernelCall &call, const device::Backend &backend) const;

  const std::uint64_t generation;

private:
  Match findUnderConfig(const KernelCall &call, const Stream &stream, device::Backend &backend);
  Match search(const KernelCall &call, const Stream &stream, device::Backend &backend) const;

  const PackContents cached;
  std::vector<Match> variants;  ///< Neither loaded nor ranked.
  std::vector<int> configs;     ///< Those of the kernel's that are worth trying.
  bool convertsNumbers = false; ///< A variant has a type that no bare number would get.
  bool dependsOnStream = false; ///< A variant is a cluster, or needs room.
  KeyTable<Match> matches;
};

/// What ranks the variants of a tuned kernel: the bits of the scalars in its key.
std::vector<std::int64_t> tuningKeyOf(const KernelCall &call);

} // namespace nereid::runtime

#endif // NEREID_LAUNCH_SELECTION_H
