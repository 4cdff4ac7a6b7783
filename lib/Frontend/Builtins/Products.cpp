// Matrix products. The prelude builds `dot_scaled` on this.

#include "Builtins/Builtin.h"
#include "Emit/BlockBuilder.h"
#include "nereid/Dialect/BlockOps.h"

namespace nereid::frontend {

static ir::Precision precisionOf(Call &call) {
  if (!call[3].is<None>() && !call[4].is<None>())
    fail("tl.dot takes 'input_precision' or 'allow_tf32', not both");
  if (!call[4].is<None>() && !call.flag(4))
    return ir::Precision::IEEE;
  bool isGiven = !call[3].is<None>();
  StringRef name = isGiven ? call.string(3) : StringRef(call.builder().f32Precision);
  if (std::optional<ir::Precision> precision = ir::symbolizePrecision(name.lower()))
    return *precision;
  constexpr const char *kNames = "'tf32', 'tf32x3', 'bf16x3', 'bf16x6' or 'ieee'";
  if (isGiven)
    call.reject(3, kNames);
  fail("TRITON_F32_DEFAULT must be " + Twine(kNames) + ", not '" + name + "'");
}

static Shape shapeOfProduct(ArrayRef<int64_t> a, ArrayRef<int64_t> b) {
  if (a.size() < 2 || a.size() != b.size() || a.drop_back(2) != b.drop_back(2) ||
      a.back() != b[b.size() - 2])
    fail("tl.dot multiplies [..., M, K] by [..., K, N], not " + formatShape(a) + " by " +
         formatShape(b));
  Shape shape(a);
  shape.back() = b.back();
  BlockBuilder::checkShape(shape);
  return shape;
}

/// Only the narrow floats leave a choice. As in Triton, the others pass over `out_dtype`.
static Type typeOfProduct(Call &call, Type a, Type b) {
  if (a != b && !(a.isFloat8() && b.isFloat8()))
    fail("tl.dot needs operands of one type, not " + a.str() + " and " + b.str());
  if (a == DType::I8)
    return DType::I32;
  if (!a.isFloat())
    fail("tl.dot multiplies floats or i8, not " + a.str());
  Type wanted = call.type(6);
  bool hasChoice = a == DType::F16 || a.isFloat8();
  if (wanted == DType::BF16 || (hasChoice && wanted != DType::F16 && wanted != DType::F32))
    call.reject(6, "tl.float32 or tl.float16");
  return hasChoice ? wanted : a == DType::F64 ? a : DType::F32;
}

static Value dot(Call &call) {
  BlockBuilder &builder = call.builder();
  Tensor left = call.block(0), right = call.block(1);
  Shape shape = shapeOfProduct(left.shape(), right.shape());
  if (call[6].is<None>())
    call.arguments[6] = Type(DType::F32);
  Type type = typeOfProduct(call, left.type, right.type);
  ir::Precision precision = precisionOf(call);

  const auto *given = call[2].getIf<Tensor>();
  if (!call[2].is<None>() && (!given || given->type != type || given->shape() != ArrayRef(shape)))
    call.reject(2, "a block " + type.str() + formatShape(shape) + ", like the result");
  mlir::IntegerAttr imprecise;
  if (!call[5].is<None>())
    imprecise = builder.ir.getI32IntegerAttr(int32_t(call.integer(5, 0, INT32_MAX)));

  // A sum in f16 is rounded once, at the end.
  Type sum = type == DType::F16 ? DType::F32 : type;
  Tensor addend = builder.convert(given ? call[2] : Value(0), sum, shape);
  auto product =
      builder.create<ir::DotOp>(left.handle, right.handle, addend.handle,
                                left.type == DType::F32 ? precision : ir::Precision::IEEE,
                                left.type.isFloat8() ? imprecise : nullptr);
  return builder.convert(Tensor{product, sum}, type);
}

void addProductBuiltins(Table &table) {
  table.add("tl.dot(input, other, acc=None, input_precision=None, allow_tf32=None, "
            "max_num_imprecise_acc=None, out_dtype=None)",
            dot, "The matrix product of `[..., M, K]` and `[..., K, N]`, plus `acc`.");
}

} // namespace nereid::frontend
