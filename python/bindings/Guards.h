#ifndef NEREID_PYTHON_GUARDS_H
#define NEREID_PYTHON_GUARDS_H

#include "Bindings.h"

#include <vector>

namespace nereid::python {

/// Remembers each place that a kernel's captures were read from, and what was there. Every launch
/// looks at those places again, so a changed capture never runs stale code.
///
/// For `settings.BLOCK` in a kernel, these are the item "settings" of the module's globals and the
/// attribute "BLOCK" of that object.
class Guards {
public:
  enum class Place { Item, Cell, Attribute, Element, Length };

  ~Guards() { clear(); }

  /// Reads a place and remembers it. Returns `missing` if it is empty.
  nb::object read(Place place, nb::object holder, nb::object key, nb::handle missing);
  bool hold() const;

  int traverse(visitproc visit, void *arg) const;
  void clear() {
    ExitGuard exitGuard; // The last reference to an old capture may be here.
    guards.clear();
  }

private:
  struct Guard {
    Place place;
    nb::object holder, key, value;

    /// Null if the place is empty.
    nb::object current() const;
  };
  std::vector<Guard> guards;
};

/// Lets Python's collector see the objects in a `T`, which has `traverse` and `clear`.
template <typename T>
nb::type_slots collectable() {
  static const PyType_Slot slots[] = {
      {Py_tp_traverse, reinterpret_cast<void *>(+[](PyObject *self, visitproc visit, void *arg) {
         Py_VISIT(Py_TYPE(self));
         return nb::inst_ready(self) ? nb::inst_ptr<T>(self)->traverse(visit, arg) : 0;
       })},
      {Py_tp_clear, reinterpret_cast<void *>(+[](PyObject *self) {
         ExitGuard guard;
         if (nb::inst_ready(self))
           nb::inst_ptr<T>(self)->clear();
         return 0;
       })},
      {0, nullptr}};
  return slots;
}

} // namespace nereid::python

#endif // NEREID_PYTHON_GUARDS_H
