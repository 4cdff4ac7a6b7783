#include "Arguments.h"

#include "nereid/Detail.h"
#include "nereid/Error.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

namespace nereid::python {
namespace {

constinit Imported enumType("enum", "Enum");
constinit Imported simplify("nereid.runtime._arguments", "simplify");
constinit Imported simplifyElement("nereid.runtime._arguments", "simplify_element");
constinit Imported simplifyNamed("nereid.runtime._arguments", "simplify_named");
constinit Imported descriptorType("nereid.tools.tensor_descriptor", "TensorDescriptor");

/// A tensor whose bytes a kernel sees as another type.
struct Reinterpreted {
  nb::object base;
  DType type;
};

/// Memory that DLPack doesn't describe. Any tensor beside it, or None, tells the device and stream.
struct Address {
  Pointer pointer;
  nb::object neighbor;
};

Argument integerArgument(PyObject *integer) {
  int overflow = 0;
  long long value = PyLong_AsLongLongAndOverflow(integer, &overflow);
  if (!overflow)
    return value;
  unsigned long long large = PyLong_AsUnsignedLongLong(integer);
  if (!PyErr_Occurred())
    return large;
  PyErr_Clear();
  throw Error(Error::Kind::Value, "the integer doesn't fit in 64 bits");
}

std::optional<Argument> scalarArgument(PyObject *value) {
  if (PyBool_Check(value))
    return value == Py_True;
  if (PyLong_Check(value))
    return integerArgument(value);
  if (value == Py_None)
    return Constant::None();
  if (PyFloat_Check(value))
    return PyFloat_AS_DOUBLE(value);
  return std::nullopt;
}

DType dtypeNamed(const std::string &name) {
  if (std::optional<DType> type = parseDType(name))
    return *type;
  throw Error(Error::Kind::Type, "the dtype " + name + " isn't supported");
}

/// `view` is of the tensor that was read last.
Argument withItsRights(const Tensor &view, const TensorReader &tensors) {
  Argument argument(view);
  argument.setReadOnly(tensors.wasReadOnly());
  return argument;
}

Argument reinterpret(const Reinterpreted &wrapper, TensorReader &tensors) {
  std::optional<Tensor> base = tensors.read(wrapper.base);
  if (!base)
    throw Error(Error::Kind::Type, "only a tensor can be reinterpreted");
  // Bytes that don't fill an element are out of reach.
  Extent extent = base->extent();
  std::int64_t elements = extent.bytes() / sizeOf(wrapper.type);
  if (extent.bytes() && extent.begin != reinterpret_cast<std::uintptr_t>(base->data()))
    throw Error(Error::Kind::Value, "a tensor with negative strides can't be reinterpreted");
  return withItsRights(Tensor(base->data(), wrapper.type, base->device(), {elements}), tensors);
}

/// A field of a `TensorDescriptor`. Its name is interned once, which makes the lookup cheap.
class Field {
public:
  constexpr explicit Field(const char *name) : name(name) {}

  nb::object of(nb::handle descriptor) {
    if (!interned)
      interned = checked(PyUnicode_InternFromString(name)).release().ptr();
    return checked(PyObject_GetAttr(descriptor.ptr(), interned));
  }

  std::vector<std::int64_t> integersOf(nb::handle descriptor) {
    nb::object sequence = of(descriptor);
    nb::object items = nb::steal(PySequence_Tuple(sequence.ptr()));
    std::vector<std::int64_t> integers(items ? PyTuple_GET_SIZE(items.ptr()) : 0);
    for (std::size_t i = 0; i < integers.size() && !PyErr_Occurred(); ++i)
      integers[i] = PyLong_AsLongLong(PyTuple_GET_ITEM(items.ptr(), i));
    if (PyErr_Occurred()) {
      PyErr_Clear();
      refuse(Error::Kind::Type, "a sequence of 64-bit integers", sequence);
    }
    return integers;
  }

