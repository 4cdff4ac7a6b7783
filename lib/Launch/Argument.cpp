#include "nereid/Argument.h"

#include "nereid/Detail.h"
#include "nereid/Error.h"
#include "nereid/Support/Constants.h"

#include <mutex>
#include <shared_mutex>

namespace nereid {

static_assert(std::is_trivially_copyable_v<Argument>);

/// Constants that compile alike get one address, which can then stand for them in a launch's key.
static const Constant *intern(const Constant &constant) {
  static std::shared_mutex mutex;
  static auto &constants = *new std::map<std::string, Constant>;
  std::string fingerprint = fingerprintOf(constant);
  {
    std::shared_lock lock(mutex);
    if (auto found = constants.find(fingerprint); found != constants.end())
      return &found->second;
  }
  std::scoped_lock lock(mutex);
  return &constants.try_emplace(std::move(fingerprint), constant).first->second;
}

Argument detail::constexprArgument(const Constant &constant) {
  return Argument(Payload(Payload::Kind::Constant, std::bit_cast<std::uint64_t>(intern(constant))));
}

Argument::Argument(const Constant &constant)
    : Argument(visitConstant(constant, [&]<typename T>(const T &value) {
        if constexpr (std::is_scalar_v<T> || std::is_same_v<T, Constant::None>)
          return Argument(value);
        else
          return detail::constexprArgument(constant);
      })) {}

Constant detail::Payload::constant() const {
  switch (what) {
  case Kind::None:
    return {};
  case Kind::Bool:
    return word != 0;
  case Kind::Integer:
    return static_cast<std::int64_t>(word);
  case Kind::Unsigned:
    return word;
  case Kind::Real:
    return std::bit_cast<double>(word);
  case Kind::Type:
    return type;
  case Kind::Constant:
    return *std::bit_cast<const Constant *>(word);
  default:
    throw Error(Error::Kind::Type, "this argument has no value at compile time");
  }
}

} // namespace nereid
