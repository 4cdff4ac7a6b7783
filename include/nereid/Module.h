#ifndef NEREID_MODULE_H
#define NEREID_MODULE_H

#include "nereid/Kernel.h"

namespace nereid {

/// The kernels of one source file or pack. Copies share their state, and kernels may outlive it.
class NEREID_API Module {
public:
  /// Reads block IR if the name ends in ".mlir", a pack if in ".pack", and else a Python file.
  /// The files that it imports from beside it are read too, once a kernel needs them.
  static Module fromFile(const std::string &path);
  /// `fileName` chooses the language as for `fromFile`, and appears in messages. No file is read.
  static Module fromSource(std::string text, const std::string &fileName = "<source>");

  /// Reads a kernel pack, whose kernels launch without the compiler. From then on, the operators
  /// and all kernels of the same source use what it holds too.
  static Module fromPack(const std::string &path);
  static Module fromPackBytes(std::string_view bytes);

  std::vector<std::string> kernelNames() const;
  /// Throws an `Error` that lists the kernels if there is none of this name.
  Kernel kernel(std::string_view name) const;

private:
  struct State;
  explicit Module(std::shared_ptr<State> state) : state(std::move(state)) {}

  static Module load(std::string_view pack, const std::string &name);

  std::shared_ptr<State> state;
};

} // namespace nereid

#endif // NEREID_MODULE_H
