// A wrong answer costs only time, of the compile or of the program.
#include "plugin/polly/Profitability.h"

#include "plugin/polly/AffineCopy.h"
#include "plugin/polly/Invariants.h"
#include "plugin/polly/Neighbours.h"
#include "plugin/polly/SampleRun.h"
#include "plugin/polly/Strides.h"
#include "plugin/polly/Swaps.h"
#include "plugin/polly/Sweeps.h"
#include "plugin/polly/Team.h"
#include "plugin/polly/Transfers.h"
#include "plugin/polly/Tuning.h"
#include "plugin/region/Session.h"
#include "plugin/support/Callees.h"

#include "polly/Support/ScopHelper.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"

#include <cmath>

using namespace llvm;
using namespace pollyufc;

namespace {

constexpr unsigned MaxDepth = 8, MaxSweepDimensions = 4;

/// Each test on counters can double the pieces of a domain.
constexpr unsigned TestWeight = 12;

/// A function is simplified anew for its SCoPs. Sweeps gain too little to pay for more instructions
/// than these, and so many for each of their own.
constexpr size_t FreeInstructions = 1000, InstructionsForEach = 10;

/// The dependences grow with the square of the fused inner loops. A function with dozens is
/// generated code, in which a few would make no difference.
constexpr size_t MaxFusedLoops = 6, MaxSweepsInFunction = 12;

bool wasConsidered(const Loop *L) {
  return findStringMetadataForLoop(L, KeptProperty) ||
         findStringMetadataForLoop(L, FallbackProperty);
}

size_t countInnerLoops(const Loop &Root) {
  return count_if(Root.getLoopsInPreorder(), std::mem_fn(&Loop::isInnermost));
}

class Search {
public:
  Search(Function &F, FunctionAnalysisManager &FAM, const WantedNests &Wanted)
      : F(F), FAM(FAM), LI(FAM.getResult<LoopAnalysis>(F)),
        TLI(FAM.getResult<TargetLibraryAnalysis>(F)), DT(FAM.getResult<DominatorTreeAnalysis>(F)),
        Constructs(DT), Run(makeRun(SampleRun::UsualSize)), Wanted(Wanted) {}

  void visit(Loop &L) {
    unsigned Depth = depthOf(L);
    if (Depth < Wanted.MinDepth || isVersionForGaps(L, DT))
      return;
    std::optional<Worksharing> Team = findTeam(L, DT, Constructs);
    Fixed = std::make_unique<Invariants>(L);
    IsPlain = !Team && none_of(L.getLoopsInPreorder(), [](Loop *Own) { return isSimdLoop(*Own); });
    bool FetchesChunks = Team && &Team->usersLoop() != &L;
    std::optional<unsigned> Weight = Depth <= MaxDepth && !FetchesChunks ? weigh(L) : std::nullopt;
    if (Weight && (Wanted.TakesAll || gains(L))) {
      // The last steps keep their order, and so would get neither a gain of their own nor threads.
      bool Swaps = swapsPointers(L) && !Team && Wanted.MinDepth > 1 &&
                   2 * *Weight <= MaxScopWeight &&
                   none_of(L, [&](const Loop *Sweep) { return gains(*Sweep); });
      Found.push_back({&L, *Weight << Swaps, IsPlain && !Swaps, Swaps});
    } else if (!Weight || !IsPlain) {
      for_each(L.getSubLoops(), [&](Loop *Inner) { visit(*Inner); });
    }
  }

  /// Comes after all visits.
  void addSweeps() {
    size_t Others = Found.size(), Paid = FreeInstructions;
    for (Loop *L : reverse(LI))
      visitSweeps(*L);
    for (const PromisingNest &Nest : drop_begin(Found, Others))
      for (const Loop *L : Nest.Sweeps)
        for (const BasicBlock *Block : L->blocks())
          Paid += InstructionsForEach * Block->size();
    if (hasManySweeps() || (Others == 0 && !Wanted.FusesAll && F.getInstructionCount() > Paid))
      Found.resize(Others);
  }

  std::vector<PromisingNest> Found;

private:
  bool hasManySweeps() const {
    size_t Count = 0;
    for (const PromisingNest &Nest : Found)
      Count += Nest.Sweeps.size();
    return Count > MaxSweepsInFunction;
  }

  void visitSweeps(Loop &L) {
    if (hasManySweeps() || isTaken(L) || isVersionForGaps(L, DT) || addFused(L) || addBlocked(L))
      return;
    for_each(L.getSubLoops(), [&](Loop *Inner) { visitSweeps(*Inner); });
  }

