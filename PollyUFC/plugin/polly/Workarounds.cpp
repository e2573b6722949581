#include "plugin/polly/Workarounds.h"

#include "plugin/polly/Tuning.h"

#include "polly/ScopInfo.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;
using namespace pollyufc;
using polly::MemoryAccess;
using polly::Scop;
using polly::ScopStmt;

void pollyufc::setPollysDefaults() {
  static constexpr std::pair<StringLiteral, StringLiteral> Defaults[] = {
      {"polly-optree-max-ops", "200000"},
      {"polly-delicm-max-ops", "200000"},
      // No quota stops the transitive closure of a reduction's dependences.
      {"polly-detect-reductions", "false"},
      // findExactSizes does that work, on fewer and smaller sets.
      {"polly-ignore-integer-wrapping", "true"}};
  for (auto [Name, Value] : Defaults)
    if (cl::Option *Option = cl::getRegisteredOptions().lookup(Name);
        Option->getNumOccurrences() == 0)
      Option->addOccurrence(0, Name, Value);
  // Hoisted loads would run before the test of the sizes that their addresses depend on.
  polly::PollyInvariantLoadHoisting = false;
}

void pollyufc::propagateConstantArguments(Function &F) {
  if (!F.hasLocalLinkage() || F.hasAddressTaken() || F.use_empty() ||
      !all_of(F.users(), IsaPred<CallBase>))
    return;
  for (Argument &A : F.args()) {
    auto Passed = map_range(F.users(), [&](User *Call) { return Call->getOperand(A.getArgNo()); });
    if (isa<ConstantInt>(*Passed.begin()) && all_equal(Passed))
      A.replaceAllUsesWith(*Passed.begin());
  }
}

/// A call would not do: Polly assumes that one under a condition never runs.
Instruction *pollyufc::fenceOff(Loop &L, bool Before) {
  BasicBlock *Block = Before ? L.getLoopPredecessor() : L.getHeader();
  return Block ? fenceOff(*Block) : nullptr;
}

Instruction *pollyufc::fenceOff(BasicBlock &Block) {
  return new FenceInst(Block.getContext(), AtomicOrdering::Acquire, SyncScope::System,
                       Block.getTerminator()->getIterator());
}

void pollyufc::forgetAssumptions(AssumptionCache &Assumptions) {
  for (Value *Assumption : SmallVector<Value *>(Assumptions.assumptions()))
    if (Assumption)
      Assumptions.unregisterAssumption(cast<AssumeInst>(Assumption));
}

static SmallSetVector<AllocaInst *, 4> findScopedVariables(Scop &S) {
  SmallSetVector<AllocaInst *, 4> Found;
  for (BasicBlock *Block : S.blocks())
    for (Instruction &I : *Block)
      if (auto *Marker = dyn_cast<IntrinsicInst>(&I);
          Marker && Marker->getIntrinsicID() == Intrinsic::lifetime_start)
        if (auto *Local = dyn_cast<AllocaInst>(Marker->getArgOperand(0)))
          Found.insert(Local);
  return Found;
}

/// Polly deletes those in the SCoP.
void pollyufc::dropLifetimes(Scop &S) {
  for (AllocaInst *Local : findScopedVariables(S))
    for (User *U : make_early_inc_range(Local->users()))
      if (auto *Marker = dyn_cast<LifetimeIntrinsic>(U); Marker && !S.contains(Marker))
        Marker->eraseFromParent();
}

const char *pollyufc::findUnsupportedCode(Scop &S) {
  // Polly compares addresses across spaces, and its loops become calls of memset in any.
  for (BasicBlock *Block : S.blocks())
    for (Instruction &I : *Block)
      if (isa<LoadInst, StoreInst>(I) && getLoadStoreAddressSpace(&I) != 0)
        return "it accesses another address space";
  // Without their markers, such arrays would no longer share their part of the frame.
  constexpr uint64_t MaxScopedBytes = 1024;
  uint64_t ScopedBytes = 0;
  for (AllocaInst *Local : findScopedVariables(S))
    ScopedBytes += Local->getAllocationSize(Local->getDataLayout())
                       .value_or(TypeSize::getZero())
                       .getKnownMinValue();
  return ScopedBytes > MaxScopedBytes ? "it declares large local arrays" : nullptr;
}

