#include "plugin/loops/LoopFacts.h"

#include "plugin/support/Expressions.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace pollyufc;

LoopContext::LoopContext(Function &F, FunctionAnalysisManager &FAM, const InlinedCalls &Inlined)
    : Inlined(Inlined), LI(FAM.getResult<LoopAnalysis>(F)),
      DT(FAM.getResult<DominatorTreeAnalysis>(F)), PDT(FAM.getResult<PostDominatorTreeAnalysis>(F)),
      SE(FAM.getResult<ScalarEvolutionAnalysis>(F)), TLI(FAM.getResult<TargetLibraryAnalysis>(F)),
      AA(FAM.getResult<AAManager>(F)), Constructs(DT), Math(SE), Reloaded(DT, SE, TLI) {}

bool LoopContext::isKnownAt(const SCEV *S, const Instruction *At) const {
  return !isTooLarge(S) && !SCEVExprContains(S, [&](const SCEV *Part) {
    if (const auto *Recurrence = dyn_cast<SCEVAddRecExpr>(Part))
      return !Recurrence->getLoop()->contains(At) || !Recurrence->isAffine() ||
             !Recurrence->getLoop()->isLoopSimplifyForm();
    if (const auto *Quotient = dyn_cast<SCEVUDivExpr>(Part))
      return !SE.isKnownNonZero(Quotient->getRHS());
    const auto *Unknown = dyn_cast<SCEVUnknown>(Part);
    return isa<SCEVCouldNotCompute>(Part) ||
           (Unknown &&
            (!DT.dominates(Unknown->getValue(), At) || Inlined.isTemporary(Unknown->getValue())));
  });
}

DebugLoc LoopFacts::location() const {
  return Root ? Root->getStartLoc() : Transfer->getDebugLoc();
}

const SCEV *LoopFacts::settle(const SCEV *S, const BasicBlock *Where, LoopContext &Ctx) const {
  if (isTooLarge(S))
    return S;
  S = Ctx.SE.getSCEVAtScope(S, Ctx.LI.getLoopFor(Where));
  if (!Team && StandIns.empty())
    return S;
  auto Widen = [&](const SCEV *Own) { return Team ? Team->widen(Own, Ctx.SE) : Own; };
  // The rewriter only reads its map. A stand-in may itself be one thread's.
  return Widen(
      SCEVParameterRewriter::rewrite(Widen(S), Ctx.SE, const_cast<ValueToSCEVMapTy &>(StandIns)));
}

Polynomial LoopFacts::convert(const SCEV *S, const BasicBlock *Where, LoopContext &Ctx) const {
  return Ctx.Math.convert(settle(S, Where, Ctx));
}

bool LoopFacts::isSize(Atom A, const LoopContext &Ctx) const {
  const SCEV *Value = Ctx.Math.valueOf(A);
  return Value->getType()->isIntegerTy() && Ctx.isKnownAt(Value, Entry);
}

Monomial LoopFacts::varyingPart(const Monomial &Product, const LoopContext &Ctx) const {
  Monomial Varying;
  copy_if(Product, std::back_inserter(Varying), [&](Atom A) { return !isSize(A, Ctx); });
  return Varying;
}

unsigned LoopFacts::levelOf(const Loop &L) const { return L.getLoopDepth() - Root->getLoopDepth(); }

bool LoopFacts::isAffine(const Polynomial &P, const BasicBlock *Where, LoopContext &Ctx,
                         std::set<Atom> &Used) const {
  auto IsAffineAtom = [&](Atom A) {
    if (Collapsed.contains(A))
      return true;
    if (const Loop *Counted = Ctx.Math.findCountedLoop(A))
      return Root && Root->contains(Counted) && Counted->contains(Where);
    std::optional<Compound> Parts = Ctx.Math.decompose(A);
    return Parts && all_of(Parts->Operands, [&](const Polynomial &Operand) {
             return isAffine(Operand, Where, Ctx, Used);
           });
  };
  for (const auto &Term : P) {
    const Monomial &Product = Term.first;
    if (all_of(Product, [&](Atom A) { return isSize(A, Ctx); }))
      Used.insert(Product.begin(), Product.end());
    else if (Product.size() != 1 || !IsAffineAtom(Product.front()))
      return false;
  }
  return true;
}
