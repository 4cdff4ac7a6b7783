#include "Interpreter/Class.h"

namespace nereid::frontend {

std::optional<size_t> Class::placeOf(StringRef field) const {
  auto found = std::ranges::find(fields, field, &Field::name);
  return found == fields.end() ? std::nullopt : std::optional<size_t>(found - fields.begin());
}

const Class::Attribute *Class::find(StringRef attribute) const {
  auto found = attributes.find(std::string_view(attribute));
  return found == attributes.end() ? nullptr : &found->second;
}

bool Class::materializes(size_t field) const {
  const std::string &annotation = fields[field].annotation;
  return kind == Kind::NamedTuple ? annotation != "constexpr" : annotation == "tensor";
}

const Class *classOf(const Value &value) {
  const Record *record = value.asRecord();
  return record ? record->type.get() : nullptr;
}

Value makeInstance(const ClassRef &type, ArrayRef<Value> fields) {
  bool isTuple = type->kind == Class::Kind::NamedTuple;
  return makeRecord(isTuple ? Record::Kind::Tuple : Record::Kind::Object, fields, type);
}

bool isSameClass(const Class *a, const Class *b) {
  return a == b || (a && b && a->lineage.front() == b->lineage.front());
}

} // namespace nereid::frontend
