#include "nereid/Analysis/Recurrences.h"
#include "nereid/Analysis/Lookahead.h"
#include "nereid/Analysis/Search.h"
#include "nereid/Dialect/BlockOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace nereid::ir {
namespace {

/// What a value has to do with earlier turns. Those that have no role depend on their own alone.
struct Role {
  enum class Kind : std::uint8_t {
    Old,      ///< A maximum, before this turn.
    New,      ///< And after it.
    Fall,     ///< Old less new.
    Fade,     ///< The exponential of that.
    Distance, ///< What the maximum is taken of, less the new one.
    Term,     ///< A sum or a part of one, in the units of a maximum if it has one.
  };
  Kind kind = Kind::Term;
  std::optional<unsigned> maximum;
  BitMap rows;                 ///< The index bits along which that maximum differs.
  std::optional<unsigned> sum; ///< The carried value that a term includes.
};

class RoleFinder {
public:
  explicit RoleFinder(scf::ForOp loop) : loop(loop), peaks(loop.getNumResults()) {}

  std::optional<SmallVector<Recurrence>> run() {
    for (BlockArgument carried : loop.getRegionIterArgs())
      found.push_back(classify(carried, found.size()));
    for (Operation &op : loop.getBody()->without_terminator()) {
      auto usesRole = [&](Operation *part) {
        return llvm::any_of(part->getOperands(), [&](Value v) { return roles.contains(v); });
      };
      if (!anyOpIn(&op, usesRole))
        continue;
      std::optional<Role> role = op.getNumResults() == 1 ? derive(&op) : std::nullopt;
      if (!role)
        return std::nullopt;
      roles[op.getResult(0)] = *role;
    }
    for (auto [number, next] : llvm::enumerate(loop.getYieldedValues()))
      if (found[number].kind == Recurrence::Kind::Sum &&
          (roleOf(next).sum != number || roleOf(next).maximum != found[number].maximum))
        return std::nullopt;
    return found;
  }

private:
  using enum Role::Kind;

  static bool isZero(Value value) {
    return matchPattern(value, m_AnyZeroFloat()) || matchPattern(value, m_Zero());
  }

  Role roleOf(Value value) const { return roles.lookup(value); }

  Recurrence classify(BlockArgument carried, unsigned number) {
    Operation *next = loop.getYieldedValues()[number].getDefiningOp();
    if (isa_and_present<arith::AddIOp, AddPtrOp, arith::MaxNumFOp>(next) &&
        llvm::is_contained(next->getOperands(), carried)) {
      Value other = next->getOperand(next->getOperand(0) == carried);
      if (auto peak = other.getDefiningOp<ReduceOp>(); isa<arith::MaxNumFOp>(next)) {
        if (peak && combinesBy<arith::MaxNumFOp>(peak) && getElementTypeOrSelf(other).isF32()) {
          peaks[number] = peak;
          roles[carried] = {Old, number,
                            llvm::to_vector<20>(llvm::seq(indexBitsOf(other.getType())))};
          return {Recurrence::Kind::Maximum};
        }
      } else if (!isa<TensorType>(other.getType()) && other.getType().isInteger() &&
                 loop.isDefinedOutsideOfLoop(other)) {
        return {Recurrence::Kind::Counter, other};
      }
    }
    roles[carried] = {.sum = number};
    return {Recurrence::Kind::Sum};
  }

  static std::optional<Role> addTerms(Role a, const Role &b) {
    if (a.kind != Term || b.kind != Term || a.maximum != b.maximum || a.rows != b.rows ||
        (a.sum && b.sum))
      return std::nullopt;
    a.sum = a.sum ? a.sum : b.sum;
    return a;
  }

  std::optional<Role> multiply(Value x, Value y) {
    if (roleOf(x).kind == Fade || !roles.contains(x))
      std::swap(x, y);
    Role a = roleOf(x), b = roleOf(y);
    if (a.kind != Term || !roles.contains(y))
      return a.kind == Term && !a.sum ? std::optional(a) : std::nullopt;
    // What is added before the fade would be in the units of all earlier turns' maximum.
    if (b.kind != Fade || !a.sum || x != loop.getRegionIterArg(*a.sum) || found[*a.sum].maximum)
      return std::nullopt;
    found[*a.sum].maximum = b.maximum;
    found[*a.sum].fade = y;
    return Role{Term, b.maximum, b.rows, a.sum};
  }

  std::optional<Role> multiply(DotOp product) const {
    Role left = roleOf(product.getLeft());
    unsigned last = product.getType().getRank() - 1;
    int inner = int(bitsOfAxis(product.getLeft().getType(), last).size());
    if (left.kind != Term || left.sum || roles.contains(product.getRight()) ||
        llvm::any_of(left.rows, [&](int bit) { return bit < inner; }))
      return std::nullopt;
    for (int &bit : left.rows)
      bit += int(bitsOfAxis(product.getType(), last).size()) - inner;
    return isZero(product.getAddend()) ? left : addTerms(left, roleOf(product.getAddend()));
  }