void pollyufc::assumeSmallLimits(Scop &S, const isl::set &Sizes) {
  isl::set Kept = isl::set::universe(Sizes.get_space());
  isl_basic_set *Hull = isl_set_plain_unshifted_simple_hull(Sizes.copy());
  auto Keep = [](isl_constraint *Constraint, void *User) {
    isl::set &Kept = *static_cast<isl::set *>(User);
    if (std::abs(pollyufc_val_to_double(isl_constraint_get_constant_val(Constraint))) < 0x1p24)
      Kept = isl::manage(isl_set_add_constraint(Kept.release(), Constraint));
    else
      isl_constraint_free(Constraint);
    return isl_stat_ok;
  };
  isl_basic_set_foreach_constraint(Hull, Keep, &Kept);
  isl_basic_set_free(Hull);
  S.setContext(Kept);
  S.intersectDefinedBehavior(Kept, polly::AS_ASSUMPTION);
}

bool pollyufc::hasManyCases(Scop &S) {
  constexpr int MaxDomainPieces = 6;
  return any_of(S, [](ScopStmt &Stmt) {
    return isl_set_n_basic_set(Stmt.getDomain().get()) > MaxDomainPieces;
  });
}

static unsigned countCounters(ArrayRef<const SCEV *> Subscripts, const Scop &S) {
  SmallPtrSet<const Loop *, 4> Loops;
  for (const SCEV *Subscript : Subscripts)
    if (Subscript)
      SCEVExprContains(Subscript, [&](const SCEV *Part) {
        if (const auto *Counter = dyn_cast<SCEVAddRecExpr>(Part);
            Counter && S.contains(Counter->getLoop()))
          Loops.insert(Counter->getLoop());
        return false;
      });
  return Loops.size();
}

/// As in a[130 * (130 * i + j) + k], where rows of a run-time length may run into each other.
static bool hasFlatSubscripts(ScopStmt &Stmt) {
  isl::set Domain = Stmt.getDomain();
  auto IsFlat = [&](const SCEV *Subscript) {
    return countCounters(Subscript, *Stmt.getParent()) > 2;
  };
  return Domain.involves_dims(isl::dim::param, 0, Domain.dim(isl::dim::param).release()) &&
         any_of(Stmt, [&](MemoryAccess *Access) { return any_of(Access->subscripts(), IsFlat); });
}

static bool writesScalar(ScopStmt &Stmt) {
  return any_of(Stmt, [](MemoryAccess *A) { return A->isWrite() && A->isLatestScalarKind(); });
}

bool pollyufc::canMoveScalars(Scop &S) {
  return any_of(S, writesScalar) && none_of(S, [](ScopStmt &Stmt) {
           return isl_set_involves_locals(Stmt.getDomain().get()) || hasFlatSubscripts(Stmt);
         });
}

bool pollyufc::hasRoomForSums(Scop &S) {
  unsigned Deepest = 0;
  for (ScopStmt &Stmt : make_filter_range(S, writesScalar))
    Deepest = std::max(Deepest, Stmt.getNumIterators());
  return any_of(S, [&](ScopStmt &Stmt) {
    return any_of(Stmt, [&](MemoryAccess *Access) {
      return Access->isWrite() && Access->isOriginalArrayKind() &&
             countCounters(to_vector(Access->subscripts()), S) < Deepest;
    });
  });
}

void pollyufc::dropNeedlessGuards(Scop &S) {
  isl::set Defined = S.getBestKnownDefinedBehaviorContext();
  for (ScopStmt &Stmt : S)
    for (MemoryAccess *Access : Stmt)
      if (Access->hasNewAccessRelation()) {
        isl::map Relation = Access->getLatestAccessRelation().gist_params(Defined);
        Access->setNewAccessRelation(Relation);
        // An instance whose read has no element lies beyond those sizes too. Polly's code
        // generator crashes if it gets a loop of its own.
        if (Access->isRead() && Stmt.getDomain().is_subset(Relation.domain()).is_false())
          Stmt.restrictDomain(Stmt.getDomain().intersect(Relation.domain()));
      }
}
