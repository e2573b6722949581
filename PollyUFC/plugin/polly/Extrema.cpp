#include "plugin/polly/Extrema.h"

#include "polly/ScopInfo.h"
#include "llvm/ADT/SetOperations.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using polly::MemoryAccess;
using polly::ScopStmt;

bool pollyufc::deferFirstTerm(Loop &L, ScalarEvolution &SE) {
  BasicBlock *Exit = L.getExitBlock(), *Before = L.getLoopPredecessor();
  if (!L.isInnermost() || L.isOutermost() || !Exit || !Before || !L.isRotatedForm() ||
      !Exit->getSinglePredecessor() || !SE.hasLoopInvariantBackedgeTakenCount(&L) ||
      SE.isLoopInvariant(SE.getBackedgeTakenCount(&L), L.getParentLoop()))
    return false;
  for (PHINode &Phi : L.getHeader()->phis()) {
    auto *Next = dyn_cast<MinMaxIntrinsic>(Phi.getIncomingValueForBlock(L.getLoopLatch()));
    Value *First = Phi.getIncomingValueForBlock(Before);
    auto IsInside = [&](User *U) { return L.contains(cast<Instruction>(U)); };
    if (!Next || isa<Constant>(First) || !Phi.getType()->isIntegerTy() || !Phi.hasOneUse() ||
        Phi.user_back() != Next || count_if(Next->users(), IsInside) != 1)
      continue;
    SE.forgetValue(&Phi);
    FoldSingleEntryPHINodes(Exit);
    Value *Whole =
        IRBuilder<>(Exit, Exit->begin()).CreateBinaryIntrinsic(Next->getIntrinsicID(), First, Next);
    Next->replaceUsesWithIf(Whole,
                            [&](Use &U) { return U.getUser() != Whole && U.getUser() != &Phi; });
    Phi.setIncomingValueForBlock(
        Before, ConstantExpr::getIntrinsicIdentity(Next->getIntrinsicID(), Phi.getType()));
    return true;
  }
  return false;
}

namespace {

/// The element into which one loop, and the statements before it, fold their terms.
class Extremum {
public:
  Extremum(MemoryAccess &Write, const MinMaxIntrinsic &Fold, ArrayRef<ScopStmt *> Statements)
      : S(*Write.getStatement()->getParent()), Write(Write), Fold(Fold), Statements(Statements) {}

  bool isFreeOfOrder() {
    ScopStmt &Folding = *Write.getStatement();
    if (!S.getSE()->isLoopInvariant(addressOf(*Write.getAccessInstruction()),
                                    Folding.getSurroundingLoop()))
      return false;
    for (ScopStmt *Stmt : Statements)
      for (MemoryAccess *Access : *Stmt) {
        if (Access->isArrayKind() && isOfElement(*Access->getAccessInstruction()))
          (Access->isRead() ? Stages : Stored).insert(Access->getAccessValue());
        else if (mayInterfere(*Access))
          return false;
      }
    return followStages() && set_is_subset(Stored, Stages);
  }

private:
  const SCEV *addressOf(Instruction &Access) const {
    return S.getSE()->getSCEV(getLoadStorePointerOperand(&Access));
  }

  bool isOfElement(Instruction &I) const {
    return isa<LoadInst, StoreInst>(I) && getLoadStoreType(&I) == Fold.getType() &&
           addressOf(I) == addressOf(*Write.getAccessInstruction());
  }

  /// From the iterations around the statements to the elements: { [i, j] -> P[k + 1, j] }.
  isl::map elementsOf(MemoryAccess &Access) const {
    ScopStmt &Stmt = *Access.getStatement();
    unsigned Outer = Write.getStatement()->getNumIterators() - 1;
    isl::map Elements = Access.getAccessRelation().intersect_domain(Stmt.getDomain());
    Elements = Elements.project_out(isl::dim::in, Outer, Stmt.getNumIterators() - Outer);
    return isl::manage(isl_map_reset_tuple_id(Elements.release(), isl_dim_in))
        .intersect_params(S.getBestKnownDefinedBehaviorContext());
  }

  /// Whether another access may reach the element, or pass anything into or out of the loop.
  bool mayInterfere(MemoryAccess &Access) const {
    if (Access.getScopArrayInfo() == Write.getScopArrayInfo())
      return Access.isWrite() || !elementsOf(Access).is_disjoint(elementsOf(Write)).is_true();
    return Access.isWrite() && any_of(*Write.getStatement(), [&](MemoryAccess *Own) {
             return Own->getScopArrayInfo() == Access.getScopArrayInfo();
           });
  }

  /// Whether the element's values go nowhere but, with more terms, back into it.
  bool followStages() {
    for (size_t Next = 0; Next < Stages.size(); ++Next)
      for (User *U : Stages[Next]->users()) {
        auto *I = cast<Instruction>(U);
        auto *Like = dyn_cast<MinMaxIntrinsic>(I);
        if (!is_contained(Statements, S.getStmtFor(I)))
          return false;
        if (Like ? Like->getIntrinsicID() == Fold.getIntrinsicID()
                 : isa<PHINode>(I) && !S.getLI()->isLoopHeader(I->getParent()))
          Stages.insert(I);
        else if (!isa<StoreInst>(I) || !isOfElement(*I))
          return false;
      }
    return all_of(Stages, [&](Value *Stage) {
      auto *Phi = dyn_cast<PHINode>(Stage);
      return !Phi || all_of(Phi->incoming_values(), [&](Value *V) { return Stages.contains(V); });
    });
  }

  polly::Scop &S;
  MemoryAccess &Write;
  const MinMaxIntrinsic &Fold;
  ArrayRef<ScopStmt *> Statements;
  SetVector<Value *> Stages, Stored;
};

/// Puts the first loop of a sequence at its front, if it can be.
isl_schedule_node *hoistLoop(isl_schedule_node *Raw, void *) {
  isl::schedule_node Node = isl::manage(Raw);
  SmallVector<ScopStmt *> Statements;
  int Children = Node.isa<isl::schedule_node_sequence>() ? isl_schedule_node_n_children(Raw) : 0;
  for (int Child = 0; Child < Children; ++Child) {
    isl::union_set Own = Node.child(Child).child(0).get_universe_domain();
    if (isl_union_set_n_set(Own.get()) != 1)
      break;
    auto *Stmt = static_cast<ScopStmt *>(Own.as_set().get_tuple_id().get_user());
    int Loops = int(Stmt->getNumIterators()) - isl_schedule_node_get_schedule_depth(Raw);
    if (Loops > 1 || Stmt->isRegionStmt())
      break;
    Statements.push_back(Stmt);
    if (Loops == 0)
      continue;
    auto Write = find_if(*Stmt, [](MemoryAccess *A) { return A->isWrite() && A->isArrayKind(); });
    auto *Fold = Write == Stmt->end()
                     ? nullptr
                     : dyn_cast_or_null<MinMaxIntrinsic>((*Write)->getAccessValue());
    if (Child > 0 && Fold && Extremum(**Write, *Fold, Statements).isFreeOfOrder())
      return Node.order_before(Own).release();
    break;
  }
  return Node.release();
}

} // namespace

void pollyufc::deferFirstTerms(polly::Scop &S) {
  auto HasExtremum = [](BasicBlock *Block) { return any_of(*Block, IsaPred<MinMaxIntrinsic>); };
  if (any_of(S.blocks(), HasExtremum))
    S.setScheduleTree(isl::manage(isl_schedule_map_schedule_node_bottom_up(
        S.getScheduleTree().release(), hoistLoop, nullptr)));
}
