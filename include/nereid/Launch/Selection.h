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
  /// `cached` may be null, and is searched beside the loaded packs. Like them, it is never freed.
  Selection(const ResolvedKernel &kernel, std::uint64_t generation, const PackContents *cached);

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
  bool hasCached() const { return isCached; }

  /// The best variant that is valid, which is loaded. The call is left under its config.
  Match find(KernelCall &call, const Stream &stream, device::Backend &backend);
  /// Why there is none: how the launch differs from the nearest variant.
  std::string explainMiss(const KernelCall &call, const device::Backend &backend) const;

  const std::uint64_t generation;

private:
  Match findUnderConfig(const KernelCall &call, const Stream &stream, device::Backend &backend);
  const std::vector<int> &configsFor(const KernelCall &call, const device::Backend &backend);
  Match search(const KernelCall &call, const Stream &stream, device::Backend &backend) const;

  bool isCached;
  std::vector<Match> variants;  ///< Neither loaded nor ranked.
  std::vector<int> configs;     ///< Those of the kernel's that are worth trying.
  std::vector<int> narrow;      ///< Arguments whose declared types may lack room for an i32.
  bool dependsOnStream = false; ///< A variant is a cluster, or needs room.
  KeyTable<Match> matches;
  KeyTable<std::vector<int>> pruned; ///< What a binding's hooks leave of `configs`.
};

} // namespace nereid::runtime

#endif // NEREID_LAUNCH_SELECTION_H
