#include "Distributor.h"
#include "nereid/Analysis/Dependence.h"
#include "nereid/Dialect/ThreadOps.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace nereid::ir {
#define GEN_PASS_DEF_DISTRIBUTE
#include "nereid/Transforms/Passes.h.inc"

Type Distributor::threadType(Type type) const {
  Type element = getElementTypeOrSelf(type);
  if (isa<PointerType, TileType>(element))
    element = IntegerType::get(type.getContext(), 64);
  if (!isa<RankedTensorType>(type))
    return element;
  return VectorType::get(Layout::of(type, bits).registers(), element);
}

Layout Distributor::layoutOf(Value value) const {
  if (chunk && isa<RankedTensorType>(value.getType()))
    return {chunk->bits, {}};
  return Layout::of(value.getType(), bits);
}

Distributed Distributor::registersOf(ValueRange values) {
  return {llvm::map_to_vector<2>(values, [&](Value value) { return registersOf(value); }),
          layoutOf(values.front())};
}

Tile Distributor::tileOf(Value tile) {
  auto type = cast<TileType>(tile.getType());
  return {*this, lowered.lookup(tile), type.getOffsets(), type.getBlock().getElementType()};
}

void Distributor::define(Value value, Value registers) {
  lowered.map(value, isa<RankedTensorType>(value.getType()) ? registers : extract(registers, 0));
}

void Distributor::define(ValueRange values, const Values &registers) {
  for (auto [value, vector] : llvm::zip_equal(values, registers))
    define(value, vector);
}

/// Whether all programs run this op's regions equally often.
static bool isSameForAllPrograms(Operation *op) {
  auto isLaunchConstant = [](Value value) {
    return matchPattern(value, m_Constant()) ||
           (isa<BlockArgument>(value) && isa<func::FuncOp>(value.getParentBlock()->getParentOp()));
  };
  return isa<scf::ForOp>(op) && llvm::all_of(op->getOperands().take_front(3), isLaunchConstant);
}

void Distributor::lowerAlike(Operation *op) {
  Operation *copy = cloneWithoutRegions(*op, lowered);
  for (Value result : copy->getResults())
    result.setType(threadType(result.getType()));
  if (auto constant = dyn_cast<arith::ConstantOp>(copy))
    if (auto uniform = dyn_cast<SplatElementsAttr>(constant.getValue()))
      constant.setValueAttr(uniform.resizeSplat(cast<ShapedType>(constant.getType())));

  InsertionGuard guard(*this);
  llvm::SaveAndRestore divergence(mayDiverge, mayDiverge || !isSameForAllPrograms(op));
  for (auto [source, target] : llvm::zip(op->getRegions(), copy->getRegions())) {
    if (source.empty())
      continue;
    Block *block = createBlock(&target);
    for (BlockArgument argument : source.getArguments())
      lowered.map(argument, block->addArgument(threadType(argument.getType()), argument.getLoc()));
    if (&source == &op->getRegions().back() && isPollingLoop(op) && !isDivergent(op))
      poll();
    for (Operation &inner : source.front())
      lower(&inner);
  }
}

void Distributor::lower(ViewOpInterface view) {
  Value source = lowered.lookup(view.getSource()), result = view->getResult(0);
  if (!isa<RankedTensorType>(result.getType()))
    return lowered.map(result, source);
  Layout from = layoutOf(view.getSource()), to = layoutOf(result);
  BitRelation relation = view.getBitRelation();
  if (!isa<VectorType>(source.getType()) || (from == to && llvm::is_sorted(relation.bits)))
    return define(result, spread(source, to.registers()));
  BitMap fromBits = from.registerBits(), toBits = to.registerBits();
  define(result, pick(source, to.registers(), [&](int64_t reg) {
           unsigned index = scatterBits(reg, toBits);
           return gatherBits(relation.partIsResult ? scatterBits(index, relation.bits)
                                                   : gatherBits(index, relation.bits),
                             fromBits);
         }));
}

Value Distributor::advance(Value pointers, Value offsets, AddPtrOp op) {
  if (!getElementTypeOrSelf(offsets).isInteger(64))
    offsets = createOrFold<arith::ExtSIOp>(like(offsets.getType(), getI64Type()), offsets);
  return add(pointers, mul(offsets, elementBytes(pointeeLike(op.getType()))));
}

