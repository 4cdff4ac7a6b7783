#ifndef NEREID_INTERFACES_TD
#define NEREID_INTERFACES_TD

include "mlir/IR/OpBase.td"

// What an op of block IR says about itself. Passes ask these questions, and list no ops.

class Nereid_OpInterface<string name> : OpInterface<name> {
  let cppNamespace = "::nereid::ir";
}

class Nereid_Trait<string name, string text> : NativeOpTrait<name> {
  let cppNamespace = "::nereid::ir";
  string description = text;
}

def Nereid_LayoutOpInterface : Nereid_OpInterface<"LayoutOpInterface"> {
  let description = [{
    The op says what it demands of its blocks' layouts: one for all, two that a relation between
    their index bits ties, or any at all for some operands. An `Elementwise` op or a constant has one
    layout, and control flow passes layouts on. Any other op that has a block must say, or layout
    assignment refuses it.
  }];
  let methods = [
    InterfaceMethod<"By default all of its blocks share one layout.", "::nereid::ir::LayoutDemand",
                    "getLayoutDemand", (ins), "", "return {};">,
  ];
}
defvar HasOneLayout = Nereid_LayoutOpInterface;
defvar DemandsLayouts = DeclareOpInterfaceMethods<Nereid_LayoutOpInterface, ["getLayoutDemand"]>;

def Nereid_ViewOpInterface : Nereid_OpInterface<"ViewOpInterface"> {
  let description = [{
    The result has the elements of the source under other index bits, and the first stays first.
    Nothing is computed, and no element leaves its thread. Analyses look through a view.
  }];
  let methods = [
    InterfaceMethod<"What it is a view of.", "::mlir::Value", "getSource">,
    InterfaceMethod<"Which index bits correspond.", "::nereid::ir::BitRelation", "getBitRelation">,
  ];
}
defvar IsView = DeclareOpInterfaceMethods<Nereid_ViewOpInterface>;

def Nereid_AccessOpInterface : Nereid_OpInterface<"AccessOpInterface"> {
  let description = [{
    The op reads or writes memory through pointers, where a mask is on. Its blocks prefer the layout
    that makes the access wide. It is ordered against other accesses, and checked against bounds.
  }];
  let methods = [
    InterfaceMethod<"Its first operand: a pointer, or a block of them.", "::mlir::Value", "getPointer">,
    InterfaceMethod<"Null if there is none.", "::mlir::Value", "getMask">,
    InterfaceMethod<"The mask as an operand.", "::mlir::MutableOperandRange", "getMaskMutable">,
    InterfaceMethod<"Whether its result is what memory held.", "bool", "reads">,
    InterfaceMethod<"Whether it changes memory.", "bool", "writes">,
    InterfaceMethod<"Whether another program may be meant to change what it returns.", "bool",
                    "observes", (ins), "", "return false;">,
    InterfaceMethod<"Whether it sees what other multiprocessors write meanwhile.", "bool",
                    "skipsCache", (ins), "", "return false;">,
  ];
  let extraSharedClassDeclaration = [{
    /// Whether the first of the threads that hold copies makes it alone. The others would repeat a
    /// write, and might disagree about what they observe.
    bool isByFirstCopy() { return $_op.writes() || ($_op.observes() && !isDivergent($_op)); }
    /// The size of one element in memory.
    int getElementBytes() { return elementBytes(pointeeLike($_op.getPointer().getType())); }
  }];
}

def MeetsTeam : Nereid_Trait<"MeetsTeam", [{
    The threads of a team may wait for each other here, so either all of them come or none does.
  }]>;

def MixesElements : Nereid_Trait<"MixesElements", [{
    An element of the result depends on elements at other indices, so a thread holds all of its own
    at once. The heuristic gives such kernels fewer and fuller threads.
  }]>;

def HasCombiner : Nereid_Trait<"HasCombiner", [{
    The op's region works on scalars. Each thread runs it on its own, as often as it needs.
  }]>;

#endif // NEREID_INTERFACES_TD
