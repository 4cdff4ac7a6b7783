// Types as values, named and compared as Triton's are. A `Type` is one that a tensor's elements can
// have, and the others are records:
//
//     tl.float32, tl.pointer_type(tl.int8)    Type
//     tl.block_type(tl.float32, [8])          BlockType
//     tl.pointer_type(tl.pi32_t)              PointerType
//     tl.float8e4b8                           UnusableType

#ifndef NEREID_FRONTEND_INTERPRETER_TYPES_H
#define NEREID_FRONTEND_INTERPRETER_TYPES_H

#include "Interpreter/Value.h"

namespace nereid::frontend {

bool isType(const Value &value);
bool isPointerType(const Value &value);
bool isBlockType(const Value &value);
/// Whether it is a type of neither pointers nor blocks.
bool isScalarType(const Value &value);
/// All those types.
Values scalarTypes();

struct PointerParts {
  Value element;
  int addressSpace = 1;
  bool isConst = false;
};

Value makePointerType(const PointerParts &parts);
/// Nothing unless it is a pointer type.
std::optional<PointerParts> pointerPartsOf(const Value &type);

/// A block type's element type, or else `type` itself.
Value scalarOf(const Value &type);
/// What a tensor's elements become when it is cast to `type`. Fails if no tensor can have them.
Type elementsOfType(const Value &type);

/// "fp32", "pointer<bf16>", "<['8'], int32>"
std::string tritonNameOf(const Value &type);
/// As `triton.language` spells it: "float32".
std::string sourceNameOf(const Value &type);

} // namespace nereid::frontend

#endif // NEREID_FRONTEND_INTERPRETER_TYPES_H
