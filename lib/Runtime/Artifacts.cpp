#include "Artifacts.h"

#include "DiskCache.h"
#include "Keys.h"
#include "Monitoring.h"
#include "OnceMap.h"

namespace nereid::runtime {

const compiler::Traits &getTraits(const SourcePtr &source, const Signature &signature) {
  static auto &known = *new OnceMap<compiler::Traits>;
  std::string digest = Digest().add(*source).add(signature).str();
  return known.get(digest, [&] {
    if (auto traits = disk::read<compiler::Traits>(disk::kTraits, digest))
      return *traits;
    std::string description = describe(*source, signature);
    disk::permitMiss(disk::kTraits, description);
    Elapsed elapsed;
    compiler::Traits traits = compiler::analyze(*source, signature);
    ++totals.analyses;
    totals.compileSeconds += elapsed.seconds();
    disk::write(disk::kTraits, digest, description, encode(traits));
    return traits;
  });
}

static Compiled readOrCompile(const std::string &digest, const frontend::KernelSource &source,
                              const Signature &signature, Mapping mapping, Target target,
                              device::Backend *backend) {
  std::string description =
      describe(source, signature) + " on " + device::nameOf(target) + " with " + mapping.str();
  if (auto compiled = disk::read<Compiled>(disk::kArtifact, digest)) {
    ++totals.diskHits;
    log(LogLevel::Info, "found " + description + " on disk");
    return std::move(*compiled);
  }
  disk::permitMiss(disk::kArtifact, description);
  Elapsed elapsed;
  Compiled compiled{compiler::compile(source, signature, mapping, target)};
  std::string generating = elapsed.str();
  if (backend)
    compiled.binary = backend->assemble(compiled.artifact);
  ++totals.compiles;
  totals.compileSeconds += elapsed.seconds();
  log(LogLevel::Info, "compiled " + description + " in " + elapsed.str() +
                          (compiled.binary.empty() ? "" : ", " + generating + " of it to PTX"));
  disk::write(disk::kArtifact, digest, description, encode(compiled));
  return compiled;
}

const Variant &getVariant(const SourcePtr &source, const Signature &signature, Mapping mapping,
                          Target target, device::Backend *backend) {
  static auto &artifacts = *new OnceMap<Compiled>;
  static auto &variants = *new OnceMap<Variant>;
  Digest digest;
  digest.add(*source).add(signature).add(mapping.threads).add(mapping.blockThreads);
  digest.add(device::nameOf(target)).add(backend ? backend->machine : "");
  std::string artifactKey = digest.str();

  // Contexts on GPUs of one kind share an artifact, and each loads it for itself.
  return variants.get(digest.add(reinterpret_cast<std::intptr_t>(backend)).str(), [&] {
    const Compiled &compiled = artifacts.get(artifactKey, [&] {
      return readOrCompile(artifactKey, *source, signature, mapping, target, backend);
    });
    return Variant{source, signature, target, compiled,
                   backend ? backend->load(compiled.artifact, compiled.binary) : nullptr};
  });
}

} // namespace nereid::runtime
