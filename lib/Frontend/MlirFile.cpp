// Kernels that are written in block IR.

#include "Emit/BlockBuilder.h"
#include "Kernels.h"
#include "nereid/Dialect/BlockOps.h"
#include "nereid/Frontend/Diagnostic.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"

using mlir::func::FuncOp;

namespace nereid::frontend {
namespace {

Error errorAt(const SourceText &source, mlir::Location location, const Twine &message) {
  auto place = location->findInstanceOf<mlir::FileLineColLoc>();
  if (!place)
    return {Error::Kind::Source, (source.file + ": error: " + message).str()};
  bool isHere = place.getFilename() == source.file;
  return {Error::Kind::Source,
          formatDiagnostic(place.getFilename().strref(), place.getLine(), place.getColumn(),
                           message.str(), isHere ? source.line(place.getLine()) : "")};
}

/// Text of another version might parse, and mean something else.
void checkVersion(const SourceText &source) {
  auto [heading, version] = StringRef(kBlockIRHeading).rtrim().rsplit(' ');
  unsigned number = source.firstLine;
  for (StringRef line : llvm::split(source.text, '\n')) {
    line = line.trim();
    if (line.consume_front(heading) && line.ltrim() != version)
      fail("this is block IR of version " + line.ltrim() +
               ", and this release of Nereid reads version " + version,
           {&source, number, 1});
    ++number;
  }
}

/// MLIR's parser recurses without a bound of its own.
void checkNesting(const SourceText &source) {
  size_t depth = 0;
  unsigned number = source.firstLine;
  for (StringRef line : llvm::split(source.text, '\n')) {
    bool isInString = false;
    for (unsigned i = 0; i < line.size() && (isInString || line.substr(i, 2) != "//"); ++i) {
      if (line[i] == '"')
        isInString = !isInString;
      else if (isInString ? line[i] == '\\' : line.substr(i, 2) == "->")
        ++i;
      else if (!isInString && StringRef("([{<").contains(line[i]))
        locateErrors({&source, number, i + 1}, [&] { kNesting.check(++depth); });
      else if (!isInString && StringRef(")]}>").contains(line[i]) && depth > 0)
        --depth;
    }
    ++number;
  }
}

mlir::OwningOpRef<mlir::ModuleOp> parse(const SourceText &source, mlir::MLIRContext &context) {
  loadDialects(context);
  std::optional<Error> first;
  mlir::ScopedDiagnosticHandler handler(&context, [&](mlir::Diagnostic &diagnostic) {
    if (!first && diagnostic.getSeverity() == mlir::DiagnosticSeverity::Error)
      first = errorAt(source, diagnostic.getLocation(), diagnostic.str());
  });
  // The parser would take text that starts like bytecode for that.
  auto module = StringRef(source.text).starts_with("ML\xefR")
                    ? nullptr
                    : mlir::parseSourceString<mlir::ModuleOp>(source.text, &context, source.file);
  if (!module)
    throw first.value_or(Error(Error::Kind::Source, source.file + ": error: this isn't MLIR text"));
  if (auto attributes = module.get()->getDiscardableAttrs(); !attributes.empty())
    throw errorAt(source, module->getLoc(),
                  "unknown attribute \"" + attributes.begin()->getName().getValue() + "\"");
  return module;
}

/// Reduces each location to a line of a file, which is all that MLIR can make line numbers from.
void simplifyLocations(FuncOp kernel, StringRef file) {
  mlir::Location start = mlir::FileLineColLoc::get(kernel.getContext(), file, 1, 1);
  kernel->walk([&](mlir::Operation *op) {
    auto place = op->getLoc()->findInstanceOf<mlir::FileLineColLoc>();
    op->setLoc(place ? mlir::Location(place) : start);
    for (mlir::Region &region : op->getRegions())
      for (mlir::BlockArgument argument : region.getArguments())
        if (!isa<mlir::FileLineColLoc>(argument.getLoc()))
          argument.setLoc(op->getLoc());
  });
}

/// The type of the argument that a parameter takes. An integer's sign is left open.
std::optional<Type> argumentType(mlir::Type type) {
  BlockBuilder builder(*type.getContext());
  for (auto dtype = DType::Bool; dtype <= DType::F64; dtype = DType(int(dtype) + 1))
    for (bool isPointer : {false, true})
      if (builder.irType({dtype, isPointer}) == type)
        return Type(dtype, isPointer);
  return std::nullopt;
}

class MlirKernel final : public KernelSource {
public:
  MlirKernel(std::shared_ptr<const SourceText> text, FuncOp function) : source(std::move(text)) {
    name = function.getName();
    file = source->file;
    fingerprint = digest(digest(baseName(file)) + digest(name) + source->text);
    mayMultiply = ir::hasProducts(function);
    if (function.isExternal() || function.getNumResults() != 0)
      throw errorAt(*source, function.getLoc(), "a kernel needs a body, and has no results");
    for (mlir::BlockArgument argument : function.getArguments()) {
      unsigned i = argument.getArgNumber();
      auto given = function.getArgAttrOfType<mlir::StringAttr>(i, ir::kNameAttr);
      SourceParameter &parameter =
          parameters.emplace_back(given ? given.str() : "arg" + std::to_string(i));
      std::optional<Type> type = argumentType(argument.getType());
      if (!type)
        throw errorAt(*source, argument.getLoc(),
                      "a kernel's parameter must be a scalar or a pointer");
      if (!type->isPointer)
        parameter.scalarType = type->dtype;
      parameter.isSignless = true;
      types.push_back(*type);

      if (auto divisor = function.getArgAttrOfType<mlir::IntegerAttr>(i, ir::kDivisibilityAttr))
        requirements.push_back(
            {int(i), uint64_t(1) << std::min(divisor.getValue().countr_zero(), 63U)});
      if (auto value = function.getArgAttrOfType<mlir::IntegerAttr>(i, ir::kValueAttr))
        requirements.push_back({int(i), 1, value.getValue().sextOrTrunc(64).getSExtValue()});
    }
  }

