// The losses, for nereid/torch/_losses.py.

#include "nereid/Losses.h"

#include "Operands.h"

namespace nereid::python {

/// Calls `work(stream, views..., options)`. `given` is the tuple of Python's `Options`.
template <typename Work, typename... Objects>
static void runLoss(Operands &operands, Work work, const nb::tuple &given, Objects... objects) {
  ops::LossOptions options{
      .classWeights = operands.orNone(given[0]),
      .ignoreIndex = toInteger("ignore_index", given[1]),
      .reduction = static_cast<ops::Reduction>(std::clamp(toInt("reduction", given[2]), 0, 2)),
      .labelSmoothing = nb::cast<double>(given[3]),
      .firstClass = toInteger("first_class", given[4]),
      .totalClasses = toIntegerOrNone("total_classes", given[5])};
  operands.run([&](auto &&...all) { work(all..., options); }, objects...);
}

/// Defines `name(options, tensors...)` for a function of the library.
template <typename... Parameters>
static void defineLoss(nb::module_ &module, const char *name, void (*function)(Parameters...)) {
  constexpr std::size_t kTensors = sizeof...(Parameters) - 2;
  [&]<std::size_t... i>(std::index_sequence<i...>) {
    define<kTensors + 1>(module, name,
                         [function](const nb::tuple &options,
                                    std::conditional_t<i == 0, nb::handle, nb::handle>... tensors) {
                           Operands operands;
                           runLoss(operands, function, options, tensors...);
                         });
  }(std::make_index_sequence<kTensors>());
}

void bindLosses(nb::module_ &module) {
  using nb::handle;
  defineLoss(module, "cross_entropy", ops::crossEntropy);
  defineLoss(module, "cross_entropy_partial", ops::crossEntropyPartial);
  defineLoss(module, "combine_cross_entropy", ops::combineCrossEntropy);
  defineLoss(module, "cross_entropy_backward", ops::crossEntropyBackward);
  defineLoss(module, "linear_cross_entropy", ops::linearCrossEntropy);
  defineLoss(module, "linear_cross_entropy_partial", ops::linearCrossEntropyPartial);
  define<8>(module, "linear_cross_entropy_backward",
            [](const nb::tuple &options, handle hidden, handle weight, handle targets, handle saved,
               handle lossGrad, handle hiddenGrad, handle weightGrad) {
              Operands operands;
              std::array grads{operands.orNone(hiddenGrad), operands.orNone(weightGrad)};
              using In = const Tensor &;
              auto work = [&](const Stream &stream, In x, In w, In t, In s, In g, const auto &all) {
                ops::linearCrossEntropyBackward(stream, x, w, t, s, g, grads[0], grads[1], all);
              };
              runLoss(operands, work, options, hidden, weight, targets, saved, lossGrad);
            });
}

} // namespace nereid::python