  [[noreturn]] void refuse(Error::Kind kind, const std::string &wanted, nb::handle value) const {
    throw Error(kind, "the " + std::string(name) + " of a tensor descriptor must be " + wanted +
                          ", not " + nb::repr(value).c_str());
  }

private:
  const char *name;
  PyObject *interned = nullptr;
};

constinit Field baseField("base"), shapeField("shape"), stridesField("strides"),
    blockShapeField("block_shape"), paddingField("padding");

bool isDescriptor(nb::handle value) {
  return PyObject_TypeCheck(value.ptr(),
                            reinterpret_cast<PyTypeObject *>(descriptorType.get().ptr()));
}

bool padsWithNaN(nb::handle descriptor) {
  nb::object padding = paddingField.of(descriptor);
  auto is = [&](const char *option) {
    return PyUnicode_Check(padding.ptr()) &&
           PyUnicode_CompareWithASCIIString(padding.ptr(), option) == 0;
  };
  if (!is("zero") && !is("nan"))
    paddingField.refuse(Error::Kind::Value, "'zero' or 'nan'", padding);
  return is("nan");
}

} // namespace

bool holdsDescriptor(const Argument &argument) {
  std::span elements(std::bit_cast<const Argument *>(argument.bits()), argument.tupleSize());
  return argument.kind() == Argument::Kind::Descriptor ||
         std::ranges::any_of(elements, holdsDescriptor);
}

std::optional<Argument> ArgumentReader::readDirectly(nb::handle value, bool isConstexpr) {
  if (std::optional<Argument> scalar = scalarArgument(value.ptr())) {
    // A number of a derived type may be a member of an enum, which a constexpr has to remember.
    bool isPlain = PyLong_CheckExact(value.ptr()) || PyBool_Check(value.ptr()) ||
                   PyFloat_CheckExact(value.ptr()) || value.is_none();
    return isPlain || !isConstexpr || !PyObject_IsInstance(value.ptr(), enumType.get().ptr())
               ? scalar
               : std::nullopt;
  }
  if (std::optional<Tensor> tensor = tensors.read(value))
    return withItsRights(*tensor, tensors);
  if (PyTuple_Check(value.ptr()) && !isConstexpr) {
    bool isNamed = !PyTuple_CheckExact(value.ptr()) && nb::hasattr(value, "_fields");
    return isNamed ? readTuple(simplifyNamed.get()(value)) : readTuple(value);
  }
  if (nb::isinstance<Argument>(value))
    return nb::cast<Argument>(value);
  if (nb::isinstance<Reinterpreted>(value))
    return reinterpret(nb::cast<const Reinterpreted &>(value), tensors);
  if (nb::isinstance<Address>(value)) {
    const auto &address = nb::cast<const Address &>(value);
    return tensors.locate(address.pointer, address.neighbor);
  }
  if (isDescriptor(value))
    return readDescriptor(value);
  return std::nullopt;
}

Argument ArgumentReader::read(nb::handle value, bool isConstexpr) {
  if (std::optional<Argument> argument = readDirectly(value, isConstexpr))
    return *argument;
  nb::object simpler = simplify.get()(value, isConstexpr);
  if (simpler.is(Py_NotImplemented))
    throw Error(Error::Kind::Type,
                std::string("only a constexpr can be of type ") + Py_TYPE(value.ptr())->tp_name);
  return read(simpler, isConstexpr);
}

Argument ArgumentReader::readTuple(nb::handle tuple) {
  constexpr std::size_t kMaxElements = 512;
  std::vector<Argument> elements(PyTuple_GET_SIZE(tuple.ptr()));
  if (elements.empty())
    return Constant(Constant::Tuple());
  bool isOutermost = tupleElements == 0;
  tupleElements += elements.size();
  if (tupleElements > kMaxElements)
    throw Error(Error::Kind::Value, "a tuple has at most " + std::to_string(kMaxElements) +
                                        " elements, nested ones included");
  for (std::size_t i = 0; i < elements.size(); ++i) {
    nb::handle element = PyTuple_GET_ITEM(tuple.ptr(), i);
    std::optional<Argument> plain = readDirectly(element, /*isConstexpr=*/false);
    elements[i] = plain ? *plain : read(simplifyElement.get()(element), /*isConstexpr=*/false);
  }
  if (isOutermost)
    tupleElements = 0;
  return detail::tupleArgument(tuples.emplace_back(std::move(elements)));
}

Argument ArgumentReader::readDescriptor(nb::handle descriptor) {
  // Otherwise a descriptor that is its own base would never end.
  if (std::exchange(isInBase, true))
    throw Error(Error::Kind::Type, "it must be a tensor, not another descriptor");
  nb::object base = baseField.of(descriptor);
  Argument tensor;
  try {
    tensor = read(base, /*isConstexpr=*/false);
  } catch (const Error &error) {
    throw Error(error.kind(), std::string("the base of a tensor descriptor: ") + error.what());
  }
  isInBase = false;
  std::vector<std::int64_t> shape = shapeField.integersOf(descriptor),
                            strides = stridesField.integersOf(descriptor),
                            block = blockShapeField.integersOf(descriptor);
  detail::Descriptor parts(tensor, shape, strides, Constant::Tuple(block.begin(), block.end()),
                           padsWithNaN(descriptor));
  return Argument(descriptors.emplace_back(parts, std::move(base)).first.payload());
}

void bindArguments(nb::module_ &module) {
  using Names = std::map<std::string, Constant>;
  nb::class_<Constant>(module, "Constant")
      .def_static(
          "scalar", [](nb::handle value) { return scalarArgument(value.ptr()).value().constant(); },
          nb::arg().none())
      .def_static("string", [](std::string text) { return Constant(std::move(text)); })
      .def_static("dtype", [](const std::string &name) { return Constant(dtypeNamed(name)); })
      .def_static("sequence", [](Constant::Tuple items) { return Constant(std::move(items)); })
      .def_static("builtin",
                  [](std::string path, Constant::Tuple arguments) {
                    return Constant(detail::BuiltinPath{std::move(path), std::move(arguments)});
                  })
      .def_static("opaque", [](std::string what) { return Constant(detail::Opaque{what}); })
      .def_static("namespace",
                  [](Names names) { return Constant(std::make_shared<const Names>(names)); })
      .def_static("function", [](std::string source, std::string file, int line, Names captures) {
        return Constant(std::make_shared<const detail::Function>(
            detail::Function{std::move(source), std::move(file), line, std::move(captures)}));
      });

  nb::class_<Argument>(module, "Argument")
      .def(nb::init<const Constant &>())
      .def_static("constexpr", &detail::constexprArgument);

  nb::class_<Reinterpreted>(module, "Reinterpreted")
      .def("__init__",
           [](Reinterpreted *self, nb::object base, const std::string &type) {
             new (self) Reinterpreted{std::move(base), dtypeNamed(type)};
           })
      .def_ro("base", &Reinterpreted::base);

  using Bounds = std::optional<std::pair<std::uintptr_t, std::uintptr_t>>;
  nb::class_<Address>(module, "Address")
      .def(
          "__init__",
          [](Address *self, std::uintptr_t address, const std::string &type, Bounds bounds,
             nb::object neighbor) {
            Extent extent = bounds ? Extent{bounds->first, bounds->second} : Extent::unknown();
            new (self) Address{{std::bit_cast<const void *>(address), dtypeNamed(type), extent},
                               std::move(neighbor)};
          },
          nb::arg("address"), nb::arg("dtype"), nb::arg("extent").none(),
          nb::arg("neighbor").none());
}

} // namespace nereid::python
