// Quantized weights. The GPU converts an integer at an eighth of the rate at which it adds, which
// is slower than its memory brings them. But the f16 with the bits 0x64 and a byte b is 1024 + b,
// so two bytes take one permutation and one subtraction.

#include "NVPTXLowering.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace nereid::ir;

namespace nereid::target {
namespace {

constexpr int32_t kEachByte = 0x01010101;

/// Finds the elements of vectors of bytes in words, so that masks and shifts take four at once.
class ByteFinder {
public:
  explicit ByteFinder(ThreadBuilder &b) : b(b) {}

  /// A word, and the place in it.
  std::pair<Value, int> find(Value bytes, int64_t index) {
    if (auto shuffle = bytes.getDefiningOp<vector::ShuffleOp>()) {
      int64_t from = shuffle.getMask()[index], first = lengthOf(shuffle.getV1());
      if (first % 4 == 0 && lengthOf(shuffle.getV2()) % 4 == 0)
        return from < first ? find(shuffle.getV1(), from) : find(shuffle.getV2(), from - first);
    }
    Operation *op = bytes.getDefiningOp();
    APInt known;
    if (!isa_and_present<arith::AndIOp, arith::ShRUIOp>(op) ||
        !matchPattern(op->getOperand(1), m_ConstantInt(&known)) ||
        (isa<arith::ShRUIOp>(op) && known.uge(8))) {
      Value &words = made[{bytes, Value()}];
      words = words ? words : b.regroup(bytes, b.getI32Type());
      Value &word = taken[{words, index / 4}];
      return {word = word ? word : b.extract(words, index / 4), index % 4};
    }
    auto [source, place] = find(op->getOperand(0), index);
    int shift = isa<arith::ShRUIOp>(op) ? int(known.getZExtValue()) : 0;
    uint32_t kept = isa<arith::ShRUIOp>(op) ? 0xff >> shift : known.getZExtValue();
    Value &word = made[{bytes, source}];
    return {word = word ? word : b.bitAnd(b.shift(source, -shift), int32_t(kept * kEachByte)),
            place};
  }

private:
  ThreadBuilder &b;
  DenseMap<std::pair<Value, Value>, Value>
      made; ///< For some bytes, and the word that they are from.
  DenseMap<std::pair<Value, int64_t>, Value> taken;
};

} // namespace

Value NVPTXLowering::bytesToHalves(Value bytes, bool isSigned) {
  constexpr int32_t kLowBytes = 0x00ff00ff, kOffset = 0x64006400, kSigns = 0x00800080;
  auto permute = [&](Value first, Value second, int order) {
    return intrinsic("llvm.nvvm.prmt", getI32Type(), {first, second, i32(order)});
  };
  ByteFinder finder(*this);
  Words pairs;
  for (int64_t index = 0; index < lengthOf(bytes); index += 2) {
    auto [first, low] = finder.find(bytes, index);
    auto [second, high] = finder.find(bytes, index + 1);
    Value pair = permute(first, first == second ? i32(kOffset) : second,
                         (first == second ? 0x5050 : 0x400) | low | high << 8);
    if (first != second) {
      // ptxas would make two instructions of `& kLowBytes | kOffset`.
      Assembly ptx(*this);
      std::string result = ptx.out(getI32Type());
      pair = ptx.emit("lop3.b32 " + result + ", " + ptx.in(pair) + ", " + Twine(kLowBytes) + ", " +
                          Twine(kOffset) + ", 0xea;",
                      /*hasSideEffects=*/false)[0];
    }
    // Flipping its sign bit adds 128 to a signed byte.
    int32_t signs = isSigned ? kSigns : 0;
    Assembly ptx(*this);
    std::string result = ptx.out(getI32Type()), raised = ptx.in(bitXor(pair, signs));
    pairs.push_back(ptx.emit("sub.rn.f16x2 " + result + ", " + raised + ", " +
                                 ptx.in(i32(kOffset | signs)) + ";",
                             /*hasSideEffects=*/false)[0]);
  }
  return regroup(assemble(pairs), getF16Type());
}

} // namespace nereid::target
