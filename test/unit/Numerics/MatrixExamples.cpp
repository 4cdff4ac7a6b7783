// The kernels of examples/kernels that multiply matrices.

#include "Teams.h"

namespace nereid::embedded {
std::string_view attention(), linear(), matmul();
} // namespace nereid::embedded

using namespace nereid;
using namespace nereid::test;
using enum DType;

namespace {

/// The sum of `term(0)`, `term(1)`, ...
double sumOf(int count, const std::function<double(int)> &term) {
  double sum = 0;
  for (int i = 0; i < count; ++i)
    sum += term(i);
  return sum;
}

/// Attention in float64, with a row for each token of each head.
struct ExactAttention {
  static constexpr int kHeads = 2, kLength = 150, kWidth = 32, kRows = kHeads * kLength;
  static constexpr double kScale = 0.2;

  explicit ExactAttention(bool isCausal) {
    weights = tabulate(kRows * kLength, [&](int i) {
      int query = i / kLength, key = i % kLength;
      return isCausal && key > query % kLength ? 0 : std::exp(kScale * meet(q, query, k, key));
    });
    masses = tabulate(kRows, [&](int row) {
      return sumOf(kLength, [&](int key) { return weights[row * kLength + key]; });
    });
    weights = tabulate(kRows * kLength, [&](int i) { return weights[i] / masses[i / kLength]; });
    out = mix(weights, v, false);
    slopes = tabulate(kRows * kLength, [&](int i) {
      int query = i / kLength;
      return kScale * weights[i] *
             (meet(grad, query, v, i % kLength) - meet(grad, query, out, query % kLength));
    });
  }

  /// The product of a row of `a` and a token of `b` in the same head.
  static double meet(const Reals &a, int row, const Reals &b, int token) {
    int other = row - row % kLength + token;
    return sumOf(kWidth, [&](int i) { return a[row * kWidth + i] * b[other * kWidth + i]; });
  }
  /// For each head, a square matrix or its transpose times `x`.
  static Reals mix(const Reals &square, const Reals &x, bool isTransposed) {
    return tabulate(kRows * kWidth, [&](int i) {
      int own = i / kWidth % kLength, head = i / kWidth - own;
      return sumOf(kLength, [&](int other) {
        int at = isTransposed ? (head + other) * kLength + own : (head + own) * kLength + other;
        return square[at] * x[(head + other) * kWidth + i % kWidth];
      });
    });
  }

  Reals q = randomReals(kRows * kWidth, F16, 1), k = randomReals(kRows * kWidth, F16, 2),
        v = randomReals(kRows * kWidth, F16, 3), grad = randomReals(kRows * kWidth, F16, 4);
  Reals weights, masses, out, slopes;
};

} // namespace

TEST_CASE("the example of a product is right", "[numerics][examples][products]") {
  Team team = GENERATE(teams({0, 32}));
  int m = 70, n = 72, k = GENERATE(200, 45);
  CAPTURE(team, k);
  Reals a = randomIntegers(m * k, -3, 3, 1), b = randomIntegers(k * n, -3, 3, 2);
  Data out = team.unwritten(F32, m * n);
  team.run(std::string(embedded::matmul()), {4}, team.data(F16, a), team.data(F16, b), out, m, n, k,
           k, 1, n, 1, 64, 64, 32);
  checkEqual(out, tabulate(m * n, [&](int i) {
               return sumOf(k,
                            [&](int inner) { return a[i / n * k + inner] * b[inner * n + i % n]; });
             }));
}

TEST_CASE("the example of a linear layer is right", "[numerics][examples][products]") {
  Team team = GENERATE(teams({0, 8, 256}));
  int rows = 70, outputs = 80, inputs = GENERATE(208, 45);
  CAPTURE(team, inputs);
  Reals x = randomReals(rows * inputs, BF16, 1), weight = randomReals(outputs * inputs, BF16, 2);
  Reals bias = randomReals(outputs, BF16, 3);
  Data out = team.unwritten(BF16, rows * outputs);
  team.run(std::string(embedded::linear()), {4}, team.data(BF16, x), team.data(BF16, weight),
           team.data(BF16, bias), out, rows, outputs, inputs, 64, 64, 32);
  Reals expected = tabulate(rows * outputs, [&](int i) {
    double sum = bias[i % outputs] + sumOf(inputs, [&](int inner) {
                   return x[i / outputs * inputs + inner] * weight[i % outputs * inputs + inner];
                 });
    return sum / (1 + std::exp(-sum));
  });
  checkClose(out.read(), expected, toleranceOf(BF16), 1e-4);
}

TEST_CASE("the example of attention is right, with its gradients",
          "[numerics][examples][products]") {
  using Exact = ExactAttention;
  Team team = GENERATE(teams({0, 256}));
  bool isCausal = GENERATE(false, true);
  CAPTURE(team, isCausal);
  Exact exact(isCausal);
  Module module = Module::fromSource(std::string(embedded::attention()));
  auto run = [&](const char *name, const auto &...tensors) {
    module.kernel(name).launch(team.stream, {3, Exact::kHeads},
                               LaunchOptions{.threads = team.threads}, tensors..., Exact::kLength,
                               Exact::kScale, isCausal, Exact::kWidth, 64, 32);
  };
  auto output = [&] { return team.unwritten(F16, Exact::kRows * Exact::kWidth); };
  Data q = team.data(F16, exact.q), k = team.data(F16, exact.k), v = team.data(F16, exact.v);
  Data grad = team.data(F16, exact.grad), out = output(), gradQ = output(), gradK = output(),
       gradV = output();
  Data logs = team.unwritten(F32, Exact::kRows), shifts = team.unwritten(F32, Exact::kRows);

  run("attention", q, k, v, out, logs);
  run("query_gradient", q, k, v, out, logs, grad, shifts, gradQ);
  run("key_value_gradients", q, k, v, logs, grad, shifts, gradK, gradV);
  constexpr double kTolerance = 3e-3;
  checkClose(logs.read(), tabulate(Exact::kRows, [&](int i) { return std::log2(exact.masses[i]); }),
             0, 1e-4);
  checkClose(out.read(), exact.out, kTolerance, kTolerance);
  checkClose(gradQ.read(), Exact::mix(exact.slopes, exact.k, false), kTolerance, kTolerance);
  checkClose(gradK.read(), Exact::mix(exact.slopes, exact.q, true), kTolerance, kTolerance);
  checkClose(gradV.read(), Exact::mix(exact.weights, exact.grad, true), kTolerance, kTolerance);
}
