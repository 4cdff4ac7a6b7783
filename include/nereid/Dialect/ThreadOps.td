#ifndef NEREID_THREADOPS_TD
#define NEREID_THREADOPS_TD

include "nereid/Dialect/Dialect.td"
include "mlir/Interfaces/InferTypeOpInterface.td"

// The ops that touch the machine. Only these and the math functions have a lowering for each
// target.
class Nereid_ThreadOp<string mnemonic, list<Trait> traits = []>
    : Nereid_Op<"thread." # mnemonic, traits>;

class RegistersOf<list<Type> elements> : FixedVectorOfRankAndType<[1], elements>;
def Nereid_Registers : RegistersOf<[I8, I16, I32, I64, F16, BF16, F32, F64]>;
def Nereid_Addresses : RegistersOf<[I64]>;
def Nereid_Words : RegistersOf<[I32]>;

def HasPredicateForEachAddress : TypesMatchWith<
    "there is a predicate for each address", "addresses", "mask", "::nereid::ir::maskLike($_self)">;
defvar Synchronizes = MemoryEffects<[MemRead, MemWrite]>;

def Nereid_ThreadIdOp : Nereid_ThreadOp<"id", [Pure]> {
  let summary = "Reads a special register, whose value is below `bound`";
  let description = [{
    ```mlir
    %tid = nereid.thread.id thread below 128
    ```
  }];
  let arguments = (ins Nereid_Register:$which, ConfinedAttr<I64Attr, [IntPositive]>:$bound);
  let results = (outs I32:$result);
  let assemblyFormat = "$which `below` $bound attr-dict";
}

def Nereid_ThreadWarpOp : Nereid_ThreadOp<"warp", [Pure]> {
  let summary = "This warp's index in its thread block, in a form that ptxas knows all lanes to share";
  let description = [{
    All lanes of the warp must come here.

    ```mlir
    %warp = nereid.thread.warp
    ```
  }];
  let results = (outs I32:$result);
  let assemblyFormat = "attr-dict";
}

def Nereid_ThreadElectOp : Nereid_ThreadOp<"elect", [WritesShared]> {
  let summary = "True in one lane of the warp, which is always the same";
  let description = [{
    All lanes of the warp must come here.

    ```mlir
    %chosen = nereid.thread.elect
    ```
  }];
  let results = (outs I1:$result);
  let assemblyFormat = "attr-dict";
}

def Nereid_ThreadShuffleOp : Nereid_ThreadOp<"shuffle", [Synchronizes,
                                                         AllTypesMatch<["words", "result"]>]> {
  let summary = "Reads the words of the lane whose index differs from this one's by `xor`";
  let description = [{
    Every lane in the bit set `members` that hasn't exited must run the same op. With `lowest`,
    it reads the lane that has none of those bits instead, so all that differ in them get the same.
    With `plus` too, it reads the lane that has these of those bits.

    ```mlir
    %theirs = nereid.thread.shuffle %mine xor 16 among %members : vector<1xi32>
    ```
  }];
  let arguments = (ins Nereid_Words:$words,
                       ConfinedAttr<I32Attr, [IntPositive, IntMaxValue<31>]>:$laneXor, I32:$members,
                       UnitAttr:$lowest, Optional<I32>:$laneBits);
  let results = (outs Nereid_Words:$result);
  let assemblyFormat = [{
    $words `xor` $laneXor (`lowest` $lowest^)? (`plus` $laneBits^)? `among` $members attr-dict `:`
    type($words)
  }];
}

def Nereid_ThreadBarrierOp : Nereid_ThreadOp<"barrier", [Synchronizes]> {
  let summary = "Waits for other threads, and orders memory among them";
  let description = [{
    A `warp` barrier concerns the lanes in the bit set `members`.

    ```mlir
    nereid.thread.barrier thread_block
    ```
  }];
  let arguments = (ins Nereid_Reach:$reach, Optional<I32>:$members);
  let assemblyFormat = "$reach (`among` $members^)? attr-dict";
  let hasVerifier = 1;
}

