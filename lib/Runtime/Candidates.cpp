#include "Candidates.h"

#include "Cache/Keys.h"
#include "nereid/Device/Threads.h"
#include "nereid/Launch/Monitoring.h"

namespace nereid::runtime {

void Candidate::attempt(llvm::function_ref<void()> work) {
  try {
    if (!failure)
      work();
  } catch (const Error &error) {
    if (error.kind() != Error::Kind::Resources && error.kind() != Error::Kind::Assertion)
      throw;
    // To the caller, a failed `static_assert` is a mistake in the source like any other.
    bool isStaticAssert = error.kind() == Error::Kind::Assertion;
    failure = isStaticAssert ? Error(Error::Kind::Source, error.what()) : error;
  }
}

void Candidate::build(const Venue &venue) {
  if (failure)
    return;
  buildAsItIs(venue);
  // Only the compiler knows what else needs shared memory, and it says so before it makes any code.
  bool hasProducts = workload && workload->traits.sumWords > 0;
  while (hasProducts && failure && failure->kind() == Error::Kind::Resources &&
         mapping.stages > 0) {
    --mapping.stages;
    failure.reset();
    buildAsItIs(venue);
  }
}

void Candidate::buildAsItIs(const Venue &venue) {
  attempt([&] {
    variant = &getVariant(sourceOf(*call), call->signature(), mapping, venue.target, venue.backend);
    if (!call->suits(*variant)) {
      mapping.boxes = false;
      variant =
          &getVariant(sourceOf(*call), call->signature(), mapping, venue.target, venue.backend);
    }
    if (venue.backend)
      makeRoom(venue);
  });
}

void Candidate::makeRoom(const Venue &venue) {
  auto refuse = [&](const std::string &cause) {
    throw Error(Error::Kind::Resources, "on " + venue.backend->info.name + ", " + cause);
  };
  void *stream = venue.stream.handle();
  if (mapping.isCluster() && variant->executable->capacity(stream) == 0)
    refuse("the stream has no room for " + mapping.str() + " with " +
           std::to_string(variant->executable->registers) + " registers a thread");
  if (!workload || !polls())
    return;

  std::int64_t capacity = variant->executable->capacity(stream);
  Mapping tight = mapping;
  tight.residents = call->residents(venue.backend->partitionOf(stream));
  const LaunchOptions &options = call->options;
  if (capacity < call->programs() &&
      compiler::isWorthFitting(*workload, tight, options.cooperative || options.wishes.maySpill)) {
    variant = &getVariant(sourceOf(*call), call->signature(), tight, venue.target, venue.backend);
    capacity = variant->executable->capacity(stream);
    // Stages only buy speed, and these programs may need each other to end at all.
    while (capacity < call->programs() && workload->traits.sumWords > 0 && tight.stages-- > 0) {
      const Variant &leaner =
          getVariant(sourceOf(*call), call->signature(), tight, venue.target, venue.backend);
      if (std::int64_t room = leaner.executable->capacity(stream); room >= call->programs())
        std::tie(variant, capacity) = std::pair(&leaner, room);
    }
  }
  if (options.cooperative && capacity < call->programs())
    refuse("a cooperative launch with " + mapping.str() + " has room for " +
           std::to_string(capacity) + " programs, and the grid has " +
           std::to_string(call->programs()));
}

Trial Candidate::trial() const {
  Trial row{.config = call->config(), .failure = failure ? failure->what() : ""};
  if (workload) {
    row.threads = mapping.threads;
    row.mapping = mapping.str();
  }
  if (!failure && variant) {
    row.registers = variant->executable->registers;
    row.sharedBytes = variant->compiled.artifact.sharedBytes;
    row.microseconds = microseconds;
  }
  return row;
}

/// A candidate for each mapping that `list` gives, or a failed one.
static std::vector<Candidate>
enlist(const KernelCall &call, const Venue &venue,
       llvm::function_ref<std::vector<Mapping>(const compiler::Workload &)> list) {
  std::vector<Candidate> candidates;
  Candidate config{&call};
  config.attempt([&] {
    compiler::Workload workload = workloadOf(call, venue.target, venue.multiprocessors());
    for (Mapping mapping : list(workload))
      candidates.push_back({&call, mapping, workload});
  });
  return config.failure ? std::vector{config} : candidates;
}

std::vector<Candidate> candidatesOf(const KernelCall &call, const Venue &venue) {
  return enlist(call, venue, [&](const compiler::Workload &workload) {
    if (call.options.threads != 0)
      return std::vector{compiler::mappingForThreads(workload, call.options.threads)};
    return compiler::candidateMappings(
        workload, {call.kernel.config(call.config()).numWarps, call.options.numWarps});
  });
}

static Candidate avoidSpills(const Candidate &built, const Venue &venue) {
  if (!built.workload || built.call->options.threads != 0 || !built.variant->executable ||
      built.variant->executable->spilledBytes == 0 || built.call->signature().checkBounds)
    return built;
  std::optional<Mapping> mapping = compiler::mappingAfterSpill(*built.workload, built.mapping);
  if (!mapping)
    return built;
  Candidate other{built.call, *mapping, built.workload};
  other.build(venue);
  return other.failure ? built : avoidSpills(other, venue);
}

static Candidate makeLean(const Candidate &built, const Venue &venue) {
  const device::Executable *code = built.variant->executable.get();
  if (!built.workload || !code || code->spilledBytes > 0 || built.call->signature().checkBounds)
    return built;
  for (Mapping mapping : compiler::leanerMappings(*built.workload, built.mapping, code->registers,
                                                  built.variant->compiled.artifact.sharedBytes)) {
    Candidate leaner{built.call, mapping, built.workload};
    leaner.build(venue);
    if (!leaner.failure && leaner.variant->executable->spilledBytes == 0)
      return leaner;
  }
  return built;
}

Candidate buildPreferred(const KernelCall &call, const Venue &venue,
                         llvm::ArrayRef<Mapping> ranking) {
  std::vector<Candidate> candidates = enlist(call, venue, [&](const compiler::Workload &workload) {
    std::vector<Mapping> mappings = ranking;
    // A ranking may come from a launch that named another team.
    if (int team = workload.traits.threads)
      std::erase_if(mappings, [&](Mapping mapping) { return mapping.threads != team; });
    if (const detail::MappingWishes &asked = call.options.wishes;
        asked.registers || asked.threadBlockSize) {
      Mapping &first =
          mappings.emplace_back(compiler::mappingForThreads(workload, call.options.threads));
      first.registers = venue.target.isHost() || call.signature().checkBounds ? 0 : asked.registers;
      first.threadBlockSize = asked.threadBlockSize ? asked.threadBlockSize : first.threadBlockSize;
    }
    llvm::append_range(mappings, compiler::mappingsByPreference(workload, call.options.threads));
    return mappings;
  });
  for (Candidate &candidate : candidates) {
    candidate.build(venue);
    if (!candidate.failure)
      return ranking.empty() ? makeLean(avoidSpills(candidate, venue), venue) : candidate;
    if (candidates.size() > 1)
      log(LogLevel::Info, call.kernel.name() + ": " + candidate.failure->what());
  }
  return candidates.front();
}

Candidate buildFirstUsable(llvm::ArrayRef<KernelCall> calls, const Venue &venue) {
  std::optional<Error> failure;
  for (const KernelCall &call : calls) {
    Candidate candidate = buildPreferred(call, venue);
    if (!candidate.failure)
      return candidate;
    if (!failure)
      failure = candidate.failure;
  }
  throw Error(failure.value());
}

/// Configs that differ only in `num_warps` or `num_stages` offer many of the same candidates. Each
/// is kept once, under the config that asked for its team if there is one.
static std::vector<Candidate> dropDuplicates(const std::vector<std::vector<Candidate>> &byCall) {
  std::vector<Candidate> kept;
  std::map<std::pair<std::string, Mapping>, std::size_t> positions;
  for (const std::vector<Candidate> &candidates : byCall) {
    const KernelCall &call = *candidates.front().call;
    const Config &config = call.kernel.config(call.config());
    Digest digest;
    digest.add(call.signature()).add(config.constants);
    for (const Candidate &candidate : candidates) {
      auto [position, isNew] =
          positions.try_emplace({digest.str(), candidate.mapping}, kept.size());
      if (isNew)
        kept.push_back(candidate);
      else if (candidate.mapping.threads == std::int64_t{config.numWarps} * kWarpSize)
        kept[position->second] = candidate;
    }
  }
  return kept;
}

std::vector<Candidate> listCandidates(llvm::ArrayRef<KernelCall> calls, const Venue &venue) {
  std::vector<std::vector<Candidate>> byCall(calls.size());
  std::atomic<std::size_t> next = 0;
  int threads = std::min(device::countCores(), static_cast<int>(calls.size()));
  device::runOnThreads(threads, [&](int, device::MustStop mustStop) {
    for (std::size_t i = next++; i < calls.size() && !mustStop(); i = next++)
      byCall[i] = candidatesOf(calls[i], venue);
  });
  return dropDuplicates(byCall);
}

} // namespace nereid::runtime