  std::optional<Role> subtract(Value x, Value y) const {
    Role a = roleOf(x), b = roleOf(y);
    if (b.kind != New)
      return std::nullopt;
    if (a.kind == Old && a.maximum == b.maximum && a.rows == b.rows)
      return Role{Fall, b.maximum, b.rows};
    // Anything else could be far above one team's maximum, and overflow.
    ReduceOp peak = peaks[*b.maximum];
    bool isPeaked = x == peak.getSources().front() &&
                    b.rows == peak.getLayoutDemand().relation.value_or(BitRelation()).bits;
    return isPeaked ? std::optional(Role{Distance, b.maximum, b.rows}) : std::nullopt;
  }

  std::optional<Role> derive(Operation *op) {
    if (op->getNumOperands() == 0)
      return std::nullopt;
    Role first = roleOf(op->getOperand(0));
    auto only = [](bool holds, Role role) { return holds ? std::optional(role) : std::nullopt; };
    if (auto view = dyn_cast<ViewOpInterface>(op)) {
      first.rows = view.getBitRelation().inResult(first.rows);
      return only(!first.sum, first);
    }
    if (isa<arith::MaxNumFOp>(op)) {
      Role old = first.kind == Old ? first : roleOf(op->getOperand(1));
      return only(old.kind == Old && loop.getYieldedValues()[*old.maximum] == op->getResult(0) &&
                      !roles.contains(peaks[*old.maximum].getResult(0)),
                  {New, old.maximum, old.rows});
    }
    if (isa<arith::SubFOp>(op))
      return subtract(op->getOperand(0), op->getOperand(1));
    if (isa<math::ExpOp, math::Exp2Op>(op)) {
      base = base.value_or(op->getName());
      return only(base == op->getName() && (first.kind == Fall || first.kind == Distance),
                  {first.kind == Fall ? Fade : Term, first.maximum, first.rows});
    }
    if (isa<arith::AddFOp, arith::AddIOp>(op))
      return addTerms(first, roleOf(op->getOperand(1)));
    if (isa<arith::MulFOp>(op))
      return multiply(op->getOperand(0), op->getOperand(1));
    if (auto product = dyn_cast<DotOp>(op))
      return multiply(product);
    if (isa<arith::TruncFOp, arith::ExtFOp>(op))
      return only(first.kind == Term && !first.sum && elementBytes(op->getResultTypes()[0]) > 1,
                  first);
    if (auto choice = dyn_cast<arith::SelectOp>(op)) {
      Role chosen = roleOf(choice.getTrueValue());
      return only(!roles.contains(choice.getCondition()) && isZero(choice.getFalseValue()) &&
                      chosen.kind == Term && !chosen.sum,
                  chosen);
    }
    auto reduction = dyn_cast<ReduceOp>(op);
    if (!reduction || !combinesBy<arith::AddFOp>(reduction))
      return std::nullopt;
    first.rows = reduction.getLayoutDemand().relation.value_or(BitRelation()).inResult(first.rows);
    return only(first.kind == Term && !first.sum && !llvm::is_contained(first.rows, kNoBit), first);
  }

  scf::ForOp loop;
  SmallVector<Recurrence> found;
  SmallVector<ReduceOp> peaks; ///< For each maximum, what a turn brings to it.
  DenseMap<Value, Role> roles;
  std::optional<OperationName> base; ///< All exponentials must have the same.
};

} // namespace

static bool onlyReads(Operation *op) {
  return !anyOpIn(
      op, [](Operation *part) { return mayDisturbLoads(part) || isa<PrintOp, AssemblyOp>(part); });
}

std::optional<SmallVector<Recurrence>> findRecurrences(scf::ForOp loop) {
  APInt step;
  if (loop.getUnsignedCmp() || !matchPattern(loop.getStep(), m_ConstantInt(&step)) ||
      !step.isStrictlyPositive() || step.getBitWidth() < 32 || !onlyReads(loop))
    return std::nullopt;
  return RoleFinder(loop).run();
}

// Merging takes about as long as four turns do, and one more for each 4096 elements.
int64_t leastSharedTurns(scf::ForOp loop) {
  int64_t turns = 4;
  for (Type carried : loop.getResultTypes())
    turns += elementCount(carried) / 4096;
  return turns;
}

SmallVector<scf::ForOp> findSharedLoops(Block &program, const AccessAnalysis &accesses) {
  // A part without turns meets no other, so the first may have written by the time that it reads.
  auto mayChange = [&](Operation *op) {
    auto read = dyn_cast<AccessOpInterface>(op);
    return read && !accesses.isInvariant(read);
  };
  for (Operation &op : program) {
    if (auto loop = dyn_cast<scf::ForOp>(op); loop && hasProducts(loop))
      return findRecurrences(loop) ? SmallVector{loop} : SmallVector<scf::ForOp>();
    // The program may end in a branch, such as that round an early `return`.
    if (auto branch = dyn_cast<scf::IfOp>(op);
        branch && op.getNumResults() == 0 && op.getNextNode() == program.getTerminator()) {
      SmallVector<scf::ForOp> loops = findSharedLoops(*branch.thenBlock(), accesses);
      if (Block *other = branch.elseBlock())
        loops.append(findSharedLoops(*other, accesses));
      return loops;
    }
    if (!onlyReads(&op) || anyOpIn(&op, mayChange))
      break;
  }
  return {};
}

} // namespace nereid::ir