def Nereid_ThreadMeetOp : Nereid_ThreadOp<"meet", [WritesShared]> {
  let summary = "A barrier for some warps, which opens when so many threads have come";
  let description = [{
    The barriers of a thread block have numbers, and 0 is that of `thread.barrier`. A warp that is
    `passing` counts, but doesn't wait.

    ```mlir
    nereid.thread.meet %number among 256 passing
    ```
  }];
  let arguments = (ins I32:$number, ConfinedAttr<I32Attr, [IntPositive]>:$threads, UnitAttr:$passing);
  let assemblyFormat = "$number `among` $threads (`passing` $passing^)? attr-dict";
}

def Nereid_ThreadPollOp : Nereid_ThreadOp<"poll", [Synchronizes]> {
  let summary = "Marks a loop that waits for another program";
  let description = [{
    A GPU needs nothing here. The CPU lets other programs run.

    ```mlir
    nereid.thread.poll
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def Nereid_ThreadExitOp : Nereid_ThreadOp<"exit", [Synchronizes]> {
  let summary = "Ends this thread if the condition is true, as it must be in all of its team";
  let description = [{
    ```mlir
    nereid.thread.exit if %failed
    ```
  }];
  let arguments = (ins I1:$condition);
  let assemblyFormat = "`if` $condition attr-dict";
}

def Nereid_ThreadSharedOp : Nereid_ThreadOp<"shared", [Pure]> {
  let summary = "The address of this thread block's shared memory";
  let description = [{
    ```mlir
    %base = nereid.thread.shared
    ```
  }];
  let results = (outs I64:$result);
  let assemblyFormat = "attr-dict";
}

def Nereid_ThreadAllocateOp : Nereid_ThreadOp<"allocate",
                                              [MemoryEffects<[MemAlloc<Nereid_SharedMemory>]>]> {
  let summary = "The address of shared memory for the team, which lasts until its last use";
  let description = [{
    The whole team must come here. `nereid-place-shared` replaces it with an offset.

    ```mlir
    %scratch = nereid.thread.allocate 4096 aligned 1024
    ```
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntPositive]>:$bytes,
                       DefaultValuedAttr<ConfinedAttr<I64Attr, [IntPowerOf2]>, "16">:$alignment);
  let results = (outs I64:$result);
  let assemblyFormat = "$bytes (`aligned` $alignment^)? attr-dict";
}

def Nereid_ThreadPeerOp : Nereid_ThreadOp<"peer", [Pure, AllTypesMatch<["addresses", "result"]>,
    TypesMatchWith<"there is a rank for each address", "addresses", "ranks",
                   "::nereid::ir::like($_self, ::mlir::IntegerType::get($_ctxt, 32))">]> {
  let summary = "The same places in the shared memory of other thread blocks of the cluster";
  let description = [{
    The results are in the `cluster` space.

    ```mlir
    %theirs = nereid.thread.peer %mine in %ranks : vector<4xi64>
    ```
  }];
  let arguments = (ins Nereid_Addresses:$addresses, Nereid_Words:$ranks);
  let results = (outs Nereid_Addresses:$result);
  let assemblyFormat = "$addresses `in` $ranks attr-dict `:` type($addresses)";
}

def Nereid_ThreadExchangeOp : Nereid_ThreadOp<"exchange", [Synchronizes,
    AllTypesMatch<["words", "ranks", "offsets"]>]> {
  let summary = "Sends words to thread blocks of the cluster, and waits for this one's";
  let description = [{
    If `sends` is true, each word goes to its byte offset in the inbox of the thread block of its
    rank. The op ends when all `bytes` of this thread block's inbox have arrived, and gives the
    inbox's address. It owns `2 * bytes + 16` bytes of shared memory from offset `at`: two
    mbarriers and two inboxes, which a loop uses in turn. `nereid-expand-exchanges` spells that out.

    ```mlir
    %inbox = nereid.thread.exchange %words to %ranks[%offsets] if %sends
             {at = 0 : i32, bytes = 128 : i32} : vector<1xi32>
    ```
  }];
  let arguments = (ins Nereid_Words:$words, Nereid_Words:$ranks, Nereid_Words:$offsets, I1:$sends,
                       I32Attr:$at, I32Attr:$bytes);
  let results = (outs I64:$inbox);
  let extraClassDeclaration = [{
    static constexpr int64_t kMbarrierBytes = 8;
    /// The shared memory that an exchange of this many bytes owns.
    static int64_t bytesOwned(int64_t bytes) { return 2 * (kMbarrierBytes + bytes); }
    /// The offset of the first inbox.
    int64_t getInboxAt() { return getAt() + 2 * kMbarrierBytes; }
  }];
  let assemblyFormat = [{
    $words `to` $ranks `[` $offsets `]` `if` $sends attr-dict `:` type($words)
  }];
}

def Nereid_ThreadTurnOp : Nereid_ThreadOp<"turn", [Synchronizes]> {
  let summary = "Counts how often this thread has come here before";
  let description = [{
    ```mlir
    %turn = nereid.thread.turn
    ```
  }];
  let results = (outs I32:$result);
  let assemblyFormat = "attr-dict";
}

def Nereid_ThreadMbarrierInitOp : Nereid_ThreadOp<"mbarrier_init", [WritesShared]> {
  let summary = "Makes 8 bytes of shared memory an mbarrier, whose phases take so many arrivals";
  let description = [{
    A barrier must come before another thread uses it, or a `cluster_arrive` and a `cluster_wait`.

    ```mlir
    nereid.thread.mbarrier_init %at arrivals 1 if %first
    ```
  }];
  let arguments = (ins I64:$mbarrier, ConfinedAttr<I32Attr, [IntPositive]>:$arrivals, I1:$condition);
  let assemblyFormat = "$mbarrier `arrivals` $arrivals `if` $condition attr-dict";
}

def Nereid_ThreadMbarrierEndOp : Nereid_ThreadOp<"mbarrier_end", [WritesShared]> {
  let summary = "Makes an mbarrier plain memory again";
  let description = [{
    ```mlir
    nereid.thread.mbarrier_end %at if %first
    ```
  }];
  let arguments = (ins I64:$mbarrier, I1:$condition);
  let assemblyFormat = "$mbarrier `if` $condition attr-dict";
}

def Nereid_ThreadMbarrierArriveOp : Nereid_ThreadOp<"mbarrier_arrive", [Synchronizes]> {
  let summary = "Arrives at an mbarrier, whose phase then also needs so many bytes to be sent";
  let description = [{
    ```mlir
    nereid.thread.mbarrier_arrive %at expect 64 if %first
    ```
  }];
  let arguments = (ins I64:$mbarrier, I32Attr:$bytes, I1:$condition);
  let assemblyFormat = "$mbarrier `expect` $bytes `if` $condition attr-dict";
}

def Nereid_ThreadMbarrierWaitOp : Nereid_ThreadOp<"mbarrier_wait", [WritesShared]> {
  let summary = "Waits while an mbarrier is in a phase of this parity";
  let description = [{
    The first phase is even. All lanes of a warp must come here.

    ```mlir
    nereid.thread.mbarrier_wait %at parity %odd
    ```
  }];
  let arguments = (ins I64:$mbarrier, I32:$parity);
  let assemblyFormat = "$mbarrier `parity` $parity attr-dict";
}

def Nereid_ThreadSendOp : Nereid_ThreadOp<"send", [Synchronizes]> {
  let summary = "Stores a word in a thread block of the cluster, and counts it on an mbarrier there";
  let description = [{
    Both addresses are in the `cluster` space.

    ```mlir
    nereid.thread.send %word to %slot on %mbarrier if %sends
    ```
  }];
  let arguments = (ins I32:$word, I64:$address, I64:$mbarrier, I1:$condition);
  let assemblyFormat = "$word `to` $address `on` $mbarrier `if` $condition attr-dict";
}

def Nereid_ThreadClusterArriveOp : Nereid_ThreadOp<"cluster_arrive", [Synchronizes]> {
  let summary = "The first half of a cluster's barrier, which publishes only new mbarriers";
  let description = [{
    ```mlir
    nereid.thread.cluster_arrive
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def Nereid_ThreadClusterWaitOp : Nereid_ThreadOp<"cluster_wait", [Synchronizes]> {
  let summary = "The second half, which waits until all threads have been at the first";
  let description = [{
    ```mlir
    nereid.thread.cluster_wait
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def Nereid_ThreadLoadOp : Nereid_ThreadOp<"load", [HasPredicateForEachAddress,
    AllTypesMatch<["other", "result"]>, DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "One predicated load for each address";
  let description = [{
    The addresses divide the result evenly, into pieces of at most 16 bytes that are aligned to
    their size. A piece whose predicate is off comes from `other`. `invariant` promises that nothing
    writes this memory while the kernel runs.

    ```mlir
    %x = nereid.thread.load global %at if %on else %zeros : vector<2xi64>, vector<8xf32>
    ```
  }];
  let arguments = (ins Nereid_Space:$space, Nereid_Addresses:$addresses, RegistersOf<[I1]>:$mask,
                       Nereid_Registers:$other,
                       DefaultValuedAttr<Nereid_Cache, "Cache::None">:$cache,
                       DefaultValuedAttr<Nereid_Eviction, "Eviction::Normal">:$eviction,
                       UnitAttr:$isVolatile, UnitAttr:$invariant);
  let results = (outs Nereid_Registers:$result);
  let assemblyFormat = [{
    $space $addresses `if` $mask `else` $other
    oilist(`cache` $cache | `evict` $eviction | `volatile` $isVolatile | `invariant` $invariant)
    attr-dict `:` type($addresses) `,` type($result)
  }];
  let hasVerifier = 1;
}

def Nereid_ThreadPrefetchOp : Nereid_ThreadOp<"prefetch", [WritesShared,
                                                           HasPredicateForEachAddress]> {
  let summary = "Asks the L2 cache for the sector at each address. The CPU does nothing";
  let description = [{
    ```mlir
    nereid.thread.prefetch %at if %on : vector<2xi64>
    ```
  }];
  let arguments = (ins Nereid_Addresses:$addresses, RegistersOf<[I1]>:$mask);
  let assemblyFormat = "$addresses `if` $mask attr-dict `:` type($addresses)";
}

def Nereid_ThreadStoreOp : Nereid_ThreadOp<"store", [MemoryEffects<[MemWrite]>,
                                                     HasPredicateForEachAddress]> {
  let summary = "One predicated store for each address";
  let description = [{
    The addresses divide the values as they do for a load.

    ```mlir
    nereid.thread.store global %at, %x if %on : vector<2xi64>, vector<8xf32>
    ```
  }];
  let arguments = (ins Nereid_Space:$space, Nereid_Addresses:$addresses, Nereid_Registers:$values,
                       RegistersOf<[I1]>:$mask,
                       DefaultValuedAttr<Nereid_Cache, "Cache::None">:$cache,
                       DefaultValuedAttr<Nereid_Eviction, "Eviction::Normal">:$eviction);
  let assemblyFormat = [{
    $space $addresses `,` $values `if` $mask oilist(`cache` $cache | `evict` $eviction)
    attr-dict `:` type($addresses) `,` type($values)
  }];
  let hasVerifier = 1;
}

def Nereid_ThreadAtomicOp : Nereid_ThreadOp<"atomic", [Synchronizes, HasPredicateForEachAddress,
    AllTypesMatch<["values", "result"]>,
    OptionalTypesMatchWith<"expected is like the values", "values", "expected", "$_self">]> {
  let summary = "One predicated, relaxed atomic update for each address";
  let description = [{
    The addresses divide the values as they do for a load; only `add` on floats takes more than one
    element at an address. A masked element gives zero. `max` and `min` take integers alone.
    `reads` keeps the read of an unused result, without which a fence after it acquires nothing.

    ```mlir
    %old = nereid.thread.atomic add device global %at, %x if %on : vector<2xi64>, vector<8xf32>
    ```
  }];
  let arguments = (ins Nereid_AtomicKind:$kind, Nereid_MemoryScope:$scope,
                       Nereid_Space:$space, Nereid_Addresses:$addresses, Nereid_Registers:$values,
                       Optional<Nereid_Registers>:$expected, RegistersOf<[I1]>:$mask,
                       UnitAttr:$reads);
  let results = (outs Nereid_Registers:$result);
  let assemblyFormat = [{
    $kind $scope $space $addresses `,` $values (`expect` $expected^)? `if` $mask
    attr-dict `:` type($addresses) `,` type($values)
  }];
  let hasVerifier = 1;
}

def Nereid_ThreadCopyOp : Nereid_ThreadOp<"copy", [AllTypesMatch<["sources", "targets"]>,
    MemoryEffects<[MemRead, MemWrite<Nereid_SharedMemory>]>,
    TypesMatchWith<"there is a size for each address", "sources", "sizes",
                   "::nereid::ir::like($_self, ::mlir::IntegerType::get($_ctxt, 32))">]> {
  let summary = "Starts to copy pieces of 4, 8 or 16 bytes from global to shared memory";
  let description = [{
    It reads the first `sizes` bytes of each piece, and makes the rest zero. Nothing may touch the
    targets until this thread has awaited them.

    ```mlir
    nereid.thread.copy %from[%sizes] to %to bytes 16 if %first : vector<4xi64>
    ```
  }];
  let arguments = (ins Nereid_Addresses:$sources, Nereid_Words:$sizes, Nereid_Addresses:$targets,
                       I32Attr:$bytes, I1:$condition);
  let assemblyFormat = [{
    $sources `[` $sizes `]` `to` $targets `bytes` $bytes `if` $condition attr-dict `:` type($sources)
  }];
  let hasVerifier = 1;
}

def Nereid_ThreadCopyBoxOp : Nereid_ThreadOp<"copy_box",
    [MemoryEffects<[MemRead, MemWrite<Nereid_SharedMemory>]>]> {
  let summary = "Starts to copy one box of a tensor map, and counts its bytes on an mbarrier";
  let description = [{
    The map's window has its first element at the address `corner`, and the box has its own at a
    column and a row of that. With `twice` it goes to both thread blocks of a cluster of two, at the
    same places in each.

    ```mlir
    nereid.thread.copy_box %corner[%column, %row] by %map to %target on %mbarrier if %chosen
    ```
  }];
  let arguments = (ins I64:$corner, I32:$column, I32:$row, I64:$map, I64:$target,
                       I64:$mbarrier, I1:$condition, UnitAttr:$twice);
  let assemblyFormat = [{
    $corner `[` $column `,` $row `]` `by` $map `to` $target `on` $mbarrier `if` $condition
    (`twice` $twice^)? attr-dict
  }];
}

def Nereid_ThreadPublishOp : Nereid_ThreadOp<"publish", [WritesShared]> {
  let summary = "Lets warpgroups' products and the copy engine see what this thread has written";
  let description = [{
    They reach shared memory by another path than stores and `thread.copy` do. A barrier follows.

    ```mlir
    nereid.thread.publish
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def Nereid_ThreadCommitOp : Nereid_ThreadOp<"commit", [WritesShared]> {
  let summary = "Makes a group of this thread's copies since the last one";
  let description = [{
    A group may be empty. This op and the next are in laid-out block IR too.

    ```mlir
    nereid.thread.commit
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def Nereid_ThreadAwaitOp : Nereid_ThreadOp<"await", [WritesShared]> {
  let summary = "Waits for this thread's groups of copies, but for the latest few";
  let description = [{
    ```mlir
    nereid.thread.await but 1
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative]>:$latest);
  let assemblyFormat = "`but` $latest attr-dict";
}

def Nereid_ThreadLoadMatricesOp : Nereid_ThreadOp<"load_matrices", [Synchronizes]> {
  let summary = "One `ldmatrix` for each address, by a whole warp";
  let description = [{
    Each gives a word from each of 1, 2 or 4 matrices, which have 8 rows of 16 bytes. Lane `8m + r`
    has the address of row `r` of matrix `m`. Lane `l` gets word `l % 4` of row `l / 4`. If
    `transposed`, it gets the 16-bit column `l / 4` of rows `2 * (l % 4)` and the next.

    ```mlir
    %words = nereid.thread.load_matrices %rows transposed : vector<2xi64>, vector<8xi32>
    ```
  }];
  let arguments = (ins Nereid_Addresses:$addresses, UnitAttr:$transposed);
  let results = (outs Nereid_Words:$result);
  let assemblyFormat = [{
    $addresses (`transposed` $transposed^)? attr-dict `:` type($addresses) `,` type($result)
  }];
  let extraClassDeclaration = [{
    /// The matrices of one instruction.
    int64_t getCount() {
      return getType().getNumElements() / getAddresses().getType().getNumElements();
    }
  }];
  let hasVerifier = 1;
}

def Nereid_ThreadStoreMatricesOp : Nereid_ThreadOp<"store_matrices", [Synchronizes]> {
  let summary = "One `stmatrix` for each address: the reverse of `load_matrices`";
  let description = [{
    ```mlir
    nereid.thread.store_matrices %rows, %words : vector<2xi64>, vector<8xi32>
    ```
  }];
  let arguments = (ins Nereid_Addresses:$addresses, Nereid_Words:$words, UnitAttr:$transposed);
  let assemblyFormat = [{
    $addresses `,` $words (`transposed` $transposed^)? attr-dict `:` type($addresses) `,` type($words)
  }];
  let extraClassDeclaration = [{
    /// The matrices of one instruction.
    int64_t getCount() {
      return getWords().getType().getNumElements() / getAddresses().getType().getNumElements();
    }
  }];
  let hasVerifier = 1;
}

def Nereid_ThreadMmaOp : Nereid_ThreadOp<"mma", [Synchronizes,
    AllElementTypesMatch<["left", "right"]>, AllTypesMatch<["addend", "result"]>]> {
  let summary = "One `mma.sync` for each pair of a left and a right fragment, by a whole warp";
  let description = [{
    Each vector is a row of fragments, in the order of PTX's registers. The sum's fragments follow
    the right ones first. The elements choose the instruction:

    | elements | shape | left, right and sum in a lane |
    | --- | --- | --- |
    | `f16`, `bf16` | m16n8k16 | 8, 4 and 4 |
    | `f32`, read as tf32 | m16n8k8 | 4, 2 and 4 |
    | `i8` | m16n8k32 | 16, 8 and 4 |
    | `f64` | m8n8k4 | 1, 1 and 2 |

    ```mlir
    %d = nereid.thread.mma %a, %b, %c : vector<16xf16>, vector<16xf16> -> vector<32xf32>
    ```
  }];
  let arguments = (ins RegistersOf<[I8, F16, BF16, F32, F64]>:$left,
                       RegistersOf<[I8, F16, BF16, F32, F64]>:$right,
                       RegistersOf<[I32, F32, F64]>:$addend);
  let results = (outs RegistersOf<[I32, F32, F64]>:$result);
  let assemblyFormat = [{
    $left `,` $right `,` $addend attr-dict `:` type($left) `,` type($right) `->` type($result)
  }];
  let extraClassDeclaration = [{
    ::mlir::Type getElementType() { return getLeft().getType().getElementType(); }
    /// The fragments in the left operand, and in the right one.
    int64_t getRows();
    int64_t getColumns();
  }];
  let hasVerifier = 1;
}

def Nereid_ThreadMultiplyOp : Nereid_ThreadOp<"multiply", [WritesShared,
    OptionalTypesMatchWith<"the addend is like the result", "result", "addend", "$_self">]> {
  let summary = "Starts a group of `wgmma`s, by a whole warpgroup";
  let description = [{
    Each adds the product of 64 rows by `columns`, over 32 bytes of K, to one part of the sum. They
    take the parts in turn. Without an addend the sum starts as zeros.

    `rights` has each instruction's descriptor, whose address counts from that of the tile `right`.
    So has `lefts`, unless `left` is a row of fragments of four words: then it has their numbers.
    Nothing may write the tiles, or use the result but as an addend here, until it is finished.

    ```mlir
    %d = nereid.thread.multiply %a, %b plus %c {left_type = bf16, right_type = bf16, columns = 8 : i32,
           lefts = array<i64: 0>, rights = array<i64: 0x4000004000010000>}
           : vector<4xi32> -> vector<4xf32>
    ```
  }];
  let arguments = (ins AnyTypeOf<[I64, Nereid_Words]>:$left, I64:$right,
                       Optional<RegistersOf<[I32, F32]>>:$addend,
                       TypeAttr:$left_type, TypeAttr:$right_type,
                       ConfinedAttr<I32Attr, [IntMinValue<8>, IntMaxValue<256>]>:$columns,
                       DenseI64ArrayAttr:$lefts, DenseI64ArrayAttr:$rights,
                       UnitAttr:$left_transposed, UnitAttr:$right_transposed);
  let results = (outs RegistersOf<[I32, F32]>:$result);
  let assemblyFormat = [{
    $left `,` $right (`plus` $addend^)? attr-dict `:` type($left) `->` type($result)
  }];
  let extraClassDeclaration = [{
    bool hasLeftInRegisters() { return ::mlir::isa<::mlir::VectorType>(getLeft().getType()); }
    /// The parts of the sum.
    int64_t getParts() { return getType().getNumElements() / (getColumns() / 2); }
  }];
  let hasVerifier = 1;
}

def Nereid_ThreadFinishOp : Nereid_ThreadOp<"finish", [WritesShared,
    PredOpTrait<"it passes each sum on", CPred<"::llvm::equal($_op.getOperandTypes(), $_op.getResultTypes())">>]> {
  let summary = "Waits for this warp's products, but for the latest few, and passes on their sums";
  let description = [{
    A sum that is under way in no product passes as it is. This op is in laid-out block IR too.

    ```mlir
    %done = nereid.thread.finish but 1 (%started) : vector<64xf32> -> vector<64xf32>
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative]>:$latest, Variadic<AnyType>:$sums);
  let results = (outs Variadic<AnyType>:$results);
  let assemblyFormat = [{
    `but` $latest (` ` `(` $sums^ `)` `:` type($sums) `->` type($results))? attr-dict
  }];
}

def Nereid_ThreadFenceOp : Nereid_ThreadOp<"fence", [Synchronizes]> {
  let summary = "Makes the relaxed atomics after it release, and those before it acquire";
  let description = [{
    ```mlir
    nereid.thread.fence device
    ```
  }];
  let arguments = (ins Nereid_MemoryScope:$scope);
  let assemblyFormat = "$scope attr-dict";
}

def Nereid_ThreadAssemblyOp : Nereid_ThreadOp<"assembly", [
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Runs a user's PTX once";
  let description = [{
    Each register is an integer of its constraint's width. `site` marks the text in the kernel's
    PTX, so that the assembler's errors lead back to the source.

    ```mlir
    %y = nereid.thread.assembly "neg.f16x2 $0, $1;", "=r,r"(%x) pure : (i32) -> i32
    ```
  }];
  let arguments = (ins StrAttr:$text, StrAttr:$constraints, Variadic<AnySignlessInteger>:$inputs,
                       UnitAttr:$isPure, OptionalAttr<I32Attr>:$site);
  let results = (outs Variadic<AnySignlessInteger>:$results);
  let assemblyFormat = [{
    $text `,` $constraints `(` $inputs `)` (`pure` $isPure^)? attr-dict `:`
    functional-type($inputs, $results)
  }];
  let hasVerifier = 1;
}

def Nereid_ThreadClockOp : Nereid_ThreadOp<"clock", [Synchronizes]> {
  let summary = "The time in nanoseconds";
  let description = [{
    ```mlir
    %now = nereid.thread.clock
    ```
  }];
  let results = (outs I64:$result);
  let assemblyFormat = "attr-dict";
}

def Nereid_ThreadMultiprocessorOp : Nereid_ThreadOp<"multiprocessor", [MemoryEffects<[MemRead]>]> {
  let summary = "The number of this thread's multiprocessor, which is 0 on the CPU";
  let description = [{
    ```mlir
    %where = nereid.thread.multiprocessor
    ```
  }];
  let results = (outs I32:$result);
  let assemblyFormat = "attr-dict";
}

def Nereid_ThreadPrintOp : Nereid_ThreadOp<"print", [MemoryEffects<[MemWrite]>]> {
  let summary = "Calls `printf`";
  let description = [{
    ```mlir
    nereid.thread.print "%d\0A"(%n) : i32
    ```
  }];
  let arguments = (ins StrAttr:$format, Variadic<AnyTypeOf<[I32, I64, F64]>>:$values);
  let assemblyFormat = "$format `(` $values `)` attr-dict (`:` type($values)^)?";
}

#endif // NEREID_THREADOPS_TD
