// The operators and the rules of sharding, for nereid.torch. Outputs are made in Python.

#include "Scratch.h"
#include "Tensors.h"
#include "nereid/Error.h"
#include "nereid/Sharding.h"

#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

namespace nereid::python {
namespace {

constinit Imported operandTypeError("nereid.errors", "OperandTypeError");
constinit Imported operandValueError("nereid.errors", "OperandValueError");

/// Raises the errors about arguments as classes that are also the ones PyTorch has there.
template <typename Work>
auto withTorchErrors(Work work) try {
  return work();
} catch (const Error &error) {
  if (error.kind() != Error::Kind::Type && error.kind() != Error::Kind::Value)
    throw;
  Imported &type = error.kind() == Error::Kind::Type ? operandTypeError : operandValueError;
  PyErr_SetString(type.get().ptr(), error.what());
  throw nb::python_error();
}

/// Calls `work(stream, views...)` without Python's lock, since it may compile or run on the CPU.
template <typename Work, typename... Objects>
auto run(Work work, Objects... objects) {
  return withTorchErrors([&] {
    TensorReader reader;
    auto read = [&](nb::handle object) {
      std::optional<Tensor> view = reader.read(object);
      if (!view)
        throw Error(Error::Kind::Type,
                    std::string("expected a tensor, not ") + Py_TYPE(object.ptr())->tp_name);
      return *view;
    };
    std::array views{read(objects)...};
    TorchAllocator allocator(std::array{objects...}.front());
    // An operator refuses an operand that isn't on its first one's device. All are PyTorch's, so
    // there is no other stream to release.
    Device device = views.front().device();
    const Stream &chosen = reader.streams().settle();
    Stream stream(device, chosen.device() == device ? chosen.handle() : nullptr, &allocator);
    reader.streams().acquire();
    Unlocked unlock;
    return std::apply([&](const auto &...view) { return work(stream, view...); }, views);
  });
}

/// An integer that doesn't fit is out of range all the same.
std::int64_t toInteger(const char *name, nb::handle value) {
  if (!PyIndex_Check(value.ptr()))
    throw Error(Error::Kind::Type,
                std::string(name) + " must be an integer, not " + Py_TYPE(value.ptr())->tp_name);
  Py_ssize_t integer = PyNumber_AsSsize_t(value.ptr(), nullptr);
  if (integer == -1 && PyErr_Occurred())
    throw nb::python_error();
  return integer;
}

ops::SoftmaxOptions softmaxOptions(nb::handle dim, bool log) {
  return {static_cast<int>(std::clamp<std::int64_t>(toInteger("dim", dim), INT_MIN, INT_MAX)), log};
}

ops::EmbeddingOptions embeddingOptions(nb::handle padding, nb::handle scale, nb::handle firstRow,
                                       nb::handle totalRows) {
  auto orNone = [](const char *name, nb::handle value) {
    return value.is_none() ? std::nullopt : std::optional(toInteger(name, value));
  };
  return {.paddingIdx = orNone("padding_idx", padding),
          .scaleGradByFreq = bool(nb::bool_(scale)),
          .firstRow = toInteger("first_row", firstRow),
          .totalRows = orNone("total_rows", totalRows)};
}

/// Defines a function whose `count` parameters all take None, and so say themselves what is wrong.
template <std::size_t count, typename Function>
void define(nb::module_ &module, const char *name, Function function) {
  [&]<std::size_t... i>(std::index_sequence<i...>) {
    module.def(name, function, (void(i), nb::arg().none())..., nb::call_guard<ExitGuard>());
  }(std::make_index_sequence<count>());
}

using nb::handle;

void bindSoftmax(nb::module_ &module) {
  define<4>(module, "softmax", [](handle input, handle output, handle dim, bool log) {
    ops::SoftmaxOptions options = softmaxOptions(dim, log);
    run([&](auto &&...all) { ops::softmax(all..., options); }, input, output);
  });
  define<5>(module, "softmax_backward",
            [](handle output, handle outputGrad, handle inputGrad, handle dim, bool log) {
              ops::SoftmaxOptions options = softmaxOptions(dim, log);
              run([&](auto &&...all) { ops::softmaxBackward(all..., options); }, output, outputGrad,
                  inputGrad);
            });
}

void bindEmbedding(nb::module_ &module) {
  define<6>(module, "embedding",
            [](handle table, handle ids, handle output, handle padding, handle firstRow,
               handle totalRows) {
              ops::EmbeddingOptions options =
                  embeddingOptions(padding, Py_False, firstRow, totalRows);
              run([&](auto &&...all) { ops::embedding(all..., options); }, table, ids, output);
            });
  define<7>(module, "embedding_renorm",
            [](handle table, handle ids, double maxNorm, double normType, handle padding,
               handle firstRow, handle totalRows) {
              ops::EmbeddingOptions options =
                  embeddingOptions(padding, Py_False, firstRow, totalRows);
              options.maxNorm = maxNorm;
              options.normType = normType;
              run([&](auto &&...all) { ops::embeddingRenorm(all..., options); }, table, ids);
            });
  define<7>(module, "embedding_backward",
            [](handle grad, handle ids, handle tableGrad, handle padding, handle scale,
               handle firstRow, handle totalRows) {
              ops::EmbeddingOptions options = embeddingOptions(padding, scale, firstRow, totalRows);
              run([&](auto &&...all) { ops::embeddingBackward(all..., options); }, grad, ids,
                  tableGrad);
            });
  define<9>(module, "embedding_backward_sparse",
            [](handle grad, handle ids, handle rows, handle values, std::int64_t height,
               handle padding, handle scale, handle firstRow, handle totalRows) {
              ops::EmbeddingOptions options = embeddingOptions(padding, scale, firstRow, totalRows);
              return run(
                  [&](const Stream &stream, const Tensor &gradView, const Tensor &idsView,
                      auto &&...entries) {
                    return ops::embeddingBackwardSparse(stream, gradView, idsView, height,
                                                        entries..., options);
                  },
                  grad, ids, rows, values);
            });
}

void bindSharding(nb::module_ &module) {
  using namespace sharding;
  using Integers = std::vector<std::int64_t>;
  nb::class_<Placement>(module, "Placement")
      .def_static("replicate", &Placement::replicate)
      .def_static("shard", &Placement::shard)
      .def_static("partial", &Placement::partial)
      .def_prop_ro("is_shard", [](Placement p) { return p.kind == Placement::Kind::Shard; })
      .def_prop_ro("is_partial", [](Placement p) { return p.kind == Placement::Kind::Partial; })
      .def_ro("dim", &Placement::dim);
  nb::class_<TensorSpec>(module, "TensorSpec")
      .def(nb::init<Integers>())
      .def("__init__",
           [](TensorSpec *self, const Integers &shape, const Integers &mesh, const Integers &ranks,
              const std::vector<Placement> &placements) {
             new (self) TensorSpec{shape, Layout{Mesh(mesh, ranks), placements}};
           })
      .def_ro("shape", &TensorSpec::shape)
      .def_prop_ro("placements",
                   [](const TensorSpec &spec) {
                     return spec.layout ? spec.layout->placements : std::vector<Placement>();
                   })
      .def("slice", [](const TensorSpec &spec, std::int64_t rank) {
        Slice slice = withTorchErrors([&] { return sliceOf(spec, rank); });
        return nb::make_tuple(slice.start, slice.shape);
      });
  module.def("infer_embedding", [](const TensorSpec &table, const TensorSpec &ids, bool hasMaxNorm,
                                   bool scale) {
    ops::EmbeddingOptions options{.maxNorm = hasMaxNorm ? std::optional(1.0) : std::nullopt,
                                  .scaleGradByFreq = scale};
    EmbeddingSpecs specs = withTorchErrors([&] { return inferEmbedding(table, ids, options); });
    return nb::make_tuple(specs.output, specs.outputGrad, specs.tableGrad);
  });
}

} // namespace

void bindOperators(nb::module_ &module) {
  bindSoftmax(module);
  bindEmbedding(module);
  bindSharding(module);
  module.def("synchronize", [](std::string_view device, std::uintptr_t handle) {
    Stream stream(Device::parse(device), reinterpret_cast<void *>(handle));
    Unlocked unlock;
    stream.synchronize();
  });
}

} // namespace nereid::python
