#include "Storing.h"

#include "Cache/DiskCache.h"
#include "nereid/Cache.h"
#include "nereid/Launch/Archive.h"
#include "nereid/Launch/Monitoring.h"
#include "nereid/Launch/Selection.h"

namespace nereid::runtime {

static StoredKernel describeLaunch(const KernelCall &call, const Venue &venue,
                                   const Variant &variant, bool withCode) {
  compiler::Workload workload = workloadOf(call, venue.target, venue.multiprocessors());
  const compiler::Traits &traits = traitsOf(call, venue.target);
  StoredKernel kernel(*call.kernel.source, call.kernel.autotune);
  kernel.variants.push_back(
      {.signature = variant.signature,
       .architecture = std::string(venue.target->name),
       .level = venue.target.level(),
       .isExclusive = llvm::StringRef(variant.compiled.artifact.code)
                          .contains(".target " + std::string(venue.target->name) + "a"),
       .machine = venue.backend ? venue.backend->machine : "",
       .namedTeam = traits.threads != 0 || traits.seesThreads ? call.namedTeam() : 0,
       // If this launch did without the room, so may others.
       .needsRoom = workload.traits.polls &&
                    (!variant.executable ||
                     variant.executable->capacity(venue.stream.handle()) >= call.programs()),
       .written = traits.written,
       .compiled = withCode ? variant.compiled : Compiled(),
       .uses = {{call.kernel.config(call.config()), tuningKeyOf(call), workload.programs}}});
  return kernel;
}

/// The digests of a kernel's launches share their first half.
static std::string prefixOf(const KernelInterface &source) {
  return Digest().add(source).str().substr(0, 16);
}

void cacheLaunch(const KernelCall &call, const Venue &venue, const Variant &variant) {
  if (cache::Options options = cache::options(); options.directory.empty() || options.readOnly)
    return;
  LaunchRecord launch{encodePack({describeLaunch(call, venue, variant, /*withCode=*/false)}),
                      variant.digest};
  std::string record = encode(launch);
  std::string digest = prefixOf(*variant.source) + Digest().add(record).str().substr(16);
  if (!disk::readBytes(disk::kLaunch, digest))
    disk::write(disk::kLaunch, digest, describe(*variant.source, variant.signature), record);
}

PackContents readLaunches(const KernelInterface &source) {
  detail::Collection collection;
  for (const std::string &digest : disk::list(disk::kLaunch, prefixOf(source))) {
    auto launch = disk::read<LaunchRecord>(disk::kLaunch, digest);
    auto compiled = launch ? disk::read<Compiled>(disk::kArtifact, launch->artifact) : std::nullopt;
    if (!compiled)
      continue;
    StoredKernel kernel = decodePack(launch->pack, "the cache's entry " + digest).at(0);
    kernel.variants.at(0).compiled = std::move(*compiled);
    collection.add(std::move(kernel));
  }
  return collection.contents();
}

/// Whether a kernel has lost nothing that its speed rests on.
static bool isAsGood(const compiler::Traits &loose, const compiler::Traits &exact) {
  auto essence = [](const compiler::Traits &traits) {
    return std::tie(traits.vectorBytes, traits.stageBytes, traits.heldBytes, traits.isRegular,
                    traits.mayPersist, traits.maySplit, traits.threads);
  };
  return essence(loose) == essence(exact);
}

static Signature withoutUselessFacts(const KernelCall &call, Target target) {
  Signature kept = call.signature();
  for (std::size_t i = 0; i < kept.arguments.size(); ++i) {
    Signature fewer = kept;
    ArgumentType &argument = fewer.arguments[i];
    if (argument.divisor == 1 && !argument.equalsOne)
      continue;
    std::tie(argument.divisor, argument.equalsOne) = std::pair(1, false);
    if (isAsGood(traitsOf(call.knowing(fewer), target), traitsOf(call, target)))
      kept = fewer;
  }
  return kept;
}

static Signature withoutFacts(Signature signature) {
  for (ArgumentType &argument : signature.arguments) {
    std::tie(argument.divisor, argument.equalsOne) = std::pair(1, false);
    argument.group = argument.kind == ArgumentType::Kind::Pointer;
  }
  return signature;
}

void storeWithFallbacks(const KernelCall &call, const Venue &venue, const Variant &variant,
                        detail::Collection *collection) {
  auto store = [&](const KernelCall &some, const Variant &code) {
    if (venue.backend)
      cacheLaunch(some, venue, code);
    if (collection)
      collection->add(describeLaunch(some, venue, code, /*withCode=*/true));
  };
  auto storeKnowing = [&](const Signature &facts, llvm::ArrayRef<Mapping> ranking) {
    KernelCall general = call.knowing(facts);
    Candidate built = buildPreferred(general, venue, ranking);
    if (built.failure)
      log(LogLevel::Warning, call.kernel.name() + " is stored without a variant for any " +
                                 "sizes and alignments: " + built.failure->what());
    else
      store(general, *built.variant);
  };
  Wait wait(call.options.hooks);
  store(call, variant);
  storeKnowing(withoutUselessFacts(call, venue.target), variant.compiled.artifact.mapping);
  storeKnowing(withoutFacts(call.signature()), {});
}

} // namespace nereid::runtime
