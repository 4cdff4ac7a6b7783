// The losses over shards of the classes. test/python/test_torch_losses.py covers whole ones.

#include "RealArray.h"

#include <cmath>

using namespace nereid;
using namespace nereid::test;

namespace {

constexpr std::int64_t kLossRows = 5, kLossClasses = 700, kLossWidth = 16;

/// The mean loss of a projection, with label smoothing, and its gradients.
struct ExactLoss {
  ExactLoss(const Doubles &hidden, const Doubles &weight, const Integers &targets, double smoothing)
      : logits(kLossRows * kLossClasses), ofLogits(logits.size()), ofHidden(hidden.size()),
        ofWeight(weight.size()) {
    auto counted = static_cast<double>(kLossRows - std::ranges::count(targets, -100));
    for (std::int64_t row = 0; row < kLossRows; ++row) {
      double *x = &logits[row * kLossClasses], total = 0;
      for (std::int64_t c = 0; c < kLossClasses; ++c) {
        for (std::int64_t k = 0; k < kLossWidth; ++k)
          x[c] += hidden[row * kLossWidth + k] * weight[c * kLossWidth + k];
        total += std::exp(x[c]);
      }
      for (std::int64_t c = 0; c < kLossClasses && targets[row] >= 0; ++c) {
        double share = smoothing / kLossClasses + (c == targets[row]) * (1 - smoothing);
        loss += share * (std::log(total) - x[c]) / counted;
        double slope = ofLogits[row * kLossClasses + c] =
            (std::exp(x[c]) / total - share) / counted;
        for (std::int64_t k = 0; k < kLossWidth; ++k) {
          ofHidden[row * kLossWidth + k] += slope * weight[c * kLossWidth + k];
          ofWeight[c * kLossWidth + k] += slope * hidden[row * kLossWidth + k];
        }
      }
    }
  }

  Doubles logits, ofLogits, ofHidden, ofWeight;
  double loss = 0;
};

double largestGap(const Doubles &found, const Doubles &expected) {
  double gap = 0;
  for (std::size_t i = 0; i < found.size(); ++i)
    gap = std::isnan(found[i]) ? HUGE_VAL : std::max(gap, std::abs(found[i] - expected.at(i)));
  return gap;
}

} // namespace

TEST_CASE("uneven shards of the classes combine to the whole loss", "[losses]") {
  Stream stream(GENERATE(devices()));
  bool isFused = GENERATE(false, true);
  CAPTURE(stream.device().info().target, isFused);
  const Integers labels{0, 699, -100, 301, 300}, cuts{0, 301, 301, 700};
  Doubles x = randomDoubles(kLossRows * kLossWidth),
          w = randomDoubles(kLossClasses * kLossWidth, 1);
  ExactLoss exact(x, w, labels, 0.1);
  RealArray hidden(stream, x), weight(stream, w), logits(stream, exact.logits), one(stream, {1});
  RealArray partials(stream, Doubles(3 * kLossRows * 4)), loss(stream, {0});
  RealArray savedArray(stream, Doubles((kLossRows + 1) * 4));
  Array targets(stream, labels);
  Tensor rows = hidden.tensor({kLossRows, kLossWidth}),
         saved = savedArray.tensor({kLossRows + 1, 4});

  auto forEachShard = [&](const auto &work) {
    for (std::int64_t shard = 0; shard < 3; ++shard) {
      std::int64_t first = cuts[shard], count = cuts[shard + 1] - first;
      work(shard,
           isFused ? weight.tensor({count, kLossWidth}, {}, first * kLossWidth)
                   : logits.tensor({kLossRows, count}, {kLossClasses, 1}, first),
           ops::LossOptions{
               .labelSmoothing = 0.1, .firstClass = first, .totalClasses = kLossClasses});
    }
  };
  forEachShard([&](std::int64_t shard, const Tensor &own, const ops::LossOptions &options) {
    Tensor partial = partials.tensor({kLossRows, 4}, {}, shard * kLossRows * 4);
    if (isFused)
      ops::linearCrossEntropyPartial(stream, rows, own, targets.tensor(), partial, options);
    else
      ops::crossEntropyPartial(stream, own, targets.tensor(), partial, options);
  });
  ops::combineCrossEntropy(stream, partials.tensor({3, kLossRows, 4}), targets.tensor(),
                           loss.tensor({}), saved, {.totalClasses = kLossClasses});
  CHECK(largestGap(loss.read(), {exact.loss}) < 1e-5);

  Doubles ofHidden(x.size());
  forEachShard([&](std::int64_t, const Tensor &own, const ops::LossOptions &options) {
    RealArray grad(stream, Doubles(own.elements(), NAN)), term(stream, Doubles(x.size(), NAN));
    Doubles expected(exact.ofWeight.begin() + options.firstClass * kLossWidth,
                     exact.ofWeight.end());
    if (isFused) {
      ops::linearCrossEntropyBackward(stream, rows, own, targets.tensor(), saved, one.tensor({}),
                                      term.tensor(rows.shape()), grad.tensor(own.shape()), options);
      std::ranges::transform(ofHidden, term.read(), ofHidden.begin(), std::plus());
    } else {
      ops::crossEntropyBackward(stream, own, targets.tensor(), saved, one.tensor({}),
                                grad.tensor(own.shape()), options);
      expected.clear();
      for (std::int64_t at :
           offsetsOf({kLossRows, own.shape()[1]}, {kLossClasses, 1}, options.firstClass))
        expected.push_back(exact.ofLogits[at]);
    }
    CHECK(largestGap(grad.read(), expected) < 1e-5);
  });
  if (isFused)
    CHECK(largestGap(ofHidden, exact.ofHidden) < 1e-5);
}

TEST_CASE("the losses name what is wrong with their shards", "[losses]") {
  using enum Error::Kind;
  Stream stream(Device::cpu());
  RealArray logits(stream, Doubles(4)), loss(stream, {0}), saved(stream, Doubles(8));
  Array targets(stream, Integers{0});
  auto run = [&](const Tensor &room, const ops::LossOptions &options) {
    ops::crossEntropy(stream, logits.tensor({1, 4}), targets.tensor(), loss.tensor({}), room,
                      options);
  };
  checkError([&] { run(saved.tensor({1, 4}), {}); }, Value, {"saved", "[2, 4]"});
  checkError([&] { run(saved.tensor({2, 4}), {.totalClasses = 8}); }, Value, {"partial result"});
  checkError([&] { run(saved.tensor({2, 4}), {.firstClass = 1}); }, Value, {"doesn't fit"});
  checkError(
      [&] {
        ops::combineCrossEntropy(stream, logits.tensor({1, 1, 4}), targets.tensor(),
                                 loss.tensor({}), saved.tensor({2, 4}), {});
      },
      Value, {"total number of classes"});
}
