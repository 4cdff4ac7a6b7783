// The kernels of examples/kernels.

#include "Teams.h"

#include <numeric>

namespace nereid::embedded {
std::string_view cross_entropy(), layer_norm(), rms_norm(), rotary(), swiglu();
} // namespace nereid::embedded

using namespace nereid;
using namespace nereid::test;
using enum DType;

namespace {

/// A matrix whose rows are padded, and either aligned or of an odd width.
struct Matrix {
  Team team = GENERATE(teams({0, 4, 128, 2048}));
  DType type = GENERATE(F32, BF16);
  int block = team.block(64, 8), width = block - (type == F32 ? 5 : 16), stride = width + 16;
  int rows = 11;

  Reals random(int seed) const { return randomReals(rows * stride, type, seed); }
  Data output() const { return team.unwritten(type, rows * stride); }
  /// The mean of `term` over each row of `x`.
  Reals meansOf(const Reals &x, const std::function<double(double)> &term) const {
    return tabulate(rows, [&](int row) {
      return std::transform_reduce(&x[row * stride], &x[row * stride + width], 0.0, std::plus(),
                                   term) /
             width;
    });
  }
  void check(const Data &out, const std::function<double(int, int, int)> &element,
             double absolute = 1e-5) const {
    CAPTURE(team, nameOf(type));
    auto padded = [&](int i) {
      return i % stride < width ? element(i, i / stride, i % stride) : kUnwritten;
    };
    checkClose(out.read(), tabulate(rows * stride, padded), toleranceOf(type), absolute);
  }
};

} // namespace

TEST_CASE("the example of a layer norm is right", "[numerics][examples]") {
  Matrix m;
  Reals x = m.random(1), weight = m.random(2), bias = m.random(3);
  Reals means = m.meansOf(x, std::identity()),
        squares = m.meansOf(x, [](double v) { return v * v; });
  Reals rstds = tabulate(m.rows, [&](int row) {
    return 1 / std::sqrt(squares[row] - means[row] * means[row] + 0.25);
  });
  Data out = m.output(), foundMeans = m.team.unwritten(F32, m.rows),
       foundRstds = m.team.unwritten(F32, m.rows);
  m.team.run(std::string(embedded::layer_norm()), {m.rows}, m.team.data(m.type, x),
             m.team.data(m.type, weight), m.team.data(m.type, bias), out, foundMeans, foundRstds,
             m.stride, m.width, 0.25, m.block);
  m.check(out, [&](int i, int row, int column) {
    return (x[i] - means[row]) * rstds[row] * weight[column] + bias[column];
  });
  checkClose(foundMeans.read(), means, 0, 1e-6);
  checkClose(foundRstds.read(), rstds, 1e-5);
}

TEST_CASE("the example of an RMS norm is right", "[numerics][examples]") {
  Matrix m;
  Reals x = m.random(1), weight = m.random(2), rstds = m.meansOf(x, [](double v) { return v * v; });
  for (double &value : rstds)
    value = 1 / std::sqrt(value + 0.25);
  Data out = m.output(), foundRstds = m.team.unwritten(F32, m.rows);
  m.team.run(std::string(embedded::rms_norm()), {m.rows}, m.team.data(m.type, x),
             m.team.data(m.type, weight), out, foundRstds, m.stride, m.width, 0.25, m.block);
  m.check(out, [&](int i, int row, int column) { return x[i] * rstds[row] * weight[column]; });
  checkClose(foundRstds.read(), rstds, 1e-5);
}

TEST_CASE("the example of a cross-entropy is right", "[numerics][examples]") {
  constexpr int kIgnored = -100;
  Matrix m;
  Reals x = m.random(1), labels = randomIntegers(m.rows, 0, m.width - 1);
  labels[2] = labels[9] = kIgnored;
  Reals means = m.meansOf(x, [](double v) { return std::exp(v); });
  Data grads = m.output(), losses = m.team.unwritten(F32, m.rows);
  m.team.run(std::string(embedded::cross_entropy()), {m.rows}, m.team.data(m.type, x),
             m.team.data(I64, labels), losses, grads, m.stride, m.width, kIgnored, m.block);
  auto gradient = [&](int i, int row, int column) {
    double probability = std::exp(x[i]) / (means[row] * m.width);
    return labels[row] == kIgnored ? 0 : probability - (column == labels[row]);
  };
  auto loss = [&](int row) {
    int label = int(labels[row]);
    return label == kIgnored ? 0 : std::log(means[row] * m.width) - x[row * m.stride + label];
  };
  m.check(grads, gradient, 0);
  checkClose(losses.read(), tabulate(m.rows, loss), 1e-5);
}

TEST_CASE("the example of a SwiGLU is right", "[numerics][examples]") {
  Matrix m;
  Reals gate = m.random(1), up = m.random(2);
  Data out = m.output();
  m.team.run(std::string(embedded::swiglu()), {m.rows}, m.team.data(m.type, gate),
             m.team.data(m.type, up), out, m.stride, m.width, m.block);
  m.check(out, [&](int i, int, int) { return gate[i] / (1 + std::exp(-gate[i])) * up[i]; }, 0);
}

TEST_CASE("the example of a rotary embedding is right", "[numerics][examples]") {
  Team team = GENERATE(teams({0, 4, 128, 2048}));
  auto [type, half] = GENERATE(table<DType, int>({{F32, 13}, {BF16, 16}}));
  CAPTURE(team, nameOf(type));
  int tileHeads = team.block(64) / 16, heads = tileHeads - 1, length = 5, tokens = 2 * length;
  int count = tokens * heads * 2 * half;
  Reals x = randomReals(count, type), angles = randomReals(length * half);
  Data out = team.unwritten(type, count);
  team.run(std::string(embedded::rotary()), {tokens}, team.data(type, x),
           team.data(F32, tabulate(length * half, [&](int i) { return std::cos(angles[i]); })),
           team.data(F32, tabulate(length * half, [&](int i) { return std::sin(angles[i]); })), out,
           length, heads, half, tileHeads, 16);
  auto turned = [&, half = half](int i) {
    double angle = angles[i / (heads * 2 * half) % length * half + i % half];
    return x[i] * std::cos(angle) + (i / half % 2 ? x[i - half] : -x[i + half]) * std::sin(angle);
  };
  checkClose(out.read(), tabulate(count, turned), toleranceOf(type), 1e-6);
}
