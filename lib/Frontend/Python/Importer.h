#ifndef NEREID_FRONTEND_PYTHON_IMPORTER_H
#define NEREID_FRONTEND_PYTHON_IMPORTER_H

#include "Interpreter/Definition.h"

#include "llvm/Support/VirtualFileSystem.h"

#include <filesystem>
#include <map>

namespace nereid::frontend {

class PythonModule;

/// A Python file, and the files around it that it may import. For the file app/ops/norm.py,
///
///     import utils              is app/ops/utils.py, beside the main file
///     from .. import settings   is a global of app/__init__.py, or else app/settings.py
///     import app.shapes         is app/shapes.py, since `app` is a folder that the file is in
///
/// A file is read when one of its names is first looked up. So a kernel in a large package costs
/// only the files that it needs. As a `Scope`, the importer has their functions by their labels.
///
/// It may be shared among threads.
class Importer final : public Scope {
public:
  /// Runs the main file, which imports no other if `around` is null. Throws `Error`.
  Importer(StringRef text, const std::string &fileName, llvm::vfs::FileSystem *around);
  ~Importer() override;

  const PythonModule &mainModule() const;
  /// What a path such as "a.b" or "..a" names in `importing`. Null if there is no such file.
  const Scope *findModule(const PythonModule &importing, StringRef path) const;
  /// Reads a module that `findModule` gave. Null if it is a plain folder, or can't be read.
  PythonModule *open(const Scope &module) const;

  std::optional<Value> lookup(StringRef label) const override;
  /// The text of a line of one of the files read so far. Empty if there is none.
  StringRef lineText(StringRef fileName, unsigned line) const;

private:
  class File;
  using Path = std::filesystem::path;

  /// `stem` is a package's folder, or a file's path without ".py".
  File *probe(const Path &stem) const;
  void read(File &file) const;

  llvm::vfs::FileSystem *around;
  Path base; ///< What the files' names are relative to. Empty if they are absolute.
  File *main;
  mutable std::recursive_mutex mutex;
  mutable std::map<Path, std::unique_ptr<File>> files; ///< By their absolute paths.
  mutable std::vector<const PythonModule *> modules;   ///< Of those that have been read.
};

} // namespace nereid::frontend

#endif // NEREID_FRONTEND_PYTHON_IMPORTER_H