void Distributor::lower(AddPtrOp op) {
  lowered.map(op, advance(lowered.lookup(op.getPointer()), lowered.lookup(op.getOffset()), op));
}

void Distributor::lower(GatherOp op) {
  // An element's index in the source is its own, with the axis's bits replaced.
  BitMap ours = bitsOfAxis(op.getType(), op.getAxis());
  BitMap theirs = bitsOfAxis(op.getSource().getType(), op.getAxis());
  int below = 0;
  for (int64_t size : op.getType().getShape().drop_front(op.getAxis() + 1))
    below += int(llvm::Log2_64(size));
  Layout layout = layoutOf(op);
  auto others = llvm::map_to_vector(llvm::seq(layout.indexBits), [&](int bit) {
    return bit < below                     ? bit
           : llvm::is_contained(ours, bit) ? kNoBit
                                           : bit - int(ours.size()) + int(theirs.size());
  });
  Value wanted =
      add(moveBits(indices(layout), others), moveBits(registersOf(op.getIndices()), theirs));
  define(op, fetch(*this, registersOf(op.getSource()), layoutOf(op.getSource()), wanted, false));
}

UnrealizedConversionCastOp Distributor::standIn(Type type) {
  return UnrealizedConversionCastOp::create(*this, type, ValueRange());
}

void Distributor::skip(Operation *op) {
  for (Value result : op->getResults())
    lowered.map(result, standIn(threadType(result.getType())).getResult(0));
}

void Distributor::lower(Operation *op) {
  if (failed(status))
    return skip(op);
  setLoc(op->getLoc());
  llvm::TypeSwitch<Operation *>(op)
      .Case<AddPtrOp, GatherOp, LoadOp, PrefetchOp, StoreOp, AtomicOp, HistogramOp, ReduceOp,
            ScanOp, SliceOp, AssertOp, PrintOp, TileCopyOp, TileCopyBoxOp, TileDotOp, MergeOp,
            arith::CmpIOp, ViewOpInterface>([&](auto known) { lower(known); })
      .Case([&](ProgramIdOp id) { lowered.map(id, programId(id.getAxis())); })
      .Case([&](NumProgramsOp count) { lowered.map(count, programCount(count.getAxis())); })
      .Case([&](ArangeOp range) { define(range, indices(layoutOf(range))); })
      .Case([&](PointerCastOp same) { lowered.map(same, lowered.lookup(same.getSource())); })
      .Case([&](JoinOp join) {
        define(join->getResults(), joinAt(*this, {registersOf(join.getFirst())},
                                          {registersOf(join.getSecond())}, layoutOf(join), 0)
                                       .values);
      })
      .Case([&](SplitOp split) {
        auto [first, second] = splitAt(*this, registersOf(split->getOperands()), 0);
        define(split.getResults(), {first.values.front(), second.values.front()});
      })
      .Case([&](ConvertLayoutOp move) {
        Value source = move.getSource();
        define(move, convert(*this, registersOf(source), layoutOf(source), layoutOf(move)));
      })
      .Case([&](AgreeOp agree) {
        define(agree, shareFirstCopy(registersOf(agree.getSource()), layoutOf(agree)));
      })
      .Case([&](TileAllocateOp ring) {
        // The hardware's swizzle follows the address, and repeats after 1024 bytes.
        int64_t bytes = ring.getType().getBytes();
        lowered.map(ring,
                    allocate(bytes * ring.getStages(),
                             hasMatrixUnits(kernel) ? std::clamp<int64_t>(bytes, 16, 1024) : 16));
      })
      .Case([&](TileStageOp stage) {
        Value offset = mul(lowered.lookup(stage.getSlot()), stage.getType().getBytes());
        lowered.map(stage, add(lowered.lookup(stage.getRing()), resize(offset, 64)));
      })
      .Case([&](TileViewOp view) { lowered.map(view, lowered.lookup(view.getSource())); })
      .Case([&](TileWriteOp write) {
        Layout layout = layoutOf(write.getValue());
        tileOf(write.getTile())
            .write(layout.threadBits, layout.registerBits(), registersOf(write.getValue()));
      })
      .Case([&](TileReadOp read) {
        Layout layout = layoutOf(read);
        define(read, tileOf(read.getTile()).read(layout.threadBits, layout.registerBits()));
      })
      .Case([&](ThreadWarpOp own) { lowered.map(own, warp()); })
      .Case<ThreadCommitOp, ThreadAwaitOp, ThreadFinishOp, ThreadPublishOp, ThreadIdOp,
            ThreadAllocateOp, ThreadElectOp, ThreadMeetOp, ThreadMbarrierInitOp,
            ThreadMbarrierEndOp, ThreadMbarrierWaitOp, ThreadClusterArriveOp, ThreadClusterWaitOp>(
          [&](Operation *) { lowerAlike(op); })
      .Case([&](BarrierOp) { barrier(); })
      .Case<AssemblyOp, MapOp, ClockOp, MultiprocessorOp>([&](auto foreign) { lower(foreign); })
      .Default([&](Operation *) {
        bool isThreadIR = llvm::any_of(op->getResultTypes(), llvm::IsaPred<VectorType>);
        if (!isThreadIR && (isElementwiseOrConstant(op) || isControlFlow(op)))
          return lowerAlike(op);
        status = op->emitOpError("has no lowering to thread IR");
        skip(op);
      });
}

