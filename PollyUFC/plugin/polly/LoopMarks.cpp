#include "plugin/polly/LoopMarks.h"

#include "plugin/polly/MicroKernel.h"
#include "plugin/support/LoopAnalyses.h"

#include "polly/Support/ScopHelper.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"

#include <map>

using namespace llvm;
using namespace pollyufc;

namespace {

constexpr char FactsProperty[] = "pollyufc.facts";

MDNode *makeProperty(LLVMContext &Context, StringRef Name, ArrayRef<unsigned> Numbers = {}) {
  SmallVector<Metadata *> Parts = {MDString::get(Context, Name)};
  for (unsigned Number : Numbers)
    Parts.push_back(ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(Context), Number)));
  return MDNode::get(Context, Parts);
}

pollyufc_loop_facts readFacts(const MDNode &Property) {
  auto Read = [&](unsigned Place) {
    return unsigned(mdconst::extract<ConstantInt>(Property.getOperand(Place))->getZExtValue());
  };
  return {Read(1) != 0, Read(2), Read(3), Read(4), Read(5) != 0, Read(6)};
}

SmallVector<Instruction *> findAccesses(const Loop &L) {
  SmallVector<Instruction *> Accesses;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block)
      if (isa<LoadInst, StoreInst>(I))
        Accesses.push_back(&I);
  return Accesses;
}

MDNode *declareIndependent(const Loop &L) {
  LLVMContext &Context = L.getHeader()->getContext();
  MDNode *Group = MDNode::getDistinct(Context, {});
  for (Instruction *I : findAccesses(L))
    I->setMetadata(LLVMContext::MD_access_group,
                   uniteAccessGroups(I->getMetadata(LLVMContext::MD_access_group), Group));
  return MDNode::get(Context, {MDString::get(Context, "llvm.loop.parallel_accesses"), Group});
}

void addScopes(Instruction &I, unsigned Kind, ArrayRef<Metadata *> Scopes) {
  if (!Scopes.empty())
    I.setMetadata(Kind,
                  MDNode::concatenate(I.getMetadata(Kind), MDNode::get(I.getContext(), Scopes)));
}

/// Gives each stored address an alias scope, for one run of the loop, as if it were a restrict
/// pointer. Scalar evolution tells which accesses share an address. It might miss that two do, so
/// nothing is claimed unless it finds exactly the numbers that the tuner did.
void declareApart(const Loop &L, ScalarEvolution &SE, const pollyufc_loop_facts &Facts) {
  SmallVector<Instruction *> Accesses = findAccesses(L);
  auto AddressOf = [&](Instruction *I) { return SE.getSCEV(getLoadStorePointerOperand(I)); };
  MapVector<const SCEV *, Metadata *> Scopes;
  for (Instruction *I : make_filter_range(Accesses, IsaPred<StoreInst>))
    Scopes[AddressOf(I)] = nullptr;
  auto IsReload = [&](Instruction *I) { return isa<LoadInst>(I) && Scopes.contains(AddressOf(I)); };
  if (Scopes.size() != Facts.stored_addresses || count_if(Accesses, IsReload) != Facts.reloads ||
      !L.getLoopPreheader())
    return;

  IRBuilder<> Builder(L.getLoopPreheader()->getTerminator());
  MDBuilder Nodes(Builder.getContext());
  MDNode *Domain = Nodes.createAnonymousAliasScopeDomain("pollyufc");
  for (Metadata *&Scope : make_second_range(Scopes)) {
    Scope = Nodes.createAnonymousAliasScope(Domain);
    Builder.CreateNoAliasScopeDeclaration(MDNode::get(Builder.getContext(), Scope));
  }
  for (Instruction *I : Accesses) {
    SmallVector<Metadata *> Own, Others;
    for (auto [Address, Scope] : Scopes)
      (Address == AddressOf(I) ? Own : Others).push_back(Scope);
    addScopes(*I, LLVMContext::MD_alias_scope, Own);
    addScopes(*I, LLVMContext::MD_noalias, Others);
  }
}

/// No hint here forces a transformation, so none can turn into a warning.
void apply(Loop &L, ScalarEvolution &SE, const pollyufc_loop_facts &Facts) {
  LLVMContext &Context = L.getHeader()->getContext();
  SmallVector<MDNode *> Properties;
  if (Facts.independent)
    Properties.push_back(declareIndependent(L));
  if (Facts.stored_addresses > 0)
    declareApart(L, SE, Facts);
  if (Facts.lanes > 0)
    Properties.push_back(makeProperty(Context, "llvm.loop.vectorize.width", Facts.lanes));
  if (Facts.lanes > 0 || Facts.is_leftover) {
    Properties.push_back(makeProperty(Context, "llvm.loop.interleave.count", 1));
    Properties.push_back(makeProperty(Context, "llvm.loop.unroll.disable"));
  }
  L.setLoopID(makePostTransformationMetadata(Context, L.getLoopID(), {FactsProperty}, Properties));
}

