#include "plugin/loops/WorkBound.h"

#include "plugin/region/Nest.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace pollyufc;

namespace {

/// What a call to libm weighs against one addition.
constexpr unsigned MathCallOperations = 16;

/// Bounds each loop by its longest run.
class Bounder {
public:
  Bounder(const LoopFacts &Facts, const SCEV *Longest, LoopContext &Ctx)
      : Facts(Facts), Longest(Longest), Ctx(Ctx), SE(Ctx.SE) {}

  const SCEV *ofLoop(const Loop &L) {
    SmallVector<const SCEV *> Parts{number(1)};
    for (const BasicBlock *Block : L.blocks())
      if (Ctx.LI.getLoopFor(Block) == &L)
        for (const Instruction &I : *Block)
          Parts.push_back(ofInstruction(I));
    for (const Loop *Inner : L)
      Parts.push_back(ofLoop(*Inner));
    return SE.getMulExpr(SE.getAddExpr(lastIteration(L), number(1)), SE.getAddExpr(Parts));
  }

  /// A transfer moves a word in about the time of one operation.
  const SCEV *ofInstruction(const Instruction &I) {
    if (const auto *Length = Facts.TransferLengths.find(const_cast<Instruction *>(&I));
        Length != Facts.TransferLengths.end())
      return longest(Length->second);
    if (auto Bytes = Facts.TransferBytes.find(&I); Bytes != Facts.TransferBytes.end())
      return SE.getUDivExpr(extreme(Bytes->second, /*Upper=*/true), number(TransferWordBytes));
    if (isa<CallInst>(I) && !isa<IntrinsicInst>(I))
      return number(MathCallOperations);
    return number(countFlops(I) + isa<LoadInst, StoreInst, AtomicRMWInst>(I));
  }

private:
  const SCEV *number(int64_t Value) { return Ctx.Math.rebuild({}, Value); }

  const SCEV *longest(const MeanLength &Length) {
    return Length.IsSampled ? Longest : number(LongestUnknownLength);
  }

  const SCEV *lastIteration(const Loop &L) {
    if (const SCEV *Known = LastIterations.lookup(&L))
      return Known;
    if (const auto *Length = Facts.Lengths.find(&L); Length != Facts.Lengths.end())
      return longest(Length->second);
    SmallVector<const SCEV *> Lasts;
    for (const auto &Exit : Facts.Exits.at(&L))
      Lasts.push_back(extreme(Exit.second, /*Upper=*/true));
    return LastIterations[&L] = SE.getSMinExpr(Lasts);
  }

  const SCEV *extreme(const Polynomial &P, bool Upper) {
    SmallVector<const SCEV *> Terms{number(0)};
    for (const auto &[Product, Coefficient] : P)
      if (all_of(Product, [&](Atom A) { return Facts.isSize(A, Ctx); }))
        Terms.push_back(Ctx.Math.rebuild(Product, Coefficient));
      else
        Terms.push_back(SE.getMulExpr(number(Coefficient),
                                      extreme(Product.front(), Upper == (Coefficient > 0))));
    return SE.getAddExpr(Terms);
  }

  const SCEV *extreme(Atom A, bool Upper) {
    if (Facts.Collapsed.contains(A))
      return Upper ? extreme(Facts.Collapsed.lookup(A), Upper) : number(0);
    std::optional<Compound> Parts = Ctx.Math.decompose(A);
    if (!Parts)
      return Upper ? lastIteration(*Ctx.Math.findCountedLoop(A)) : number(0);
    auto Operands =
        map_to_vector(Parts->Operands, [&](const Polynomial &P) { return extreme(P, Upper); });
    switch (Parts->Kind) {
    case Compound::Max:
      return SE.getSMaxExpr(Operands);
    case Compound::Min:
      return SE.getSMinExpr(Operands);
    case Compound::Quotient:
      return SE.getUDivExpr(SE.getSMaxExpr(Operands.front(), number(0)), number(Parts->Divisor));
    case Compound::Remainder:
      break;
    }
    return number(Upper ? Parts->Divisor - 1 : 0);
  }

  const LoopFacts &Facts;
  const SCEV *Longest;
  LoopContext &Ctx;
  ScalarEvolution &SE;
  DenseMap<const Loop *, const SCEV *> LastIterations;
};

} // namespace

const SCEV *pollyufc::boundOperations(const LoopFacts &Facts, const Loop *Part, const SCEV *Longest,
                                      LoopContext &Ctx) {
  Bounder Bound(Facts, Longest, Ctx);
  if (Facts.Transfer)
    return Bound.ofInstruction(*Facts.Transfer);
  return Bound.ofLoop(Part ? *Part : *Facts.Root);
}
