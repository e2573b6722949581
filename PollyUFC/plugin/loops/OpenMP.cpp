#include "plugin/loops/OpenMP.h"

#include "plugin/support/Callees.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace pollyufc;

namespace {

/// The static schedule with one chunk for each thread, and the bits that only qualify a schedule.
constexpr uint64_t OneChunkSchedule = 34, ScheduleModifiers = 3U << 29;

/// The last instruction that \p Accept takes among those that dominate \p From.
template <typename Predicate>
Instruction *findDominating(Instruction &From, const DominatorTree &DT, Predicate Accept) {
  for (const DomTreeNode *Node = DT.getNode(From.getParent()); Node; Node = Node->getIDom())
    for (Instruction &I : reverse(*Node->getBlock()))
      if ((I.getParent() != From.getParent() || I.comesBefore(&From)) && Accept(I))
        return &I;
  return nullptr;
}

Value *findStoredBefore(Instruction &From, const Value *Slot, const DominatorTree &DT) {
  Instruction *Store = findDominating(From, DT, [&](Instruction &I) {
    return isa<StoreInst>(I) && cast<StoreInst>(I).getPointerOperand() == Slot;
  });
  return Store ? cast<StoreInst>(Store)->getValueOperand() : nullptr;
}

/// The iteration of the single loop in which the collapsed ones stand at their counters.
const SCEV *combine(ArrayRef<Worksharing::Collapsed> Loops, ScalarEvolution &SE) {
  Type *Int64 = Type::getInt64Ty(SE.getContext());
  SmallVector<const SCEV *> Terms;
  for (const Worksharing::Collapsed &L : Loops)
    Terms.push_back(SE.getMulExpr(SE.getTruncateOrSignExtend(L.Counter, Int64), L.Weight));
  return SE.getAddExpr(Terms);
}

} // namespace

std::optional<Worksharing> Worksharing::find(Loop &Outer, DominatorTree &DT) {
  auto *Start =
      cast_or_null<CallBase>(findDominating(Outer.getHeader()->front(), DT, [](Instruction &I) {
        return is_contained({OpenMPCall::StaticInit, OpenMPCall::DispatchInit, OpenMPCall::LoopEnd,
                             OpenMPCall::Barrier},
                            classifyOpenMPCall(I));
      }));
  if (!Start || !startsWorksharing(*Start) ||
      (Outer.getParentLoop() && !Outer.getParentLoop()->contains(Start)))
    return std::nullopt;

  Worksharing Team;
  auto Widen = [&](Value *Slot, Value *Whole) {
    for (User *U : Slot->users())
      if (Whole && isa<LoadInst>(U) && U->getType() == Whole->getType())
        Team.WholeBounds[U] = Whole;
  };
  bool HasChunks = true;
  if (classifyOpenMPCall(*Start) == OpenMPCall::StaticInit) {
    for (Value *Slot :
         {Start->getArgOperand(StaticLowerSlot), Start->getArgOperand(StaticUpperSlot)})
      Widen(Slot, findStoredBefore(*Start, Slot, DT));
    const auto *Schedule = dyn_cast<ConstantInt>(Start->getArgOperand(StaticSchedule));
    HasChunks = !Schedule || (Schedule->getZExtValue() & ~ScheduleModifiers) != OneChunkSchedule;
  }
  for (BasicBlock *Block : Outer.blocks())
    for (Instruction &I : *Block)
      if (classifyOpenMPCall(*Start) == OpenMPCall::DispatchInit &&
          classifyOpenMPCall(I) == OpenMPCall::DispatchNext) {
        Widen(I.getOperand(NextLowerSlot), Start->getArgOperand(DispatchLower));
        Widen(I.getOperand(NextUpperSlot), Start->getArgOperand(DispatchUpper));
      }
  if (Team.WholeBounds.empty() || (HasChunks && Outer.getSubLoops().size() != 1))
    return std::nullopt;
  Team.Chunks = HasChunks ? &Outer : nullptr;
  Team.Users = HasChunks ? Outer.getSubLoops().front() : &Outer;
  return Team;
}

void Worksharing::preloadSharedVariables() {
  if (!Chunks)
    return;
  for (BasicBlock *Block : Chunks->blocks())
    for (Instruction &I : *Block)
      if (isa<LoadInst>(I) && !Users->contains(Block) && !WholeBounds.contains(&I) &&
          Chunks->hasLoopInvariantOperands(&I) && isSafeToSpeculativelyExecute(&I)) {
        Instruction *Early = I.clone();
        Early->dropUBImplyingAttrsAndMetadata();
        Early->insertBefore(Chunks->getLoopPreheader()->getTerminator()->getIterator());
        WholeBounds[&I] = Early;
      }
}

