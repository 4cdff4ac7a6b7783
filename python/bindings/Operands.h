// What the bindings of the operators share. Outputs are made in Python.

#ifndef NEREID_PYTHON_OPERANDS_H
#define NEREID_PYTHON_OPERANDS_H

#include "Scratch.h"
#include "Tensors.h"
#include "nereid/Error.h"
#include "nereid/Ops.h"

namespace nereid::python {

/// Raises an error about arguments as a class that is also the one PyTorch has there.
[[noreturn]] void raiseAsTorchDoes(const Error &error);

template <typename Work>
auto withTorchErrors(Work work) try {
  return work();
} catch (const Error &error) {
  raiseAsTorchDoes(error);
}

/// The tensors of one call. It runs on the GPU if one of them is there.
class Operands {
public:
  Tensor operator()(nb::handle object);
  std::optional<Tensor> orNone(nb::handle object);

  /// Calls `work(stream, views...)` without Python's lock, since it may compile or run on the CPU.
  template <typename Work, typename... Objects>
  auto run(Work work, Objects... objects) {
    return withTorchErrors([&] {
      std::array views{(*this)(objects)...};
      TorchAllocator allocator(leader);
      // All are PyTorch's, so there is no other stream to release.
      const Stream &chosen = reader.streams().settle();
      Stream stream(device, chosen.device() == device ? chosen.handle() : nullptr, &allocator);
      if (badIds && badIds->device() == device)
        stream = stream.countingBadIds(*badIds);
      reader.streams().acquire();
      Unlocked unlock;
      return std::apply([&](const auto &...view) { return work(stream, view...); }, views);
    });
  }

  /// What `count_bad_ids` has been given, and keeps alive. Python's lock guards it.
  static inline std::optional<Tensor> badIds;

private:
  TensorReader reader;
  nb::handle leader;
  Device device = Device::cpu();
};

/// An integer that doesn't fit is out of range all the same.
std::int64_t toInteger(const char *name, nb::handle value);
std::optional<std::int64_t> toIntegerOrNone(const char *name, nb::handle value);
int toInt(const char *name, nb::handle value);

ops::EmbeddingOptions embeddingOptions(nb::handle padding, nb::handle scale, nb::handle firstRow,
                                       nb::handle totalRows);

/// Defines a function whose `count` parameters all take None, and so say themselves what is wrong.
template <std::size_t count, typename Function>
void define(nb::module_ &module, const char *name, Function function) {
  [&]<std::size_t... i>(std::index_sequence<i...>) {
    module.def(name, function, (void(i), nb::arg().none())..., nb::call_guard<ExitGuard>());
  }(std::make_index_sequence<count>());
}

} // namespace nereid::python

#endif // NEREID_PYTHON_OPERANDS_H
