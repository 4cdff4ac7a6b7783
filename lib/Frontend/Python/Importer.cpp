#include "Python/Importer.h"

#include "Python/PythonModule.h"
#include "nereid/Frontend/Source.h"

namespace nereid::frontend {

/// Counts the lookups in other files, and the runs of such files, that are in progress.
static thread_local size_t importDepth = 0;

Value followImport(const Value &value) {
  const std::vector<Value> *parts = itemsOf(value, Record::Kind::Import);
  if (!parts)
    return value;
  std::string name = parts->back().str();
  if (std::optional<Value> member = (*parts->front().getIf<const Scope *>())->lookup(name))
    return *member;
  return Unknown::because("the module that '" + name + "' is imported from has no such name",
                          /*needsHost=*/true);
}

/// A module: a file, or a package with or without an `__init__.py`.
class Importer::File final : public Scope {
public:
  File(const Importer &importer, Path path) : importer(importer), path(std::move(path)) {}

  std::optional<Value> lookup(StringRef name) const override {
    std::scoped_lock lock(importer.mutex);
    if (importDepth == kImportDepth.most)
      return Unknown::because(kImportDepth.exceeded());
    Nested nested(importDepth, kImportDepth);
    const PythonModule *opened = importer.open(*this);
    if (failure)
      return *failure;
    std::optional<Value> global = opened ? opened->lookup(name) : std::nullopt;
    const Scope *part = global ? nullptr : findPart(name);
    return part ? Value(part) : global;
  }

  bool isFile() const override { return true; }

  /// A package's own module of this name.
  File *findPart(StringRef name) const {
    bool isPackage = path.filename() == "__init__.py" && llvm::all_of(name, isNameCharacter);
    return isPackage ? importer.probe(path.parent_path() / name.str()) : nullptr;
  }

  const Importer &importer;
  const Path path;
  bool isRead = false;
  std::unique_ptr<PythonModule> module;
  std::optional<Unknown> failure;
};

Importer::Importer(StringRef text, const std::string &fileName, llvm::vfs::FileSystem *around)
    : around(around) {
  if (around && Path(fileName).is_relative())
    if (llvm::ErrorOr<std::string> folder = around->getCurrentWorkingDirectory())
      base = *folder;
  Path path = (base / fileName).lexically_normal();
  main = (files[path] = std::make_unique<File>(*this, path)).get();
  main->isRead = true;
  main->module = std::make_unique<PythonModule>(text, fileName, this);
  modules.push_back(main->module.get());
  main->module->run();
}

Importer::~Importer() = default;

const PythonModule &Importer::mainModule() const { return *main->module; }

Importer::File *Importer::probe(const Path &stem) const {
  using enum llvm::sys::fs::file_type;
  auto is = [&](llvm::sys::fs::file_type type, const Path &path) {
    llvm::ErrorOr<llvm::vfs::Status> status = around->status(path.native());
    return status && status->getType() == type;
  };
  Path path = stem / "__init__.py";
  if (!is(regular_file, path)) {
    if (Path plain = stem.native() + ".py"; is(regular_file, plain))
      path = plain;
    else if (!is(directory_file, stem))
      return nullptr;
  }
  std::unique_ptr<File> &file = files[path];
  if (!file)
    file = std::make_unique<File>(*this, path);
  return file.get();
}

const Scope *Importer::findModule(const PythonModule &importing, StringRef path) const {
  if (!around)
    return nullptr;
  std::scoped_lock lock(mutex);
  Path folder = (base / importing.tree.source.file).lexically_normal().parent_path();
  File *file = nullptr;
  if (path.consume_front(".")) {
    while (path.consume_front("."))
      folder = folder.parent_path();
    file = probe(folder);
  } else {
    std::string first = path.split('.').first.str();
    path = path.split('.').second;
    file = probe(main->path.parent_path() / first);
    for (; !file && folder.has_filename(); folder = folder.parent_path())
      if (folder.filename() == first)
        file = probe(folder);
  }
  for (; file && !path.empty(); path = path.split('.').second)
    file = file->findPart(path.split('.').first);
  return file;
}

PythonModule *Importer::open(const Scope &module) const {
  std::scoped_lock lock(mutex);
  File &file = *files.at(static_cast<const File &>(module).path);
  if (!std::exchange(file.isRead, true) && around->exists(file.path.native()))
    read(file);
  return file.failure ? nullptr : file.module.get();
}

static std::string textOf(llvm::vfs::FileSystem &files, const std::string &path) {
  llvm::ErrorOr<llvm::vfs::Status> status = files.status(path);
  auto text = files.getBufferForFile(path, std::min(status ? status->getSize() : 0, kMostBytesRead),
                                     /*RequiresNullTerminator=*/false, /*IsVolatile=*/true);
  if (!text)
    throw Error(Error::Kind::File, "can't read " + path + ": " + text.getError().message());
  return (*text)->getBuffer().str();
}

/// As in Python, a cycle of imports finds the module as far as it has run.
void Importer::read(File &file) const {
  std::string name = base.empty() ? file.path : file.path.lexically_relative(base);
  if (modules.size() > kFiles.most) {
    file.failure = Unknown::because(kFiles.exceeded());
    return;
  }
  try {
    file.module = std::make_unique<PythonModule>(textOf(*around, file.path), name, this);
    modules.push_back(file.module.get());
    file.module->run();
  } catch (const Error &error) {
    SourceError failure("can't import " + name + ": " + error.what());
    failure.isAboutText = true;
    file.failure = Unknown{std::make_shared<SourceError>(failure)};
  }
}

std::optional<Value> Importer::lookup(StringRef label) const {
  std::scoped_lock lock(mutex);
  for (const PythonModule *module : modules)
    for (const Definition &definition : module->definitions)
      if (label.starts_with(definition.syntax->name) && label == definition.label())
        return &definition;
  return std::nullopt;
}

StringRef Importer::lineText(StringRef fileName, unsigned line) const {
  std::scoped_lock lock(mutex);
  for (const PythonModule *module : modules)
    if (module->tree.source.file == fileName)
      return module->tree.source.line(line);
  return {};
}

} // namespace nereid::frontend