void keepRolled(Loop &L) {
  LLVMContext &Context = L.getHeader()->getContext();
  L.setLoopID(makePostTransformationMetadata(Context, L.getLoopID(), {},
                                             makeProperty(Context, "llvm.loop.unroll.disable")));
}

/// The loads that LLVM would hoist out of the parent of \p L, if it unrolled \p L.
uint64_t countHoistedLoads(const Loop &L, ScalarEvolution &SE) {
  auto IsHoisted = [&](Instruction *I) {
    const auto *Walk = dyn_cast<SCEVAddRecExpr>(SE.getSCEV(getLoadStorePointerOperand(I)));
    return isa<LoadInst>(I) && Walk && Walk->getLoop() == &L &&
           SE.isLoopInvariant(Walk->getStart(), L.getParentLoop());
  };
  constexpr unsigned MaxUnrolledTrips = 128;
  unsigned Trips = SE.getSmallConstantMaxTripCount(&L);
  return Trips <= MaxUnrolledTrips ? count_if(findAccesses(L), IsHoisted) * Trips : 0;
}

/// Each hoisted load may take a whole vector of the frame, in each version of a tile. So they have
/// a budget, which goes to the versions that run most.
void limitHoisting(const LoopInfo &LI, ScalarEvolution &SE) {
  constexpr unsigned MaxHoistedLoads = 48, MaxRegisterLoads = 12;
  auto Instances = [&](const Loop *L) {
    double Product = 1;
    for (; L; L = L->getParentLoop())
      Product *= std::max(SE.getSmallConstantTripCount(L), 1U);
    return Product;
  };
  std::multimap<double, Loop *, std::greater<>> Loops;
  for (Loop *L : LI.getLoopsInPreorder())
    if (L->isInnermost() && !L->isOutermost() && !findOptionMDForLoop(L, NumberProperty) &&
        !findOptionMDForLoop(L, FactsProperty))
      Loops.emplace(Instances(L), L);
  unsigned Left = MaxHoistedLoads;
  for (Loop *L : make_second_range(Loops)) {
    uint64_t Loads = countHoistedLoads(*L, SE);
    if (Loads <= MaxRegisterLoads)
      continue;
    // Unrolling the parent too would multiply them.
    keepRolled(Loads > Left ? *L : *L->getParentLoop());
    Left -= Loads > Left ? 0 : Loads;
  }
}

/// LLVM's limit on unrolling counts an inner loop of changing length once. But in each copy of a
/// loop over tiles that length is a constant, so the inner loop is unrolled within a limit of its
/// own. The invariants of all copies are then hoisted, and their spills swell the frame.
void limitUnrolling(Loop &L, ScalarEvolution &SE) {
  auto Varies = [&](const Loop *Inner) {
    const SCEV *Last = SE.getBackedgeTakenCount(Inner);
    return Inner != &L && (isa<SCEVCouldNotCompute>(Last) || !SE.isLoopInvariant(Last, &L));
  };
  if (!findOptionMDForLoop(&L, NumberProperty) && any_of(L.getLoopsInPreorder(), Varies))
    keepRolled(L);
}

} // namespace

isl::id pollyufc::makeLoopMark(isl::ctx Ctx, Function &F, const pollyufc_loop_facts &Facts) {
  MDNode *Property = makeProperty(F.getContext(), FactsProperty,
                                  {Facts.independent, Facts.stored_addresses, Facts.reloads,
                                   Facts.lanes, Facts.is_leftover, Facts.vectors});
  auto *Attribute = new polly::BandAttr();
  Attribute->Metadata = makePostTransformationMetadata(F.getContext(), nullptr, {}, Property);
  return polly::getIslLoopAttr(Ctx, Attribute);
}

void pollyufc::applyLoopMarks(Function &F) {
  LoopAnalyses Analyses(F);
  const LoopInfo &LI = Analyses.LI;
  ScalarEvolution &SE = Analyses.SE;
  limitHoisting(LI, SE);
  SmallVector<std::function<void()>> Rewrites;
  for (Loop *L : LI.getLoopsInPreorder())
    if (MDNode *Property = findOptionMDForLoop(L, FactsProperty)) {
      pollyufc_loop_facts Facts = readFacts(*Property);
      if (Facts.vectors > 0)
        Rewrites.push_back(planMicroKernel(*L, SE, Facts));
      apply(*L, SE, L->isInnermost() && Facts.vectors == 0 ? Facts : pollyufc_loop_facts{});
    }
  for (Loop *L : LI.getLoopsInPreorder())
    limitUnrolling(*L, SE);
  for (const auto &Rewrite : Rewrites)
    if (Rewrite)
      Rewrite();
}
