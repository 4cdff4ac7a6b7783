#include "Launcher.h"
#include "nereid/Detail.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <bit>

namespace nereid::python {

using Names = std::vector<std::string>;

static void bindCompiledKernel(nb::module_ &module) {
  using enum CompiledKernel::Level;
  nb::enum_<CompiledKernel::Level>(module, "Level")
      .value("block", Block)
      .value("layout", Layout)
      .value("thread", Thread)
      .value("llvm", LLVM)
      .value("ptx", PTX);

  nb::class_<Compiled>(module, "CompiledKernel")
      .def("_text", &Compiled::text, nb::call_guard<Unlocked>())
      .def("_binary",
           [](const Compiled &self) {
             std::string binary = self.binary();
             return nb::bytes(binary.data(), binary.size());
           })
      .def_prop_ro("threads", &Compiled::threads)
      .def_prop_ro("mapping", &Compiled::mapping)
      .def_prop_ro("_shared_bytes", &Compiled::sharedBytes)
      .def_prop_ro("_registers", &Compiled::registers)
      .def_prop_ro("_spilled_bytes", &Compiled::spilledBytes)
      .def_ro("_is_for_gpu", &Compiled::isForGpu)
      // The class is a handle, which is the same wherever the code is.
      .def_prop_ro(
          "_identity",
          [](const Compiled &self) { return std::bit_cast<std::uintptr_t, CompiledKernel>(self); })
      .def_prop_ro("_options", [](const Compiled &self) {
        nb::dict options;
        options["num_warps"] = self.options.numWarps ? self.options.numWarps : 4;
        options["num_stages"] = self.options.numStages ? self.options.numStages : 3;
        options["enable_fp_fusion"] = self.options.fpFusion;
        options["launch_cooperative_grid"] = self.options.cooperative;
        return options;
      });
}

static void bindTuning(nb::module_ &module) {
  nb::class_<Trial>(module, "Trial")
      .def_ro("config", &Trial::config)
      .def_ro("threads", &Trial::threads)
      .def_ro("mapping", &Trial::mapping)
      .def_ro("registers", &Trial::registers)
      .def_ro("microseconds", &Trial::microseconds)
      .def_ro("failure", &Trial::failure);
  nb::class_<TuningResult>(module, "TuningResult")
      .def_ro("trials", &TuningResult::trials)
      .def_ro("best", &TuningResult::best)
      .def_ro("from_cache", &TuningResult::fromCache)
      .def_ro("why_untuned", &TuningResult::whyUntuned)
      .def_ro("milliseconds", &TuningResult::milliseconds);
}

void bindKernels(nb::module_ &module) {
  bindCompiledKernel(module);
  bindTuning(module);
  using Configs = std::vector<std::tuple<std::map<std::string, Constant>, int, int>>;
  nb::class_<Kernel>(module, "Kernel")
      .def("__init__",
           [](Kernel *self, const Constant &function, Names values, Names alignments) {
             const auto *held = function.getIf<std::shared_ptr<const detail::Function>>();
             new (self) Kernel(detail::makeKernel(held ? *held : nullptr,
                                                  {std::move(values), std::move(alignments)}));
           })
      .def("with_autotune",
           [](const Kernel &self, const Configs &configs, Names key, Names resetToZero) {
             Autotune autotune{{}, std::move(key), std::move(resetToZero)};
             for (const auto &[constants, numWarps, numStages] : configs)
               autotune.configs.push_back({constants, numWarps, numStages});
             return self.withAutotune(std::move(autotune));
           })
      .def("is_constexpr",
           [](const Kernel &self, std::size_t index) {
             return index < self.parameters().size() && self.parameters()[index].isConstexpr;
           })
      .def("last_tuning", &Kernel::lastTuning, nb::rv_policy::reference_internal);
}

} // namespace nereid::python
