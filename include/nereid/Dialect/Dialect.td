#ifndef NEREID_DIALECT_TD
#define NEREID_DIALECT_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Nereid_Dialect : Dialect {
  let name = "nereid";
  let cppNamespace = "::nereid::ir";
  let summary = "Block programs, and the threads that run them";
  let description = [{
    A kernel is a `func.func` without results. Arithmetic and control flow are upstream `arith`,
    `math` and `scf`; this dialect adds the rest, at two levels.

    In **block IR** the function is one program, and its blocks are ranked tensors whose sizes are
    powers of two. In **thread IR** the function is one thread of the program's team, a block is the
    `vector` of the elements that this thread holds, and an address is an `i64`.

    | attribute | on | meaning |
    | --- | --- | --- |
    | `nereid.name` | an argument | its name in the source |
    | `nereid.divisibility` | an argument | a power of two that divides the integer or the address |
    | `nereid.value` | an argument | the integer has this value |
    | `nereid.group` | an argument | the pointer may overlap those with the same value here |
    | `nereid.disjoint` | a kernel | no two pointer arguments reach the same byte, unless they are of one group |
    | `nereid.overlaps` | a kernel | it starts by waiting for the launch ahead of it, so it may be launched early |
    | `nereid.threads` | a kernel | it is written for a team of this size, and gets no other |
  }];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let hasConstantMaterializer = 1;
  let hasCanonicalizer = 1;
}

// Effects on it never order an op against accesses of global memory.
def Nereid_SharedMemory : Resource<"::nereid::ir::SharedMemory">;
defvar ReadsShared = MemoryEffects<[MemRead<Nereid_SharedMemory>]>;
defvar WritesShared = MemoryEffects<[MemWrite<Nereid_SharedMemory>]>;

class Nereid_Op<string mnemonic, list<Trait> traits = []> : Op<Nereid_Dialect, mnemonic, traits>;

def Nereid_Pointer : TypeDef<Nereid_Dialect, "Pointer"> {
  let mnemonic = "ptr";
  let summary = "pointer";
  let description = [{
    The address of an integer or a float in the device's memory, as in `!nereid.ptr<f32>`. It is
    aligned to the pointee's size. An `i1` takes one byte.
  }];
  let parameters = (ins "::mlir::Type":$pointee);
  let builders = [TypeBuilderWithInferredContext<(ins "::mlir::Type":$pointee), [{
    return $_get(pointee.getContext(), pointee);
  }]>];
  let assemblyFormat = "`<` $pointee `>`";
  let genVerifyDecl = 1;
}

def Nereid_Layout : AttrDef<Nereid_Dialect, "Layout"> {
  let mnemonic = "layout";
  let summary = "Which thread holds which element of a block";
  let description = [{
    Entry `t` is the bit of an element's row-major index that equals bit `t` of its thread's index
    in the team, or -1 if threads that differ in that bit hold copies. The remaining index bits
    number a thread's registers, lowest first.

    ```mlir
    // Four threads, each with two runs of four elements: thread 1 holds 4..7 and 20..23.
    tensor<32xf32, #nereid.layout<[2, 3]>>
    ```
  }];
  let parameters = (ins OptionalArrayRefParameter<"int">:$threadBits);
  let assemblyFormat = "`<` `[` (`]`) : ($threadBits^ `]`)? `>`";
  let genVerifyDecl = 1;
}

def Nereid_Tile : TypeDef<Nereid_Dialect, "Tile"> {
  let mnemonic = "tile";
  let summary = "tile";
  let description = [{
    A block in the team's shared memory. Entry `b` is the byte offset that bit `b` of an element's
    row-major index contributes, and the contributions are combined by XOR. An entry with two bits
    is a swizzle, which spreads a column over the banks.

    ```mlir
    // Rows of 128 bytes. In row r, the 16-byte piece p lies at p ^ r.
    !nereid.tile<tensor<8x64xf16>, [2, 4, 8, 16, 32, 64, 144, 288, 576]>
    ```
  }];
  let parameters = (ins "::mlir::RankedTensorType":$block, OptionalArrayRefParameter<"int">:$offsets);
  let assemblyFormat = "`<` $block `,` `[` (`]`) : ($offsets^ `]`)? `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    /// The shared memory that it takes.
    int64_t getBytes() const;
  }];
}

def Nereid_SlotType : TypeDef<Nereid_Dialect, "Slot"> {
  let mnemonic = "slot";
  let summary = "slot";
  let description = [{
    The memory in which a program that runs as loops on the CPU keeps a block, in row-major order.
  }];
}

class Nereid_Enum<string name, string summary, list<string> cases>
    : I32EnumAttr<name, summary,
                  !foreach(i, !range(cases), I32EnumAttrCase<cases[i], i, !tolower(cases[i])>)> {
  let cppNamespace = "::nereid::ir";
}

def Nereid_AtomicKind : Nereid_Enum<"AtomicKind", "atomic operation",
    ["Add", "And", "Or", "Xor", "Max", "Min", "UMax", "UMin", "Exchange", "CAS"]>;
def Nereid_Ordering : Nereid_Enum<"Ordering", "memory ordering",
    ["Relaxed", "Acquire", "Release", "Acq_Rel"]>;
def Nereid_MemoryScope : Nereid_Enum<"MemoryScope", "threads that an ordering concerns",
    ["Program", "Device", "System"]>;
def Nereid_Cache : Nereid_Enum<"Cache", "PTX cache operator",
    ["None", "CA", "CG", "CS", "CV", "WB", "WT"]>;
def Nereid_Eviction : Nereid_Enum<"Eviction", "eviction priority", ["Normal", "First", "Last"]>;
def Nereid_Precision : Nereid_Enum<"Precision", "least precision of a product of f32",
    ["IEEE", "TF32", "TF32x3", "BF16x3", "BF16x6"]>;
def Nereid_Space : Nereid_Enum<"Space", "address space", ["Global", "Shared", "Cluster"]>;
def Nereid_Reach : Nereid_Enum<"Reach", "threads that meet", ["Warp", "Thread_Block", "Cluster"]>;
def Nereid_Register : Nereid_Enum<"Register", "special register",
    ["Thread", "Thread_Block_X", "Thread_Block_Y", "Thread_Block_Z", "Grid_X", "Grid_Y", "Grid_Z"]>;

#endif // NEREID_DIALECT_TD
