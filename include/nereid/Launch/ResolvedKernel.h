#ifndef NEREID_LAUNCH_RESOLVEDKERNEL_H
#define NEREID_LAUNCH_RESOLVEDKERNEL_H

#include "nereid/Support/Interface.h"

namespace nereid::runtime {

/// A kernel and its decorators, with every name resolved to a position so that a launch handles no
/// string. It is immutable.
struct ResolvedKernel {
  ResolvedKernel(InterfacePtr source, std::optional<Autotune> autotune);

  /// What a launch needs to know of a parameter.
  struct Rule {
    bool isConstexpr;
    std::optional<DType> scalarType;
    bool specializeValue = true, specializeAlignment = true;
    bool isTuningKey = false, isResetToZero = false;
    Argument defaultValue;
  };
  struct ConfigValue {
    int parameter;
    Argument value;
  };

  const std::string &name() const { return source->name; }
  int countConfigs() const { return static_cast<int>(configValues.size()); }
  const Config &config(int index) const { return autotune ? autotune->configs[index] : noConfig; }

  InterfacePtr source;
  std::optional<Autotune> autotune;
  std::vector<Parameter> parameters;
  std::vector<Rule> rules;
  std::vector<std::vector<ConfigValue>> configValues; ///< For each config. There is at least one.
  bool checkBounds;
  std::string f32Precision; ///< `TRITON_F32_DEFAULT`, or empty.
  std::string mechanisms;   ///< `NEREID_MECHANISMS`, or empty.

private:
  Config noConfig;
};

} // namespace nereid::runtime

#endif // NEREID_LAUNCH_RESOLVEDKERNEL_H
