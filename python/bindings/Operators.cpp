// The operators and the rules of sharding, for nereid.torch. Outputs are made in Python.

#include "Scratch.h"
#include "Tensors.h"
#include "nereid/Error.h"
#include "nereid/Sharding.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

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
    Stream stream(reader.stream().device(), reader.stream().handle(), &allocator);
    nb::gil_scoped_release unlock;
    return std::apply([&](const auto &...view) { return work(stream, view...); }, views);
  });
}

/// A `dim` that doesn't fit an int is out of range all the same.
ops::SoftmaxOptions softmaxOptions(std::int64_t dim, bool log) {
  return {static_cast<int>(std::clamp<std::int64_t>(dim, INT_MIN, INT_MAX)), log};
}

using Index = std::optional<std::int64_t>;

void bindSoftmax(nb::module_ &module) {
  module.def("softmax", [](nb::handle input, nb::handle output, std::int64_t dim, bool log) {
    run([&](auto &&...all) { ops::softmax(all..., softmaxOptions(dim, log)); }, input, output);
  });
  module.def("softmax_backward", [](nb::handle output, nb::handle outputGrad, nb::handle inputGrad,
                                    std::int64_t dim, bool log) {
    run([&](auto &&...all) { ops::softmaxBackward(all..., softmaxOptions(dim, log)); }, output,
        outputGrad, inputGrad);
  });
}

void bindEmbedding(nb::module_ &module) {
  using ops::EmbeddingOptions;
  module.def("embedding", [](nb::handle table, nb::handle ids, nb::handle output, Index padding,
                             std::int64_t firstRow, Index totalRows) {
    EmbeddingOptions options{.paddingIdx = padding, .firstRow = firstRow, .totalRows = totalRows};
    run([&](auto &&...all) { ops::embedding(all..., options); }, table, ids, output);
  });
  module.def("embedding_renorm",
             [](nb::handle table, nb::handle ids, double maxNorm, double normType, Index padding,
                std::int64_t firstRow, Index totalRows) {
               EmbeddingOptions options{padding, maxNorm, normType, false, firstRow, totalRows};
               run([&](auto &&...all) { ops::embeddingRenorm(all..., options); }, table, ids);
             });
  module.def("embedding_backward", [](nb::handle grad, nb::handle ids, nb::handle tableGrad,
                                      Index padding, bool scale, std::int64_t firstRow,
                                      Index totalRows) {
    EmbeddingOptions options{padding, {}, 2, scale, firstRow, totalRows};
    run([&](auto &&...all) { ops::embeddingBackward(all..., options); }, grad, ids, tableGrad);
  });
  module.def("embedding_backward_sparse", [](nb::handle grad, nb::handle ids, nb::handle rows,
                                             nb::handle values, std::int64_t height, Index padding,
                                             bool scale, std::int64_t firstRow, Index totalRows) {
    EmbeddingOptions options{padding, {}, 2, scale, firstRow, totalRows};
    return run(
        [&](const Stream &stream, const Tensor &gradView, const Tensor &idsView,
            auto &&...entries) {
          return ops::embeddingBackwardSparse(stream, gradView, idsView, height, entries...,
                                              options);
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
    nb::gil_scoped_release unlock;
    stream.synchronize();
  });
}

} // namespace nereid::python
