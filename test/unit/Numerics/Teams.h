// Runs a kernel under every kind of team, and compares what it wrote with float64.
//
//     TEST_CASE("a kernel doubles its input") {
//       Team team = GENERATE(teams());
//       CAPTURE(team);
//       Data x = team.data(DType::F16, {1, 2, 3});
//       team.run(source, {1}, x, 3);
//       checkEqual(x, {2, 4, 6});
//     }

#ifndef NEREID_TEST_NUMERICS_TEAMS_H
#define NEREID_TEST_NUMERICS_TEAMS_H

#include "DeviceArray.h"
#include "Support.h"

#include <cmath>

namespace nereid::test {

using Reals = std::vector<double>;

/// What outputs hold before a launch, so that both a missing store and a stray one show.
inline constexpr double kUnwritten = 112;
inline constexpr double kInfinity = HUGE_VAL;
inline const double kNaN = std::nan("");

/// `element(0)`, `element(1)`, ...
Reals tabulate(int count, const std::function<double(int)> &element);
/// Draws from the standard normal distribution, rounded to `type`.
Reals randomReals(int count, DType type = DType::F32, int seed = 1);
Reals randomIntegers(int count, int least, int most, int seed = 1);

/// An array of any dtype on a device, which passes for a kernel's argument.
class Data : public tools::DeviceArray {
public:
  using DeviceArray::DeviceArray;

  operator Argument() const { return flat(); }
  /// The elements from `first` on.
  Tensor from(int first) const;
  Reals read() const;
};

/// A device, and the size of a program's team there. With 0 threads the heuristic chooses.
struct Team {
  Stream stream;
  int threads;

  Data data(DType type, const Reals &values) const;
  Data unwritten(DType type, int count) const { return data(type, Reals(count, kUnwritten)); }
  /// A size of block of at least `least`, of which each thread holds `each` elements or more.
  int block(int least, int each = 4) const { return std::max(least, threads * each); }
  /// Enough programs for small teams to be packed, and for their last thread block to be partly
  /// empty.
  int programs() const { return threads == 0 || threads > 32 ? 2 : threads == 32 ? 531 : 2115; }

  void run(const std::string &source, const Grid &grid, const auto &...arguments) const {
    kernelFrom(source).launch(stream, grid, LaunchOptions{.threads = threads}, arguments...);
  }
};

std::ostream &operator<<(std::ostream &os, const Team &team);

/// For `GENERATE`: each size of team on the CPU emulating sm_90, and on the GPU if there is one.
Catch::Generators::GeneratorWrapper<Team> teams(std::initializer_list<int> sizes = {
                                                    0, 1, 4, 32, 128, 1024, 2048, 16384});

/// Checks that each element is within `relative * |expected| + absolute`. NaN matches NaN.
void checkClose(const Reals &actual, const Reals &expected, double relative, double absolute = 0);
inline void checkEqual(const Data &actual, const Reals &expected) {
  checkClose(actual.read(), expected, 0);
}

/// The relative error to allow a result that is computed in f32 or wider and stored as `type`.
double toleranceOf(DType type);

} // namespace nereid::test

#endif // NEREID_TEST_NUMERICS_TEAMS_H
