#include "nereid/Launch/Selection.h"

#include "Packs/Differences.h"
#include "nereid/Launch/Archive.h"
#include "nereid/Launch/Monitoring.h"
#include "nereid/Launch/OnceMap.h"

#include <cmath>
#include <numeric>
#include <set>

namespace nereid::runtime {

Selection::Selection(const ResolvedKernel &kernel, std::uint64_t generation,
                     const PackContents *cached)
    : generation(generation), isCached(cached && !cached->empty()) {
  std::vector<const StoredKernel *> kernels = findLoaded(kernel.source->identity());
  for (std::size_t i = 0; isCached && i < cached->size(); ++i)
    kernels.push_back(&(*cached)[i]);
  std::set<std::string> used;
  for (const StoredKernel *some : kernels) {
    if (!std::ranges::equal(some->parameters, kernel.parameters, {}, &SourceParameter::name,
                            &Parameter::name))
      continue;
    for (const StoredVariant &stored : some->variants) {
      variants.push_back({some, &stored});
      dependsOnStream |= stored.needsRoom || stored.compiled.artifact.mapping.isCluster();
      for (const StoredUse &use : stored.uses)
        used.insert(bytesOf(use.config));
      for (int index : stored.declared)
        if (DType type = stored.signature.arguments[index].dtype;
            !isFloat(type) && type != DType::I32 && type != DType::I64)
          narrow.push_back(index);
    }
  }
  configs.resize(kernel.countConfigs());
  std::iota(configs.begin(), configs.end(), 0);
  auto isUnused = [&](int config) { return !used.contains(bytesOf(kernel.config(config))); };
  // The variants may come from launches that passed a config's values themselves.
  if (!std::ranges::all_of(configs, isUnused))
    std::erase_if(configs, isUnused);
}

static double distance(std::int64_t a, std::int64_t b) {
  return std::abs(std::log((std::abs(double(a)) + 1) / (std::abs(double(b)) + 1)));
}

static std::array<double, 5> rankOf(const KernelCall &call, const StoredVariant &stored,
                                    const device::Backend &backend) {
  // A GPU's own code comes before all facts, since the driver needs long to assemble any other.
  double age = stored.architecture != backend.target->name;
  double facts = stored.signature.fuses - stored.signature.checkBounds -
                 stored.signature.isReproducible + stored.level;
  Signature own = call.signature();
  for (std::size_t i = 0; i < own.arguments.size(); ++i) {
    const ArgumentType &argument = stored.signature.arguments[i];
    facts += std::countr_zero(argument.divisor) + 4 * argument.equalsOne - (argument.group != 0) -
             (argument.dtype != own.arguments[i].dtype) * 1000;
  }

  std::array<double, 5> best{INFINITY};
  std::vector<std::int64_t> key = call.tuningKey();
  std::int64_t programs = call.buckets(backend.info.multiprocessors).all;
  for (const StoredUse &use : stored.uses) {
    double keys = 0;
    for (std::size_t i = 0; i < std::min(key.size(), use.key.size()); ++i)
      keys += distance(key[i], use.key[i]);
    double isOther = bytesOf(use.config) != bytesOf(call.kernel.config(call.config()));
    bool needsAssembling = stored.machine != backend.machine;
    best = std::min(best, {age, -facts, isOther, keys,
                           distance(programs, use.programs) + 1e-3 * needsAssembling});
  }
  return best;
}

static const Variant &loadStored(const InterfacePtr &source, const StoredVariant &stored,
                                 device::Backend &backend) {
  static auto &loaded = *new OnceMap<Variant>;
  return loaded.get(bytesOf(&stored, &backend), [&] {
    Elapsed elapsed;
    auto compiled = std::make_unique<Compiled>(inflated(stored.compiled));
    const auto &[artifact, binary] = *compiled;
    auto executable = load(backend, *source, artifact,
                           stored.machine == backend.machine ? binary : backend.assemble(artifact));
    log(LogLevel::Info, "loaded a stored variant of " + source->name + " with " +
                            artifact.mapping.str() + " in " + elapsed.str());
    return Variant{source,   stored.signature,     backend.target, *compiled.release(),
                   &backend, std::move(executable)};
  });
}

static bool hasRoom(const KernelCall &call, const Selection::Match &match, const Stream &stream,
                    device::Backend &backend) {
  const Mapping &mapping = match.stored->compiled.artifact.mapping;
  if (!mapping.isCluster() && !match.stored->needsRoom)
    return true;
  // A grid that no code could fit must be one whose programs only take a lock.
  bool couldFit = call.residents(backend.partitionOf(stream.handle())) <=
                  backend.target.maxResidents(mapping.threadBlockSize);
  return match.variant->executable->capacity(stream.handle()) >=
         (match.stored->needsRoom && couldFit ? call.programs() : 1);
}

Selection::Match Selection::search(const KernelCall &call, const Stream &stream,
                                   device::Backend &backend) const {
  Wait wait(call.options.hooks);
  std::multimap<decltype(Match::rank), Match> valid;
  for (const Match &match : variants)
    if (differences(call, *match.stored, backend).empty())
      valid.emplace(rankOf(call, *match.stored, backend), match);
  for (auto &[rank, match] : valid) {
    match.rank = rank;
    try {
      match.variant = &loadStored(call.kernel.source, *match.stored, backend);
      if (call.suits(*match.variant) && hasRoom(call, match, stream, backend))
        return match;
    } catch (const Error &error) {
      if (error.kind() != Error::Kind::Resources)
        throw;
    }
  }
  return {};
}

Selection::Match Selection::findUnderConfig(const KernelCall &call, const Stream &stream,
                                            device::Backend &backend) {
  Key key = call.planKey(&backend, backend.info.multiprocessors);
  key.push_back(call.isPruned);
  if (dependsOnStream) {
    device::Partition partition = backend.partitionOf(stream.handle());
    key.append({partition.id, static_cast<std::uint64_t>(call.residents(partition))});
  }
  for (std::size_t index : narrow) {
    std::uint64_t bits = index < call.arguments().size() ? call.arguments()[index].bits() : 0;
    key.push_back(std::countl_zero(bits) - std::countl_one(bits));
  }
  // The launches of one key may differ in whether their strides fit tensor maps.
  for (const Match *known = nullptr; (known = matches.find(key)); key.push_back(0))
    if (!known->variant || call.suits(*known->variant))
      return *known;
  Match match = search(call, stream, backend);
  matches.put(key, match);
  return match;
}

const std::vector<int> &Selection::configsFor(const KernelCall &call,
                                              const device::Backend &backend) {
  if (!call.isPruned)
    return configs;
  Key key = call.planKey(&backend, backend.info.multiprocessors);
  if (!pruned.find(key)) {
    std::vector<int> kept;
    for (const KernelCall &viable : viableCalls(call)) {
      if (std::ranges::count(configs, viable.config()) > 0)
        kept.push_back(viable.config());
      // A later config would add in another order than the one that the compiler takes.
      if (call.isReproducible)
        break;
    }
    pruned.put(key, kept);
  }
  return *pruned.find(key);
}

Selection::Match Selection::find(KernelCall &call, const Stream &stream, device::Backend &backend) {
  Match best;
  int chosen = call.config();
  for (int config : configsFor(call, backend)) {
    if (config != call.config())
      call.configure(config);
    Match match = call.isEmpty() ? Match() : findUnderConfig(call, stream, backend);
    if (match.variant && (!best.variant || (match.rank < best.rank && !call.isReproducible)))
      std::tie(best, chosen) = std::pair(match, config);
  }
  if (chosen != call.config())
    call.configure(chosen);
  for (std::size_t i = 0; best.variant && i < best.stored->declared.size(); ++i) {
    int index = best.stored->declared[i];
    call.convert(index, best.stored->signature.arguments[index].dtype);
  }
  return best;
}

std::string Selection::explainMiss(const KernelCall &given, const device::Backend &backend) const {
  std::optional<std::vector<std::string>> nearest;
  KernelCall call = given;
  for (int config : configs) {
    call.configure(config);
    for (const Match &match : variants)
      if (auto found = differences(call, *match.stored, backend);
          !nearest || found.size() < nearest->size())
        nearest = found;
  }
  std::string text = call.kernel.name() + ": no stored variant serves this launch";
  if (!nearest)
    return text + ", as none is stored";
  if (nearest->empty() && call.isPruned)
    return text + " under a config that pruning leaves";
  if (nearest->empty())
    return text + ": " + backend.info.name +
           " has no room for the valid ones on this grid, or their tensor maps can't take its "
           "strides";
  text += ". Unlike in the nearest one";
  for (const std::string &difference : *nearest)
    text += (&difference == nearest->data() ? ", " : "; ") + difference;
  return text;
}

} // namespace nereid::runtime
