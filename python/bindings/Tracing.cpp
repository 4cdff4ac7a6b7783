#include "Arguments.h"
#include "Bindings.h"
#include "nereid/Detail.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

namespace nereid::python {

/// A parameter that `values` lacks is left out of the launch.
static std::optional<std::vector<std::uintptr_t>> writtenAddresses(const Kernel &kernel,
                                                                   std::string_view device,
                                                                   nb::dict values, int numWarps,
                                                                   int threads) {
  ArgumentReader reader;
  std::vector<Argument> arguments;
  for (const Parameter &parameter : kernel.parameters()) {
    const char *name = parameter.name.c_str();
    arguments.push_back(values.contains(name) ? reader.read(values[name], parameter.isConstexpr)
                                              : Argument());
  }
  LaunchOptions options;
  options.numWarps = numWarps;
  options.threads = threads;
  Unlocked unlocked;
  return detail::writtenAddresses(kernel, Device::parse(device), arguments, options);
}

void bindTracing(nb::module_ &module) {
  module.def("written_addresses", &writtenAddresses);
  module.def("fingerprint",
             [](const Argument &argument) { return detail::fingerprint(argument.constant()); });
}

} // namespace nereid::python