  bool isTaken(const Loop &L) const {
    return any_of(Found, [&](const PromisingNest &Nest) { return Nest.contains(&L); });
  }

  /// A team's loop runs whole.
  SampleRun makeRun(int Size) {
    SampleRun Made(LI, Size);
    for (Loop *L : LI.getLoopsInPreorder())
      if (std::optional<Worksharing> Team = Worksharing::find(*L, DT, Constructs))
        for (auto [Own, Whole] : Team->wholeBounds())
          Made.equate(Own, Whole);
    Made.findSmallUnknowns();
    return Made;
  }

  SampleRun &sweepRun(unsigned Dimensions) {
    auto Known = SweepRuns.find(Dimensions);
    if (Known == SweepRuns.end())
      Known = SweepRuns.emplace(Dimensions, makeRun(pollyufc_sweep_length(Dimensions))).first;
    return Known->second;
  }

  std::optional<unsigned> weighSweep(Loop &L) {
    if (depthOf(L) > MaxSweepDimensions ||
        any_of(L.getLoopsInPreorder(), [&](const Loop *Own) { return isTaken(*Own); }))
      return std::nullopt;
    Fixed = std::make_unique<Invariants>(L);
    return weigh(L);
  }

  Sweep describe(const Loop &L, bool IsShared, SampleRun &Sizes) {
    TypeSize Bits = FAM.getResult<TargetIRAnalysis>(F).getRegisterBitWidth(
        TargetTransformInfo::RGK_FixedWidthVector);
    return {L, IsShared, LI, Sizes, unsigned(Bits.getFixedValue() / 8)};
  }

  /// Whether \p L is a lone loop, and about as long as the rows of a grid.
  bool runsAlongEdge(const Loop &L, SampleRun &Sizes) const {
    auto IsAsLong = [&](const Loop *Other) {
      auto WritesRows = [&](Instruction &I) {
        return isa<StoreInst>(I) && Sizes.strideOf(I.getOperand(1), *Other->getParentLoop()) != 0;
      };
      return Other->getParentLoop() &&
             std::abs(Sizes.tripsOf(*Other) - Sizes.tripsOf(L)) <= ShortTrips &&
             any_of(Other->blocks(), [&](BasicBlock *Block) { return any_of(*Block, WritesRows); });
    };
    return countDimensions(L, /*IsShared=*/false) == 1 && any_of(LI.getLoopsInPreorder(), IsAsLong);
  }

  /// Takes as many of the sweeps from \p First on as gain together.
  bool addFused(Loop &First) {
    const Loop *Parent = First.getParentLoop();
    std::optional<unsigned> Weight =
        (Parent ? Parent->getSubLoops() : LI.getTopLevelLoops()).size() > 1 ? weighSweep(First)
                                                                            : std::nullopt;
    if (!Weight || findTeam(First, DT, Constructs))
      return false;
    SampleRun &Sizes = sweepRun(countDimensions(First, /*IsShared=*/false));
    if (!Wanted.FusesAll && runsAlongEdge(First, Sizes))
      return false;
    SmallVector<Loop *, 2> Loops = {&First};
    SmallVector<Sweep, 2> Sweeps;
    size_t InnerLoops = countInnerLoops(First);
    while (Loop *Next = findNextLoop(*Loops.back(), LI, Sizes)) {
      std::optional<unsigned> Own = weighSweep(*Next);
      *Weight += Own.value_or(0);
      InnerLoops += countInnerLoops(*Next);
      if (!Own || InnerLoops > MaxFusedLoops || *Weight > MaxScopWeight)
        break;
      if (Sweeps.empty())
        Sweeps.push_back(describe(First, /*IsShared=*/false, Sizes));
      Sweep Later = describe(*Next, /*IsShared=*/false, Sizes);
      if (!all_of(Sweeps, [&](const Sweep &Earlier) { return Later.canFollow(Earlier); }))
        break;
      Loops.push_back(Next);
      Sweeps.push_back(std::move(Later));
    }
    for (; Loops.size() > 1; Loops.pop_back(), Sweeps.pop_back())
      if ((Wanted.FusesAll || Sweep::gainFromFusion(Sweeps, *Wanted.Machine)) &&
          areNeighbours(Loops, Sizes, FAM))
        return Found.push_back({&First, 0, false, false, Loops}), true;
    return false;
  }

  bool addBlocked(Loop &L) {
    if (L.isInnermost() || depthOf(L) > 3)
      return false;
    std::optional<Worksharing> Team = findTeam(L, DT, Constructs);
    if (countDimensions(L, Team.has_value()) != 3 || (Team && &Team->usersLoop() != &L) ||
        !weighSweep(L) ||
        !describe(L, Team.has_value(), sweepRun(3)).gainsFromBlocks(*Wanted.Machine))
      return false;
    return Found.push_back({&L, 0, false, false, {&L}}), true;
  }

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

