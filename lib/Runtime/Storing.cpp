#include "Storing.h"

#include "Cache/DiskCache.h"
#include "nereid/Cache.h"
#include "nereid/Launch/Monitoring.h"

namespace nereid::runtime {

/// Takes the source's folder out of the line table, and of the messages that the assembler may
/// need.
static Compiled withoutFolder(const Variant &variant) {
  Compiled compiled = variant.compiled;
  if (variant.target.isHost())
    return compiled;
  Artifact &artifact = compiled.artifact;
  for (std::size_t at = 0; (at = artifact.code.find("\t.file\t", at)) != std::string::npos; ++at) {
    std::size_t name = artifact.code.find('"', at) + 1, end = artifact.code.find('\n', name);
    if (std::size_t slash = artifact.code.rfind('/', end); slash >= name && slash < end)
      artifact.code.erase(name, slash + 1 - name);
  }
  for (std::string &site : artifact.assemblySites)
    site = relocate(site, variant.source->folder(), "");
  return compiled;
}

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
       .compiled = withCode ? deflated(withoutFolder(variant)) : Compiled(),
       .uses = {{call.kernel.config(call.config()), call.tuningKey(), workload.programs,
                 call.isPruned}}});
  for (auto [index, argument] : llvm::enumerate(call.arguments()))
    if (argument.kind() == Argument::Kind::AnyScalar && !call.rule(index).scalarType)
      kernel.variants.back().declared.push_back(static_cast<int>(index));
  return kernel;
}

static PackContents launchesOf(const ArtifactRecord &record) {
  return record.launches.empty() ? PackContents() : decodePack(record.launches, "a cache entry");
}

// Of two processes that add to one entry at once, one's note may be lost. That only ranks it.
void cacheLaunch(const KernelCall &call, const Venue &venue, const Variant &variant) {
  constexpr std::size_t kMostBytes = 64 << 10;
  auto record = cache::options().readOnly
                    ? std::nullopt
                    : disk::read<ArtifactRecord>(disk::kArtifact, variant.digest);
  if (!record || record->launches.size() > kMostBytes)
    return;
  detail::Collection collection;
  for (StoredKernel &kernel : launchesOf(*record))
    collection.add(std::move(kernel));
  collection.add(describeLaunch(call, venue, variant, /*withCode=*/false));
  std::string before = std::exchange(record->launches, encodePack(collection.contents()));
  if (before != record->launches)
    disk::write(disk::kArtifact, variant.digest,
                describe(*variant.source, variant.signature, variant.compiled.artifact.mapping,
                         variant.target),
                encode(*record));
}

PackContents readLaunches(const KernelInterface &source) {
  PackContents all;
  for (const std::string &digest : disk::list(disk::kArtifact, prefixOf(source))) {
    auto record = disk::read<ArtifactRecord>(disk::kArtifact, digest);
    for (StoredKernel &kernel : record ? launchesOf(*record) : PackContents()) {
      for (StoredVariant &variant : kernel.variants)
        variant.compiled = deflated(record->compiled, /*level=*/0);
      if (kernel.identity() == source.identity())
        all.push_back(std::move(kernel));
    }
  }
  return all;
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
