// Python's own built-ins, and the loops' ranges.

#include "Builtins/Builtin.h"
#include "Emit/BlockBuilder.h"
#include "Interpreter/Class.h"
#include "Interpreter/Constants.h"
#include "Interpreter/Types.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>

namespace nereid::frontend {

static Value forward(Call &call, StringRef path, ArrayRef<Value> arguments) {
  return call.interpreter.call(resolvePath(path), {Values(arguments)});
}

template <Record::Kind kind>
static Value range(Call &call) {
  for (size_t i = 0; i < 3; ++i) {
    const auto *tensor = call[i].getIf<Tensor>();
    if (tensor && kind == Record::Kind::StaticRange)
      call.reject(i, "a constexpr integer");
    bool isInteger = (tensor ? tensor->size() == 1 : call[i].isNumber()) &&
                     BlockBuilder::typeOf(call[i]).isInteger();
    if (!isInteger && (i == 0 || !call[i].is<None>()))
      call.reject(i, "an integer scalar");
  }
  if (areEqual(call[2], 0))
    fail("the step of a range can't be zero");
  bool hasStart = !call[1].is<None>();
  return makeRecord(
      kind, {hasStart ? call[0] : 0, call[hasStart ? 1 : 0], call[2].is<None>() ? 1 : call[2]});
}

template <Operator beats>
static Value extreme(Call &call) {
  const std::vector<Value> &given = *itemsOf(call[0]);
  Values values = given.size() == 1 ? call.interpreter.iterate(given[0]) : Values(ArrayRef(given));
  if (values.empty())
    fail(call.builtin.name + " needs at least one value");
  Value best = values[0];
  for (const Value &value : llvm::drop_begin(values)) {
    if (best.is<Tensor>() || value.is<Tensor>())
      best = forward(call, beats == Operator::Lt ? "tl.minimum" : "tl.maximum",
                     {best, value, call[1]});
    else if (isTrue(foldBinary(beats, value, best)))
      best = value;
  }
  return best;
}

static Value magnitude(Call &call) {
  if (call.operand(0).is<Tensor>())
    return forward(call, "tl.abs", call[0]);
  bool isNegative = std::signbit(call[0].asFloat().value_or(0));
  return foldUnary(isNegative ? Operator::Minus : Operator::Plus, call[0]);
}

static Value toFloat(Call &call) {
  std::optional<double> real = call[0].asFloat();
  if (const std::string *text = call[0].asString()) {
    std::string spelling = StringRef(*text).trim().lower();
    StringRef digits = spelling;
    double sign = digits.consume_front("-") ? -1 : 1;
    double size = 0;
    if (sign > 0)
      digits.consume_front("+");
    if (!(digits == "infinity" ? "inf" : digits).getAsDouble(size))
      real = std::copysign(size, sign);
  }
  if (!real)
    call.reject(0, "a constexpr number or a string that spells one");
  return *real;
}

static Value toInteger(Call &call) {
  if (std::optional<Integer> integer = call[0].asInteger())
    return *integer;
  if (int64_t parsed = 0; call[0].asString() && !call.string(0).trim().getAsInteger(10, parsed))
    return parsed;
  const auto *real = call[0].getIf<double>();
  if (!real || !std::isfinite(*real))
    call.reject(0, "a finite constexpr number");
  if (std::abs(*real) >= std::ldexp(1, kIntegerBits.most - 1))
    kIntegerBits.refuse();
  return Integer(*real);
}

static Value roundToEven(Call &call) {
  if (const auto *real = call[0].getIf<double>())
    call.arguments[0] = std::nearbyint(*real);
  return toInteger(call);
}

static bool isInstance(const Value &value, const Value &type) {
  if (const std::vector<Value> *types = itemsOf(type))
    return llvm::any_of(*types, [&](const Value &one) { return isInstance(value, one); });
  if (const auto *wanted = type.getIf<ClassRef>()) {
    const std::string &identity = (*wanted)->lineage.front();
    return value.member ? value.member->enumeration == identity
                        : classOf(value) && llvm::is_contained(classOf(value)->lineage, identity);
  }
  bool isTensor = value.is<Tensor>() || itemsOf(value, Record::Kind::BlockPointer);
  bool isTuple = itemsOf(value) != nullptr;
  for (auto [name, holds] : std::initializer_list<std::pair<StringRef, bool>>{
           {"bool", value.is<bool>()},
           {"int", value.asInteger().has_value()},
           {"float", value.is<double>()},
           {"str", value.is<String>()},
           {"tuple", isTuple},
           {"list", isTuple},
           {"tl.tensor", isTensor},
           {"tl.tensor_descriptor", itemsOf(value, Record::Kind::Descriptor) != nullptr},
           {"tl.constexpr", false}, // Triton unwraps the value first.
           {"tl.dtype", isType(value)},
           {"tl.pointer_type", isPointerType(value)},
           {"tl.block_type", isBlockType(value)},
       })
    if (isBuiltin(type, name))
      return holds;
  fail("isinstance can't test for " + type.describe());
}

static Value length(Call &call) {
  if (const std::string *text = call[0].asString())
    return llvm::count_if(*text, startsCharacter);
  if (const std::vector<Value> *bounds = itemsOf(call[0], Record::Kind::Range))
    return rangeLength(*bounds);
  if (Interpreter::hasClassAttribute(call[0], "__len__"))
    return call.interpreter.call(call.interpreter.attribute(call[0], "__len__"), {});
  if (!call[0].asRecord())
    call.reject(0, "a tuple");
  return call.interpreter.iterate(call[0]).size();
}

static Value toTuple(Call &call) { return makeTuple(call.interpreter.iterate(call[0])); }

static Value toDict(Call &call) {
  Values pairs = itemsOf(call[0], Record::Kind::Dict) ? Values(pairsOf(call[0]))
                                                      : call.interpreter.iterate(call[0]);
  for (const Value &pair : pairsOf(call[1])) {
    if (itemsOf(pair)->back().is<Unknown>())
      call.reject(1, "known", itemsOf(pair)->back());
    pairs.push_back(pair);
  }
  return makeDict(pairs);
}

static Value zip(Call &call) {
  SmallVector<Values> columns;
  for (const Value &iterable : *itemsOf(call[0]))
    columns.push_back(call.interpreter.iterate(iterable));
  Values rows;
  auto hasRow = [&](const Values &column) { return rows.size() < column.size(); };
  while (!columns.empty() && llvm::all_of(columns, hasRow)) {
    Values row;
    for (const Values &column : columns)
      row.push_back(column[rows.size()]);
    rows.push_back(makeTuple(row));
  }
  return makeTuple(rows);
}

static Value enumerate(Call &call) {
  Values pairs;
  for (const Value &element : call.interpreter.iterate(call[0]))
    pairs.push_back(makeTuple({Integer(call.integer(1)) + pairs.size(), element}));
  return makeTuple(pairs);
}

static Value sum(Call &call) {
  Value total = call[1];
  for (const Value &element : call.interpreter.iterate(call[0]))
    total = call.interpreter.binary(Operator::Add, total, element);
  return total;
}

static Value dictValues(Call &call) {
  Values values;
  for (const Value &pair : pairsOf(call[0]))
    values.push_back(itemsOf(pair)->back());
  return makeTuple(values);
}

static Value dictGet(Call &call) {
  const Value *found = findInDict(call[0], call[1]);
  if (found && found->is<Unknown>())
    call.reject(0, "known", *found);
  return found ? *found : call[2];
}

static Value bitLength(Call &call) {
  int bits = 0;
  for (Integer rest = call[0].asInteger().value_or(0); rest != 0; rest /= 2)
    ++bits;
  return bits;
}

/// Values here lack most of the attributes that they have in Python, so it answers only the usual
/// questions: whether the language has a function, what a type has, and whether a value is a
/// tensor.
static Value hasAttribute(Call &call) {
  const Value &object = call[0];
  StringRef name = call.string(1);
  if (std::optional<LanguageModule> module = moduleOf(object))
    return findMember(*module, name).has_value();
  if (isType(object))
    return findTypeAttribute(object, name, /*ofAnyClass=*/false).has_value();
  if (Interpreter::hasClassAttribute(object, name) ||
      (object.member && (name == "name" || name == "value")))
    return true;
  if (itemsOf(object, Record::Kind::Descriptor) || classOf(object) || object.is<ClassRef>())
    return findMethod(object, name).has_value();
  bool isConstant = object.isNumber() || object.is<None>() || object.is<String>();
  if ((isConstant || object.is<Tensor>()) && findMember({"tensor"}, name))
    return !isConstant;
  failWithoutHost("hasattr can't tell whether " + object.describe() + " has '" + name + "'");
}

static Value getAttribute(Call &call) {
  // A fingerprint covers only the members that a kernel's text names.
  if (const auto *names = call[0].getIf<const Scope *>(); names && (*names)->isFile())
    failWithoutHost("getattr isn't supported on an imported file; name the member");
  const std::vector<Value> &fallback = *itemsOf(call[2]);
  if (fallback.size() > 1)
    call.reject(2, "one value");
  if (!fallback.empty() && !isTrue(hasAttribute(call)))
    return fallback.front();
  return call.interpreter.attribute(call[0], call.string(1));
}

template <std::string (StringRef::*convert)() const>
static Value changeCase(Call &call) {
  if (!llvm::isASCII(call.string(0)))
    failWithoutHost(call.builtin.name + " is supported only on ASCII text");
  return (call.string(0).*convert)();
}

template <bool (StringRef::*has)(StringRef) const>
static Value hasAffix(Call &call) {
  return llvm::any_of(call.items(1), [&](const Value &affix) {
    if (!affix.asString())
      call.reject(1, "a string or a tuple of strings", affix);
    return (call.string(0).*has)(*affix.asString());
  });
}

void addPythonBuiltins(Table &table) {
  table.add("range(start, stop=None, step=None)", range<Record::Kind::Range>);
  table.add("tl.range(arg1, arg2=None, step=None, num_stages=None, loop_unroll_factor=None, "
            "disallow_acc_multi_buffer=False, flatten=False, warp_specialize=False, "
            "disable_licm=False)",
            range<Record::Kind::Range>,
            "A run-time loop, like Python's `range`. The hints are ignored.");
  table.add("tl.static_range(arg1, arg2=None, step=None)", range<Record::Kind::StaticRange>,
            "A loop that is unrolled, so that its variable is a constexpr.");
  table.add(
      "tl.condition(arg1, disable_licm=False)", [](Call &call) { return call[0]; },
      "The condition of a `while` loop. The option is ignored.");

  table.add("abs(x)", magnitude);
  table.add("all(iterable)",
            [](Call &c) -> Value { return llvm::all_of(c.interpreter.iterate(c[0]), isTrue); });
  table.add("any(iterable)",
            [](Call &c) -> Value { return llvm::any_of(c.interpreter.iterate(c[0]), isTrue); });
  table.add("bool(x=False)", [](Call &call) -> Value { return call.flag(0); });
  table.add("dict(pairs=(), **kwargs)", toDict);
  table.add("enumerate(iterable, start=0)", enumerate);
  table.add("float(x=0.0)", toFloat);
  table.add("getattr(object, name, *default)", getAttribute);
  table.add("hasattr(object, name)", hasAttribute);
  table.add("int(x=0)", toInteger);
  table.add("isinstance(object, type)", [](Call &c) -> Value { return isInstance(c[0], c[1]); });
  table.add("len(object)", length);
  table.add("list(iterable=())", toTuple);
  table.add("max(*values, propagate_nan=None)", extreme<Operator::Gt>);
  table.add("min(*values, propagate_nan=None)", extreme<Operator::Lt>);
  table.add("pow(base, exp)",
            [](Call &c) { return c.interpreter.binary(Operator::Pow, c[0], c[1]); });
  table.add("repr(object)", [](Call &call) -> Value { return call[0].repr(); });
  table.add("round(number)", roundToEven);
  table.add("slice(start, stop, step=None)",
            [](Call &c) { return makeRecord(Record::Kind::Slice, c.arguments); });
  table.add("str(object='')", [](Call &call) -> Value { return call[0].str(); });
  table.add("sum(iterable, start=0)", sum);
  table.add("tuple(iterable=())", toTuple);
  table.add("zip(*iterables, strict=False)", zip);
  table.define("tl.slice", table.members["slice"]);
  table.define("tl.tuple", table.members["tuple"]);
  for (StringRef row :
       {"eval(*a, **k)", "filter(*a, **k)", "globals(*a, **k)", "map(*a, **k)", "open(*a, **k)",
        "reversed(*a, **k)", "set(*a, **k)", "sorted(*a, **k)", "type(*a, **k)"})
    table.add(row, refuse);

  table.add("dict.get(self, key, default=None)", dictGet);
  table.add("dict.items(self)", [](Call &call) { return makeTuple(pairsOf(call[0])); });
  table.add("dict.keys(self)", toTuple);
  table.add("dict.values(self)", dictValues);
  table.add("int.bit_length(self)", bitLength);
  table.add("str.endswith(self, suffix)", hasAffix<&StringRef::ends_with>);
  table.add("str.lower(self)", changeCase<&StringRef::lower>);
  table.add("str.startswith(self, prefix)", hasAffix<&StringRef::starts_with>);
  table.add("str.upper(self)", changeCase<&StringRef::upper>);
}

} // namespace nereid::frontend
