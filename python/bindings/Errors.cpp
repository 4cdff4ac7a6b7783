#include "Bindings.h"
#include "nereid/Detail.h"
#include "nereid/Error.h"

#include <cstring>

namespace nereid::python {

static const char *classNameFor(Error::Kind kind) {
  switch (kind) { // clang-format off
  case Error::Kind::Source: return "CompilationError";
  case Error::Kind::Type: return "ArgumentError";
  case Error::Kind::Value: return "InvalidValueError";
  case Error::Kind::Index: return "OutOfRangeError";
  case Error::Kind::Resources: return "OutOfResources";
  case Error::Kind::Assertion: return "DeviceAssertionError";
  case Error::Kind::Device: return "DeviceError";
  case Error::Kind::File: return "FileError";
  case Error::Kind::Internal: break;
  } // clang-format on
  return "InternalError";
}

static void raiseAs(Error::Kind kind, const char *message) noexcept {
  nb::object errors = nb::steal(PyImport_ImportModule("nereid.errors"));
  if (!errors)
    return;
  bool isStaticAssert =
      kind == Error::Kind::Source && std::strstr(message, "error: static assertion failed");
  nb::object type = nb::steal(PyObject_GetAttrString(
      errors.ptr(), isStaticAssert ? "CompileTimeAssertionFailure" : classNameFor(kind)));
  nb::object text = nb::steal(PyUnicode_DecodeUTF8(message, std::strlen(message), "replace"));
  if (type && text)
    PyErr_SetObject(type.ptr(), text.ptr());
}

void raiseCurrentException() noexcept {
  try {
    throw;
  } catch (nb::python_error &error) {
    error.restore();
  } catch (const Error &error) {
    raiseAs(error.kind(), error.what());
  } catch (const std::bad_alloc &) {
    PyErr_NoMemory();
  } catch (const std::exception &error) {
    raiseAs(Error::Kind::Internal, error.what());
  }
}

/// Python runs signal handlers on its main thread alone, so no other takes the lock for them.
static void runSignalHandlers() {
  if (gettid() != getpid() || !Py_IsInitialized())
    return;
  nb::gil_scoped_acquire lock;
  if (PyErr_CheckSignals())
    throw nb::python_error();
}

void bindErrors() {
  detail::setInterruptCheck(runSignalHandlers);
  nb::register_exception_translator([](const std::exception_ptr &exception, void *) {
    try {
      std::rethrow_exception(exception);
    } catch (const Error &error) {
      raiseAs(error.kind(), error.what());
    }
  });
}

} // namespace nereid::python
