// The table of built-ins, the modules that lead to it, and the prelude behind it.

#include "Builtins/Builtin.h"
#include "Interpreter/Class.h"
#include "Interpreter/Types.h"
#include "Python/PythonModule.h"

#include "llvm/ADT/SmallString.h"

namespace nereid::embedded {
std::string_view prelude();
} // namespace nereid::embedded

namespace nereid::frontend {

Builtin::Builtin(StringRef row, Function function, StringRef docstring)
    : name(row.substr(0, row.find('('))), signature(row.substr(name.size())), function(function),
      docstring(docstring) {}

ArrayRef<ParameterSyntax> Builtin::parameters() const {
  std::call_once(once, [&] {
    std::string text = "def f" + (isProperty() ? "(self)" : signature.str()) + ": pass";
    syntax = std::make_unique<SyntaxTree>(text, kBuiltInFile.str());
  });
  return syntax->onlyFunction().parsed().parameters;
}

void Table::add(StringRef row, Builtin::Function function, StringRef docstring) {
  const Builtin &builtin = builtins.emplace_back(row, function, docstring);
  define(builtin.name, &builtin);
}

static void addModules(Table &table) {
  // A path starts with a module that a file can import, or with one of the other prefixes.
  for (auto [path, prefix] : std::initializer_list<std::pair<StringRef, StringRef>>{
           {"import.triton", "triton"},
           {"import.nereid", "triton"},
           {"import.math", "math"},
           {"import.itertools", "itertools"},
           {"import.collections", "collections"},
           {"import.dataclasses", "dataclasses"},
           {"import.enum", "enum"},
           {"import.typing", "typing"},
           {"prefix.tl", "tl"},
           {"prefix.libdevice", "libdevice"},
           {"triton.language", "tl"},
           {"tl.core", "tl"},
           {"tl.random", "tl"},
           {"tl.standard", "tl"},
           {"tl.math", "tl.math"},
           {"tl.PropagateNan", "tl.PropagateNan"},
           {"tl.target_info", "tl.target_info"},
           {"tl.extra", "tl.extra"},
           {"tl.extra.cuda", "tl.extra"},
           {"tl.extra.libdevice", "libdevice"},
           {"tl.extra.hip", "tl.extra.hip"},
           {"tl.extra.hip.libdevice", "libdevice"},
       })
    table.define(path, LanguageModule{prefix});
}

/// Names of Triton's that a kernel may mention, and is refused for calling.
static void addUnsupported(Table &table) {
  for (StringRef row : {
           "tl.extern_elementwise(*args, **kwargs)",
           "tl.constexpr_type(*args, **kwargs)",
       })
    table.add(row, refuse, "Not supported: a kernel that calls it is refused.");
}

Value refuse(Call &call) { failWithoutHost(call.builtin.name + " isn't supported"); }

// Neither is ever destroyed, as other threads may be compiling while the process exits.
const Table &languageTable() {
  static const Table *const instance = [] {
    auto *table = new Table;
    for (auto add :
         {addModules, addUnsupported, addClassBuiltins, addDebugBuiltins, addDescriptorBuiltins,
          addForeignBuiltins, addHostBuiltins, addLibdeviceBuiltins, addMachineBuiltins,
          addMathBuiltins, addMemoryBuiltins, addProductBuiltins, addPythonBuiltins,
          addReductionBuiltins, addShapeBuiltins, addTypeAttributes, addTypeBuiltins})
      add(*table);
    return table;
  }();
  return *instance;
}

static const Scope &prelude() {
  static const auto *const instance = [] {
    auto *module = new PythonModule(embedded::prelude(), kBuiltInFile.str(), nullptr);
    module->run();
    return module;
  }();
  return *instance;
}

std::optional<Value> findMember(LanguageModule module, StringRef name) {
  llvm::SmallString<64> path({module.prefix, module.prefix.empty() ? "" : ".", name});
  if (auto found = languageTable().members.find(path); found != languageTable().members.end())
    return found->second;
  // Sorting code that was adapted from Triton's commonly imports `_log2` from it.
  if (module.prefix == "tl" && (!name.starts_with("_") || name == "_log2")) {
    std::optional<Value> function = prelude().lookup(name);
    return function && function->is<const Definition *>() ? function : std::nullopt;
  }
  // Older kernels find libdevice in `tl.math`.
  if (module.prefix == "tl.math")
    return findMember({"libdevice"}, name);
  return std::nullopt;
}

std::optional<Value> findMethod(const Value &object, StringRef name) {
  if (isType(object))
    return findTypeAttribute(object, name, /*ofAnyClass=*/true);
  if (itemsOf(object, Record::Kind::Dict))
    return findMember({"dict"}, name);
  if (itemsOf(object, Record::Kind::Descriptor))
    return findMember({"tensor_descriptor"}, name);
  if (itemsOf(object) && classOf(object))
    return findMember({"namedtuple"}, name);
  if (object.is<String>())
    return findMember({"str"}, name);
  if (object.is<Integer>() && name == "bit_length")
    return findMember({"int"}, name);
  if (!object.is<Tensor>() && !object.isNumber() && !itemsOf(object, Record::Kind::BlockPointer))
    return std::nullopt;
  if (std::optional<Value> method = findMember({"tensor"}, name))
    return method;
  std::optional<Value> function = findMember({"tl"}, name);
  bool isFunction =
      function && (function->is<const Builtin *>() || function->is<const Definition *>());
  return isFunction ? function : std::nullopt;
}

const Scope &emptyScope() {
  static const struct : Scope {
    std::optional<Value> lookup(StringRef) const override { return std::nullopt; }
  } scope;
  return scope;
}

} // namespace nereid::frontend