  /// Whether \p V needs loads other than those of invariants and, with \p MayUseRows, of the
  /// pointers in a table. Notes if it needs any at all.
  bool dependsOnData(Value *V, const Loop &Root, bool MayUseRows = false) {
    SmallSetVector<Value *, 16> Sources;
    Sources.insert(V);
    bool HasLoads = false;
    for (size_t Next = 0; Next < Sources.size(); ++Next) {
      auto *I = dyn_cast<Instruction>(Sources[Next]);
      if (!I || !Root.contains(I))
        continue;
      if (Fixed->contains(I))
        HasLoads |= dependsOn(I, Root, std::mem_fn(&Instruction::mayReadFromMemory));
      else if (!I->mayReadFromMemory())
        Sources.insert_range(I->operand_values());
      else if (MayUseRows && isRowPointer(*I) && !dependsOnData(I->getOperand(0), Root))
        HasLoads = true;
      else
        return true;
    }
    IsPlain &= !HasLoads;
    return false;
  }

  std::optional<unsigned> weigh(Instruction &I, const Loop &Root) {
    if (isSimpleTransfer(I)) {
      IsPlain = false;
      auto IsKnown = [&](Value *V) { return !dependsOnData(V, Root, /*MayUseRows=*/true); };
      return all_of(I.operand_values(), IsKnown) ? std::optional(2) : std::nullopt;
    }
    if (Value *Address = getLoadStorePointerOperand(&I)) {
      // Registers will replace most variables, and Fortran's counters are among them.
      if (isa<AllocaInst>(Address))
        return 0;
      if (I.isAtomic() || I.isVolatile() || dependsOnData(Address, Root, /*MayUseRows=*/true))
        return std::nullopt;
      return isElement(I, *Fixed);
    }
    if (I.isTerminator())
      return weighBranch(I, Root);
    if (!I.mayReadOrWriteMemory() || polly::isIgnoredIntrinsic(&I) ||
        (isa<CallBase>(I) && isPureButForErrno(cast<CallBase>(I), TLI)) ||
        isa<UnreachableInst>(I.getParent()->getTerminator()))
      return 0;
    return std::nullopt;
  }

  bool gains(const Loop &Root) { return promisesGain(Root, LI, Run, *Fixed); }

  std::optional<unsigned> weighBranch(Instruction &End, const Loop &Root) {
    if (!isa<BranchInst, SwitchInst>(End))
      return std::nullopt;
    if (End.getNumSuccessors() == 1)
      return 0;
    BasicBlock *Block = End.getParent();
    bool IsOnData = dependsOnData(End.getOperand(0), Root);
    if (LI.getLoopFor(Block)->isLoopExiting(Block))
      return IsOnData ? std::nullopt : std::optional(0);
    auto EntersLoop = [&](BasicBlock *Next) {
      BasicBlock *Header = LI.isLoopHeader(Next) ? Next : Next->getSingleSuccessor();
      return Header && LI.isLoopHeader(Header) && !LI.getLoopFor(Header)->contains(Block);
    };
    bool IsReloaded =
        !Root.isLoopInvariant(End.getOperand(0)) && Fixed->contains(End.getOperand(0));
    return IsOnData || IsReloaded || any_of(successors(Block), EntersLoop) ? 1 : TestWeight;
  }

  Function &F;
  FunctionAnalysisManager &FAM;
  const LoopInfo &LI;
  const TargetLibraryInfo &TLI;
  DominatorTree &DT;
  WorksharingConstructs Constructs;
  SampleRun Run;
  /// Of the nest that is being weighed.
  std::unique_ptr<Invariants> Fixed;
  bool IsPlain = true;
  const WantedNests &Wanted;
  /// At the sizes that the tuner assumes for sweeps, by their dimensions.
  std::map<unsigned, SampleRun> SweepRuns;
};

} // namespace

bool PromisingNest::contains(const Loop *L) const {
  return Root->contains(L) || any_of(Sweeps, [&](const Loop *Own) { return Own->contains(L); });
}

std::vector<PromisingNest> pollyufc::findPromisingNests(Function &F, FunctionAnalysisManager &FAM,
                                                        const WantedNests &Wanted) {
  Search Nests(F, FAM, Wanted);
  for (Loop *L : reverse(FAM.getResult<LoopAnalysis>(F)))
    Nests.visit(*L);
  if (Wanted.Machine)
    Nests.addSweeps();
  return std::move(Nests.Found);
}
