#ifndef NEREID_LIB_ANALYSIS_FORWARDSOLVER_H
#define NEREID_LIB_ANALYSIS_FORWARDSOLVER_H

#include "mlir/Analysis/DataFlow/SparseAnalysis.h"
#include "mlir/Analysis/DataFlow/Utils.h"

namespace nereid::ir {

/// Makes a lattice of any `Fact` that has `join`, `print` and `==`, by adding "not reached yet".
template <typename Fact>
struct Reached {
  std::optional<Fact> fact;

  static Reached join(const Reached &a, const Reached &b) {
    if (!a.fact || !b.fact)
      return a.fact ? a : b;
    return {Fact::join(*a.fact, *b.fact)};
  }
  void print(llvm::raw_ostream &os) const {
    if (fact)
      fact->print(os);
  }
  bool operator==(const Reached &) const = default;
};

template <typename Fact>
using FactLattice = mlir::dataflow::Lattice<Reached<Fact>>;

/// Runs a sparse forward analysis on a kernel, and returns the fact of each value that it reached.
template <typename Fact, typename Analysis, typename... Arguments>
llvm::DenseMap<mlir::Value, Fact> solveForward(mlir::Operation *kernel, Arguments &...arguments) {
  mlir::DataFlowSolver solver(mlir::DataFlowConfig().setInterprocedural(false));
  mlir::dataflow::loadBaselineAnalyses(solver);
  solver.load<Analysis>(arguments...);
  llvm::DenseMap<mlir::Value, Fact> facts;
  if (mlir::failed(solver.initializeAndRun(kernel)))
    return facts;

  auto collect = [&](mlir::ValueRange values) {
    for (mlir::Value value : values)
      if (const auto *lattice = solver.lookupState<FactLattice<Fact>>(value))
        if (const std::optional<Fact> &fact = lattice->getValue().fact)
          facts.try_emplace(value, *fact);
  };
  kernel->walk([&](mlir::Block *block) {
    collect(block->getArguments());
    for (mlir::Operation &op : *block)
      collect(op.getResults());
  });
  return facts;
}

} // namespace nereid::ir

#endif // NEREID_LIB_ANALYSIS_FORWARDSOLVER_H
