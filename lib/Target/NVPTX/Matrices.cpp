// `ldmatrix` and `mma.sync`.

#include "NVPTXLowering.h"

using namespace mlir;
using namespace nereid::ir;

namespace nereid::target {

/// These instructions take even one register as a list.
static std::string asList(const std::string &operands) {
  return operands.starts_with('{') ? operands : "{" + operands + "}";
}

Value NVPTXLowering::loadMatrices(ThreadLoadMatricesOp op) {
  Words words;
  for (Value address : elementsOf(op.getAddresses())) {
    Assembly ptx(*this);
    std::string results = asList(ptx.out(getI32Type(), op.getCount()));
    words.append(ptx.emit("ldmatrix.sync.aligned.m8n8.x" + Twine(op.getCount()) +
                          (op.getTransposed() ? ".trans" : "") + ".shared.b16 " + results + ", " +
                          addressIn(ptx, Space::Shared, address) + ";"));
  }
  return assemble(words);
}

static StringRef mmaFor(Type element) {
  if (element.isF64())
    return "m8n8k4.row.col.f64.f64.f64.f64";
  if (element.isF32())
    return "m16n8k8.row.col.f32.tf32.tf32.f32";
  if (element.isInteger())
    return "m16n8k32.row.col.s32.s8.s8.s32";
  return element.isF16() ? "m16n8k16.row.col.f32.f16.f16.f32"
                         : "m16n8k16.row.col.f32.bf16.bf16.f32";
}

Value NVPTXLowering::multiply(ThreadMmaOp op) {
  Type element = op.getElementType(), word = element.isF64() ? element : getI32Type();
  Words left = elementsOf(regroup(op.getLeft(), word));
  Words right = elementsOf(regroup(op.getRight(), word));
  Words sums = elementsOf(op.getAddend()), results;
  auto fragment = [](ArrayRef<Value> all, int64_t number, int64_t count) {
    return all.slice(number * (all.size() / count), all.size() / count);
  };
  int64_t rows = op.getRows(), columns = op.getColumns();
  for (int64_t pair = 0; pair < rows * columns; ++pair) {
    ArrayRef<Value> addend = fragment(sums, pair, rows * columns);
    Assembly ptx(*this);
    std::string sum = ptx.out(addend.front().getType(), addend.size());
    std::string a = asList(ptx.in(fragment(left, pair / columns, rows)));
    std::string b = asList(ptx.in(fragment(right, pair % columns, columns)));
    ptx.preset(addend);
    results.append(ptx.emit("mma.sync.aligned." + mmaFor(element) + " " + sum + ", " + a + ", " +
                            b + ", " + sum + ";"));
  }
  return assemble(results);
}

} // namespace nereid::target
