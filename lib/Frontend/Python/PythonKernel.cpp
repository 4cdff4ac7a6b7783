#include "Python/PythonKernel.h"

#include "Builtins/Builtin.h"
#include "Emit/BlockBuilder.h"
#include "Kernels.h"
#include "Python/Arguments.h"
#include "Python/Fingerprint.h"
#include "Python/Formulas.h"
#include "nereid/Dialect/Dialect.h"
#include "nereid/Support/Constants.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringSwitch.h"

#include <cstdio>

namespace nereid::frontend {

PythonKernel::PythonKernel(std::shared_ptr<const Importer> files, const Definition &definition)
    : files(std::move(files)), captures(this->files.get()), definition(&definition) {
  publishErrors([&] { readParameters(); });
}

PythonKernel::PythonKernel(const std::shared_ptr<const detail::Function> &function)
    : captures(nullptr) {
  publishErrors([&] {
    definition = *captures.toValue(function, "the function").getIf<const Definition *>();
    readParameters();
  });
  identify(*this, function);
}

/// The last name in an annotation, which may be a string.
static StringRef spelledName(const Expression &annotation) {
  const auto *text = std::get_if<String>(&annotation.literal);
  StringRef name = text ? StringRef(**text) : annotation.name;
  return name.substr(name.rfind('.') + 1).trim();
}

/// As in `tl.const`, an alias of it, or `Optional[tl.const]`.
static bool isConstAnnotation(const Expression &annotation, const Scope &scope) {
  auto holdsIn = [&](const Expression *part) { return isConstAnnotation(*part, scope); };
  return spelledName(annotation) == "const" ||
         isBuiltin(resolveStatically(annotation, scope), "tl.const") ||
         (annotation.kind != Expression::Kind::Call && llvm::any_of(annotation.operands, holdsIn));
}

/// The type that an annotation such as `tl.int64`, `"fp32"` or `float` gives to a scalar.
static std::optional<DType> annotatedType(const Expression &annotation, const Scope &scope) {
  StringRef name = spelledName(annotation);
  name.consume_back("_t");
  name = llvm::StringSwitch<StringRef>(name)
             .Cases({"i1", "u1", "uint1"}, "int1")
             .Case("half", "float16")
             .Case("float", "float32")
             .Case("double", "float64")
             .Default(name);
  Value type = resolveStatically(annotation, scope);
  if (!type.is<Type>())
    type = findMember({"tl"}, name).value_or(None());
  if (const auto *known = type.getIf<Type>())
    return known->isPointer ? std::nullopt : std::optional(known->dtype);
  return parseDType(name.consume_front("fp") ? "f" + name.str() : name.str());
}

void PythonKernel::readParameters() {
  name = definition->syntax->name;
  const Scope &scope = *definition->scope;
  Interpreter interpreter(nullptr, kSteps);
  for (const ParameterSyntax &syntax : definition->syntax->parsed().parameters) {
    if (syntax.kind > ParameterSyntax::Kind::KeywordOnly)
      fail("a kernel can't have '*' or '**' parameters", syntax.position);
    SourceParameter &parameter = parameters.emplace_back(syntax.name.str());
    parameter.isConstexpr = isConstexprAnnotation(syntax.annotation, scope);
    if (syntax.annotation && !parameter.isConstexpr)
      parameter.scalarType = annotatedType(*syntax.annotation, scope);
    parameter.isConst = syntax.annotation && isConstAnnotation(*syntax.annotation, scope);
    if (!syntax.defaultValue)
      continue;
    try {
      Value value = interpreter.evaluateIn(*definition->scopeOfDefaults, *syntax.defaultValue);
      if (!parameter.isConstexpr)
        value.member = nullptr;
      parameter.defaultValue = toConstant(value);
    } catch (SourceError &error) {
      // The argument is then required. A binding has the value from Python.
      error.locate(syntax.position);
      if (files && !error.needsHost)
        throw;
    }
  }
}

void PythonKernel::addHeuristic(int parameter, const Value &rule) {
  std::erase(derived, parameter);
  derived.push_back(parameter);
  rules[parameter] = rule;
  parameters[parameter].defaultValue.reset();
}

Constant PythonKernel::derive(int parameter, std::span<const Constant> values) const {
  const Value &rule = rules.at(parameter);
  try {
    if (const auto *failure = rule.getIf<Unknown>())
      throw SourceError(*failure->error);
    Values pairs;
    for (auto [other, value] : llvm::zip_equal(parameters, values))
      pairs.push_back(makeTuple({other.name, captures.toValue(value, other.name)}));
    Interpreter interpreter(nullptr, kHostSteps);
    return toConstant(interpreter.callIn(*definition->scope, rule, {{makeDict(pairs)}}));
  } catch (SourceError &error) {
    error.locate(definition->syntax->position);
    const std::string &wanted = parameters[parameter].name;
    error.notes.push_back({{},
                           "without Python, @heuristics can't tell the value of '" + wanted +
                               "'; pass it as an argument"});
    error.kind = Error::Kind::Source;
    throw error.toError();
  }
}

Constant PythonKernel::formulaOf(int parameter) const {
  return translateHeuristic(rules.at(parameter), parameters);
}

/// One signature is emitted for each of its mappings, and should print as if it were emitted once.
void PythonKernel::printOnce(const std::string &text) const {
  std::scoped_lock lock(mutex);
  if (!text.empty() && printed.insert(text).second) {
    std::ignore = std::fwrite(text.data(), 1, text.size(), stdout);
    std::ignore = std::fflush(stdout);
  }
}

mlir::OwningOpRef<mlir::ModuleOp>
PythonKernel::emit(mlir::MLIRContext &context, const Signature &signature, Machine machine) const {
  loadDialects(context);
  BlockBuilder builder(context);
  builder.f32Precision = signature.f32Precision;
  builder.machine = machine;
  Position start = definition->syntax->position;
  builder.setPosition(start);
  mlir::OwningOpRef<mlir::ModuleOp> module = mlir::ModuleOp::create(builder.location());
  builder.ir.setInsertionPointToEnd(module->getBody());
  auto kernel = builder.create<mlir::func::FuncOp>(name, builder.ir.getFunctionType({}, {}));
  mlir::Block *body = builder.ir.createBlock(&kernel.getBody());

  Interpreter interpreter(&builder, kSteps);
  llvm::scope_exit print([&] {
    // Without the team that it asks for, it stops there and is emitted again.
    if (!builder.asksForTeam || machine.threads > 0)
      printOnce(interpreter.printed);
  });
  SmallVector<mlir::DictionaryAttr> names;
  auto bind = [&](const std::string &name, const ArgumentType &argument, bool isConst) -> Value {
    if (argument.kind == ArgumentType::Kind::Constant)
      return captures.toValue(argument.constant, name);
    Type type(argument.dtype, argument.kind == ArgumentType::Kind::Pointer);
    type.isConst = isConst && type.isPointer;
    names.push_back(builder.ir.getDictionaryAttr(
        builder.ir.getNamedAttr(ir::kNameAttr, builder.ir.getStringAttr(name))));
    return Tensor{body->addArgument(builder.irType(type), builder.location()), type};
  };
  publishErrors([&] {
    locateErrors(start, [&] {
      Values arguments;
      for (auto [i, name, argument] :
           llvm::enumerate(nameArguments(*this, signature), signature.arguments))
        arguments.push_back(bind(name, argument, i < parameters.size() && parameters[i].isConst));
      gatherArguments(builder, *this, signature, arguments);
      interpreter.run(*definition, arguments);
      builder.create<mlir::func::ReturnOp>();
    });
  });
  kernel.setFunctionType(builder.ir.getFunctionType(body->getArgumentTypes(), {}));
  kernel.setAllArgAttrs(names);
  if (builder.overlaps)
    kernel->setAttr(ir::kOverlapsAttr, builder.ir.getUnitAttr());
  if (builder.asksForTeam)
    kernel->setAttr(ir::kThreadsAttr, builder.ir.getI32IntegerAttr(machine.threads));
  return module;
}

std::string PythonKernel::lineText(std::string_view fileName, unsigned line) const {
  StringRef text = files ? files->lineText(fileName, line) : "";
  return (text.empty() ? captures.lineText(fileName, line) : text).str();
}

std::shared_ptr<const KernelSource> readFunction(std::shared_ptr<const detail::Function> function,
                                                 const detail::JitOptions &options) {
  auto kernel = std::make_shared<PythonKernel>(function);
  kernel->jit = options;
  return kernel;
}

} // namespace nereid::frontend
