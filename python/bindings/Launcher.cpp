#include "Launcher.h"

#include "PythonCall.h"
#include "nereid/Error.h"

#include <nanobind/stl/string_view.h>

namespace nereid::python {
namespace {

constinit Imported compiledType("nereid.compiler", "CompiledKernel");

using Option = Launcher::Keyword::Option;
/// Triton's launch options that take effect.
const std::map<std::string, Option> kObeyedOptions{
    {"num_warps", Option::NumWarps},      {"num_stages", Option::NumStages},
    {"enable_fp_fusion", Option::Fusion}, {"launch_cooperative_grid", Option::Cooperative},
    {"maxnreg", Option::MaxRegisters},    {"ptx_options", Option::AssemblerFlags},
    {"ir_override", Option::Override}};

enum class Action { LaunchIfCurrent, Launch, Relaunch, Warmup, Compile, Tune };

/// `function(grid, *arguments, **keywords)`, called with no tuple or dict in between. Before the
/// grid, `Relaunch` takes a `Compiled` and a stream or None, and `Compile` takes a target.
template <Action action>
PyObject *call(PyObject *self, PyObject *const *values, Py_ssize_t count, PyObject *names) try {
  ExitGuard guard;
  const Launcher &launcher = *nb::inst_ptr<Launcher>(self);
  constexpr int leading = action == Action::Relaunch ? 2 : action == Action::Compile ? 1 : 0;
  if (count <= leading)
    throw Error(Error::Kind::Type, "a launch needs a grid");
  if (action == Action::LaunchIfCurrent && !nb::inst_ptr<Guards>(launcher.guards)->hold())
    return PyObject_Vectorcall(nb::getattr(launcher.owner, "_relaunch").ptr(), values, count,
                               names);

  PythonCall call(launcher, values + leading, count - leading, names);
  if constexpr (action == Action::Tune)
    return nb::cast(call.tune()).release().ptr();
  if constexpr (action == Action::Warmup)
    return call.warmup().release().ptr();
  if constexpr (action == Action::Compile)
    return call.compile(nb::cast<std::string_view>(nb::handle(values[0]))).release().ptr();
  if constexpr (action == Action::Relaunch)
    call.imitate(nb::cast<const Compiled &>(nb::handle(values[0])), values[1]);
  return call.launch().release().ptr();
} catch (...) {
  ExitGuard guard;
  raiseCurrentException();
  return nullptr;
}

template <Action action>
nb::object method(nb::pointer_and_handle<Launcher> self) {
  static PyMethodDef definition{
      "launch", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call<action>)),
      METH_FASTCALL | METH_KEYWORDS, nullptr};
  return checked(PyCFunction_New(&definition, self.h.ptr()));
}

} // namespace

nb::object wrap(const Compiled &compiled, nb::handle owner) {
  static PyObject *const field = PyUnicode_InternFromString("_kernel");
  nb::object object = nb::inst_alloc(compiledType.get());
  new (nb::inst_ptr<Compiled>(object)) Compiled(compiled);
  nb::inst_mark_ready(object);
  nb::setattr(object, field, owner);
  return object;
}

Launcher::Launcher(Kernel kernel, nb::object guards, nb::object owner, nb::object hooks,
                   nb::dict defaults, nb::list configs, nb::list ignoredOptions)
    : kernel(std::move(kernel)), guards(std::move(guards)), owner(std::move(owner)),
      hooks(std::move(hooks)), defaults(std::move(defaults)), configs(std::move(configs)) {
  if (!nb::isinstance<Guards>(this->guards))
    throw nb::type_error("expected Guards");
  auto add = [&](const char *name, int parameter, Keyword::Option option) {
    keywords.push_back({checked(PyUnicode_InternFromString(name)), parameter, option});
  };
  using enum Keyword::Option;
  for (const Parameter &parameter : this->kernel.parameters()) {
    auto option = kObeyedOptions.find(parameter.name);
    add(parameter.name.c_str(), static_cast<int>(keywords.size()),
        option == kObeyedOptions.end() ? None : option->second);
  }
  for (Keyword &keyword : keywords) {
    keyword.fallback = PyDict_GetItem(this->defaults.ptr(), keyword.name.ptr());
    for (nb::handle config : this->configs)
      if (nb::borrow<nb::dict>(config).contains(keyword.name))
        keyword.fallback = {};
  }
  for (const auto &[name, option] : kObeyedOptions)
    add(name.c_str(), -1, option);
  add("threads", -1, Threads);
  for (nb::handle name : ignoredOptions)
    add(nb::str(name).c_str(), -1, Ignored);

  // The runtime knows a config's `num_warps` and `num_stages`.
  for (nb::handle config : this->configs) {
    optionsByConfig.emplace_back();
    for (auto [name, value] : nb::borrow<nb::dict>(config))
      if (const Keyword &key = keyword(name); key.option > NumStages && key.option != Ignored)
        optionsByConfig.back().emplace_back(&key, value);
  }
}

const Launcher::Keyword &Launcher::keyword(nb::handle name) const {
  // Names that are written in a call are interned, so their addresses are enough.
  for (const Keyword &keyword : keywords)
    if (keyword.name.is(name))
      return keyword;
  for (const Keyword &keyword : keywords)
    if (keyword.name.equal(name))
      return keyword;
  throw Error(Error::Kind::Type, kernel.name() + "() got an unexpected keyword argument '" +
                                     nb::str(name).c_str() + "'");
}

int Launcher::traverse(visitproc visit, void *arg) const {
  for (PyObject *object : {guards.ptr(), owner.ptr(), hooks.ptr(), defaults.ptr(), configs.ptr()})
    Py_VISIT(object);
  return 0;
}

void bindLauncher(nb::module_ &module) {
  nb::list obeyed;
  for (const auto &[name, option] : kObeyedOptions)
    obeyed.append(name.c_str());
  module.attr("obeyed_options") = obeyed;
  nb::class_<Launcher>(module, "Launcher", collectable<Launcher>())
      .def(nb::init<Kernel, nb::object, nb::object, nb::object, nb::dict, nb::list, nb::list>(),
           nb::arg("kernel"), nb::arg("guards"), nb::arg("owner"), nb::arg("hooks").none(),
           nb::arg("defaults"), nb::arg("configs"), nb::arg("ignored_options"))
      .def_ro("kernel", &Launcher::kernel)
      .def_rw("fuses", &Launcher::fuses)
      .def_ro("guards", &Launcher::guards)
      .def_prop_ro("launch_if_current", method<Action::LaunchIfCurrent>)
      .def_prop_ro("launch", method<Action::Launch>)
      .def_prop_ro("relaunch", method<Action::Relaunch>)
      .def_prop_ro("warmup", method<Action::Warmup>)
      .def_prop_ro("compile", method<Action::Compile>)
      .def_prop_ro("tune", method<Action::Tune>);
  module.def("report_all_launches", [](bool isOn) { Launcher::reportsAll = isOn; });
}

} // namespace nereid::python
