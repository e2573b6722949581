#include "plugin/polly/ShortRuns.h"

#include "plugin/polly/Cloning.h"
#include "plugin/polly/NewCode.h"
#include "plugin/polly/Tuning.h"
#include "plugin/region/Session.h"

#include "polly/ScopInfo.h"
#include "polly/Support/GICHelper.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace pollyufc;

/// The other way takes up to 80 instructions more, and an iteration at least 2. A power of two.
static constexpr int64_t MinIterations = 1024;

/// Longer code hides those instructions, and its copy would slow the compile.
static constexpr size_t MaxCopiedInstructions = 160;

/// A product that wraps is that of a nest that would never end.
Value *pollyufc::emitIterations(ArrayRef<LoopLengths> Nests, IRBuilderBase &B) {
  Value *Most = B.getInt64(0);
  for (const LoopLengths &Own : Nests) {
    auto Covers = [&](const LoopLengths &Other) {
      return (Other.size() > Own.size() || &Other < &Own) &&
             all_of(Own, [&](Value *Length) { return count(Own, Length) <= count(Other, Length); });
    };
    if (any_of(Nests, Covers))
      continue;
    Value *Product = B.getInt64(1);
    for (Value *Length : Own)
      Product = B.CreateMul(Length, Product);
    Most = B.CreateOr(Product, Most);
  }
  return isa<Constant>(Most) ? Most : B.CreateFreeze(Most);
}

/// A bound on a loop's length, as [n] -> { n } for 0 <= j <= i < n; null if there is none. The
/// maximum over a convex set is the least of its pieces, so any of them will do.
static isl::aff findLength(const isl::set &Domain, unsigned Level) {
  pollyufc_quota Step = pollyufc_step_begin(Domain.ctx().get(), 0);
  isl::set Hull = Domain.remove_divs().simple_hull();
  isl::aff Length;
  isl::manage(isl_set_dim_max(Hull.release(), Level))
      .foreach_piece([&](const isl::set &, const isl::aff &Last) {
        Length = Last.add_constant_si(1);
        return isl::stat::ok();
      });
  bool IsFound = pollyufc_step_end(Step) && isl_aff_is_nan(Length.get()) == isl_bool_false;
  return IsFound ? Length : isl::aff();
}

ShortRuns pollyufc::planShortRuns(polly::Scop &S) {
  BranchInst &Branch = findVersionBranch(S);
  Instruction *Tests = &*Branch.getParent()->getFirstInsertionPt();
  SizeExpressions Sizes(S, Tests);
  SmallVector<LoopLengths> Nests;
  std::map<std::string, Value *> Known;
  for (polly::ScopStmt &Stmt : S) {
    if (Stmt.isCopyStmt())
      continue;
    LoopLengths &Own = Nests.emplace_back();
    for (unsigned Level : seq(Stmt.getNumIterators())) {
      isl::aff Length = findLength(Stmt.getDomain(), Level);
      if (Length.is_null())
        return {};
      Value *&Emitted = Known[polly::stringFromIslObj(Length)];
      if (!Emitted)
        Emitted = Sizes.compute(Length, isl::set::universe(S.getParamSpace()));
      Own.push_back(Emitted);
    }
  }
  IRBuilder<> B(Tests);
  return {Sizes.haveFitted() ? emitIterations(Nests, B) : nullptr, Branch.getSuccessor(1)};
}

/// The copies lead on to where the originals do.
static SmallVector<BasicBlock *> cloneWithExits(ArrayRef<BasicBlock *> Blocks) {
  ValueToValueMapTy Map;
  SmallVector<BasicBlock *> Copies = cloneBlocks(Blocks, Map);
  for (auto [Block, Copy] : zip(Blocks, Copies))
    for (BasicBlock *Next : successors(Block))
      if (!Map.count(Next))
        for (PHINode &Phi : Next->phis()) {
          Value *Old = Phi.getIncomingValueForBlock(Block), *New = Map.lookup(Old);
          Phi.addIncoming(New ? New : Old, Copy);
        }
  return Copies;
}

void pollyufc::emitShortRuns(const ShortRuns &Planned) {
  auto *Iterations = dyn_cast_or_null<Instruction>(Planned.Iterations);
  if (!Iterations || !Planned.Source->phis().empty())
    return;
  DominatorTree DT(*Planned.Source->getParent());
  SmallVector<BasicBlock *> Blocks;
  DT.getDescendants(Planned.Source, Blocks);
  auto Size = [](const BasicBlock *Block) { return Block->size() - 1; };
  if (sum_of(map_range(Blocks, Size)) > MaxCopiedInstructions)
    return;
  SmallVector<BasicBlock *> Copies = cloneWithExits(Blocks);
  BasicBlock *Before = Iterations->getParent();
  BasicBlock *Tests = SplitBlock(Before, Iterations->getNextNode());
  Before->getTerminator()->eraseFromParent();
  IRBuilder<> B(Before);
  // With the odds this way, the registers that the new code needs are spilled behind the branch.
  B.CreateCondBr(B.CreateICmpULT(Iterations, B.getInt64(MinIterations)), Copies.front(), Tests,
                 MDBuilder(B.getContext()).createBranchWeights(7, 1));
  DT.recalculate(*Before->getParent());
  LoopInfo LI(DT);
  for (BasicBlock *Block : Copies)
    if (LI.isLoopHeader(Block))
      addStringMetadataToLoop(LI.getLoopFor(Block), FallbackProperty, unsigned(Fallback::Short));
}
