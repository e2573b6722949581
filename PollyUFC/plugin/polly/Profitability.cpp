// Loops may come here before they are rotated or their counters widened, so this looks through
// casts and proves nothing. A wrong answer costs only time, of the compile or of the program.
#include "plugin/polly/Profitability.h"

#include "plugin/region/Session.h"
#include "plugin/support/Callees.h"

#include "polly/Support/ScopHelper.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Instructions.h"

#include <cmath>

using namespace llvm;
using namespace pollyufc;

namespace {

constexpr unsigned MaxDepth = 8;

/// Each test on counters can double the pieces of a domain.
constexpr unsigned TestWeight = 12;

/// LLVM unrolls a loop of this many iterations, which leaves little to reorder.
constexpr unsigned ShortTrips = 8;

/// The tuner leaves a nest with fewer iterations alone.
constexpr double MinInstances = 2048;

/// The share of an innermost loop's traffic that another order must be able to save.
constexpr double MinSavedShare = 0.25;

/// What an access costs whose every element is in another line, against one in the same line.
constexpr double MaxElementsInLine = 8;

/// Two loops sweep the same elements if one moves at most this many steps of the other.
constexpr double MaxOverlapSteps = 4;

bool wasConsidered(const Loop *L) {
  return findStringMetadataForLoop(L, KeptProperty) ||
         findStringMetadataForLoop(L, FallbackProperty);
}

class Strides {
public:
  explicit Strides(ScalarEvolution &SE) : SE(SE) {}

  /// Whether \p E depends on memory that is read in \p Root.
  bool dependsOnData(const SCEV *E, const Loop &Root) const {
    return SCEVExprContains(E, [&](const SCEV *Part) {
      const auto *Unknown = dyn_cast<SCEVUnknown>(Part);
      SmallPtrSet<const Value *, 8> Seen;
      return Unknown && dependsOnData(*Unknown->getValue(), Root, Seen);
    });
  }

  /// How far \p E moves in one iteration of \p L, with stand-ins for the sizes.
  double of(const SCEV *E, const Loop &L) {
    if (SE.isLoopInvariant(E, &L))
      return 0;
    if (const auto *Recurrence = dyn_cast<SCEVAddRecExpr>(E))
      return Recurrence->getLoop() == &L ? valueOf(Recurrence->getOperand(1))
                                         : of(Recurrence->getStart(), L);
    if (isa<SCEVUnknown>(E))
      return standIn(E);
    double Sum = 0;
    for (const SCEV *Part : E->operands()) {
      double Stride = of(Part, L);
      if (isa<SCEVMulExpr>(E))
        for (const SCEV *Factor : E->operands())
          Stride *= Factor == Part ? 1 : valueOf(Factor);
      Sum += Stride;
    }
    return Sum;
  }

private:
  static bool dependsOnData(const Value &V, const Loop &Root,
                            SmallPtrSetImpl<const Value *> &Seen) {
    const auto *I = dyn_cast<Instruction>(&V);
    if (!I || !Root.contains(I) || !Seen.insert(I).second)
      return false;
    return I->mayReadFromMemory() ||
           any_of(I->operands(), [&](const Use &U) { return dependsOnData(*U, Root, Seen); });
  }

  double valueOf(const SCEV *E) {
    if (const auto *Known = dyn_cast<SCEVConstant>(E))
      return Known->getAPInt().signedRoundToDouble();
    if (!isa<SCEVCastExpr, SCEVAddExpr, SCEVMulExpr>(E))
      return standIn(E);
    double Value = isa<SCEVMulExpr>(E);
    for (const SCEV *Part : E->operands())
      Value = isa<SCEVMulExpr>(E) ? Value * valueOf(Part) : Value + valueOf(Part);
    return Value;
  }

  /// Large, and no small multiple of another.
  double standIn(const SCEV *Size) {
    return StandIns.try_emplace(Size, 1009 + 2 * StandIns.size()).first->second;
  }

  ScalarEvolution &SE;
  DenseMap<const SCEV *, double> StandIns;
};

class Search {
public:
  Search(Function &F, FunctionAnalysisManager &FAM, bool TakesAll, unsigned MinDepth)
      : LI(FAM.getResult<LoopAnalysis>(F)), SE(FAM.getResult<ScalarEvolutionAnalysis>(F)),
        TLI(FAM.getResult<TargetLibraryAnalysis>(F)), Stride(SE), TakesAll(TakesAll),
        MinDepth(MinDepth) {}

