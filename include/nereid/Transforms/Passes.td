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

def CarryOffsets : KernelPass<"carry-offsets"> {
  let summary = "Lets a loop of products carry one offset in place of a block of pointers";
  let description = [{
    `p += 64 * stride` makes `p` its first value plus a scalar. It is then a formula that needs no
    registers of its own, and that can be computed for a later turn. Integer blocks go the same way.
  }];
  let options = [Option<"everywhere", "everywhere", "bool", "false",
                        "Also in loops without products">];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def MergeLoops : KernelPass<"merge-loops"> {
  let summary = "Makes one loop of two that follow each other and differ only in some arithmetic";
  let description = [{
    Attention is often written so, with a mask in the second loop alone. As one loop it keeps its
    rings full and its products under way, and has half the code. What differs goes into branches.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect"];
}

def SplitOnSign : KernelPass<"split-on-sign"> {
  let summary = "Gives a kernel with products a copy in which wrapped columns aren't negative";
  let description = [{
    `(start + arange) % n` is contiguous only if `start` is neither negative nor huge. Where that
    decides how wide a load is, the rest of the block branches on it.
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
    In a kernel with products, an aligned run of up to 16 bytes under one mask is tested as a whole.
    So its copies stay copies, and it compiles several times faster.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::nereid::ir::NereidDialect"];
}

def SplitOnWrap : KernelPass<"split-on-wrap"> {
  let summary = "Gives a kernel with products a copy for the programs whose rows don't wrap round";
  let description = [{
    `(start + arange) % n` is evenly spaced only away from the edge. Where that decides whether a
    load can be a box, the rest of the block branches on it.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect"];
}

def SkipFullMasks : KernelPass<"skip-full-masks"> {
  let summary = "Lets a turn of a loop of products skip a `select` whose mask is all on";
  let description = [{
    The mask must compare evenly rising indices, so that their corners decide. Each thread must
    have 16 elements or more to save.
  }];
  let options = [Option<"threads", "threads", "int", "128", "Threads in a program's team">];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect"];
}

def OrderPrograms : KernelPass<"order-programs"> {
  let summary = "Starts the long programs of a grid before the short ones";
  let description = [{
    It applies where a loop of products takes more turns, or fewer, with each `program_id(0)`, as in
    causal attention. Thread blocks then run other programs than their own ids say.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::math::MathDialect"];
}

def ShareTurns : KernelPass<"share-turns"> {
  let summary = "Lets each thread block of a cluster take some turns of a loop of products";
  let description = [{
    The loop may only read, and carry counters, sums, maxima, and sums that a maximum rescales. The
    parts then `merge` those, and the first runs the rest of the program. A short loop goes to fewer
    parts, and any other program to the first alone. A kernel without products stays as it is.
  }];
  let options = [Option<"parts", "parts", "int", "2", "The thread blocks of the cluster">];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect"];
}

def ChooseWarpgroups : KernelPass<"choose-warpgroups"> {
  let summary = "Marks the products that `wgmma` will make";
  let description = [{
    They have 64 rows or more, 8 columns and 32 bytes of K. Unless it has 16 bits, a loaded operand
    must be contiguous in K. All other products keep `mma.sync`.
  }];
  let options = [Option<"threads", "threads", "int", "128", "Threads in a program's team">];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def UnrollLoops : KernelPass<"unroll-loops"> {
  let summary = "Makes several short turns of a loop one, whose loads can be made early together";
  let description = [{
    It applies to an innermost loop without products, some of whose loads could be made a turn early.
    Its branches may only load and compute, and become masks. A copy of the loop takes the turns that
    are left over.
  }];
  let options = [Option<"turns", "turns", "int", "2", "How many become one">];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def PrefetchLoads : KernelPass<"prefetch-loads"> {
  let summary = "Asks the L2 cache early for what loops and late loads will read";
  let description = [{
    A loop prefetches some turns ahead, and its first turns as early as their addresses are known.
    So does a load that follows a reduction, a product or a loop. An index that an address needs
    from memory is loaded early too, if the kernel never writes there. From two turns on, so are
    the loop's other loads of such memory, by one turn.
  }];
  let options = [Option<"turns", "turns", "int", "1", "How far ahead a loop prefetches">,
                 Option<"unrolled", "unrolled", "int", "1", "The turns that have become one">];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect"];
}

def AssignLayouts : KernelPass<"assign-layouts"> {
  let summary = "Gives each block a layout for a team of the given size";
  let description = [{
    Blocks that must agree form a group. The largest groups take their layouts from their memory
    accesses, and the smaller ones that they broadcast from or reduce to follow. Beyond a cache
    line, threads take the bits that reductions and scans cross least. Index arithmetic belongs to
    no group: it is recomputed in each layout that needs it. A sorting network keeps its
    busiest bits in registers, and what follows it is another group. A `convert_layout` remains only
    where two groups really disagree. An op that doesn't say which layouts it needs is an error.

    A group with a product's sum takes the layout of the matrix units' fragments. An access that
    would then touch only parts of sectors is cut off, and gets a group of its own. A join
    without accesses follows those of its halves, as when packed weights become an operand. A left
    operand that is computed from loads takes the layout in which the units read it.
  }];
  let options = [
    Option<"threads", "threads", "int", "128", "Threads in a program's team">,
    Option<"threadBlockSize", "block-threads", "int", "128", "Threads in a thread block">,
    Option<"forGpu", "gpu", "bool", "true", "Whole warps have matrix units and asynchronous copies">,
    Option<"withStmatrix", "stmatrix", "bool", "false", "They can also store fragments">,
  ];
  let dependentDialects = ["::nereid::ir::NereidDialect"];
}

def DeferSums : KernelPass<"defer-sums"> {
  let summary = "Lets each thread add up its own part of a loop's sums, and meet the others once";
  let description = [{
    It applies where a loop only adds a reduction to a carried value of 32 bits or more, which may
    also fade as an online softmax's does.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def MergeReductions : KernelPass<"merge-reductions"> {
  let summary = "Makes independent reductions across warps one, so that the team meets once";
  let description = [{
    They must have one shape, axis and layout, and only arithmetic and stores may lie between them.
  }];
}

def StageOperands : KernelPass<"stage-operands"> {
  let summary = "Sends the operands of products through swizzled tiles";
  let description = [{
    Each `dot` becomes a `tile.dot`. A loaded operand is copied straight to its tile if it comes in
    aligned pieces of 4 bytes or more, with zeros where it is masked. Any other is written there,
    unless it is a left operand that is already laid out as fragments. A transpose is only a view of
    the tile. The result has no waits yet.

    With several stages a loop's other loads are copied too, if they can run ahead. With none, all
    blocks wait in registers, and each product writes tiles for itself alone.

    With `boxes`, a copy that can run ahead is made by the copy engine if its rows are evenly spaced
    and its mask only trims them.
  }];
  let options = [Option<"stages", "stages", "int", "1", "The mapping's stages">,
                 Option<"boxes", "boxes", "bool", "false", "The target has tensor maps">];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def Persist : KernelPass<"persist"> {
  let summary = "Makes each thread block a loop over programs";
  let description = [{
    The launch then has one axis, and passes the grid's sizes. As in any outer loop, the rings are
    filled for the next turn while this one stores its results. What an argument points to, such as
    a size that an earlier kernel has found, is loaded once for all programs.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect"];
}

def PairPrograms : KernelPass<"pair-programs"> {
  let summary = "Lets two persistent thread blocks each load half of a tile that both need";
  let description = [{
    Each also computes the scalars that its partner's boxes follow from. Where those equal its own, as
    for two tiles of a product that lie one above the other, the box is `shared`.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def OverlapProducts : KernelPass<"overlap-products"> {
  let summary = "Starts each warpgroup's product early, and finishes it late";
  let description = [{
    A loop's last products stay under way into the next turn, if their tiles will be in rings.
  }];
  let options = [Option<"stages", "stages", "int", "1", "The mapping's stages">];
}

def PipelineLoops : KernelPass<"pipeline-loops"> {
  let summary = "Starts the copies of a loop of products some turns ahead";
  let description = [{
    Each copy gets a ring of tiles, and what its addresses come from runs ahead with it. A copy stays
    where it is if the loop may write what it reads, if its address follows from a product, or if
    the loop asserts or meets other programs.

    With `staggers`, two warpgroups take turns at the matrix units, if all copies are boxes and
    nothing else in the loop needs both.
  }];
  let options = [Option<"stages", "stages", "int", "3", "The tiles in each ring">,
                 Option<"staggers", "staggers", "bool", "false", "Warpgroups may take turns">];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def AwaitTiles : KernelPass<"await-tiles"> {
  let summary = "Waits for each tile outside a ring, as late as possible";
  let description = [{
    That is before its first read, or for a copy, before whatever could change its source.
  }];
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

def MarkDivergence : KernelPass<"mark-divergence"> {
  let summary = "Finds what each thread does for itself";
  let description = [{
    That is a map's function, and what depends on an assembly that gives each thread its own value,
    such as `%tid`. Such branches, loops, loads and assemblies get `nereid.divergent`. Later passes
    put no barrier in them, and share none of their results.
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
  let options = [Option<"finishes", "finish", "bool", "true",
                        "Also run the next two passes, without which no target takes the result">];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::math::MathDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect", "::nereid::ir::NereidDialect"];
}

def CompareAsIntegers : KernelPass<"compare-as-integers"> {
  let summary = "Reduces floats to their maximum or minimum as integers of the same order";
  let description = [{
    On x86 an extreme that skips NaN and takes -0 as less than +0 is five instructions, each of
    which waits for the last. That of integers is one.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def GuessAccesses : KernelPass<"guess-accesses"> {
  let summary = "Prefetches, for the CPU, what later turns and programs will probably access";
  let description = [{
    A contiguous block is taken to be followed by the memory after it. If its address comes from
    one loaded index, as in `table + ids[i] * width`, it is taken to be followed by the rows that the
    next indices name. A wrong guess costs only time.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def MakeLoops : KernelPass<"make-loops"> {
  let summary = "Turns a program in block IR into loops over the CPU's vectors, in thread IR";
  let description = [{
    One thread runs the whole program, so blocks need no layouts. Stores, reductions, scans and
    products become loops, into which the ops that they depend on are fused. A block gets a slot of
    memory only if it must be whole, or is dear to compute twice. The code doesn't grow with the blocks.
  }];
  let options = [Option<"vectorBytes", "vector-bytes", "int", "64", "The size of a register">];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::math::MathDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect", "::nereid::ir::NereidDialect"];
}

def ShareSlots : KernelPass<"share-slots"> {
  let summary = "Removes the slots that nothing reads, and reuses those that are no longer live";
}

def PlaceShared : KernelPass<"place-shared"> {
  let summary = "Gives each allocation of shared memory an offset, by liveness";
  let description = [{
    Allocations that are never live at once share memory. One gets a barrier if other threads may
    still be using that memory for an earlier one.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def ExpandExchanges : KernelPass<"expand-exchanges"> {
  let summary = "Spells out each exchange in a cluster, with its mbarriers";
  let description = [{
    The protocol is thread IR, so the CPU runs the one that a GPU does.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::vector::VectorDialect"];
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

def InlineDivisions : KernelPass<"inline-divisions"> {
  let summary = "Writes out 64-bit divisions";
  let description = [{
    The assembler calls a routine for those. It then takes the result to differ between lanes, and a
    call anywhere in a kernel makes it finish each `wgmma` before it starts the next. Operands that
    fit 32 bits take one narrow division, and others a loop over their bits. A kernel without `wgmma`
    keeps the calls for more than 16 elements.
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
