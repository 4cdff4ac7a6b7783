// libdevice on the host: libm, and the few functions that libm lacks.

#include "nereid/Support/HostLibdevice.h"

#include <bit>
#include <cfenv>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numbers>
#include <unordered_map>

namespace nereid {
namespace {

using I32 = std::int32_t;
using U32 = std::uint32_t;
using I64 = std::int64_t;
using U64 = std::uint64_t;
using F32 = float;
using F64 = double;
using Flag = std::int32_t;
/// Its spare bits and range let plain formulas give results that are right to an f64's last bit.
using Wide = long double;

constexpr Wide kPi = std::numbers::pi_v<Wide>;
constexpr Wide kSqrt2 = std::numbers::sqrt2_v<Wide>;
constexpr Wide kInverseSqrtPi = std::numbers::inv_sqrtpi_v<Wide>;
constexpr Wide kInfinity = std::numeric_limits<Wide>::infinity();
constexpr Wide kNaN = std::numeric_limits<Wide>::quiet_NaN();

Wide sinPi(Wide x) {
  Wide turn = std::remainder(x, 2);
  return std::sin(kPi * (std::abs(turn) > 0.5 ? std::copysign(1, turn) - turn : turn));
}

Wide cosPi(Wide x) { return std::sin(kPi * (0.5 - std::abs(std::remainder(x, 2)))); }

/// `std::lgamma` writes a global, and programs run on many threads.
double logGamma(double x) {
  int sign = 0;
  return ::lgamma_r(x, &sign);
}

Wide norm(Wide x, Wide y, Wide z = 0, Wide w = 0) {
  return std::hypot(std::hypot(x, y), std::hypot(z, w));
}

/// The power series, whose terms all have one sign.
Wide besselI(int order, Wide x) {
  Wide term = order == 0 ? 1 : x / 2;
  Wide sum = term;
  for (int k = 1; std::abs(term) > std::abs(sum) * 1e-20L; ++k) {
    term *= x * x / (4.0L * k * (k + order));
    sum += term;
  }
  return sum;
}

/// exp(x^2) erfc(x). The asymptotic series takes over before erfc underflows.
Wide scaledErfc(Wide x) {
  if (!(x > 25))
    return std::exp(x * x) * std::erfc(x);
  Wide term = 1;
  Wide sum = 1;
  for (int k = 1; k < 10; ++k) {
    term *= (1 - 2 * k) / (2 * x * x);
    sum += term;
  }
  return sum * kInverseSqrtPi / x;
}

constexpr int kNewtonSteps = 10;

/// Newton's method on log erfc, which is concave, so that it converges from any start.
Wide inverseErfc(Wide y) {
  if (y > 1)
    return -inverseErfc(2 - y);
  if (y == 0)
    return kInfinity;
  Wide x = std::sqrt(-std::log(y));
  for (int step = 0; step < kNewtonSteps; ++step)
    x += std::log(std::erfc(x) / y) * scaledErfc(x) / (2 * kInverseSqrtPi);
  return x;
}

Wide inverseErf(Wide y) {
  if (std::abs(y) > 0.5)
    return std::copysign(inverseErfc(1 - std::abs(y)), y);
  Wide x = y;
  for (int step = 0; step < kNewtonSteps; ++step)
    x -= (std::erf(x) - y) * std::exp(x * x) / (2 * kInverseSqrtPi);
  return x;
}

F64 highWord(F64 x) { return std::bit_cast<F64>(std::bit_cast<U64>(x) >> 32 << 32); }

U64 reverseBits(U64 x) {
  U64 reversed = 0;
  for (int bit = 0; bit < 64; ++bit)
    reversed = reversed << 1 | (x >> bit & 1);
  return reversed;
}

I64 low24Bits(I64 x) { return x << 40 >> 40; }

U32 permuteBytes(U32 low, U32 high, U32 selector) {
  U64 bytes = U64(high) << 32 | low;
  U32 result = 0;
  for (int i = 0; i < 4; ++i)
    result |= U32(bytes >> (8 * (selector >> (4 * i) & 7)) & 0xff) << (8 * i);
  return result;
}

/// A whole number as an integer, clamped to its range as a GPU does.
template <typename Integer>
Integer saturate(Wide x) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(x))
    return sizeof(Integer) == 8 ? Integer(U64(1) << 63) : 0;
  return x >= Limits::max() ? Limits::max() : Integer(std::fmax(x, Limits::min()));
}

template <typename To, typename From>
To convert(From x) {
  if constexpr (std::is_integral_v<To>)
    return saturate<To>(std::nearbyint(x));
  else
    return To(Wide(x));
}

template <typename Real>
Real reciprocal(Real x) {
  return 1 / x;
}

template <typename Real>
Real squareRoot(Real x) {
  return std::sqrt(x);
}

/// Calls `function` under a rounding mode. The volatile accesses keep the arithmetic between the
/// two changes of mode.
template <typename Function, typename... Arguments>
auto rounded(int mode, Function function, Arguments... arguments) {
  auto reread = [](auto value) {
    volatile auto held = value;
    return held;
  };
  int usual = std::fegetround();
  std::fesetround(mode);
  volatile auto result = function(reread(arguments)...);
  std::fesetround(usual);
  return result;
}

} // namespace

void *findHostFunction(std::string_view name) {
  static const std::unordered_map<std::string_view, void *> functions = {
// NOLINTBEGIN(bugprone-macro-parentheses): `parameters` brings its own.
#define NEREID_LIBDEVICE(name, symbol, Result, parameters, host)                                   \
  {"__nv_" #symbol, reinterpret_cast<void *>(+[] parameters { return static_cast<Result>(host); })},
#include "nereid/Support/Libdevice.def"
      // NOLINTEND(bugprone-macro-parentheses)
  };
  auto found = functions.find(name);
  return found == functions.end() ? nullptr : found->second;
}

} // namespace nereid
