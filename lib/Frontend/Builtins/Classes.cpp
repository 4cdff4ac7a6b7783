// Named tuples, and the names by which a file's `class` statements say what they define.

#include "Builtins/Builtin.h"
#include "Interpreter/Class.h"

#include "llvm/ADT/StringExtras.h"

namespace nereid::frontend {

/// The fields are names, one string of names, or pairs of a name and a type.
static Value makeNamedTuple(Call &call, const Value &defaults) {
  auto type = std::make_shared<Class>(Class::Kind::NamedTuple);
  Values given;
  if (const std::string *text = call[1].asString()) {
    SmallVector<StringRef> names;
    llvm::SplitString(*text, names, ", \t\n");
    for (StringRef name : names)
      given.push_back(name.str());
  } else {
    given = call.interpreter.iterate(call[1]);
  }
  std::string identity = call.string(0).str() + "#";
  for (const Value &field : given) {
    ArrayRef<Value> parts = itemsOf(field) ? ArrayRef(*itemsOf(field)) : field;
    if (parts.empty() || !parts.front().asString() || type->placeOf(parts.front().str()))
      call.reject(1, "distinct names", field);
    call.interpreter.steps += type->fields.size() / 8;
    bool isConstexpr = isBuiltin(parts.back(), "tl.constexpr");
    type->fields.push_back(
        {call.interpreter.charge(parts.front()).str(), isConstexpr ? "constexpr" : ""});
    identity += parts.front().str() + " ";
  }
  type->lineage.push_back(identity);
  Values values = defaults.is<None>() ? Values() : call.interpreter.iterate(defaults);
  if (values.size() > type->fields.size())
    fail("there are more defaults than fields");
  for (auto [field, value] : llvm::zip(llvm::reverse(type->fields), llvm::reverse(values)))
    field.defaultValue = value;
  return ClassRef(type);
}

static Value replaceFields(Call &call) {
  Values items(ArrayRef(*itemsOf(call[0])));
  const Record &old = *call[0].asRecord();
  for (const Value &pair : pairsOf(call[1])) {
    std::string name = itemsOf(pair)->front().str();
    std::optional<size_t> place = old.type->placeOf(name);
    if (!place)
      fail(old.type->name() + " has no field '" + name + "'");
    items[*place] = itemsOf(pair)->back();
  }
  return makeInstance(old.type, items);
}

static Value fieldNames(Call &call) {
  Values names;
  for (const Class::Field &field : classOf(call[0])->fields)
    names.push_back(field.name);
  return makeTuple(names);
}

static Value fieldsAsDict(Call &call) {
  Values pairs;
  for (auto [field, item] : llvm::zip(classOf(call[0])->fields, *itemsOf(call[0])))
    pairs.push_back(makeTuple({field.name, item}));
  return makeDict(pairs);
}

void addClassBuiltins(Table &table) {
  table.add("collections.namedtuple(typename, field_names, *, defaults=None, module=None)",
            [](Call &call) { return makeNamedTuple(call, call[2]); });
  table.add("typing.NamedTuple(typename, fields)",
            [](Call &call) { return makeNamedTuple(call, None()); });
  table.add("namedtuple._asdict(self)", fieldsAsDict);
  table.add("namedtuple._fields", fieldNames);
  table.add("namedtuple._replace(_self, **fields)", replaceFields);

  // As a decorator it evaluates to whether the class is frozen.
  table.add("dataclasses.dataclass(*, frozen=False, kw_only=False, repr=True, slots=False, "
            "unsafe_hash=False)",
            [](Call &call) -> Value { return call.flag(0); });
  for (StringRef row : {"tl._aggregate(*a, **k)", "enum.Enum(*a, **k)", "enum.IntEnum(*a, **k)",
                        "enum.auto(*a, **k)"})
    table.add(row, refuse);
}

} // namespace nereid::frontend
