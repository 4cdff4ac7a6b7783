// What a kernel pack holds. docs/packs.md has its format.

#ifndef NEREID_LAUNCH_PACKS_H
#define NEREID_LAUNCH_PACKS_H

#include "nereid/Launch/Variant.h"

#include <deque>
#include <mutex>

namespace nereid::runtime {

/// A launch that a variant was chosen for.
struct StoredUse {
  Config config;
  std::vector<std::int64_t> key; ///< The bits of the scalars in the tuning's key.
  std::int64_t programs = 0;     ///< The grid's bucket.
  bool isPruned = false;         ///< Hooks allowed its config, and may not for another key.
};

/// Code, and all that tells whether it is valid for a launch.
struct StoredVariant {
  Signature signature;
  std::string architecture;  ///< "sm_90", or "host".
  int level = 0;             ///< Of x86-64, for host code. 0 for PTX.
  bool isExclusive = false;  ///< Later GPUs can't run it.
  std::string machine;       ///< The `Backend::machine` that can load the binary.
  int namedTeam = 0;         ///< If not 0, the code is for this `KernelCall::namedTeam` alone.
  bool needsRoom = false;    ///< Its programs may wait for each other, so they should all fit.
  std::vector<int> written;  ///< The arguments that it may write through.
  std::vector<int> declared; ///< The scalars that were given as types, which numbers then take.
  Compiled compiled;         ///< As `deflated` gives it.
  std::vector<StoredUse> uses;
};

struct StoredKernel : KernelInterface {
  StoredKernel() = default;
  /// Without variants.
  explicit StoredKernel(const KernelInterface &source, std::optional<Autotune> tuning);

  Constant derive(int parameter, std::span<const Constant> values) const override;
  Constant formulaOf(int parameter) const override;

  std::vector<Constant> formulas; ///< One for each of `derived`.
  std::vector<StoredVariant> variants;
};

/// A vector would copy all the code each time that it grows, since moving a kernel may throw.
using PackContents = std::deque<StoredKernel>;

/// Compresses the code and the binary, of which most variants never need theirs. At level 0, zlib
/// only frames them.
Compiled deflated(Compiled compiled, int level = 6);
/// Throws an `Error` of kind `File` if they are malformed.
Compiled inflated(Compiled compiled);

std::string encodePack(const PackContents &contents);
/// Throws an `Error` of kind `File` that calls it `name`, unless it is whole and consistent.
PackContents decodePack(std::string_view bytes, const std::string &name);
/// The bytes of a file, or just enough of them to show that it is no pack.
std::string readPackFile(const std::string &path);

/// The kernels of this identity in all packs that have been loaded.
std::vector<const StoredKernel *> findLoaded(const std::string &identity);
bool areOperatorsLoaded();
/// It changes whenever a launch might find other stored variants.
std::uint64_t storeGeneration();
void advanceStoreGeneration();

/// Where the launches of a stream are collected: in its `PackWriter`, else in the folder
/// `NEREID_RECORD`, else nowhere.
detail::Collection *collectionOf(const Stream &stream);

} // namespace nereid::runtime

namespace nereid::detail {

/// A stream's work when nothing is to run.
struct DryRun {
  enum class Purpose : std::uint8_t {
    Compile,
    Prepare, ///< Likewise, but operators leave out their exact forms.
    Look,    ///< Sets `missed` if a launch would have to compile.
    Demand,  ///< Throws if so.
  };

  Purpose purpose = Purpose::Compile;
  std::optional<Target> target; ///< In place of the stream's device.
  bool missed = false;

  bool compiles() const { return purpose <= Purpose::Prepare; }
};

/// A pack in the making.
class Collection {
public:
  /// With a folder, it keeps nothing, and writes a small pack there for each addition.
  explicit Collection(std::string folder = {});

  void add(runtime::StoredKernel kernel);
  runtime::PackContents contents() const;
  DryRun &dryRunFor(Target target);

  const std::uint64_t id; ///< Not 0, and never used again.

private:
  std::string folder;
  mutable std::mutex mutex;
  std::map<std::string, runtime::StoredKernel> kernels;
  std::deque<DryRun> dryRuns;
};

} // namespace nereid::detail

#endif // NEREID_LAUNCH_PACKS_H
