#include "plugin/loops/OpenMP.h"

#include "plugin/support/Callees.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace pollyufc;

namespace {

/// The static schedule with one chunk for each thread, and the bits that only qualify a schedule.
constexpr uint64_t OneChunkSchedule = 34, ScheduleModifiers = 3U << 29;
constexpr uint64_t DynamicSchedule = 35, GuidedSchedule = 36;

/// Of the blocks between a construct and its bounds' stores, or its barrier.
constexpr unsigned MaxDistance = 256;

Value *findStoredBefore(Instruction &From, const Value *Slot, const DominatorTree &DT) {
  const DomTreeNode *Node = DT.getNode(From.getParent());
  for (unsigned Distance = 0; Node && Distance < MaxDistance; Node = Node->getIDom(), ++Distance)
    for (Instruction &I : reverse(*Node->getBlock()))
      if (auto *Store = dyn_cast<StoreInst>(&I);
          Store && Store->getPointerOperand() == Slot && (Distance > 0 || I.comesBefore(&From)))
        return Store->getValueOperand();
  return nullptr;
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

WorksharingConstructs::WorksharingConstructs(const DominatorTree &DT) {
  for (const DomTreeNode *Node : depth_first(DT.getRootNode())) {
    CallBase *Open = Around.lookup(Node->getBlock());
    for (Instruction &I : *Node->getBlock())
      if (startsWorksharing(I)) {
        Open = cast<CallBase>(&I);
        ++Count;
      } else if (Open &&
                 is_contained({OpenMPCall::LoopEnd, OpenMPCall::Barrier}, classifyOpenMPCall(I))) {
        Open = nullptr;
      }
    if (Open)
      for (const DomTreeNode *Child : Node->children())
        Around[Child->getBlock()] = Open;
  }
}

std::optional<Worksharing> Worksharing::find(Loop &Outer, DominatorTree &DT,
                                             const WorksharingConstructs &Constructs) {
  CallBase *Start = Constructs.Around.lookup(Outer.getHeader());
  if (!Start || !Outer.getLoopPredecessor() ||
      (Outer.getParentLoop() && !Outer.getParentLoop()->contains(Start)))
    return std::nullopt;

  Worksharing Team;
  auto Widen = [&](Value *Slot, Value *Whole) {
    for (User *U : Slot->users())
      if (Whole && isa<LoadInst>(U) && U->getType() == Whole->getType())
        Team.WholeBounds[U] = Whole;
  };
  const auto *Given = dyn_cast<ConstantInt>(Start->getArgOperand(StaticSchedule));
  uint64_t Schedule = Given ? Given->getZExtValue() & ~ScheduleModifiers : 0;
  Team.IsDynamic = Schedule == DynamicSchedule || Schedule == GuidedSchedule;
  bool HasChunks = true;
  if (classifyOpenMPCall(*Start) == OpenMPCall::StaticInit) {
    for (Value *Slot :
         {Start->getArgOperand(StaticLowerSlot), Start->getArgOperand(StaticUpperSlot)})
      Widen(Slot, findStoredBefore(*Start, Slot, DT));
    HasChunks = Schedule != OneChunkSchedule;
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
      return visit(SE.getSCEV(Phi->getIncomingValueForBlock(Team.Chunks->getLoopPredecessor())));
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
SmallVector<Instruction *> Worksharing::findJoins(const PostDominatorTree &PDT,
                                                  const WorksharingConstructs &Constructs) const {
  Loop &Outer = Chunks ? *Chunks : *Users;
  Function &F = *Outer.getHeader()->getParent();
  unsigned Distance = 0;
  for (const DomTreeNode *Node = PDT.getNode(Outer.getHeader()); Node && Node->getBlock();
       Node = Node->getIDom()) {
    if (Outer.contains(Node->getBlock()))
      continue;
    if (++Distance > MaxDistance)
      return {};
    for (Instruction &I : *Node->getBlock()) {
      if (classifyOpenMPCall(I) == OpenMPCall::Barrier && isa<CallInst>(I))
        return {I.getNextNode()};
      if (startsWorksharing(I) || (isa<CallBase>(I) && !isa<IntrinsicInst>(I) && !isOpenMPCall(I)))
        return {};
    }
  }
  SmallVector<Instruction *> Joins;
  if (!F.hasLocalLinkage() || Outer.getParentLoop() || Constructs.Count != 1)
    return Joins;
  for (User *U : F.users()) {
    if (!isa<CallInst>(U) || classifyOpenMPCall(*U) != OpenMPCall::Fork)
      return {};
    Joins.push_back(cast<CallInst>(U)->getNextNode());
  }
  return Joins;
}
