#include "Operands.h"

#include <algorithm>

namespace nereid::python {

static constinit Imported operandTypeError("nereid.errors", "OperandTypeError");
static constinit Imported operandValueError("nereid.errors", "OperandValueError");

void raiseAsTorchDoes(const Error &error) {
  if (error.kind() != Error::Kind::Type && error.kind() != Error::Kind::Value)
    throw Error(error);
  Imported &type = error.kind() == Error::Kind::Type ? operandTypeError : operandValueError;
  PyErr_SetString(type.get().ptr(), error.what());
  throw nb::python_error();
}

Tensor Operands::operator()(nb::handle object) {
  std::optional<Tensor> view = withTorchErrors([&] { return reader.read(object); });
  if (!view)
    raiseAsTorchDoes({Error::Kind::Type,
                      std::string("expected a tensor, not ") + Py_TYPE(object.ptr())->tp_name});
  if (!leader || (view->device().isCuda() && !device.isCuda())) {
    leader = object;
    device = view->device();
  }
  return *view;
}

std::optional<Tensor> Operands::orNone(nb::handle object) {
  return object.is_none() ? std::nullopt : std::optional((*this)(object));
}

std::int64_t toInteger(const char *name, nb::handle value) {
  if (!PyIndex_Check(value.ptr()))
    throw Error(Error::Kind::Type,
                std::string(name) + " must be an integer, not " + Py_TYPE(value.ptr())->tp_name);
  Py_ssize_t integer = PyNumber_AsSsize_t(value.ptr(), nullptr);
  if (integer == -1 && PyErr_Occurred())
    throw nb::python_error();
  return integer;
}

std::optional<std::int64_t> toIntegerOrNone(const char *name, nb::handle value) {
  return value.is_none() ? std::nullopt : std::optional(toInteger(name, value));
}

int toInt(const char *name, nb::handle value) {
  return static_cast<int>(std::clamp<std::int64_t>(toInteger(name, value), INT_MIN, INT_MAX));
}

ops::EmbeddingOptions embeddingOptions(nb::handle padding, nb::handle scale, nb::handle firstRow,
                                       nb::handle totalRows) {
  return {.paddingIdx = toIntegerOrNone("padding_idx", padding),
          .scaleGradByFreq = bool(nb::bool_(scale)),
          .firstRow = toInteger("first_row", firstRow),
          .totalRows = toIntegerOrNone("total_rows", totalRows)};
}

} // namespace nereid::python
