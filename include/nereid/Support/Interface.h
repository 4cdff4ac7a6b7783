#ifndef NEREID_SUPPORT_INTERFACE_H
#define NEREID_SUPPORT_INTERFACE_H

#include "nereid/Detail.h"

namespace nereid {

struct SourceParameter {
  std::string name;
  bool isConstexpr = false;
  std::optional<DType> scalarType; ///< From an annotation such as `n: tl.int64`.
  std::optional<Constant> defaultValue;
  bool isConst = false;    ///< From the annotation `tl.const`.
  bool isSignless = false; ///< An integer may have any value that its bits can, signed or unsigned.
};

/// What a kernel that is specialized already takes an integer or an address to be.
struct Requirement {
  int parameter;
  std::uint64_t divisor = 1;
  std::optional<std::int64_t> value;
};

/// Where the operators' kernels are said to be.
inline constexpr std::string_view kBuiltInFolder = "<built-in>/";

/// The last part of a path.
inline std::string_view baseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

/// What a launch needs to know of a kernel, from its source or from a pack.
struct KernelInterface {
  virtual ~KernelInterface() = default;

  /// The value of a `derived` parameter, from those of all parameters. Throws `Error`.
  virtual Constant derive(int parameter, std::span<const Constant> values) const { return {}; }
  /// The same as a formula that a pack can hold, or None if it has no such form.
  virtual Constant formulaOf(int parameter) const { return {}; }

  bool isBuiltIn() const { return file.starts_with(kBuiltInFolder); }
  /// Empty, or with its last slash.
  std::string folder() const { return file.substr(0, file.size() - baseName(file).size()); }
  /// Kernels that share it can use each other's code. An operator's keeps its own in all releases.
  std::string identity() const { return name + "@" + (isBuiltIn() ? file : fingerprint); }

  std::string name, file;
  std::vector<SourceParameter> parameters;
  std::vector<Requirement> requirements;
  detail::JitOptions jit;
  bool mayFuse = true;      ///< Otherwise no launch of it fuses products and sums.
  bool mayMultiply = false; ///< It or a helper spells a matrix product.
  std::optional<Autotune> autotune;
  /// The parameters that `@triton.heuristics` supplies, in the order in which to `derive` them.
  std::vector<int> derived;
  /// Changes whenever the kernel, a helper or a captured value does, but not with their folder.
  std::string fingerprint;
};

using InterfacePtr = std::shared_ptr<const KernelInterface>;

/// The message for a name that is none of the kernels of a file or a pack.
inline std::string noSuchKernel(std::string_view file, std::string_view name,
                                std::span<const std::string> kernels) {
  std::string list;
  for (const std::string &kernel : kernels)
    list += (list.empty() ? "its kernels are " : ", ") + kernel;
  return std::string(file) + " has no kernel '" + std::string(name) + "'; " +
         (list.empty() ? "it has no kernels at all" : list);
}

} // namespace nereid

#endif // NEREID_SUPPORT_INTERFACE_H
