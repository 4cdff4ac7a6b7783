#include "nereid/Launch/Archive.h"
#include "nereid/Launch/Monitoring.h"
#include "nereid/Launch/Packs.h"
#include "nereid/Pack.h"
#include "nereid/Support/Settings.h"

#include <algorithm>
#include <filesystem>

namespace nereid {

using namespace runtime;
using detail::Collection;

StoredKernel::StoredKernel(const KernelInterface &source, std::optional<Autotune> tuning)
    : KernelInterface(source) {
  autotune = std::move(tuning);
  if (!isBuiltIn())
    file = baseName(source.file);
  for (int parameter : derived)
    formulas.push_back(source.formulaOf(parameter));
}

/// Appends what `list` lacks, as far as `describe` tells.
template <typename T>
static T &findOrAdd(std::vector<T> &list, T &element, auto describe) {
  auto found = std::ranges::find(list, describe(element), describe);
  return found == list.end() ? list.emplace_back(element) : *found;
}

static bool hasConfigs(const StoredKernel &kernel) {
  return kernel.autotune && std::ranges::any_of(kernel.autotune->configs, [](const Config &config) {
           return !config.constants.empty();
         });
}

static void merge(StoredKernel &into, StoredKernel &kernel) {
  if (!hasConfigs(into) && hasConfigs(kernel))
    into.autotune = kernel.autotune;
  else if (hasConfigs(kernel) && into.autotune->key == kernel.autotune->key)
    for (Config &config : kernel.autotune->configs)
      findOrAdd(into.autotune->configs, config, [](const Config &c) { return bytesOf(c); });

  for (StoredVariant &variant : kernel.variants) {
    StoredVariant &kept = findOrAdd(into.variants, variant, [](const StoredVariant &v) {
      return bytesOf(v.signature, v.architecture, v.level, v.machine, v.namedTeam, v.needsRoom,
                     v.declared, v.compiled.artifact.mapping);
    });
    for (StoredUse &use : variant.uses)
      findOrAdd(kept.uses, use, [](const StoredUse &u) {
        return bytesOf(u.config, u.key, u.programs, u.isPruned);
      });
  }
}

static std::atomic<std::uint64_t> collections = 0;

Collection::Collection(std::string folder) : id(++collections), folder(std::move(folder)) {}

void Collection::add(StoredKernel kernel) {
  if (!folder.empty()) {
    std::string bytes = encodePack({std::move(kernel)});
    std::error_code ignored; // Writing the file names the cause.
    std::filesystem::create_directories(folder, ignored);
    detail::replaceFile(folder + "/" + std::to_string(std::hash<std::string>()(bytes)) + ".pack",
                        {bytes});
    return;
  }
  std::scoped_lock lock(mutex);
  if (auto [entry, isNew] = kernels.try_emplace(kernel.identity(), kernel); !isNew)
    merge(entry->second, kernel);
}

PackContents Collection::contents() const {
  std::scoped_lock lock(mutex);
  PackContents all;
  for (const auto &[identity, kernel] : kernels)
    all.push_back(kernel);
  return all;
}

detail::DryRun &Collection::dryRunFor(Target target) {
  std::scoped_lock lock(mutex);
  auto found = std::ranges::find(dryRuns, target, &detail::DryRun::target);
  return found == dryRuns.end() ? dryRuns.emplace_back(DryRun{.target = target}) : *found;
}

Collection *runtime::collectionOf(const Stream &stream) {
  static Collection *const recording = []() -> Collection * {
    std::string folder = settingOf("NEREID_RECORD");
    return folder.empty() ? nullptr : new Collection(std::filesystem::absolute(folder));
  }();
  return detail::errandOf(stream).collection ? detail::errandOf(stream).collection : recording;
}

PackWriter::PackWriter() : collection(std::make_shared<Collection>()) {}

Stream PackWriter::recording(const Stream &stream) const {
  Stream collected = stream;
  detail::errandOf(collected).collection = collection.get();
  return collected;
}

Stream PackWriter::streamFor(std::string_view target) const {
  Stream stream = recording(Stream(Device::cpu()));
  detail::errandOf(stream).dryRun = &collection->dryRunFor(Target::parse(target));
  return stream;
}

void PackWriter::add(const std::string &path) const {
  std::vector<std::string> files;
  std::error_code isNoFolder;
  for (const auto &entry : std::filesystem::directory_iterator(path, isNoFolder))
    if (entry.path().extension() == ".pack")
      files.push_back(entry.path());
  if (isNoFolder)
    files.push_back(path);
  if (files.empty())
    throw Error(Error::Kind::File, "the folder " + path + " has no packs: NEREID_RECORD fills one");
  std::ranges::sort(files);
  PackContents all;
  for (const std::string &file : files)
    std::ranges::move(decodePack(readPackFile(file), file), std::back_inserter(all));
  for (StoredKernel &kernel : all)
    collection->add(std::move(kernel));
}

void PackWriter::save(const std::string &path) const {
  PackContents contents = collection->contents();
  if (contents.empty())
    throw Error(Error::Kind::Value, path + " would be empty: no launch had programs to run");
  for (const StoredKernel &kernel : contents)
    for (int parameter : kernel.derived)
      if (kernel.formulaOf(parameter).getIf<Constant::None>())
        log(LogLevel::Warning, kernel.name + ": a pack can't work out the heuristic for '" +
                                   kernel.parameters[parameter].name +
                                   "', so launches must pass it");
  detail::replaceFile(path, {encodePack(contents)});
}

} // namespace nereid
