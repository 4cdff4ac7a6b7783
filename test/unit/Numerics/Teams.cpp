#include "Teams.h"
#include "nereid/Detail.h"

#include <iostream>
#include <random>

namespace nereid::test {

using tools::HostArray;

static Reals valuesOf(const HostArray &array) {
  return tabulate(int(array.size()), [&](int i) { return array.get(i); });
}

Reals tabulate(int count, const std::function<double(int)> &element) {
  Reals values(count);
  for (int i = 0; i < count; ++i)
    values[i] = element(i);
  return values;
}

Reals randomReals(int count, DType type, int seed) {
  return valuesOf(HostArray::randn(type, {count}, seed));
}

Reals randomIntegers(int count, int least, int most, int seed) {
  std::mt19937 random(seed);
  return tabulate(count, [&](int) { return least + int(random() % (most - least + 1)); });
}

Tensor Data::from(int first) const {
  Tensor all = flat();
  return {
      data() + first * sizeOf(all.dtype()), all.dtype(), all.device(), {all.elements() - first}};
}

Reals Data::read() const { return valuesOf(download()); }

Data Team::data(DType type, const Reals &values) const {
  HostArray array = HostArray::zeros(type, {std::ssize(values)});
  for (std::size_t i = 0; i < values.size(); ++i)
    array.set(i, values[i]);
  return {stream, array};
}

std::ostream &operator<<(std::ostream &os, const Team &team) {
  return os << "threads=" << team.threads << " on " << team.stream.device().info().target;
}

Catch::Generators::GeneratorWrapper<Team> teams(std::initializer_list<int> sizes) {
  std::vector<Team> all;
  for (int threads : sizes) {
    if (threads == 0 || threads == 4)
      all.push_back({Stream(Device::cpu()), threads});
    all.push_back({Stream(Device::cpuEmulating(90)), threads});
    if (!haveGpu())
      continue;
    if (threads <= detail::architectureOf(Device::cuda()).largestTeam())
      all.push_back({Stream(Device::cuda()), threads});
    else
      std::cout << "skipped on the GPU, which has no such cluster: threads=" << threads << '\n';
  }
  return Catch::Generators::from_range(all);
}

void checkClose(const Reals &actual, const Reals &expected, double relative, double absolute) {
  REQUIRE(actual.size() == expected.size());
  int wrong = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    double got = actual[i], want = expected[i];
    bool matches = std::isfinite(want)
                       ? std::abs(got - want) <= relative * std::abs(want) + absolute
                       : got == want || (std::isnan(got) && std::isnan(want));
    if (!matches && ++wrong <= 4)
      UNSCOPED_INFO("element " << i << " is " << Constant(got).str() << ", not "
                               << Constant(want).str());
  }
  CHECK(wrong == 0);
}

double toleranceOf(DType type) {
  return type == DType::F64 ? 1e-12 : type == DType::F32 ? 1e-5 : type == DType::F16 ? 1e-3 : 8e-3;
}

} // namespace nereid::test
