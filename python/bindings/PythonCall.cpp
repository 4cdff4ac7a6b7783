#include "PythonCall.h"

#include <nanobind/stl/vector.h>

#include <algorithm>

namespace nereid::python {

/// An `int`, or whatever may stand for one, such as NumPy's integers.
static std::optional<std::int64_t> toInteger(nb::handle value) {
  int overflow = 0;
  long long integer = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (overflow)
    return overflow > 0 ? INT64_MAX : INT64_MIN;
  if (integer != -1 || !PyErr_Occurred())
    return integer;
  PyErr_Clear();
  return std::nullopt;
}

PythonCall::PythonCall(const Launcher &launcher, PyObject *const *values, std::size_t count,
                       PyObject *names)
    : launcher(launcher), grid(values[0]), positionalCount(count - 1),
      options{.hooks = this, .fpFusion = launcher.fuses} {
  std::size_t parameters = launcher.kernel.parameters().size();
  if (positionalCount > parameters)
    fail(Error::Kind::Type, "it takes " + std::to_string(parameters) + " arguments, and argument " +
                                std::to_string(parameters + 1) + " of the " +
                                std::to_string(positionalCount) + " given is extra");
  arguments.resize(parameters);
  given.resize(parameters);
  for (std::size_t i = 0; i < positionalCount; ++i)
    bind(i, values[1 + i]);
  for (Py_ssize_t i = 0; names && i < PyTuple_GET_SIZE(names); ++i) {
    const Launcher::Keyword &keyword = launcher.keyword(PyTuple_GET_ITEM(names, i));
    if (keyword.parameter >= 0)
      bind(keyword.parameter, values[count + i]);
    setOption(options, keyword, values[count + i]);
  }
  for (std::size_t i = 0; i < parameters; ++i)
    if (nb::handle fallback = launcher.keywords[i].fallback; fallback && !given[i])
      arguments[i] = convert(i, fallback);
}

void PythonCall::fail(Error::Kind kind, const std::string &message) const {
  throw Error(kind, launcher.kernel.name() + "(): " + message);
}

void PythonCall::bind(std::size_t parameter, nb::handle value) {
  if (given[parameter])
    fail(Error::Kind::Type,
         "argument '" + launcher.kernel.parameters()[parameter].name + "' is given twice");
  given[parameter] = value;
  arguments[parameter] = convert(parameter, value);
}

Argument PythonCall::convert(std::size_t parameter, nb::handle value) {
  try {
    return reader.read(value, launcher.kernel.parameters()[parameter].isConstexpr);
  } catch (const Error &error) {
    fail(error.kind(),
         "argument '" + launcher.kernel.parameters()[parameter].name + "': " + error.what());
  }
}

/// Of `ptxas`'s flags, only `--fmad false` changes a result.
static bool forbidsFusion(nb::handle flags) {
  return !nb::module_::import_("re").attr("search")("fmad[= ]+false", nb::str(flags)).is_none();
}

void PythonCall::setOption(LaunchOptions &into, const Launcher::Keyword &keyword,
                           nb::handle value) const {
  using enum Launcher::Keyword::Option;
  if (keyword.option == None || keyword.option == Ignored || value.is_none())
    return;
  auto isOn = [&] { return static_cast<bool>(nb::bool_(value)); };
  switch (keyword.option) {
  case Fusion:
    into.fpFusion &= isOn();
    return;
  case AssemblerFlags:
    into.fpFusion &= !forbidsFusion(value);
    return;
  case Cooperative:
    into.cooperative = isOn();
    return;
  case MaxRegisters:
    into.wishes.maySpill = true;
    return;
  case NumStages:
    // It is a hint, so what is no count is passed over. To Triton, 0 is the same as 1.
    if (std::optional<std::int64_t> count = toInteger(value))
      into.numStages = static_cast<int>(std::clamp<std::int64_t>(*count, 1, INT_MAX));
    return;
  case Override:
    if (isOn() && PyErr_WarnEx(PyExc_UserWarning,
                               "ir_override is ignored: Nereid doesn't read Triton's IR", 1) < 0)
      throw nb::python_error();
    return;
  default:
    break;
  }
  std::optional<std::int64_t> number = toInteger(value);
  if (!number || *number <= 0 || *number > INT_MAX)
    fail(number ? Error::Kind::Value : Error::Kind::Type,
         std::string(nb::str(keyword.name).c_str()) + " must be a positive integer, not " +
             nb::repr(value).c_str());
  (keyword.option == Threads ? into.threads : into.numWarps) = static_cast<int>(*number);
}

void PythonCall::imitate(const Compiled &model, nb::handle stream) {
  options = model.options;
  options.hooks = this;
  if (stream.is_none())
    return;
  std::uintptr_t handle = 0;
  if (!nb::try_cast(stream, handle))
    fail(Error::Kind::Type,
         std::string("a stream must be given by its handle, not as ") + nb::repr(stream).c_str());
  if (Device device = reader.streams().settle().device(); device.isCuda())
    givenStream.emplace(device, std::bit_cast<void *>(handle));
}

nb::object PythonCall::launch() {
  Streams &streams = reader.streams();
  Grid sizes = makeGrid();
  streams.acquire();
  launcher.kernel.launch(givenStream ? *givenStream : streams.settle(), sizes,
                         std::span<const Argument>(arguments), options);
  streams.release();
  if (!afterLaunch.is_none())
    afterLaunch();
  return launched;
}

nb::object PythonCall::warmup() {
  const Stream &stream = reader.streams().settle();
  CompiledKernel compiled = launcher.kernel.warmup(stream, makeGrid(), arguments, options);
  nb::object result = describe(compiled, 0, stream.device().isCuda());
  report(result, 0, nb::none());
  return result;
}

nb::object PythonCall::compile(std::string_view target) {
  CompiledKernel compiled = launcher.kernel.compile(target, arguments, options, toGridSize(grid));
  nb::object result = describe(compiled, 0, target.starts_with("sm_"));
  report(result, 0, nb::none());
  return result;
}

TuningResult PythonCall::tune() {
  Streams &streams = reader.streams();
  Grid sizes = makeGrid();
  streams.acquire();
  TuningResult result = launcher.kernel.tune(streams.settle(), sizes, arguments, options);
  streams.release();
  return result;
}

nb::object PythonCall::describe(const CompiledKernel &compiled, int config, bool isForGpu) {
  Compiled result{compiled, options, isForGpu};
  if (latest && latest->first == config)
    result.options = latest->second;
  else
    adjust(config, result.options);
  result.options.hooks = nullptr;
  if (const Autotune *autotune = launcher.kernel.autotune()) {
    if (!result.options.numWarps)
      result.options.numWarps = autotune->configs[config].numWarps;
    if (!result.options.numStages)
      result.options.numStages = autotune->configs[config].numStages;
  }
  return wrap(result, launcher.owner);
}

nb::object PythonCall::report(nb::handle result, int config, nb::handle stream) {
  return launcher.owner.attr("_report")(result, config, givenValues(), valuesFor(config), grid,
                                        stream);
}

Grid PythonCall::makeGrid() {
  if (!PyCallable_Check(grid.ptr()))
    return toGridSize(grid);
  return [this](const Config &config) {
    const Autotune *autotune = launcher.kernel.autotune();
    int index = autotune ? static_cast<int>(&config - autotune->configs.data()) : 0;
    return toGridSize(checked(PyObject_CallOneArg(grid.ptr(), valuesFor(index).ptr())));
  };
}

GridSize PythonCall::toGridSize(nb::handle sizes) const {
  auto refuse = [&] {
    fail(Error::Kind::Type, std::string("the grid must be a tuple of one to three integers, not ") +
                                nb::repr(sizes).c_str());
  };
  if (!PyTuple_Check(sizes.ptr()) && !PyList_Check(sizes.ptr()))
    refuse();
  std::int64_t axes[3] = {1, 1, 1};
  if (Py_SIZE(sizes.ptr()) < 1)
    refuse();
  for (Py_ssize_t axis = 0; axis < Py_SIZE(sizes.ptr()); ++axis) {
    std::optional<std::int64_t> size = toInteger(PySequence_Fast_GET_ITEM(sizes.ptr(), axis));
    // Triton reads no further axes, so programs pad their grids with ones.
    if (!size || (axis >= 3 && *size != 1))
      refuse();
    if (axis < 3)
      axes[axis] = *size;
  }
  return {axes[0], axes[1], axes[2]};
}

nb::dict PythonCall::givenValues() const {
  nb::dict values;
  for (std::size_t i = 0; i < given.size(); ++i)
    if (given[i] && PyDict_SetItem(values.ptr(), launcher.keywords[i].name.ptr(), given[i].ptr()))
      throw nb::python_error();
  return values;
}

nb::handle PythonCall::valuesFor(int config) {
  nb::object &values = valuesByConfig[config];
  if (values)
    return values;
  values = givenValues();
  auto addMissing = [&](nb::handle more) {
    if (PyDict_Merge(values.ptr(), more.ptr(), /*override=*/0))
      throw nb::python_error();
  };
  if (launcher.kernel.autotune())
    addMissing(launcher.configs[config]);
  addMissing(launcher.defaults);
  return values;
}

void PythonCall::derive(int config, std::span<Argument> derived) {
  if (launcher.hooks.is_none())
    return;
  followConfigHook(config, derived);
  // A rule may replace the very value that it reads, so it runs only once.
  nb::object &values = derivedByConfig[config];
  if (!values)
    values = launcher.hooks.attr("derive")(valuesFor(config));
  for (auto [name, value] : nb::borrow<nb::dict>(values))
    if (int parameter = launcher.keyword(name).parameter; parameter >= 0)
      derived[parameter] = convert(parameter, value);
  reader.streams().reacquire();
}

void PythonCall::adjust(int config, LaunchOptions &adjusted) {
  if (!launcher.optionsByConfig.empty())
    for (auto [keyword, value] : launcher.optionsByConfig[config])
      setOption(adjusted, *keyword, value);
  if (!launcher.hooks.is_none())
    for (auto [name, value] : nb::borrow<nb::dict>(derivedByConfig[config]))
      setOption(adjusted, launcher.keyword(name), value);
  latest.emplace(config, adjusted);
}

void PythonCall::prune(std::vector<int> &configs) {
  if (!launcher.hooks.is_none())
    configs =
        nb::cast<std::vector<int>>(launcher.hooks.attr("prune")(givenValues(), positionalCount));
}

bool PythonCall::prunes() {
  return !launcher.hooks.is_none() && bool(nb::bool_(launcher.hooks.attr("prune_by")));
}

template <typename... Values>
nb::object PythonCall::runHook(const char *name, Values... values) {
  reader.streams().release();
  nb::object result = launcher.hooks.attr(name)(values...);
  reader.streams().reacquire();
  return result;
}

bool PythonCall::runConfigHook(int config) {
  if (preparedConfig == config)
    return true;
  bool hasRun = nb::cast<bool>(runHook("before_launch", config, valuesFor(config)));
  if (hasRun)
    preparedConfig = config;
  return hasRun;
}

void PythonCall::followConfigHook(int config, std::span<Argument> derived) {
  if (std::ranges::none_of(arguments, holdsDescriptor) || !runConfigHook(config))
    return;
  for (std::size_t i = 0; i < arguments.size(); ++i)
    if (given[i] && holdsDescriptor(arguments[i]))
      derived[i] = convert(i, given[i]);
}

void PythonCall::beforeTrial(int config) {
  hadTrials = true;
  if (!launcher.hooks.is_none())
    runHook("before_trial", valuesFor(config));
}

void PythonCall::afterTrial(int config) {
  if (!launcher.hooks.is_none())
    runHook("after_trial", valuesFor(config));
}

bool PythonCall::inspectsTrials() {
  return !launcher.hooks.is_none() && !launcher.hooks.attr("post_hook").is_none();
}

void PythonCall::decided(int config, const CompiledKernel &compiled) {
  const Stream &stream = givenStream ? *givenStream : reader.streams().settle();
  launched = describe(compiled, config, stream.device().isCuda());
  if (hadTrials && !launcher.hooks.is_none())
    runHook("after_tuning", valuesFor(config));
  // Only a launch that the runtime hasn't seen before has waited by now.
  if (waitingThread || Launcher::reportsAll)
    afterLaunch =
        report(launched, config, nb::int_(std::bit_cast<std::uintptr_t>(stream.handle())));
}

void PythonCall::beforeLaunch(int config) {
  if (!launcher.hooks.is_none())
    runConfigHook(config);
  preparedConfig.reset();
}

} // namespace nereid::python
