// The kernels of a Python file: their decorators and their fingerprints.

#include "Builtins/Builtin.h"
#include "Kernels.h"
#include "PythonKernel.h"
#include "PythonModule.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"

namespace nereid::frontend {
namespace {

/// Describes a function and all that it may refer to. The rest of its file can change freely, as
/// long as these keep their lines, which messages and line tables quote.
class Fingerprinter {
public:
  std::string of(const Definition &kernel) {
    functions.insert(&kernel);
    // The list grows on the way.
    for (size_t done = 0; done < functions.size();)
      addFunction(*functions[done++]);
    return digest(text);
  }

private:
  void add(const Twine &piece) {
    std::string whole = piece.str();
    text += std::to_string(whole.size()) + ":" + whole;
  }

  void addFunction(const Definition &function) {
    ArrayRef<Token> tokens = function.syntax->tokens;
    add(function.syntax->position.source->file);
    for (const Token &token : tokens) {
      add(Twine(token.line) + ":" + Twine(token.column) + ":" + token.text);
      // The fields of an f-string hold names too.
      for (StringRef rest = token.text; !rest.empty();) {
        StringRef word = rest.take_while(isNameCharacter);
        rest = rest.drop_front(std::max<size_t>(word.size(), 1));
        if (word.empty() || !names.insert(word).second)
          continue;
        if (std::optional<Value> value = function.scope->lookup(word)) {
          add(word);
          addValue(*value);
        }
      }
    }
  }

  void addValue(const Value &value) {
    add(Twine(value.variant().index()));
    const Record *record = value.asRecord();
    if (!record) {
      add(value.str());
      const auto *function = value.getIf<const Definition *>();
      if (function && !(*function)->isBuiltIn()) {
        add(Twine((*function)->syntax->position.line));
        functions.insert(*function);
      }
      return;
    }
    auto [entry, isNew] = records.try_emplace(record, records.size());
    add(Twine(entry->second) + " " + Twine(int(record->kind)) + " " + Twine(record->items.size()));
    if (isNew)
      for (const Value &item : record->items)
        addValue(item);
  }

  std::string text;
  llvm::SetVector<const Definition *> functions;
  llvm::DenseSet<StringRef> names;
  llvm::DenseMap<const Record *, size_t> records;
};

Parameter &parameterOf(KernelSource &kernel, const Value &name) {
  for (Parameter &parameter : kernel.parameters)
    if (areEqual(name, parameter.name))
      return parameter;
  fail("'" + kernel.name + "' has no parameter '" + name.str() + "'");
}

/// The lists hold names or positions. Like Triton, pass over those that match no parameter.
void applyJit(KernelSource &kernel, ArrayRef<Value> options) {
  for (auto [i, parameter] : llvm::enumerate(kernel.parameters)) {
    auto isMeant = [&](const Value &x) { return areEqual(x, i) || x.str() == parameter.name; };
    parameter.specializeValue = llvm::none_of(*itemsOf(options[0]), isMeant);
    parameter.specializeAlignment =
        parameter.specializeValue && llvm::none_of(*itemsOf(options[1]), isMeant);
  }
}

void applyAutotune(KernelSource &kernel, ArrayRef<Value> options) {
  Tuning &tuning = kernel.tuning.emplace();
  for (const Value &value : *itemsOf(options[0])) {
    const std::vector<Value> &parts = value.asRecord()->items;
    TuningConfig &config = tuning.configs.emplace_back();
    for (const Value &pair : pairsOf(parts[0]))
      config.constants[parameterOf(kernel, itemsOf(pair)->front()).name] =
          toConstant(itemsOf(pair)->back());
    config.numWarps = int(parts[1].asInteger().value_or(config.numWarps));
  }
  if (tuning.configs.empty())
    tuning.configs.emplace_back();
  // Here too, a name that matches no parameter is no error.
  for (const Value &name : *itemsOf(options[1]))
    if (llvm::any_of(kernel.parameters, [&](const Parameter &p) { return p.name == name.str(); }))
      tuning.key.push_back(name.str());
  for (const Value &reference : *itemsOf(options[2]))
    tuning.resetToZero.push_back(parameterOf(kernel, reference).name);
}

class PythonFile final : public SourceFile {
public:
  PythonFile(StringRef text, std::string fileName)
      : module(std::make_shared<PythonModule>(text, std::move(fileName))) {}

  std::vector<std::string> kernelNames() const override {
    std::vector<std::string> names;
    for (const Definition &definition : module->definitions)
      if (findKernel(definition.syntax->name) == &definition)
        names.emplace_back(definition.syntax->name);
    return names;
  }

  std::shared_ptr<const KernelSource> kernel(std::string_view name) const override {
    const Definition *definition = findKernel(name);
    if (!definition)
      throw missing(name);
    auto kernel = std::make_shared<PythonKernel>(module, *definition);
    kernel->fingerprint = Fingerprinter().of(*definition);
    for (const Expression *decorator : definition->syntax->decorators)
      publishErrors(
          [&] { locateErrors(decorator->position, [&] { apply(*decorator, *kernel); }); });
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

  void apply(const Expression &decorator, KernelSource &kernel) const {
    auto [builtin, options] = module->decorators.lookup(&decorator);
    // Without the configurations that only Python could make, their constexprs are arguments.
    if (const auto *failure = options.getIf<Unknown>(); failure && !failure->error->needsHost)
      throw SourceError(*failure->error);
    if (isBuiltin(builtin, "triton.jit") && itemsOf(options))
      applyJit(kernel, *itemsOf(options));
    if (isBuiltin(builtin, "triton.autotune") && itemsOf(options))
      applyAutotune(kernel, *itemsOf(options));
  }

  std::shared_ptr<const PythonModule> module;
};

} // namespace

std::shared_ptr<const SourceFile> readPython(std::string text, std::string fileName) {
  return std::make_shared<PythonFile>(text, std::move(fileName));
}

} // namespace nereid::frontend