  void visit(Loop &L) {
    unsigned Depth = depthOf(L);
    if (Depth < MinDepth)
      return;
    std::optional<unsigned> Weight = Depth <= MaxDepth ? weigh(L) : std::nullopt;
    if (!Weight)
      for_each(L.getSubLoops(), [&](Loop *Inner) { visit(*Inner); });
    else if (TakesAll || any_of(L.getLoopsInPreorder(), [&](Loop *Own) { return gains(*Own, L); }))
      Found.push_back({&L, *Weight});
  }

  std::vector<PromisingNest> Found;

private:
  static unsigned depthOf(const Loop &L) {
    unsigned Below = 0;
    for (const Loop *Inner : L)
      Below = std::max(Below, depthOf(*Inner));
    return Below + 1;
  }

  /// Nothing if the nest can be no SCoP, or is too heavy for one.
  std::optional<unsigned> weigh(const Loop &Root) {
    if (any_of(Root.getLoopsInPreorder(), wasConsidered))
      return std::nullopt;
    unsigned Weight = 0;
    for (BasicBlock *Block : Root.blocks())
      for (Instruction &I : *Block) {
        std::optional<unsigned> Own = weigh(I, Root);
        Weight += Own.value_or(0);
        if (!Own || Weight > MaxScopWeight)
          return std::nullopt;
      }
    return Weight;
  }

  std::optional<unsigned> weigh(Instruction &I, const Loop &Root) {
    if (Value *Address = getLoadStorePointerOperand(&I)) {
      // Registers will replace most variables, and Fortran's counters are among them.
      if (isa<AllocaInst>(Address))
        return 0;
      bool IsPlain = !I.isAtomic() && !I.isVolatile();
      return IsPlain && !Stride.dependsOnData(SE.getSCEV(Address), Root) ? std::optional(1)
                                                                         : std::nullopt;
    }
    if (I.isTerminator())
      return weighBranch(I, Root);
    if (!I.mayReadOrWriteMemory() || polly::isIgnoredIntrinsic(&I) ||
        (isa<CallBase>(I) && isPureButForErrno(cast<CallBase>(I), TLI)) ||
        isa<UnreachableInst>(I.getParent()->getTerminator()))
      return 0;
    return std::nullopt;
  }

  std::optional<unsigned> weighBranch(Instruction &End, const Loop &Root) {
    if (!isa<BranchInst, SwitchInst>(End))
      return std::nullopt;
    if (End.getNumSuccessors() == 1)
      return 0;
    BasicBlock *Block = End.getParent();
    bool IsOnData = Stride.dependsOnData(SE.getSCEV(End.getOperand(0)), Root);
    if (LI.getLoopFor(Block)->isLoopExiting(Block))
      return IsOnData ? std::nullopt : std::optional(0);
    auto EntersLoop = [&](BasicBlock *Next) {
      BasicBlock *Header = LI.isLoopHeader(Next) ? Next : Next->getSingleSuccessor();
      return Header && LI.isLoopHeader(Header) && !LI.getLoopFor(Header)->contains(Block);
    };
    return IsOnData || any_of(successors(Block), EntersLoop) ? 1 : TestWeight;
  }

  /// 0 if it is not known.
  unsigned tripsOf(const Loop &L) const { return SE.getSmallConstantMaxTripCount(&L); }

  /// A loop that is not yet rotated runs its header once more than its body.
  bool isShort(const Loop &L) const {
    return tripsOf(L) > 0 && tripsOf(L) <= ShortTrips + !L.isRotatedForm();
  }

  /// Whether the statements that lie directly in \p Own could run faster.
  bool gains(const Loop &Own, const Loop &Root) {
    SmallVector<const Loop *, MaxDepth> Around; // From the inside.
    double Instances = 1;
    for (const Loop *L = &Own; L != Root.getParentLoop(); L = L->getParentLoop()) {
      Around.push_back(L);
      Instances *= tripsOf(*L) > 0 ? tripsOf(*L) : MinInstances;
    }
    if (Around.size() < 2 || Instances < MinInstances)
      return false;
    SmallSetVector<Instruction *, 16> Accesses;
    for (BasicBlock *Block : Own.blocks())
      for (Instruction &I : *Block)
        if (LI.getLoopFor(Block) == &Own && isa<LoadInst, StoreInst>(I))
          Accesses.insert(&I);
    return savesTraffic(Accesses.getArrayRef(), Around) ||
           (!isShort(Own) && hasIndependentChains(Accesses.getArrayRef(), Own, Root));
  }

