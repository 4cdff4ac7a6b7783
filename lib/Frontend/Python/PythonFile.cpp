// The kernels of a Python file, and what their decorators say.

#include "Builtins/Builtin.h"
#include "Kernels.h"
#include "Python/Fingerprint.h"
#include "Python/PythonKernel.h"
#include "Python/PythonModule.h"

namespace nereid::frontend {
namespace {

SourceParameter &parameterOf(KernelSource &kernel, const Value &name) {
  for (SourceParameter &parameter : kernel.parameters)
    if (areEqual(name, parameter.name))
      return parameter;
  fail("'" + kernel.name + "' has no parameter '" + name.str() + "'");
}

/// The lists hold names or positions. Like Triton, pass over those that match no parameter.
void applyJit(KernelSource &kernel, ArrayRef<Value> options) {
  for (auto [i, parameter] : llvm::enumerate(kernel.parameters)) {
    auto isMeant = [&](const Value &x) { return areEqual(x, i) || x.str() == parameter.name; };
    if (llvm::any_of(*itemsOf(options[0]), isMeant))
      kernel.jit.doNotSpecialize.push_back(parameter.name);
    if (llvm::any_of(*itemsOf(options[1]), isMeant))
      kernel.jit.doNotSpecializeOnAlignment.push_back(parameter.name);
  }
}

void applyAutotune(KernelSource &kernel, ArrayRef<Value> options) {
  Autotune &autotune = kernel.autotune.emplace();
  for (const Value &value : *itemsOf(options[0])) {
    const std::vector<Value> &parts = value.asRecord()->items;
    Config &config = autotune.configs.emplace_back();
    for (const Value &pair : pairsOf(parts[0])) {
      // In Triton, the config's own options override entries of these names.
      std::string name = itemsOf(pair)->front().str();
      if ((name != "num_stages" && name != "num_warps") ||
          std::ranges::count(kernel.parameters, name, &SourceParameter::name) > 0)
        config.constants[parameterOf(kernel, name).name] = toConstant(itemsOf(pair)->back());
    }
    config.numWarps = int(parts[1].asInteger().value_or(0));
    config.numStages = int(parts[2].asInteger().value_or(0));
  }
  for (const Value &name : *itemsOf(options[1]))
    autotune.key.push_back(name.str());
  for (const Value &reference : *itemsOf(options[2]))
    autotune.resetToZero.push_back(parameterOf(kernel, reference).name);
}

/// A rule for a name that is no parameter sets an option, such as `num_warps`, and is passed over.
/// Not to fuse is right whatever a rule for `enable_fp_fusion` would say.
void applyHeuristics(PythonKernel &kernel, const Value &rules) {
  for (const Value &pair : pairsOf(rules)) {
    kernel.mayFuse &= !areEqual(itemsOf(pair)->front(), std::string("enable_fp_fusion"));
    for (auto [i, parameter] : llvm::enumerate(kernel.parameters))
      if (areEqual(itemsOf(pair)->front(), parameter.name))
        kernel.addHeuristic(int(i), itemsOf(pair)->back());
  }
}

/// Rules that only Python could make may override any default, so none is to be trusted.
void distrustDefaults(PythonKernel &kernel, const Value &failure) {
  for (auto [i, parameter] : llvm::enumerate(kernel.parameters)) {
    auto setsIt = [&](const Config &config) { return config.constants.contains(parameter.name); };
    bool isTuned = kernel.autotune && llvm::any_of(kernel.autotune->configs, setsIt);
    if (parameter.defaultValue && !isTuned && !llvm::is_contained(kernel.derived, int(i)))
      kernel.addHeuristic(int(i), failure);
  }
}

void applyDecorators(PythonKernel &kernel, const Definition &definition) {
  const auto &module = static_cast<const PythonModule &>(*definition.scope);
  Value unknownRules;
  for (const Expression *decorator : definition.syntax->decorators) {
    locateErrors(decorator->position, [&] {
      auto [builtin, options] = module.decorators.lookup(decorator);
      const auto *failure = options.getIf<Unknown>();
      if (isBuiltin(builtin, "triton.heuristics") && failure)
        unknownRules = options;
      else if (isBuiltin(builtin, "triton.heuristics"))
        applyHeuristics(kernel, options);
      // Without the configs that only Python could make, their constexprs are arguments.
      else if (failure && !failure->error->needsHost)
        throw SourceError(*failure->error);
      else if (isBuiltin(builtin, "triton.jit") && !failure)
        applyJit(kernel, *itemsOf(options));
      else if (isBuiltin(builtin, "triton.autotune") && !failure)
        applyAutotune(kernel, *itemsOf(options));
    });
  }
  if (unknownRules.is<Unknown>())
    distrustDefaults(kernel, unknownRules);
}

class PythonFile final : public SourceFile {
public:
  PythonFile(StringRef text, const std::string &fileName, llvm::vfs::FileSystem *around)
      : files(std::make_shared<Importer>(text, fileName, around)), module(&files->mainModule()) {}

  std::vector<std::string> kernelNames() const override {
    std::vector<std::string> names;
    for (const Definition &definition : module->definitions)
      if (definition.kind == Definition::Kind::Jit && !module->nameOf(definition).empty())
        names.emplace_back(module->nameOf(definition));
    return names;
  }

  std::shared_ptr<const KernelSource> kernel(std::string_view name) const override {
    const Definition *definition = findKernel(name);
    if (!definition)
      throw missing(name);
    auto kernel = std::make_shared<PythonKernel>(files, *definition);
    identify(*kernel, *definition);
    publishErrors([&] { applyDecorators(*kernel, *definition); });
    return kernel;
  }

private:
  const Definition *findKernel(StringRef name) const {
    Value value = module->lookup(name).value_or(None());
    const auto *definition = value.getIf<const Definition *>();
    return definition && (*definition)->kind == Definition::Kind::Jit ? *definition : nullptr;
  }

  Error missing(std::string_view name) const {
    std::string message = noSuchKernel(module->tree.source.file, name, kernelNames());
    if (const std::optional<SourceError> &error = module->tree.firstSyntaxError)
      return {Error::Kind::Source, error->toError().what() + ("\nnote: " + message)};
    return {Error::Kind::Value, message};
  }

  std::shared_ptr<const Importer> files;
  const PythonModule *module;
};

} // namespace

std::shared_ptr<const SourceFile> readPython(std::string text, std::string fileName,
                                             llvm::vfs::FileSystem *around) {
  return std::make_shared<PythonFile>(text, fileName, around);
}

} // namespace nereid::frontend
