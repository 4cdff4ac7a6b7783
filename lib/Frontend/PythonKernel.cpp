#include "PythonKernel.h"

#include "Builtins/Builtin.h"
#include "Emit/Builder.h"
#include "Kernels.h"
#include "nereid/Dialect/Dialect.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/ScopeExit.h"

#include <cstdio>

namespace nereid::frontend {

PythonKernel::PythonKernel(std::shared_ptr<const Scope> file, const Definition &definition)
    : file(std::move(file)), captures(this->file.get()), definition(&definition) {
  publishErrors([&] { readParameters(); });
}

PythonKernel::PythonKernel(const std::shared_ptr<const Function> &function) : captures(nullptr) {
  publishErrors([&] {
    definition = *captures.toValue(function, "the function").getIf<const Definition *>();
    readParameters();
  });
  fingerprint = Constant(function).fingerprint();
}

/// The type that an annotation such as `tl.int64`, `"fp32"` or `float` gives to a scalar.
static std::optional<DType> annotatedType(const Expression &annotation, const Scope &scope) {
  const auto *text = std::get_if<String>(&annotation.literal);
  StringRef name = text ? StringRef(**text) : annotation.name;
  name = name.substr(name.rfind('.') + 1);
  Value type = resolveStatically(annotation, scope);
  if (!type.is<Type>())
    type = findMember({"tl"}, name == "float" ? "float32" : name).value_or(None());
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
    Parameter &parameter = parameters.emplace_back(syntax.name.str());
    parameter.isConstexpr = isConstexprAnnotation(syntax.annotation, scope);
    if (syntax.annotation && !parameter.isConstexpr)
      parameter.scalarType = annotatedType(*syntax.annotation, scope);
    if (!syntax.defaultValue)
      continue;
    try {
      parameter.defaultValue = toConstant(interpreter.evaluateIn(scope, *syntax.defaultValue));
    } catch (SourceError &error) {
      // The argument is then required. A binding has the value from Python.
      error.locate(syntax.position);
      if (file && !error.needsHost)
        throw;
    }
  }
}

/// One signature is emitted for each of its mappings, and should print as if it were emitted once.
void PythonKernel::printOnce(const std::string &text) const {
  std::scoped_lock lock(mutex);
  if (!text.empty() && printed.insert(text).second) {
    std::ignore = std::fwrite(text.data(), 1, text.size(), stdout);
    std::ignore = std::fflush(stdout);
  }
}

mlir::OwningOpRef<mlir::ModuleOp> PythonKernel::emit(mlir::MLIRContext &context,
                                                     const Signature &signature) const {
  checkArgumentCount(*this, signature);
  loadDialects(context);
  Builder builder(context);
  Position start = definition->syntax->position;
  builder.setPosition(start);
  mlir::OwningOpRef<mlir::ModuleOp> module = mlir::ModuleOp::create(builder.location());
  builder.ir.setInsertionPointToEnd(module->getBody());
  auto kernel = builder.create<mlir::func::FuncOp>(name, builder.ir.getFunctionType({}, {}));
  mlir::Block *body = builder.ir.createBlock(&kernel.getBody());

  Interpreter interpreter(&builder, kSteps);
  llvm::scope_exit print([&] { printOnce(interpreter.printed); });
  SmallVector<mlir::DictionaryAttr> names;
  auto bind = [&](const Parameter &parameter, const ArgumentType &argument) -> Value {
    if (argument.kind == ArgumentType::Kind::Constant)
      return captures.toValue(argument.constant, parameter.name);
    Type type(argument.dtype, argument.kind == ArgumentType::Kind::Pointer);
    names.push_back(builder.ir.getDictionaryAttr(
        builder.ir.getNamedAttr(ir::kNameAttr, builder.ir.getStringAttr(parameter.name))));
    return Tensor{body->addArgument(builder.irType(type), builder.location()), type};
  };
  publishErrors([&] {
    locateErrors(start, [&] {
      Values arguments;
      for (auto [parameter, argument] : llvm::zip(parameters, signature.arguments))
        arguments.push_back(bind(parameter, argument));
      interpreter.run(*definition, arguments);
      builder.create<mlir::func::ReturnOp>();
    });
  });
  kernel.setFunctionType(builder.ir.getFunctionType(body->getArgumentTypes(), {}));
  kernel.setAllArgAttrs(names);
  return module;
}

std::string PythonKernel::lineText(std::string_view fileName, unsigned line) const {
  const SourceText &source = *definition->syntax->position.source;
  StringRef text = source.file == fileName ? source.line(line) : "";
  return (text.empty() ? captures.lineText(fileName, line) : text).str();
}

std::shared_ptr<const KernelSource> readFunction(std::shared_ptr<const Function> function) {
  return std::make_shared<PythonKernel>(function);
}

} // namespace nereid::frontend