/// The first division is of the loop's counter, and each further one of the remainder before it.
void Worksharing::uncollapse(ScalarEvolution &SE) {
  struct Level {
    Instruction *Quotient = nullptr, *Remainder = nullptr;
    Value *Dividend, *Divisor;
  };
  SmallVector<Level> Levels;
  auto IsCounter = [&](Value *V) {
    const auto *Counter = dyn_cast<SCEVAddRecExpr>(SE.getSCEV(V));
    return isa<PHINode>(V) && Counter && Counter->getLoop() == Users &&
           Counter->getStepRecurrence(SE)->isOne();
  };
  auto Follows = [&](const Level &Outer, Value *V) {
    const auto *Difference = dyn_cast<BinaryOperator>(V);
    return V == Outer.Remainder || (Difference && Difference->getOpcode() == Instruction::Sub &&
                                    Difference->getOperand(0) == Outer.Dividend);
  };
  for (Instruction &I : *Users->getHeader()) {
    if (!I.isIntDivRem() || !I.getType()->isIntegerTy() || !Users->isLoopInvariant(I.getOperand(1)))
      continue;
    Value *Dividend = I.getOperand(0), *Divisor = I.getOperand(1);
    Level *Known = find_if(
        Levels, [&](const Level &L) { return L.Dividend == Dividend && L.Divisor == Divisor; });
    if (Known == Levels.end()) {
      if (Levels.empty() ? !IsCounter(Dividend) : !Follows(Levels.back(), Dividend))
        continue;
      Known = &Levels.emplace_back(Level{nullptr, nullptr, Dividend, Divisor});
    }
    bool IsQuotient = is_contained({Instruction::SDiv, Instruction::UDiv}, I.getOpcode());
    (IsQuotient ? Known->Quotient : Known->Remainder) = &I;
  }
  if (Levels.empty() || Users->getExitingBlock() != Users->getLoopLatch())
    return;

  Type *Int64 = Type::getInt64Ty(SE.getContext());
  for (const Level &L : Levels)
    Digits.push_back({SE.getUnknown(L.Quotient ? L.Quotient : L.Remainder),
                      SE.getTruncateOrSignExtend(SE.getSCEV(L.Divisor), Int64)});
  Digits.push_back({SE.getUnknown(Levels.front().Dividend), SE.getOne(Int64)});
  for (auto [Index, L] : enumerate(Levels)) {
    if (L.Quotient)
      Divisions[SE.getSCEV(L.Quotient)] = Digits[Index].Counter;
    Divisions[SE.getUDivExpr(SE.getSCEV(L.Dividend), SE.getSCEV(L.Divisor))] =
        Digits[Index].Counter;
    if (L.Remainder)
      Divisions[SE.getSCEV(L.Remainder)] = combine(ArrayRef(Digits).drop_front(Index + 1), SE);
  }
}

/// Takes the first chunk to be all there is, and its bounds to be the whole loop's.
class Worksharing::Widener : public SCEVRewriteVisitor<Widener> {
public:
  Widener(const Worksharing &Team, ScalarEvolution &SE) : SCEVRewriteVisitor(SE), Team(Team) {}

  const SCEV *visit(const SCEV *S) {
    const SCEV *Known = Team.Divisions.lookup(S);
    return Known ? SE.getTruncateOrSignExtend(Known, S->getType()) : SCEVRewriteVisitor::visit(S);
  }

  const SCEV *visitUnknown(const SCEVUnknown *S) {
    if (Value *Whole = Team.WholeBounds.lookup(S->getValue()))
      return SE.getSCEV(Whole);
    auto *Phi = dyn_cast<PHINode>(S->getValue());
    if (Phi && Team.Chunks && Phi->getParent() == Team.Chunks->getHeader())
      return visit(SE.getSCEV(Phi->getIncomingValueForBlock(Team.Chunks->getLoopPreheader())));
    return S;
  }

  /// What is known not to wrap in a chunk is not known for the rewritten expression.
  const SCEV *visitAddRecExpr(const SCEVAddRecExpr *S) {
    if (S->getLoop() == Team.Chunks)
      return visit(S->getStart());
    auto Operands = map_to_vector(S->operands(), [&](const SCEV *Part) { return visit(Part); });
    if (S->getLoop() == Team.Users && !Team.Digits.empty() && S->isAffine()) {
      const SCEV *Iteration =
          SE.getTruncateOrSignExtend(combine(Team.Digits, SE), Operands[1]->getType());
      return SE.getAddExpr(Operands[0], SE.getMulExpr(Operands[1], Iteration));
    }
    return SE.getAddRecExpr(Operands, S->getLoop(), SCEV::FlagAnyWrap);
  }

private:
  const Worksharing &Team;
};

const SCEV *Worksharing::widen(const SCEV *S, ScalarEvolution &SE) const {
  return Widener(*this, SE).visit(S);
}

/// The team joins at a barrier, or where the fork of this function returns.
SmallVector<Instruction *> Worksharing::findJoins(const PostDominatorTree &PDT) const {
  Loop &Outer = Chunks ? *Chunks : *Users;
  Function &F = *Outer.getHeader()->getParent();
  for (const DomTreeNode *Node = PDT.getNode(Outer.getHeader()); Node && Node->getBlock();
       Node = Node->getIDom()) {
    if (Outer.contains(Node->getBlock()))
      continue;
    for (Instruction &I : *Node->getBlock()) {
      if (classifyOpenMPCall(I) == OpenMPCall::Barrier && isa<CallInst>(I))
        return {I.getNextNode()};
      if (startsWorksharing(I) || (isa<CallBase>(I) && !isa<IntrinsicInst>(I) && !isOpenMPCall(I)))
        return {};
    }
  }
  SmallVector<Instruction *> Joins;
  if (!F.hasLocalLinkage() || Outer.getParentLoop() ||
      count_if(instructions(F), startsWorksharing) != 1)
    return Joins;
  for (User *U : F.users()) {
    if (!isa<CallInst>(U) || classifyOpenMPCall(*U) != OpenMPCall::Fork)
      return {};
    Joins.push_back(cast<CallInst>(U)->getNextNode());
  }
  return Joins;
}
