// The parts of the extension module. A new one adds a function here and a call in Module.cpp.

#ifndef NEREID_PYTHON_BINDINGS_H
#define NEREID_PYTHON_BINDINGS_H

#include "Exit.h"

#include <nanobind/nanobind.h>

namespace nereid::python {

namespace nb = nanobind;

void bindErrors();
void bindArguments(nb::module_ &module);
void bindKernels(nb::module_ &module);
void bindGuards(nb::module_ &module);
void bindLauncher(nb::module_ &module);
void bindOperators(nb::module_ &module);
void bindBags(nb::module_ &module);
void bindLosses(nb::module_ &module);
void bindSharding(nb::module_ &module);
void bindTracing(nb::module_ &module);

/// Makes the C++ exception that is being handled Python's current one, for code that Python calls
/// without nanobind in between.
void raiseCurrentException() noexcept;

/// A function or class of the package's Python side, imported at its first use. As a `constinit`
/// variable it needs no lock but Python's own, which an import may release.
class Imported {
public:
  constexpr Imported(const char *module, const char *name) : module(module), name(name) {}

  nb::handle get() {
    if (!object)
      object = nb::object(nb::module_::import_(module).attr(name)).release().ptr();
    return object;
  }

private:
  const char *module, *name;
  PyObject *object = nullptr;
};

/// Takes Python's lock back.
inline void relock(PyThreadState *thread) noexcept {
  ExitGuard guard;
  PyEval_RestoreThread(thread);
}

/// Lets other threads run Python while it lives.
class Unlocked {
public:
  Unlocked() = default;
  Unlocked(const Unlocked &) = delete;
  Unlocked &operator=(const Unlocked &) = delete;
  ~Unlocked() { relock(thread); }

private:
  PyThreadState *thread = PyEval_SaveThread();
};

/// Takes the lock back for a while, on a thread that is within an `Unlocked`. Unlike
/// `nb::gil_scoped_acquire`, it needs nothing of an interpreter that may be gone by then.
class Relocked {
public:
  explicit Relocked(PyThreadState *thread) { relock(thread); }
  Relocked(const Relocked &) = delete;
  Relocked &operator=(const Relocked &) = delete;
  ~Relocked() { PyEval_SaveThread(); }
};

/// Takes a new reference from the C API, or throws the error that it set.
inline nb::object checked(PyObject *result) {
  if (!result)
    throw nb::python_error();
  return nb::steal(result);
}

} // namespace nereid::python

#endif // NEREID_PYTHON_BINDINGS_H
