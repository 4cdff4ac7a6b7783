#ifndef NEREID_TRANSFORMS_PASSES_TD
#define NEREID_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

class KernelPass<string name> : Pass<"nereid-" # name, "::mlir::func::FuncOp">;

def CheckInput : KernelPass<"check-input"> {
  let summary = "Refuses what isn't stable block IR";
  let description = [{
    Valid MLIR can hold ops, types and control flow that later passes don't expect. This pass names
    the first of them, so that they can rely on its absence.
  }];
}

def Specialize : KernelPass<"specialize"> {
  let summary = "Replaces each argument that has a `nereid.value` with that constant";
  let description = [{
    The argument stays, so that a launch needn't know. Block sizes are already constants, because
    the front end binds constexprs.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def ForbidFusion : KernelPass<"forbid-fusion"> {
  let summary = "Rounds each product before it is added";
  let description = [{
    It takes the `contract` flag off all arithmetic. An explicit `math.fma` stays.
  }];
}

def MarkPolls : KernelPass<"mark-polls"> {
  let summary = "Makes the loads by which a loop waits volatile";
  let description = [{
    Those are the `cg` and `cv` loads that decide how a loop goes on, and a plain one of a
    place that an atomic updates, in a `while` loop that does nothing else. Otherwise they could be
    merged, hoisted or dropped with their loop, and nothing would know that programs wait.
  }];
}

def LiftAssertions : KernelPass<"lift-assertions"> {
  let summary = "Moves a combiner's assertions after its reduction or scan";
  let description = [{
    Threads combine on their own, and also combine values that they then discard. So the number of
    the first failed assertion becomes one more block to combine, and the team tests the result.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect"];
}

def FoldRanges : KernelPass<"fold-ranges"> {
  let summary = "Folds the comparisons and masks that integer ranges decide";
  let description = [{
    In block IR a mask folds if it is the same for all elements. In thread IR it folds register by
    register, so a row of 50257 in a block of 65536 neither loads nor stores its last registers.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::vector::VectorDialect"];
}

def SplitOnOverflow : KernelPass<"split-on-overflow"> {
  let summary = "Gives the programs whose offsets can't overflow a copy of the kernel";
  let description = [{
    `program_id * BLOCK + arange` may wrap to negative values in a huge grid, and then nothing is
    known about `offsets // n` or `offsets % n`. If that is all that stands in the way, the kernel
    branches on its program id, and the usual side has wide accesses and unsigned divisions.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect"];
}

def StreamStores : KernelPass<"stream-stores"> {
  let summary = "Lets the output of a gather pass the cache by";
  let description = [{
    A kernel that loads through loaded indices may need a row again, but never its own output. So
    its stores without a hint get `cs`, which leaves the cache to the rows.
  }];
}

def CheckBounds : KernelPass<"check-bounds"> {
  let summary = "Tests every access against the extent of its argument";
  let description = [{
    An element out of bounds is reported and masked off. The extents become hidden parameters.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::nereid::ir::NereidDialect"];
}

def AssignLayouts : KernelPass<"assign-layouts"> {
  let summary = "Gives each block a layout for a team of the given size";
  let description = [{
    Blocks that must agree form a group. The largest groups take their layouts from their memory
    accesses, and the smaller ones that they broadcast from or reduce to follow. Index arithmetic
    belongs to no group: it is recomputed in each layout that needs it. A sorting network keeps its
    busiest bits in registers, and what follows it is another group. A `convert_layout` remains only
    where two groups really disagree. An op that doesn't say which layouts it needs is an error.
  }];
  let options = [
    Option<"threads", "threads", "int", "128", "Threads in a program's team">,
    Option<"threadBlockSize", "block-threads", "int", "128", "Threads in a thread block">,
  ];
  let dependentDialects = ["::nereid::ir::NereidDialect"];
}

def AgreeOnLoads : KernelPass<"agree-on-loads"> {
  let summary = "Keeps the copies of a loaded element equal while other programs write it";
  let description = [{
    Each thread loads its own copy, at its own time. Copies that differ would take different
    branches, and miss each other's barriers. So an `agree` follows a load of an argument that the
    kernel writes, or a scalar `cg` or `cv` load, unless the first copy alone is used. Any other load
    gets one if it decides whether the team comes to a place where it meets.
  }];
}

def OrderAccesses : KernelPass<"order-accesses"> {
  let summary = "Keeps a program's accesses in program order between its threads";
  let description = [{
    Adds a barrier between two accesses if one writes and different threads may reach the same
    address, and around atomics that release or acquire. Drops an atomic's implicit ordering where
    there is nothing for it to order.
  }];
  let dependentDialects = ["::nereid::ir::NereidDialect"];
}

def Distribute : KernelPass<"distribute"> {
  let summary = "Turns a program in block IR into one thread of it, in thread IR";
  let description = [{
    Each block becomes the vector of one thread's registers, and whatever crosses threads becomes
    shuffles, shared memory or an exchange in the cluster. Elementwise ops, constants and control
    flow only change their types. Any other op needs a lowering of its own, or is an error.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect", "::nereid::ir::NereidDialect"];
}

def DefineArithmetic : KernelPass<"define-arithmetic"> {
  let summary = "Gives a result to the integer arithmetic that LLVM leaves undefined";
  let description = [{
    Masked elements often divide by zero, which mustn't trap or taint the others. `x / 0` is 0 and
    `x % 0` is `x`, the lowest integer over -1 is itself, and a shift by the width or more shifts
    everything out. A loop stops before its index would overflow.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect"];
}

def RecomputeColdMasks : KernelPass<"recompute-cold-masks"> {
  let summary = "Computes the masks of a rarely taken branch inside it";
  let description = [{
    The branch that finishes a ragged row needs a predicate for each element. Computed outside it,
    they would cost every thread its instructions and its registers.
  }];
}

def PrintAnalyses : KernelPass<"print-analyses"> {
  let summary = "Remarks on the strides, range and origins of each op marked `show`";
}

#endif // NEREID_TRANSFORMS_PASSES_TD
