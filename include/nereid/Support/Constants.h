// What the library's own code needs of a `Constant`.

#ifndef NEREID_SUPPORT_CONSTANTS_H
#define NEREID_SUPPORT_CONSTANTS_H

#include "nereid/Constant.h"

namespace nereid {

struct detail::ConstantAccess {
  static const auto &variantOf(const Constant &constant) { return constant.held; }
};

/// Calls `visitor` with the value that a constant holds.
template <typename Visitor>
decltype(auto) visitConstant(const Constant &constant, Visitor visitor) {
  return std::visit(visitor, detail::ConstantAccess::variantOf(constant));
}

/// A binding gives a member of an enum as a namespace with these names.
inline constexpr const char *kMemberValue = "value";
/// A string that no other enum has.
inline constexpr const char *kMemberEnum = "<enum>";
/// Whether Python compares it by its value, as it does a member of an `IntEnum`.
inline constexpr const char *kMemberIsValue = "<is value>";

inline bool isMember(const detail::Namespace &names) {
  return names && names->contains(kMemberEnum) && names->contains(kMemberValue) &&
         names->contains(kMemberIsValue);
}

/// A text that two constants share only if they compile alike. It tells 1, 1.0 and True apart, and
/// covers a function's source and captures.
std::string fingerprintOf(const Constant &constant);

} // namespace nereid

#endif // NEREID_SUPPORT_CONSTANTS_H
