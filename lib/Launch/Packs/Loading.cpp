// The packs that a process has loaded. Like all code, they stay until it ends.

#include "nereid/Launch/Dispatcher.h"
#include "nereid/Launch/ModuleState.h"

namespace nereid {

using namespace runtime;

namespace {

std::atomic<std::uint64_t> generation = 0;
std::atomic<bool> hasOperators = false;

struct Loaded {
  static Loaded &get() {
    static Loaded &loaded = *new Loaded;
    return loaded;
  }

  std::mutex mutex;
  std::map<std::pair<std::size_t, std::size_t>, PackContents> packs; ///< By size and hash.
  std::multimap<std::string, const StoredKernel *> byIdentity;
};

const PackContents &admit(std::string_view bytes, const std::string &name) {
  PackContents contents = decodePack(bytes, name);
  Loaded &loaded = Loaded::get();
  std::scoped_lock lock(loaded.mutex);
  auto [entry, isNew] = loaded.packs.try_emplace(
      {bytes.size(), std::hash<std::string_view>()(bytes)}, std::move(contents));
  if (isNew) {
    for (const StoredKernel &kernel : entry->second) {
      loaded.byIdentity.emplace(kernel.identity(), &kernel);
      hasOperators = hasOperators || kernel.isBuiltIn();
    }
    ++generation;
  }
  return entry->second;
}

/// Kernels of one name differ in the start of their fingerprints, as in "scale@3fa9c2".
std::map<std::string, const StoredKernel *, std::less<>> nameKernels(const PackContents &contents) {
  std::map<std::string, const StoredKernel *, std::less<>> named;
  for (const StoredKernel &kernel : contents) {
    auto isNamesake = [&](const StoredKernel &other) {
      return other.name == kernel.name && !other.isBuiltIn();
    };
    bool isAlone = std::ranges::count_if(contents, isNamesake) == 1;
    if (!kernel.isBuiltIn())
      named[kernel.name + (isAlone ? "" : "@" + kernel.fingerprint.substr(0, 6))] = &kernel;
  }
  return named;
}

} // namespace

std::vector<const StoredKernel *> runtime::findLoaded(const std::string &identity) {
  Loaded &loaded = Loaded::get();
  std::scoped_lock lock(loaded.mutex);
  std::vector<const StoredKernel *> found;
  for (auto [next, end] = loaded.byIdentity.equal_range(identity); next != end; ++next)
    found.push_back(next->second);
  return found;
}

bool runtime::areOperatorsLoaded() { return hasOperators; }
std::uint64_t runtime::storeGeneration() { return generation; }
void runtime::advanceStoreGeneration() { ++generation; }

Module Module::fromPack(const std::string &path) { return load(readPackFile(path), path); }

Module Module::fromPackBytes(std::string_view bytes) { return load(bytes, "the pack in memory"); }

Module Module::load(std::string_view pack, const std::string &name) {
  auto named = nameKernels(admit(pack, name));
  std::vector<std::string> names;
  names.reserve(named.size());
  for (const auto &[known, kernel] : named)
    names.push_back(known);
  auto make = [=](std::string_view wanted) {
    auto found = named.find(wanted);
    if (found == named.end())
      throw Error(Error::Kind::Value, noSuchKernel(name, wanted, names));
    return Dispatcher::fromPack(*found->second, found->second->autotune);
  };
  return Module(std::make_shared<State>([=] { return names; }, make));
}

} // namespace nereid