  mlir::OwningOpRef<mlir::ModuleOp> emit(mlir::MLIRContext &context, const Signature &signature,
                                         Machine) const override {
    mlir::OwningOpRef<mlir::ModuleOp> module = parse(*source, context);
    auto kernel = module->lookupSymbol<FuncOp>(name);
    for (mlir::Operation &op : llvm::make_early_inc_range(module->getOps())) {
      op.dropAllUses();
      if (&op != kernel)
        op.erase();
    }

    simplifyLocations(kernel, source->file);

    BlockBuilder builder(context);
    for (auto [i, parameter, type, argument] : llvm::enumerate(
             parameters, types, ArrayRef(signature.arguments).take_front(types.size()))) {
      Type given(argument.dtype, argument.kind == ArgumentType::Kind::Pointer);
      bool isConstant = argument.kind == ArgumentType::Kind::Constant;
      if (isConstant || builder.irType(given) != builder.irType(type))
        throw Error(Error::Kind::Type, "argument '" + parameter.name + "' of '" + name +
                                           "' must be " + type.str() + ", not " +
                                           (isConstant ? describeConstant(argument) : given.str()));
      kernel.setArgAttr(i, ir::kNameAttr, builder.ir.getStringAttr(parameter.name));
    }
    return module;
  }

  std::string lineText(std::string_view file, unsigned line) const override {
    return file == source->file ? source->line(line).str() : "";
  }

private:
  std::shared_ptr<const SourceText> source;
  std::vector<Type> types;
};

class MlirFile final : public SourceFile {
public:
  MlirFile(StringRef text, std::string fileName)
      : source(std::make_shared<SourceText>(text, std::move(fileName))) {
    publishErrors([&] {
      checkVersion(*source);
      checkNesting(*source);
    });
    module = parse(*source, context);
  }

  std::vector<std::string> kernelNames() const override {
    std::vector<std::string> names;
    for (FuncOp function : module.get().getOps<FuncOp>())
      names.emplace_back(function.getName());
    return names;
  }

  std::shared_ptr<const KernelSource> kernel(std::string_view name) const override {
    std::scoped_lock lock(mutex);
    for (FuncOp function : module.get().getOps<FuncOp>())
      if (function.getName() == StringRef(name))
        return std::make_shared<MlirKernel>(source, function);
    throw Error(Error::Kind::Value, noSuchKernel(source->file, name, kernelNames()));
  }

private:
  std::shared_ptr<const SourceText> source;
  mutable std::mutex mutex; ///< The context has no locks of its own.
  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  mlir::OwningOpRef<mlir::ModuleOp> module;
};

} // namespace

std::shared_ptr<const SourceFile> readMlir(std::string text, std::string fileName) {
  return std::make_shared<MlirFile>(text, std::move(fileName));
}

} // namespace nereid::frontend
