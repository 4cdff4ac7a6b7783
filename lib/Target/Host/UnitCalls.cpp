// Copies, mbarriers and matrix instructions, as calls of the CPU's `HostUnits`.

#include "HostLowering.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace nereid::ir;

namespace nereid::target {

Value HostLowering::callUnits(HostCall which, ValueRange arguments) {
  Words all{self, i32(int(which))};
  for (Value argument : arguments)
    all.push_back(resize(argument, 64));
  all.resize(6, zero(getI64Type()));
  return call(kHostUnits, getI64Type(), all);
}

void HostLowering::callUnitsIf(Value condition, HostCall which, ValueRange arguments) {
  InsertionGuard guard(*this);
  if (!matchPattern(condition, m_One()))
    setInsertionPointToStart(scf::IfOp::create(*this, condition).thenBlock());
  callUnits(which, arguments);
}

void HostLowering::announce(Space space, const Piece &piece, Value address) {
  if (copies && space == Space::Shared)
    callUnits(HostCall::Touch,
              {address, i32(int64_t(piece.words.size()) * elementBytes(piece.words[0].getType()))});
}

Value HostLowering::runInWarp(HostCall which, ValueRange arguments, ValueRange inputs, size_t kept,
                              VectorType type) {
  auto bytesOf = [](Type vector) { return elementCount(vector) * elementBytes(vector); };
  int64_t results = 0, end = 0;
  for (Value input : inputs.take_front(kept))
    results += bytesOf(input.getType());
  Value mailbox = callUnits(HostCall::Mailbox, i32(results + bytesOf(type)));
  for (Value input : inputs)
    for (Value word : elementsOf(regroup(input, getI32Type())))
      write(add(mailbox, std::exchange(end, end + 4)), word);
  callUnits(which, arguments);
  wait(HostWait::Warp);
  Type element = type.getElementType();
  return assemble(llvm::map_to_vector(llvm::seq(type.getNumElements()), [&](int64_t index) {
    return read(element, add(mailbox, results + index * elementBytes(element)));
  }));
}

Value HostLowering::multiply(ThreadMmaOp op) {
  Type type = op.getElementType();
  HostElement element = type.isF16()    ? HostElement::F16
                        : type.isBF16() ? HostElement::BF16
                        : type.isF32()  ? HostElement::TF32
                        : type.isF64()  ? HostElement::F64
                                        : HostElement::I8;
  return runInWarp(HostCall::Multiply, {i32(int(element)), i32(op.getRows()), i32(op.getColumns())},
                   op->getOperands(), 2, op.getType());
}

bool HostLowering::lowerAsynchronous(Operation *op) {
  using enum HostCall;
  bool isKnown = true;
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](ThreadCopyOp copy) {
        for (int64_t i = 0; i < lengthOf(copy.getSizes()); ++i)
          callUnitsIf(copy.getCondition(), Copy,
                      {extract(copy.getTargets(), i), extract(copy.getSources(), i),
                       i32(copy.getBytes()), extract(copy.getSizes(), i)});
      })
      .Case([&](ThreadCommitOp) { callUnits(Commit); })
      .Case([&](ThreadAwaitOp await) { callUnits(Await, i32(await.getLatest())); })
      .Case([&](ThreadMbarrierInitOp init) {
        callUnitsIf(init.getCondition(), MbarrierInit,
                    {init.getMbarrier(), i32(init.getArrivals())});
      })
      .Case([&](ThreadMbarrierArriveOp arrive) {
        callUnitsIf(arrive.getCondition(), MbarrierArrive,
                    {arrive.getMbarrier(), i32(arrive.getBytes())});
      })
      .Case([&](ThreadSendOp send) {
        callUnitsIf(send.getCondition(), Send,
                    {send.getAddress(), send.getWord(), send.getMbarrier()});
      })
      .Case([&](ThreadClusterArriveOp) { callUnits(ClusterArrive); })
      .Case<ThreadMbarrierWaitOp, ThreadClusterWaitOp>([&](Operation *) {
        callUnits(isa<ThreadClusterWaitOp>(op) ? ClusterWait : MbarrierWait, op->getOperands());
        wait(HostWait::Phase);
      })
      .Default([&](Operation *) { isKnown = false; });
  return isKnown;
}

} // namespace nereid::target
