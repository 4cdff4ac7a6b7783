#include "Guards.h"

#include <bit>

namespace nereid::python {

nb::object Guards::Guard::current() const {
  PyObject *object = holder.ptr();
  switch (place) {
  case Place::Item:
    return nb::borrow(PyDict_GetItem(object, key.ptr()));
  case Place::Cell:
    return nb::borrow(PyCell_GET(object));
  case Place::Attribute:
    return nb::getattr(holder, key, nb::handle());
  case Place::Element: {
    Py_ssize_t index = PyLong_AsSsize_t(key.ptr());
    return nb::borrow(index < PyList_GET_SIZE(object) ? PyList_GET_ITEM(object, index) : nullptr);
  }
  case Place::Length:
    break;
  }
  return nb::int_(nb::len(holder));
}

/// A property makes a new number at each read, and so may an assignment of the same value.
static bool isSameValue(PyObject *a, PyObject *b) {
  if (!a || !b || Py_TYPE(a) != Py_TYPE(b))
    return false;
  if (PyFloat_CheckExact(a))
    return std::bit_cast<std::uint64_t>(PyFloat_AS_DOUBLE(a)) ==
           std::bit_cast<std::uint64_t>(PyFloat_AS_DOUBLE(b));
  return (PyLong_CheckExact(a) || PyUnicode_CheckExact(a)) &&
         PyObject_RichCompareBool(a, b, Py_EQ) == 1;
}

nb::object Guards::read(Place place, nb::object holder, nb::object key, nb::handle missing) {
  ExitGuard exitGuard;
  Guard guard{place, std::move(holder), std::move(key), {}};
  guard.value = guard.current();
  guards.push_back(guard);
  return guard.value ? guard.value : nb::borrow(missing);
}

bool Guards::hold() const {
  for (const Guard &guard : guards) {
    nb::object current = guard.current();
    if (!current.is(guard.value) && !isSameValue(current.ptr(), guard.value.ptr()))
      return false;
  }
  return true;
}

int Guards::traverse(visitproc visit, void *arg) const {
  for (const Guard &guard : guards)
    for (PyObject *object : {guard.holder.ptr(), guard.key.ptr(), guard.value.ptr()})
      Py_VISIT(object);
  return 0;
}

void bindGuards(nb::module_ &module) {
  using enum Guards::Place;
  nb::class_<Guards>(module, "Guards", collectable<Guards>())
      .def(nb::init<>())
      .def("hold", &Guards::hold, nb::call_guard<ExitGuard>())
      .def("item", [](Guards &self, nb::dict holder, nb::object key,
                      nb::handle missing) { return self.read(Item, holder, key, missing); })
      .def(
          "attribute",
          [](Guards &self, nb::object holder, nb::str name, nb::handle missing) {
            return self.read(Attribute, holder, name, missing);
          },
          nb::arg().none(), nb::arg(), nb::arg())
      .def("cell",
           [](Guards &self, nb::object cell, nb::handle missing) {
             if (!PyCell_Check(cell.ptr()))
               throw nb::type_error("expected a cell");
             return self.read(Cell, cell, {}, missing);
           })
      .def("elements", [](Guards &self, nb::list list) {
        self.read(Length, list, {}, nb::none());
        nb::list elements;
        for (std::size_t i = 0; i < list.size(); ++i)
          elements.append(self.read(Element, list, nb::int_(i), nb::none()));
        return elements;
      });
}

} // namespace nereid::python
