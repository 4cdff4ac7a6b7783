// How constants are stored. One that isn't plain data, such as a function, is kept as a hash. That
// is enough to tell whether a launch passes the same.

#include "nereid/Launch/Archive.h"

#include "nereid/Support/Constants.h"

namespace nereid::runtime {

enum class Tag : std::uint8_t { None, Bool, Integer, Unsigned, Real, String, Type, Tuple, Opaque };

void Writer::write(Constant &constant) {
  auto writeIf = [&]<typename T>(Tag tag, const T *value) {
    if (value)
      (*this)(tag, *value);
    return value != nullptr;
  };
  if (constant.getIf<Constant::None>())
    (*this)(Tag::None);
  else if (const auto *opaque = constant.getIf<detail::Opaque>())
    (*this)(Tag::Opaque, opaque->description);
  else if (!writeIf(Tag::Bool, constant.getIf<bool>()) &&
           !writeIf(Tag::Integer, constant.getIf<std::int64_t>()) &&
           !writeIf(Tag::Unsigned, constant.getIf<std::uint64_t>()) &&
           !writeIf(Tag::Real, constant.getIf<double>()) &&
           !writeIf(Tag::String, constant.getIf<std::string>()) &&
           !writeIf(Tag::Type, constant.getIf<DType>()) &&
           !writeIf(Tag::Tuple, constant.getIf<Constant::Tuple>()))
    (*this)(Tag::Opaque,
            "<object " + std::to_string(std::hash<std::string>()(fingerprintOf(constant))) + ">");
}

void Reader::read(Constant &constant) {
  constexpr int kDeepest = 200;
  switch (next<Tag>()) {
  case Tag::None:
    return;
  case Tag::Bool:
    constant = next<bool>();
    return;
  case Tag::Integer:
    constant = next<std::int64_t>();
    return;
  case Tag::Unsigned:
    constant = next<std::uint64_t>();
    return;
  case Tag::Real:
    constant = next<double>();
    return;
  case Tag::String:
    constant = next<std::string>();
    return;
  case Tag::Type:
    constant = next<DType>();
    failed |= *constant.getIf<DType>() > DType::F64;
    return;
  case Tag::Tuple:
    failed |= ++depth > kDeepest;
    constant = next<Constant::Tuple>();
    --depth;
    return;
  case Tag::Opaque:
    constant = detail::Opaque{next<std::string>()};
    return;
  }
  failed = true;
}

using NamedConstants = std::vector<std::pair<std::string, Constant>>;

void Writer::write(std::map<std::string, Constant> &constants) {
  (*this)(NamedConstants(constants.begin(), constants.end()));
}

void Reader::read(std::map<std::string, Constant> &constants) {
  auto pairs = next<NamedConstants>();
  constants.insert(pairs.begin(), pairs.end());
}

} // namespace nereid::runtime
