// `ldmatrix`, `stmatrix`, `mma.sync` and `wgmma`.

#include "NVPTXLowering.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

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

void NVPTXLowering::storeMatrices(ThreadStoreMatricesOp op) {
  Words words = elementsOf(op.getWords());
  for (auto [number, address] : llvm::enumerate(elementsOf(op.getAddresses()))) {
    Assembly ptx(*this);
    std::string to = addressIn(ptx, Space::Shared, address);
    ptx.emit("stmatrix.sync.aligned.m8n8.x" + Twine(op.getCount()) +
             (op.getTransposed() ? ".trans" : "") + ".shared.b16 " + to + ", " +
             asList(ptx.in(ArrayRef(words).slice(number * op.getCount(), op.getCount()))) + ";");
  }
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

static std::string operandTypeOf(Type element) {
  return llvm::TypeSwitch<Type, const char *>(element)
      .Case([](Float16Type) { return ".f16"; })
      .Case([](BFloat16Type) { return ".bf16"; })
      .Case([](Float32Type) { return ".tf32"; })
      .Case([](Float8E4M3FNType) { return ".e4m3"; })
      .Case([](Float8E5M2Type) { return ".e5m2"; })
      .Default(".s8");
}

// The whole group is one statement. LLVM could otherwise move arithmetic on its registers past the
// fence, and ptxas would then wait for each instruction.
Value NVPTXLowering::multiply(ThreadMultiplyOp op) {
  Type sum = op.getType().getElementType();
  int size = elementBytes(op.getLeftType());
  std::string name = "wgmma.mma_async.sync.aligned.m64n" + std::to_string(op.getColumns()) + "k" +
                     std::to_string(32 / size) + (sum.isInteger() ? ".s32" : ".f32") +
                     operandTypeOf(op.getLeftType()) + operandTypeOf(op.getRightType());
  std::string options = sum.isInteger() ? "" : ", 1, 1";
  if (size == 2 && !op.hasLeftInRegisters())
    options += op.getLeftTransposed() ? ", 1" : ", 0";
  if (size == 2)
    options += op.getRightTransposed() ? ", 1" : ", 0";

  Assembly ptx(*this);
  SmallVector<std::string> parts, fragments;
  for (int64_t part = 0; part < op.getParts(); ++part)
    parts.push_back(ptx.out(sum, op.getColumns() / 2));
  // In a cluster, the top bits of an address number its thread block.
  auto startOf = [&](Value tile) {
    return ptx.in(shift(bitAnd(resize(tile, 32), mapping.isCluster() ? (1 << 18) - 1 : -1), -4));
  };
  std::string left = op.hasLeftInRegisters() ? "" : startOf(op.getLeft());
  for (int64_t word = 0; left.empty() && word < lengthOf(op.getLeft()); word += 4)
    fragments.push_back(ptx.in(elementsOf(slice(op.getLeft(), word, 4))));
  std::string right = startOf(op.getRight());
  if (op.getAddend())
    ptx.preset(elementsOf(op.getAddend()));

  std::string text = "{ .reg .b32 low; .reg .b64 left, right;\n\twgmma.fence.sync.aligned;";
  auto describe = [&](StringRef descriptor, StringRef start, uint64_t bits) {
    text += llvm::formatv("\n\tadd.u32 low, {0}, {1:x}; mov.b64 {2}, {{low, {3:x}};", start,
                          uint32_t(bits), descriptor, bits >> 32);
    return descriptor.str();
  };
  for (auto [number, x, y] : llvm::enumerate(op.getLefts(), op.getRights())) {
    std::string a = left.empty() ? fragments[x] : describe("left", left, x);
    std::string b = describe("right", right, y);
    text += llvm::formatv("\n\t{0} {1}, {2}, {3}, {4}{5};", name, parts[number % parts.size()], a,
                          b, int(op.getAddend() || number >= parts.size()), options);
  }
  return assemble(ptx.emit(text + "\n\twgmma.commit_group.sync.aligned; }"));
}

// The sums pass through the statement, so that nothing reads them before it.
void NVPTXLowering::finish(ThreadFinishOp op) {
  Assembly ptx(*this);
  Words sums;
  for (Value sum : op.getSums()) {
    ptx.out(getElementTypeOrSelf(sum), lengthOf(sum));
    sums.append(elementsOf(sum));
  }
  ptx.preset(sums);
  Words finished = ptx.emit("wgmma.wait_group.sync.aligned " + Twine(op.getLatest()) + ";");
  for (ArrayRef<Value> rest = finished; Value result : op.getResults()) {
    result.replaceAllUsesWith(assemble(rest.take_front(lengthOf(result))));
    rest = rest.drop_front(lengthOf(result));
  }
}

} // namespace nereid::target