LogicalResult Distributor::run() {
  Block &body = kernel.front();
  auto program = llvm::map_to_vector(llvm::make_range(getInsertionPoint(), --body.end()),
                                     [](Operation &op) { return &op; });
  asserts = kernel.walk([](AssertOp) { return WalkResult::interrupt(); }).wasInterrupted();
  // Arguments keep their old types while the program is read, so stand-ins have the new ones.
  SmallVector<std::pair<BlockArgument, UnrealizedConversionCastOp>> standIns;
  for (BlockArgument argument : body.getArguments()) {
    Type type = threadType(argument.getType());
    if (type == argument.getType()) {
      lowered.map(argument, argument);
      continue;
    }
    lowered.map(argument, standIns.emplace_back(argument, standIn(type)).second.getResult(0));
  }

  if (mapping.isPacked()) {
    // The last thread block may have more teams than there are programs left.
    Value exists =
        arith::CmpIOp::create(*this, arith::CmpIPredicate::ult, programId(0), programCount(0));
    setInsertionPointToStart(scf::IfOp::create(*this, exists).thenBlock());
  }
  for (Operation *op : program)
    lower(op);
  if (failed(status))
    return status;

  for (Operation *op : llvm::reverse(program))
    op->erase();
  for (auto [argument, substitute] : standIns) {
    argument.setType(substitute.getType(0));
    substitute->replaceAllUsesWith(ValueRange(argument));
    substitute.erase();
  }
  kernel.setType(getFunctionType(body.getArgumentTypes(), {}));
  setFaults(kernel, faults);
  setSharedBytes(kernel, reservedBytes());
  setMapping(kernel, {mapping.threads * parts, mapping.threadBlockSize});
  setParts(kernel, 1);
  return success();
}

namespace {
struct Distribute : impl::DistributeBase<Distribute> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    FailureOr<Mapping> mapping = mappingOf(kernel);
    if (failed(mapping) || failed(checkLayouts(*mapping)))
      return signalPassFailure();
    const auto &strides = getAnalysis<StrideAnalysis>();
    const auto &accesses = getAnalysis<AccessAnalysis>();
    if (failed(Distributor(kernel, *mapping, strides, accesses).run()))
      return signalPassFailure();
    if (!finishes)
      return;
    OpPassManager rest(kernel->getName());
    rest.addPass(createPlaceShared());
    rest.addPass(createExpandExchanges());
    if (failed(runPipeline(rest, kernel)))
      signalPassFailure();
  }

  LogicalResult checkLayouts(Mapping mapping) {
    auto fits = [&](Type type) {
      auto block = dyn_cast<RankedTensorType>(type);
      auto layout = block ? dyn_cast_if_present<LayoutAttr>(block.getEncoding()) : nullptr;
      return !block ||
             (layout && layout.getThreadBits().size() == llvm::Log2_32(mapping.threads) &&
              all_of(layout.getThreadBits(), [&](int bit) { return bit < indexBitsOf(block); }));
    };
    WalkResult result = getOperation().walk([&](Operation *op) -> WalkResult {
      if (llvm::all_of(op->getResultTypes(), fits))
        return success();
      return op->emitOpError() << "needs a layout for " << mapping.threads << " threads";
    });
    return failure(result.wasInterrupted());
  }
};
} // namespace

} // namespace nereid::ir
