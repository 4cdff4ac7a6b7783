// The rules of sharding, for nereid.torch.

#include "nereid/Sharding.h"
#include "Operands.h"

#include <nanobind/stl/vector.h>

namespace nereid::python {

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

} // namespace nereid::python
