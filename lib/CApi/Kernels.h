#ifndef NEREID_CAPI_KERNELS_H
#define NEREID_CAPI_KERNELS_H

#include "Values.h"

#include "nereid/Kernel.h"

/// A kernel with its parameters and its configs in C's form, which launches then only point to.
struct nereid_kernel {
  explicit nereid_kernel(nereid::Kernel given);
  nereid_kernel(const nereid_kernel &) = delete;
  nereid_kernel &operator=(const nereid_kernel &) = delete;

  /// An empty config if the kernel isn't tuned.
  const nereid_config &configAt(std::size_t index) const;
  /// For what a `Grid` is given.
  const nereid_config &configFor(const nereid::Config &config) const;

  nereid::Kernel kernel;
  nereid::capi::ValueStore values;
  std::vector<nereid_parameter> parameters;
  std::vector<nereid_config> configs;
};

#endif // NEREID_CAPI_KERNELS_H