  const SCEV *addressOf(Instruction &Access) const {
    return SE.getSCEV(getLoadStorePointerOperand(&Access));
  }

  bool savesTraffic(ArrayRef<Instruction *> Accesses, ArrayRef<const Loop *> Around) {
    SmallPtrSet<const SCEV *, 16> Seen;
    double All = 0, Saved = 0;
    for (Instruction *Access : Accesses) {
      const SCEV *Address = addressOf(*Access);
      if (!Seen.insert(Address).second)
        continue;
      SmallVector<double, MaxDepth> Moves;
      for (const Loop *L : Around)
        Moves.push_back(std::abs(Stride.of(Address, *L)));
      double Bytes =
          SE.getDataLayout().getTypeStoreSize(getLoadStoreType(Access)).getKnownMinValue();
      double Cost = std::min(Moves.front() / Bytes, MaxElementsInLine);
      All += Cost;
      Saved += isReused(Moves, Around) ? Cost : 0;
    }
    return Saved > 0 && Saved >= MinSavedShare * All;
  }

  /// Whether an outer loop comes back to the lines that the loops in it have swept: it leaves the
  /// access where it is, moves it less than they do, or slides it along them.
  bool isReused(ArrayRef<double> Moves, ArrayRef<const Loop *> Around) const {
    for (unsigned Outer = 1; Outer < Moves.size(); ++Outer) {
      SmallVector<double, MaxDepth> Inner;
      for (unsigned Level : seq(Outer))
        if (Moves[Level] > 0 && !(isShort(*Around[Level]) && Moves[Outer] == 0))
          Inner.push_back(Moves[Level]);
      if (Inner.empty() || isShort(*Around[Outer]))
        continue;
      sort(Inner, std::greater());
      double Rest = Moves[Outer];
      for (double Move : Inner)
        Rest = std::abs(Rest - Move * std::min(std::round(Rest / Move), MaxOverlapSteps));
      if (Rest == 0 || 2 * Moves[Outer] <= Inner.front())
        return true;
    }
    return false;
  }

  /// Whether each run of \p Own waits for a chain of floating-point operations that starts anew, so
  /// that several runs could go side by side.
  bool hasIndependentChains(ArrayRef<Instruction *> Accesses, const Loop &Own, const Loop &Root) {
    for (PHINode &Phi : Own.getHeader()->phis())
      if (Phi.getType()->isFPOrFPVectorTy() && startsAnew(Phi, Own))
        return true;
    for (Instruction *Store : make_filter_range(Accesses, IsaPred<StoreInst>)) {
      const SCEV *Written = addressOf(*Store);
      double Step = Stride.of(Written, Own);
      if (SE.isLoopInvariant(Written, &Root) || (Step == 0 && !Own.isInnermost()))
        continue;
      for (Instruction *Load : make_filter_range(Accesses, IsaPred<LoadInst>))
        if (Load->getType()->isFPOrFPVectorTy() && readsLastValue(addressOf(*Load), Written, Step))
          return true;
    }
    return false;
  }

  /// A sum over all of the nest has one chain, whose order must stay.
  bool startsAnew(PHINode &Phi, const Loop &Own) const {
    return none_of(Phi.incoming_values(), [&](Value *In) {
      const auto *Outer = dyn_cast<PHINode>(In);
      return Outer && Outer->getParent() == Own.getParentLoop()->getHeader();
    });
  }

  /// Before counters are widened, x[j - 1] and x[j] may have no known distance.
  bool readsLastValue(const SCEV *Read, const SCEV *Written, double Step) const {
    if (SE.getPointerBase(Read) != SE.getPointerBase(Written))
      return false;
    const auto *Distance = dyn_cast<SCEVConstant>(SE.getMinusSCEV(Written, Read));
    return !Distance || Distance->getAPInt().signedRoundToDouble() == Step;
  }

  const LoopInfo &LI;
  ScalarEvolution &SE;
  const TargetLibraryInfo &TLI;
  Strides Stride;
  bool TakesAll;
  unsigned MinDepth;
};

} // namespace

std::vector<PromisingNest> pollyufc::findPromisingNests(Function &F, FunctionAnalysisManager &FAM,
                                                        bool TakesAll, unsigned MinDepth) {
  Search Nests(F, FAM, TakesAll, MinDepth);
  for (Loop *L : reverse(FAM.getResult<LoopAnalysis>(F)))
    Nests.visit(*L);
  return std::move(Nests.Found);
}
