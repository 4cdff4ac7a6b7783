// Copies, mbarriers and matrix instructions, as calls of the CPU's `HostUnits`.

#include "HostLowering.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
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

void HostLowering::announce(Space space, const Piece &piece, Value address, bool writes) {
  if (copies && space == Space::Shared)
    callUnits(HostCall::Touch,
              {address, i32(int64_t(piece.words.size()) * elementBytes(piece.words[0].getType())),
               i32(writes)});
}

static int64_t bytesOf(TypeRange vectors) {
  int64_t bytes = 0;
  for (Type vector : vectors)
    bytes += elementCount(vector) * elementBytes(vector);
  return bytes;
}

Value HostLowering::post(ValueRange inputs, int64_t bytes) {
  Value mailbox = callUnits(HostCall::Mailbox, i32(std::max(bytes, bytesOf(inputs.getTypes()))));
  int64_t end = 0;
  for (Value input : inputs)
    for (Value word : elementsOf(regroup(input, getI32Type())))
      write(add(mailbox, std::exchange(end, end + 4)), word);
  return mailbox;
}

Value HostLowering::collect(VectorType type, Value address) {
  Type element = type.getElementType();
  return assemble(llvm::map_to_vector(llvm::seq(type.getNumElements()), [&](int64_t index) {
    return read(element, add(address, index * elementBytes(element)));
  }));
}

Value HostLowering::runInWarp(HostCall which, ValueRange arguments, ValueRange inputs, size_t kept,
                              VectorType type) {
  int64_t results = bytesOf(inputs.take_front(kept).getTypes());
  Value mailbox = post(inputs, type ? results + bytesOf(type) : 0);
  callUnits(which, arguments);
  wait(HostWait::Warp);
  return type ? collect(type, add(mailbox, results)) : Value();
}

static HostElement hostElementOf(Type type) {
  return llvm::TypeSwitch<Type, HostElement>(type)
      .Case([](Float16Type) { return HostElement::F16; })
      .Case([](BFloat16Type) { return HostElement::BF16; })
      .Case([](Float32Type) { return HostElement::TF32; })
      .Case([](Float64Type) { return HostElement::F64; })
      .Case([](Float8E4M3FNType) { return HostElement::E4M3; })
      .Case([](Float8E5M2Type) { return HostElement::E5M2; })
      .Default(HostElement::I8);
}

Value HostLowering::multiply(ThreadMmaOp op) {
  return runInWarp(
      HostCall::Multiply,
      {i32(int(hostElementOf(op.getElementType()))), i32(op.getRows()), i32(op.getColumns())},
      op->getOperands(), 2, op.getType());
}

Value HostLowering::multiply(ThreadMultiplyOp op) {
  Words inputs;
  if (op.hasLeftInRegisters())
    inputs.push_back(op.getLeft());
  HostProduct product{hostElementOf(op.getLeftType()),
                      hostElementOf(op.getRightType()),
                      op.getLeftTransposed(),
                      op.getRightTransposed(),
                      uint32_t(bytesOf(ValueRange(inputs).getTypes())),
                      op.getColumns(),
                      uint32_t(lengthOf(op)),
                      uint32_t(op.getLefts().size())};
  std::string table(reinterpret_cast<const char *>(&product), sizeof(product));
  for (auto [left, right] : llvm::zip(op.getLefts(), op.getRights())) {
    HostProduct::Instruction instruction{uint64_t(left), uint64_t(right)};
    table.append(reinterpret_cast<const char *>(&instruction), sizeof(instruction));
  }
  inputs.push_back(op.getAddend() ? op.getAddend() : zero(op.getType()));
  return runInWarp(HostCall::StartProduct,
                   {LLVM::PtrToIntOp::create(*this, getI64Type(), string(table)),
                    op.hasLeftInRegisters() ? i32(0) : op.getLeft(), op.getRight()},
                   inputs, inputs.size() - 1, op.getType());
}

void HostLowering::finish(ThreadFinishOp op) {
  runInWarp(HostCall::FinishProducts, i32(op.getLatest()), {}, 0, {});
  for (auto [sum, result] : llvm::zip(op.getSums(), op.getResults())) {
    Value mailbox = post(sum);
    callUnits(HostCall::Redeem, i32(lengthOf(sum)));
    result.replaceAllUsesWith(collect(cast<VectorType>(sum.getType()), mailbox));
  }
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
      .Case([&](ThreadCopyBoxOp copy) {
        post(assemble({copy.getCorner(),
                       arith::ExtSIOp::create(*this, getI64Type(), copy.getColumn()),
                       arith::ExtSIOp::create(*this, getI64Type(), copy.getRow())}));
        callUnitsIf(copy.getCondition(), CopyBox,
                    {copy.getTarget(), copy.getMap(), copy.getMbarrier(), i32(copy.getTwice())});
      })
      .Case([&](ThreadPublishOp) { callUnits(Publish); })
      .Case([&](ThreadMeetOp meeting) {
        callUnits(Meet, {meeting.getNumber(), i32(meeting.getThreads())});
        if (!meeting.getPassing())
          wait(HostWait::Phase);
      })
      .Case([&](ThreadMbarrierEndOp end) {
        callUnitsIf(end.getCondition(), MbarrierEnd, end.getMbarrier());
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
