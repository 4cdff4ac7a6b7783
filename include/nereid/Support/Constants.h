// What the library's own code needs of a `Constant`.

#ifndef NEREID_SUPPORT_CONSTANTS_H
#define NEREID_SUPPORT_CONSTANTS_H

#include "nereid/Constant.h"

#include <array>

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
inline constexpr const char *kMemberName = "<name>";

/// A binding gives a class as a namespace with this name, for a tuple of strings: one that no other
/// class has, such as "Point#0", and then those of its bases. Within the class, that is all of it.
inline constexpr const char *kClassLineage = "<class>";
/// Elsewhere it also has a string: "named tuple", "aggregate", "dataclass" or "enum".
inline constexpr const char *kClassKind = "<kind>";
/// A tuple of fields. Each is a tuple of a name, an annotation, and perhaps a default.
inline constexpr const char *kClassFields = "<fields>";
/// Namespaces of attributes, by the way in which an instance binds them.
inline constexpr std::array kClassAttributes = {"<plain>", "<methods>", "<class methods>",
                                                "<properties>"};

/// An instance is a namespace with its class, a tuple of its fields, and any other attributes. One
/// without the fields ends a tuple of arguments, and says that the others are its fields.
inline constexpr const char *kObjectClass = "<instance of>";
inline constexpr const char *kObjectFields = "<values>";
/// An attribute with what `str` gives, if that isn't the class and the fields.
inline constexpr const char *kObjectText = "<str>";

/// Null unless `constant` is a namespace with this name.
inline const Constant *findInNamespace(const Constant &constant, const char *name) {
  const auto *names = constant.getIf<detail::Namespace>();
  return names && *names && (*names)->contains(name) ? &(*names)->at(name) : nullptr;
}

inline bool isMember(const detail::Namespace &names) {
  return names && names->contains(kMemberEnum) && names->contains(kMemberValue) &&
         names->contains(kMemberIsValue);
}

/// A text that two constants share only if they compile alike. It tells 1, 1.0 and True apart, and
/// covers a function's source and captures.
std::string fingerprintOf(const Constant &constant);

} // namespace nereid

#endif // NEREID_SUPPORT_CONSTANTS_H
