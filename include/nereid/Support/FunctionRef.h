#ifndef NEREID_SUPPORT_FUNCTIONREF_H
#define NEREID_SUPPORT_FUNCTIONREF_H

#include <type_traits>
#include <utility>

namespace nereid {

template <typename>
class FunctionRef;

/// `llvm::function_ref`, for the layers that go without LLVM. The callable must outlive it.
template <typename Result, typename... Parameters>
class FunctionRef<Result(Parameters...)> {
public:
  template <typename Callable>
    requires std::is_invocable_r_v<Result, const Callable &, Parameters...>
  FunctionRef(const Callable &callable)
      : callable(&callable), call([](const void *target, Parameters... arguments) -> Result {
          return (*static_cast<const Callable *>(target))(std::forward<Parameters>(arguments)...);
        }) {}

  Result operator()(Parameters... arguments) const {
    return call(callable, std::forward<Parameters>(arguments)...);
  }

private:
  const void *callable;
  Result (*call)(const void *, Parameters...);
};

} // namespace nereid

#endif // NEREID_SUPPORT_FUNCTIONREF_H
