#include "plugin/core/Versions.h"

#include "plugin/core/AliasChecks.h"
#include "plugin/core/Frequency.h"
#include "plugin/support/LoopAnalyses.h"
#include "support/assert.h"

#include "llvm/IR/CFG.h"
#include "llvm/IR/IntrinsicInst.h"

#include <cmath>

using namespace llvm;

namespace pollyufc::core {
namespace {

/// Earlier blocks belong to the entries of other loops.
constexpr unsigned MaxEntryBlocks = 32;

using BlockRuns = MapVector<BasicBlock *, double>;

/// What a snippet holds of one copy.
struct Occurrence {
  double LoadedBytes = 0;
  double StoredBytes = 0;
  SmallDenseMap<const MDNode *, double> AccessInstances;
  unsigned Lanes = 1;
  bool ReadsColumnAsRow = false;
  bool HasLoopTag = false; ///< It then keeps step with the other statements of the loop.

  /// Optimisation removes accesses but adds none, so the access that is seen most often is right.
  double instances(const Copy &C) const {
    double Most = std::max(LoadedBytes / std::max(C.Instance.LoadedBytes, 1U),
                           StoredBytes / std::max(C.Instance.StoredBytes, 1U));
    for (const auto &Entry : AccessInstances)
      Most = std::max(Most, Entry.second);
    return Most;
  }
};

/// The lanes of the vector that an instruction yields or, as a store does, takes.
unsigned lanesOf(const Instruction &I) {
  const Value *Data =
      I.getType()->isVoidTy() && I.getNumOperands() ? I.getOperand(0) : cast<Value>(&I);
  const auto *Vector = dyn_cast<FixedVectorType>(Data->getType());
  return Vector ? Vector->getNumElements() : 1;
}

void countAccess(const Instruction &I, double Runs, const TagIndex &Tags,
                 std::map<unsigned, Occurrence> &Occurrences) {
  for (const MDNode *Group : Tags.groupsOf(I)) {
    OperationCounts Access;
    Access.add(I);
    const Tag &T = Tags.tag(Group);
    Occurrence &Found = Occurrences[T.Copy];
    Found.Lanes = std::max(Found.Lanes, lanesOf(I));
    Found.ReadsColumnAsRow |= T.WalksColumn && isa<LoadInst, StoreInst>(I) && lanesOf(I) > 1;
    if (I.isTerminator()) {
      Found.AccessInstances[Group] = Runs;
    } else if (T.AccessBytes) {
      Found.AccessInstances[Group] +=
          Runs * (Access.LoadedBytes + Access.StoredBytes) / T.AccessBytes;
    } else {
      Found.LoadedBytes += Runs * Access.LoadedBytes;
      Found.StoredBytes += Runs * Access.StoredBytes;
    }
  }
}

/// Where results stay in registers and operands are shared, as in a register tile or a jammed loop,
/// a trip runs more instances than any access shows. Its arithmetic shows them; sums are the least
/// often shared.
void countByArithmetic(MutableArrayRef<Version> Versions, const OperationCounts &Actual,
                       bool HasAccesses, const TagIndex &Tags) {
  for (unsigned OperationCounts::*Kind :
       {&OperationCounts::Sums, &OperationCounts::Flops, &OperationCounts::Arithmetic}) {
    double Expected = 0;
    for (const Version &V : Versions)
      Expected += V.Instances * (Tags.copies()[V.Copy].Instance.*Kind);
    if (Expected == 0 || (Kind == &OperationCounts::Arithmetic && HasAccesses))
      continue;
    for (Version &V : Versions)
      V.Instances *= std::max(std::floor(Actual.*Kind / Expected), 1.0);
    return;
  }
}

/// A callee's code takes its whole time for each call that leads to it.
void shareTime(MutableArrayRef<Version> Versions, const TagIndex &Tags) {
  std::map<std::pair<unsigned, unsigned>, double> Totals;
  auto totalOf = [&](const Version &V) -> double & {
    const Copy &C = Tags.copies()[V.Copy];
    return Totals[{C.Call ? C.Region : 0, C.Call}];
  };
  for (Version &V : Versions) {
    V.Share = V.Instances * std::max(Tags.copies()[V.Copy].Instance.Instructions, 1U);
    totalOf(V) += V.Share;
  }
  for (Version &V : Versions)
    V.Share /= totalOf(V);
}

/// The instructions on the way from the enclosing loop to a snippet, and in a loop's exit.
unsigned countEntryInstructions(const Snippet &Code, const LoopAnalyses &Loops) {
  const LoopInfo &LI = Loops.LI;
  const Loop *Own = LI.getLoopFor(Code.header());
  const Loop *Parent = Code.IsLoop ? Own->getParentLoop() : Own;
  if (!Parent)
    return 0;
  OperationCounts Around;
  if (const BasicBlock *Exit = Code.IsLoop ? Own->getUniqueExitBlock() : nullptr)
    Around.add(*Exit);
  const DomTreeNode *Node = Loops.DT.getNode(Code.header())->getIDom();
  for (unsigned Count = 0;
       Node && LI.getLoopFor(Node->getBlock()) == Parent && Count < MaxEntryBlocks;
       Node = Node->getIDom(), ++Count)
    Around.add(*Node->getBlock());
  return Around.Instructions;
}

SmallVector<Version> versionsIn(const Snippet &Code, const Loop *L, const BlockRuns &Blocks,
                                const TagIndex &Tags) {
  std::map<unsigned, Occurrence> Occurrences;
  OperationCounts Actual;
  unsigned Lanes = 1;
  for (const auto &[BB, Runs] : Blocks) {
    Actual.add(*BB);
    for (const Instruction &I : *BB) {
      countAccess(I, Runs, Tags, Occurrences);
      Lanes = std::max(Lanes, lanesOf(I));
    }
  }
  bool HasAccesses = !Occurrences.empty();
  for (unsigned C : Code.IsLoop ? Tags.copiesOf(*L) : SmallVector<unsigned, 2>()) {
    Occurrences[C].Lanes = Lanes;
    Occurrences[C].HasLoopTag = true;
  }

  double MostIterations = 1;
  for (const auto &[Number, Found] : Occurrences) {
    const Copy &C = Tags.copies()[Number];
    MostIterations = std::max(MostIterations, Found.instances(C) / C.Repeats);
  }
  SmallVector<Version> Versions;
  for (const auto &[Number, Found] : Occurrences) {
    const Copy &C = Tags.copies()[Number];
    double Instances = Found.instances(C);
    if (Found.HasLoopTag)
      Instances = MostIterations * C.Repeats;
    else if (Code.IsLoop && C.Repeats > 1 && Actual.StoredBytes == 0)
      Instances = std::max<double>(Instances, C.Repeats);
    if (Instances > 0)
      Versions.push_back({Code, Number, Instances, 1, Found.Lanes, Found.ReadsColumnAsRow,
                          Actual.Instructions, 0});
  }
  bool IsJammed =
      any_of(Versions, [&](const Version &V) { return Tags.copies()[V.Copy].Repeats > 1; });
  if (Code.IsLoop && Blocks.size() == 1 && (IsJammed || Actual.StoredBytes == 0 || !HasAccesses))
    countByArithmetic(Versions, Actual, HasAccesses, Tags);
  shareTime(Versions, Tags);
  return Versions;
}

Version withSpan(Version V, const Copy &C) {
  POLLYUFC_ASSERT(C.Repeats > 0 && V.Instances > 0);
  unsigned Iterations = std::max<long>(std::lround(V.Instances / C.Repeats), 1);
  V.IsUnrolled = C.Repeats > 1 || (C.ExactIterations && Iterations >= C.ExactIterations);
  V.Span = C.Repeats > 1 ? 1 : std::min(Iterations, C.MaxIterations ? C.MaxIterations : Iterations);
  if (V.IsUnrolled)
    V.EntryInstructions = 0;
  return V;
}

using VersionList = SmallVector<Version, 4>;

/// Orders the versions of a copy, the one that does most of the work first: scalar code beside
/// vector code is a remainder, or runs only when arrays overlap. While a loop remains, a few scalar
/// accesses outside it were only hoisted or peeled from it.
void orderVersions(VersionList &Versions, const Copy &C) {
  if (any_of(Versions, [](const Version &V) { return V.Code.IsLoop; }))
    erase_if(Versions, [&](const Version &V) {
      bool IsWholeLoop = C.MaxIterations && V.Span >= C.MaxIterations;
      return !V.Code.IsLoop && !(V.isVector() && V.Span > 1) && !IsWholeLoop;
    });
  auto Rank = [](const Version &V) {
    return std::tuple(V.isVector(), V.Instances, -int64_t(V.Instructions));
  };
  sort(Versions, [&](const Version &A, const Version &B) { return Rank(A) > Rank(B); });

  // A loop that was unrolled with its exits leaves a block for each trip. The shortest is not
  // typical: the first one's loads may have been hoisted.
  size_t Trips = count_if(Versions, [&](const Version &V) {
    return !V.Code.IsLoop && V.isVector() && V.Instances == Versions.front().Instances;
  });
  if (Trips > 2 && !Versions.front().Code.IsLoop)
    std::swap(Versions[0], Versions[Trips / 2]);
}

/// The copy that runs most often lies in the most loops, counting those that Polly unrolled. Among
/// equals it is the one for full tiles, whose loop has the longest constant length.
auto rankCopy(const Copy &C) {
  unsigned UnrolledLoops = (C.Repeats >= 2) + (C.Repeats >= 4) + (C.Repeats >= 16);
  return std::tuple(C.Depth + UnrolledLoops, C.Repeats, C.ExactIterations);
}

/// Vector code gains no more than its lanes, and less where it handles some of them one by one.
float slowdownOf(const Version &Narrow, const Version &Main) {
  auto Instructions = [](const Version &V) { return V.Share * V.Instructions / V.Instances; };
  double ByLanes = double(Main.Lanes) / Narrow.Lanes;
  return std::max(std::min(ByLanes, Instructions(Narrow) / Instructions(Main)), 1.0);
}

/// Adds a vector epilogue and a scalar loop, where the candidates have them.
void addRemainders(StatementCode &Code, const VersionList &Candidates) {
  unsigned Span = Code.Main.Span;
  for (bool WantsVector : {true, false}) {
    const Version *Found = find_if(
        Candidates, [&](const Version &V) { return V.isVector() == WantsVector && V.Span < Span; });
    if (Found == Candidates.end())
      continue;
    Span = Found->Span;
    Code.Remainders.push_back({Span, slowdownOf(*Found, Code.Main)});
  }
}

StatementCode chooseCode(std::map<unsigned, VersionList> &ByCopy, const TagIndex &Tags) {
  SmallVector<unsigned> Order;
  for (auto &[Number, Versions] : ByCopy) {
    orderVersions(Versions, Tags.copies()[Number]);
    Order.push_back(Number);
  }
  sort(Order, [&](unsigned A, unsigned B) {
    return std::pair(rankCopy(Tags.copies()[A]), B) > std::pair(rankCopy(Tags.copies()[B]), A);
  });
  StatementCode Code = {
      ByCopy[Order.front()].front(), Tags.copies()[Order.front()].MaxIterations, {}};
  const unsigned *Varying =
      find_if(Order, [&](unsigned Number) { return !Tags.copies()[Number].ExactIterations; });
  if (Varying != Order.end() && Code.Main.isVector())
    addRemainders(Code, ByCopy[*Varying]);
  return Code;
}

} // namespace

void findVersions(LoopAnalyses &Loops, const TagIndex &Tags, std::vector<Version> &Versions) {
  for (BasicBlock &BB : *Loops.DT.getRoot()->getParent()) {
    const Loop *L = Loops.LI.getLoopFor(&BB);
    if (L && L->isInnermost() && L->getHeader() != &BB)
      continue;
    Snippet Code = {{&BB}, L && L->isInnermost()};
    if (Code.IsLoop)
      Code.Blocks.assign(L->block_begin(), L->block_end());
    BlockRuns Blocks = Code.IsLoop ? runsInOneTrip(*L) : BlockRuns();
    Blocks[&BB] = 1;
    std::optional<bool> IsBypassed;
    for (Version &V : versionsIn(Code, L, Blocks, Tags)) {
      if (!L && !Tags.copies()[V.Copy].Call)
        continue;
      if (L && V.isVector() && !IsBypassed)
        IsBypassed = failsAliasCheck(BB, Loops);
      if (IsBypassed == true)
        break;
      if (Code.IsLoop || V.isVector())
        V.EntryInstructions = countEntryInstructions(Code, Loops);
      Versions.push_back(V);
    }
  }
}

std::map<unsigned, RegionCode> chooseVersions(ArrayRef<Version> Versions, const TagIndex &Tags) {
  std::map<std::pair<unsigned, unsigned>, std::map<unsigned, VersionList>> ByStatement;
  for (const Version &V : Versions) {
    const Copy &C = Tags.copies()[V.Copy];
    Version Spanned = withSpan(V, C);
    // The vectoriser makes a version for rows of one element, which does not run in practice.
    if (!V.ReadsColumnAsRow || Spanned.IsUnrolled)
      ByStatement[{C.Region, C.Statement}][V.Copy].push_back(Spanned);
  }
  std::map<unsigned, RegionCode> Regions;
  for (auto &[Key, ByCopy] : ByStatement)
    Regions[Key.first][Key.second] = chooseCode(ByCopy, Tags);
  return Regions;
}

} // namespace pollyufc::core
