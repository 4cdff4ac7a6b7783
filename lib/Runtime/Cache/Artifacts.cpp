#include "Cache/Artifacts.h"

#include "Cache/DiskCache.h"
#include "Cache/Keys.h"
#include "nereid/Device/Interrupts.h"
#include "nereid/Launch/Monitoring.h"
#include "nereid/Launch/OnceMap.h"

namespace nereid::runtime {

/// Runs the compiler for what isn't on disk. A refusal makes the runtime go on to another
/// candidate, so it is kept too: a warm process must take the same path without compiling.
/// `run` may outlive the call.
template <typename Run>
static auto runCompiler(std::string_view kind, const std::string &digest,
                        const std::string &description, const std::string &folder, Run run) {
  if (auto refusal = disk::read<Refusal>(disk::kRefusal, digest))
    throw Error(refusal->kind, relocate(refusal->message, "", folder));
  disk::permitMiss(kind, description);
  try {
    auto result = std::make_shared<decltype(run())>();
    device::runInterruptibly([result, run] { *result = run(); });
    return std::move(*result);
  } catch (const Error &error) {
    if (error.kind() == Error::Kind::Resources || error.kind() == Error::Kind::Assertion)
      disk::write(disk::kRefusal, digest, description,
                  encode(Refusal{error.kind(), relocate(error.what(), folder, "")}));
    throw;
  }
}

static compiler::Traits readOrAnalyze(const std::string &digest, const SourcePtr &source,
                                      const Signature &signature, frontend::Machine machine) {
  if (auto traits = disk::read<compiler::Traits>(disk::kTraits, digest))
    return *traits;
  std::string description = describe(*source, signature);
  Elapsed elapsed;
  compiler::Traits traits = runCompiler(disk::kTraits, digest, description, source->folder(), [=] {
    ++totals.analyses;
    return compiler::analyze(*source, signature, machine);
  });
  totals.compileSeconds += elapsed.seconds();
  disk::write(disk::kTraits, digest, description, encode(traits));
  return traits;
}

static const compiler::Traits &traitsOn(frontend::Machine machine, const SourcePtr &source,
                                        const Signature &signature) {
  // A mistake is remembered too, or each of a kernel's configs would take its time to find it.
  using Outcome = std::variant<compiler::Traits, Error>;
  static auto &known = *new OnceMap<Outcome>;
  std::string digest =
      Digest().add(*source).add(signature).add(machine.target.name()).add(machine.threads).str();
  const Outcome &outcome = known.get(digest + source->folder(), [&]() -> Outcome {
    try {
      return readOrAnalyze(digest, source, signature, machine);
    } catch (const Error &error) {
      if (error.kind() != Error::Kind::Source)
        throw;
      return error;
    }
  });
  if (const auto *mistake = std::get_if<Error>(&outcome))
    throw Error(*mistake);
  return std::get<compiler::Traits>(outcome);
}

const compiler::Traits &getTraits(const SourcePtr &source, Signature signature,
                                  frontend::Machine machine) {
  signature.checkBounds = false; // The checks come after the analysis.
  const compiler::Traits &general = traitsOn({machine.target}, source, signature);
  return general.threads == compiler::kTeamUnknown ? traitsOn(machine, source, signature) : general;
}

static Compiled readOrCompile(const std::string &digest, const SourcePtr &source,
                              const Signature &signature, Mapping mapping, Target target,
                              device::Backend *backend) {
  std::string description = describe(*source, signature, mapping, target);
  if (auto record = disk::read<ArtifactRecord>(disk::kArtifact, digest)) {
    ++totals.diskHits;
    log(LogLevel::Info, "found " + description + " on disk");
    return std::move(record->compiled);
  }
  Elapsed elapsed;
  std::string label = labelOf(*source, signature, mapping);
  auto [compiled, generating] =
      runCompiler(disk::kArtifact, digest, description, source->folder(), [=] {
        Compiled made{compiler::compile(*source, signature, mapping, target, label)};
        std::string time = elapsed.str();
        if (backend)
          made.binary = backend->assemble(made.artifact);
        return std::pair(std::move(made), time);
      });
  for (FaultSite &site : compiled.artifact.faultSites)
    site.message = relocate(site.message, source->folder(), "");
  ++totals.compiles;
  totals.compileSeconds += elapsed.seconds();
  log(LogLevel::Info, "compiled " + description + " in " + elapsed.str() +
                          (compiled.binary.empty() ? "" : ", " + generating + " of it to PTX"));
  disk::write(disk::kArtifact, digest, description, encode(ArtifactRecord{compiled}));
  return std::move(compiled);
}

const Variant &getVariant(const SourcePtr &source, const Signature &signature, Mapping mapping,
                          Target target, device::Backend *backend) {
  static auto &artifacts = *new OnceMap<Compiled>;
  static auto &variants = *new OnceMap<Variant>;
  Digest digest;
  digest.add(*source).add(signature).add(mapping);
  digest.add(target.name()).add(target.level()).add(backend ? backend->machine : "");
  std::string artifactKey = prefixOf(*source) + digest.str().substr(kPrefixDigits);

  // Contexts on GPUs of one kind share an artifact, and each loads it for itself.
  digest.add(reinterpret_cast<std::intptr_t>(backend)).add(source->folder());
  return variants.get(digest.str(), [&] {
    const Compiled &compiled = artifacts.get(artifactKey, [&] {
      return readOrCompile(artifactKey, source, signature, mapping, target, backend);
    });
    return Variant{
        source,     signature,
        target,     compiled,
        backend,    backend ? load(*backend, *source, compiled.artifact, compiled.binary) : nullptr,
        artifactKey};
  });
}

} // namespace nereid::runtime
