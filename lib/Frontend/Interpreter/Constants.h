// Python's operations on values that are known at compile time.

#ifndef NEREID_FRONTEND_INTERPRETER_CONSTANTS_H
#define NEREID_FRONTEND_INTERPRETER_CONSTANTS_H

#include "Interpreter/Value.h"

namespace nereid::frontend {

Value foldBinary(Operator op, const Value &left, const Value &right);
Value foldUnary(Operator op, const Value &operand);
Value foldSubscript(const Value &object, const Value &index);
bool isTrue(const Value &value);

/// The elements of a tuple or a range, or the keys of a dict.
Values elementsOf(const Value &iterable);
/// The number of elements of a range with these bounds.
Integer rangeLength(ArrayRef<Value> bounds);

} // namespace nereid::frontend

#endif // NEREID_FRONTEND_INTERPRETER_CONSTANTS_H
