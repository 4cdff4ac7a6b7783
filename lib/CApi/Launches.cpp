// Launches, warm-ups and tunings, which take the same arguments.

#include "Kernels.h"
#include "Streams.h"

#include <memory_resource>

using namespace nereid;
using namespace nereid::capi;

namespace {

/// One call in C++'s terms. It lives on the stack, unless its kernel has very many parameters.
class LaunchRequest {
public:
  LaunchRequest(const nereid_kernel *kernel, GridSize size, const nereid_value *values,
                std::uint64_t count, const nereid_launch_options *options)
      : handle(*nonNull(kernel, "kernel")), size(size), given(readSized(options, "options")),
        ordered(handle.parameters.size(), Argument(), &arena) {
    for (std::size_t position = 0; const nereid_value &value : arrayOf(values, count, "arguments"))
      place(value, position++);
  }

  const Kernel &kernel() const { return handle.kernel; }
  std::span<const Argument> arguments() const { return ordered; }
  TuneOptions tuneOptions() const { return {.fresh = given.fresh != 0}; }

  LaunchOptions options() const {
    return {.threads = given.threads,
            .numWarps = given.num_warps,
            .fpFusion = !given.no_fp_fusion,
            .cooperative = given.cooperative != 0,
            .numStages = given.num_stages};
  }

  Grid grid() const {
    if (!given.grid)
      return size;
    // It captures one pointer, which a `std::function` holds without an allocation.
    return [this](const Config &config) {
      std::array axes{size.x, size.y, size.z};
      callBack(given.grid, given.context, &handle.configFor(config), axes.data());
      return GridSize{axes[0], axes[1], axes[2]};
    };
  }

private:
  /// `Kernel::arrange` does the same for names alone, but allocates.
  void place(const nereid_value &value, std::size_t position) {
    std::span<const Parameter> all = kernel().parameters();
    std::size_t index = position;
    if (value.name)
      index = std::ranges::find(all, std::string_view(value.name), &Parameter::name) - all.begin();
    if (index >= all.size())
      refuse(value.name ? "has no parameter '" + std::string(value.name) + "'"
                        : "has no parameter at position " + std::to_string(position));
    if (ordered[index].kind() != Argument::Kind::Omitted)
      refuse("is given '" + all[index].name + "' twice");
    ordered[index] = argumentOf(value, all[index].name.c_str());
  }

  [[noreturn]] void refuse(const std::string &cause) const {
    std::string names;
    for (const Parameter &parameter : kernel().parameters())
      names += (names.empty() ? "" : ", ") + parameter.name;
    throw Error(Error::Kind::Type, kernel().name() + "(" + names + ") " + cause);
  }

  const nereid_kernel &handle;
  GridSize size;
  nereid_launch_options given;
  alignas(Argument) std::byte storage[128 * sizeof(Argument)];
  std::pmr::monotonic_buffer_resource arena{storage, sizeof storage,
                                            std::pmr::new_delete_resource()};
  std::pmr::vector<Argument> ordered;
};

nereid_tuning summarize(const nereid_kernel &kernel, const TuningResult *result) {
  if (!result || result->trials.empty())
    return {};
  const Trial &best = result->trials[result->best];
  return {.config = &kernel.configAt(best.config),
          .microseconds = best.microseconds,
          .config_index = best.config,
          .threads = best.threads,
          .from_cache = result->fromCache,
          .is_untuned = !result->whyUntuned.empty()};
}

} // namespace

nereid_status nereid_kernel_launch(const nereid_kernel *kernel, const nereid_stream *stream,
                                   int64_t x, int64_t y, int64_t z, const nereid_value *arguments,
                                   uint64_t count, const nereid_launch_options *options) {
  return guard([&] {
    LaunchRequest call(kernel, {x, y, z}, arguments, count, options);
    call.kernel().launch(streamOf(stream), call.grid(), call.arguments(), call.options());
  });
}

nereid_status nereid_kernel_warmup(const nereid_kernel *kernel, const nereid_stream *stream,
                                   int64_t x, int64_t y, int64_t z, const nereid_value *arguments,
                                   uint64_t count, const nereid_launch_options *options) {
  return guard([&] {
    LaunchRequest call(kernel, {x, y, z}, arguments, count, options);
    call.kernel().warmup(streamOf(stream), call.grid(), call.arguments(), call.options());
  });
}

nereid_status nereid_kernel_tune(const nereid_kernel *kernel, const nereid_stream *stream,
                                 int64_t x, int64_t y, int64_t z, const nereid_value *arguments,
                                 uint64_t count, const nereid_launch_options *options,
                                 nereid_tuning *tuning) {
  return guard([&] {
    LaunchRequest call(kernel, {x, y, z}, arguments, count, options);
    TuningResult result = call.kernel().tune(streamOf(stream), call.grid(), call.arguments(),
                                             call.options(), call.tuneOptions());
    if (tuning)
      writeSized(tuning, summarize(*kernel, &result), "tuning");
  });
}

nereid_status nereid_kernel_last_tuning(const nereid_kernel *kernel, nereid_tuning *tuning) {
  return guard([&] {
    const TuningResult *last = nonNull(kernel, "kernel")->kernel.lastTuning();
    writeSized(tuning, summarize(*kernel, last), "tuning");
  });
}
