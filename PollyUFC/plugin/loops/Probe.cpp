#include "plugin/loops/Probe.h"

#include "client/sampler.h"
#include "plugin/support/ArgumentTags.h"
#include "plugin/support/Callees.h"
#include "plugin/support/Expressions.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/SaveAndRestore.h"

#include <numeric>

using namespace llvm;
using namespace pollyufc;

/// In a nest with more stores, any load counts as one that they may change.
static constexpr size_t MaxWriters = 256;

static bool isScalar(const Type *T) {
  return T->isFloatTy() || T->isDoubleTy() || (T->isIntegerTy() && T->getIntegerBitWidth() <= 64) ||
         (T->isPointerTy() && T->getPointerAddressSpace() == 0);
}

/// The n of a test i < n before \p L, where \p Next is i + 1. It is a fair guess at a bound that
/// the loop loads again on only some of its paths.
static Value *findGuardsBound(const Loop &L, const SCEVAddRecExpr &Next, ScalarEvolution &SE) {
  const BasicBlock *Before = L.getLoopPreheader(), *Guard = Before->getUniquePredecessor();
  const auto *Branch = Guard ? dyn_cast<BranchInst>(Guard->getTerminator()) : nullptr;
  auto *Test =
      Branch && Branch->isConditional() ? dyn_cast<ICmpInst>(Branch->getCondition()) : nullptr;
  if (!Test || !Test->getOperand(0)->getType()->isIntegerTy())
    return nullptr;
  const SCEV *First = SE.getMinusSCEV(Next.getStart(), SE.getOne(Next.getType()));
  for (unsigned Side : {0, 1})
    if (SE.getTruncateOrSignExtend(SE.getSCEV(Test->getOperand(Side)), Next.getType()) == First)
      return Test->getOperand(1 - Side);
  return nullptr;
}

Probe::Probe(const LoopFacts &Facts, LoopContext &Ctx, BasicBlock &Into, Value *Picks,
             Value *Harmless, unsigned Budget)
    : Facts(Facts), Ctx(Ctx),
      Builder(Into.getContext(), ConstantFolder(),
              IRBuilderCallbackInserter([this](Instruction *I) { noteInserted(I); })),
      Picks(Picks), Harmless(Harmless), Budget(Budget), At(&Points[nullptr]) {
  Builder.SetInsertPoint(&Into);
  Builder.SetCurrentDebugLocation(Facts.Entry->getDebugLoc());
}

/// A thread may read only its own part of a static schedule: the others' may not be written yet,
/// or lie behind their own pointers. Where it has many chunks, the first is no fair sample.
bool Probe::isPossible(const LoopFacts &Facts, LoopContext &Ctx) {
  if (!Facts.Root || (Facts.Root != Facts.Outer && !(Facts.Team && Facts.Team->isDynamic())) ||
      Facts.Entry->getDataLayout().getPointerSizeInBits() != 64)
    return false;
  auto Ends = [&](const Loop *L) {
    return isMustProgress(L) ||
           !isa<SCEVCouldNotCompute>(Ctx.SE.getConstantMaxBackedgeTakenCount(L));
  };
  auto GoesOn = [&](const Instruction &I) {
    return !isOpaqueCall(I, Ctx.TLI) || (I.willReturn() && !I.mayThrow());
  };
  return all_of(Facts.Root->getLoopsInPreorder(), Ends) &&
         all_of(Facts.Root->blocks(), [&](const BasicBlock *B) { return all_of(*B, GoesOn); });
}

void Probe::noteInserted(Instruction *I) {
  if (any_of(I->operand_values(), [&](const Value *V) { return Unsure.contains(V); }))
    Unsure.insert(I);
}

Value *Probe::markUnsure(Value *V) {
  Value *Own = Builder.CreateFreeze(V);
  Unsure.insert(Own);
  return Own;
}

template <typename Key, typename Action>
Value *Probe::remember(DenseMap<const Key *, Value *> Point::*Table, const Key *Item,
                       const BasicBlock *Where, Action Compute) {
  SaveAndRestore Outside(At, At->Back && At->Back->contains(Where) ? At : &Points[nullptr]);
  if (auto Known = (At->*Table).find(Item); Known != (At->*Table).end())
    return Known->second;
  if (Budget == 0)
    return nullptr;
  --Budget;
  Value *Result = Compute();
  return (At->*Table)[Item] = Result;
}

Value *Probe::value(Value *V, const BasicBlock *User) {
  if (!isScalar(V->getType()) || isa<UndefValue>(V))
    return nullptr;
  if (Facts.Team && Facts.Team->isDynamic())
    if (Value *Whole = Facts.Team->wholeBounds().lookup(V))
      return Whole;
  auto *I = dyn_cast<Instruction>(V);
  if (!I || !Facts.Outer->contains(I))
    return V;
  if (!Ctx.LI.getLoopFor(I->getParent())->contains(User))
    return nullptr;
  return remember<Value>(&Point::Values, I, I->getParent(), [&] { return copy(*I); });
}

Value *Probe::trips(const Loop &L) {
  return remember<Loop>(&Point::Trips, &L, L.getLoopPreheader(), [&]() -> Value * {
    const SCEV *Count = Ctx.SE.getBackedgeTakenCount(&L);
    Value *Last =
        isa<SCEVCouldNotCompute>(Count) ? solveTest(L) : expand(Count, L.getLoopPreheader());
    return Last ? Builder.CreateAdd(Builder.CreateZExt(Last, Builder.getInt64Ty()),
                                    Builder.getInt64(1))
                : nullptr;
  });
}

bool Probe::canPick(const Loop &L) {
  if (!Facts.Root->contains(&L) || Facts.levelOf(L) >= POLLYUFC_PROBE_LEVELS)
    return false;
  Value *Trips = trips(L);
  return Trips && !Unsure.contains(Trips);
}

Value *Probe::iteration(const Loop &L) {
  return remember<Loop>(&Point::Iterations, &L, L.getHeader(), [&]() -> Value * {
    if (At->Back == &L) {
      SaveAndRestore Picked(At, &Points[nullptr]);
      Value *Next = iteration(L);
      return Next ? Builder.CreateSub(Next, Builder.getInt64(1)) : nullptr;
    }
    if (!canPick(L))
      return Builder.getInt64(0);
    Type *Int64 = Builder.getInt64Ty();
    Value *Pick = emitLoad(Int64, Builder.CreateConstGEP1_64(Int64, Picks, Facts.levelOf(L)));
    Value *Fraction = Builder.CreateAnd(Pick, (1 << POLLYUFC_PICK_BITS) - 1);
    Value *Start =
        Builder.CreateLShr(Builder.CreateMul(Fraction, trips(L)), POLLYUFC_PICK_BITS - 1);
    return Builder.CreateAdd(Start, Builder.CreateAShr(Pick, POLLYUFC_PICK_BITS));
  });
}

/// The last iteration of a loop that counts up by one to a bound that it loads each time. It is
/// unsure if the loop has other exits.
Value *Probe::solveTest(const Loop &L) {
  const BasicBlock *Latch = L.getLoopLatch();
  const auto *Branch = dyn_cast<BranchInst>(Latch->getTerminator());
  auto *Test =
      Branch && L.isLoopExiting(Latch) ? dyn_cast<ICmpInst>(Branch->getCondition()) : nullptr;
  if (!Test || !Test->getOperand(0)->getType()->isIntegerTy())
    return nullptr;
  CmpInst::Predicate Stays =
      L.contains(Branch->getSuccessor(0)) ? Test->getPredicate() : Test->getInversePredicate();
  bool IsSwapped = ICmpInst::isGT(Stays) || ICmpInst::isGE(Stays);
  Stays = IsSwapped ? CmpInst::getSwappedPredicate(Stays) : Stays;
  const auto *Counter = dyn_cast<SCEVAddRecExpr>(Ctx.SE.getSCEV(Test->getOperand(IsSwapped)));
  if (Test->isEquality() || !Counter || Counter->getLoop() != &L ||
      !Counter->getStepRecurrence(Ctx.SE)->isOne())
    return nullptr;
  Value *First = expand(Counter->getStart(), L.getLoopPreheader());
  Value *Bound = expand(Ctx.SE.getSCEV(Test->getOperand(!IsSwapped)), L.getLoopPreheader(), &L);
  if (First && !Bound && !CmpInst::isNonStrictPredicate(Stays))
    if (Value *Earlier = findGuardsBound(L, *Counter, Ctx.SE))
      if (Value *Guess = value(Earlier, L.getLoopPreheader()))
        Bound = markUnsure(Builder.CreateSExtOrTrunc(Guess, First->getType()));
  if (!First || !Bound)
    return nullptr;
  if (!L.getExitingBlock())
    Bound = markUnsure(Bound);
  Value *Extra = ConstantInt::get(First->getType(), CmpInst::isNonStrictPredicate(Stays));
  Value *Distance = Builder.CreateAdd(Builder.CreateSub(Bound, First), Extra);
  return Builder.CreateSelect(Builder.CreateICmp(Stays, First, Bound), Distance,
                              Constant::getNullValue(First->getType()));
}

/// A thread's own bound lies in a slot that only OpenMP writes. For any other, the load that the
/// loop's guard made is a fair guess.
Value *Probe::reload(LoadInst &Load, const Loop &L) {
  if (Facts.Team && &L == Facts.Root)
    if (Value *Whole = Facts.Team->wholeBounds().lookup(&Load);
        Whole && isa<AllocaInst>(Load.getPointerOperand()))
      return Facts.Team->isDynamic() ? Whole : emitLoad(Load.getType(), Load.getPointerOperand());
  const BasicBlock *Before = L.getLoopPreheader();
  if (BasicBlock *Guard = const_cast<BasicBlock *>(Before->getUniquePredecessor()))
    for (Instruction &I : *Guard)
      if (auto *Twin = dyn_cast<LoadInst>(&I);
          Twin && Twin->getPointerOperand() == Load.getPointerOperand() &&
          Twin->getType() == Load.getType())
        if (Value *Earlier = value(Twin, Before))
          return markUnsure(Earlier);
  return nullptr;
}

/// LLVM's expander would reuse the nest's own instructions, and trust flags that hold only there.
Value *Probe::expand(const SCEV *S, const BasicBlock *User, const Loop *Reloading) {
  if (Budget == 0 || isTooLarge(S) || !isScalar(S->getType()))
    return nullptr;
  if (const auto *Number = dyn_cast<SCEVConstant>(S))
    return Number->getValue();
  if (const auto *Unknown = dyn_cast<SCEVUnknown>(S)) {
    auto *Load = dyn_cast<LoadInst>(Unknown->getValue());
    return Load && Reloading && Reloading->contains(Load) ? reload(*Load, *Reloading)
                                                          : value(Unknown->getValue(), User);
  }
  --Budget;
  const auto *Counter = dyn_cast<SCEVAddRecExpr>(S);
  if (Counter && !Facts.Outer->contains(Counter->getLoop())) {
    if (!Ctx.isKnownAt(S, Facts.Entry))
      return nullptr;
    auto *StandIn = Builder.Insert(new FreezeInst(PoisonValue::get(S->getType())));
    return OuterCounters.emplace_back(StandIn, S).first;
  }
  if (Counter && (!Counter->isAffine() || !Counter->getLoop()->contains(User)))
    return nullptr;
  SmallVector<Value *> Operands;
  for (const SCEV *Operand : S->operands())
    Operands.push_back(expand(Operand, User, Reloading));
  if (Counter)
    Operands.push_back(iteration(*Counter->getLoop()));
  return Operands.empty() || is_contained(Operands, nullptr) ? nullptr : combine(S, Operands);
}

Value *Probe::combine(const SCEV *S, ArrayRef<Value *> Operands) {
  auto Add = [&](Value *Left, Value *Right) {
    if (Right->getType()->isPointerTy())
      std::swap(Left, Right);
    return Left->getType()->isPointerTy() ? Builder.CreatePtrAdd(Left, Right)
                                          : Builder.CreateAdd(Left, Right);
  };
  auto Fold = [&](auto Step) {
    return std::accumulate(Operands.begin() + 1, Operands.end(), Operands.front(), Step);
  };
  auto Choose = [&](CmpInst::Predicate Wins) {
    return Fold([&](Value *Left, Value *Right) {
      Right = Builder.CreateFreeze(Right);
      return Builder.CreateSelect(Builder.CreateICmp(Wins, Left, Right), Left, Right);
    });
  };
  switch (S->getSCEVType()) {
  case scTruncate:
  case scZeroExtend:
  case scSignExtend:
    return Builder.CreateIntCast(Operands[0], S->getType(), isa<SCEVSignExtendExpr>(S));
  case scPtrToInt:
    return Builder.CreatePtrToInt(Operands[0], S->getType());
  case scAddExpr:
    return Fold(Add);
  case scMulExpr:
    return Fold([&](Value *Left, Value *Right) { return Builder.CreateMul(Left, Right); });
  case scUDivExpr:
    return Builder.CreateUDiv(Operands[0], protectDivisor(Operands[0], Operands[1], false));
  case scAddRecExpr:
    return Add(Operands[0],
               Builder.CreateMul(Operands[1],
                                 Builder.CreateZExtOrTrunc(Operands[2], Operands[1]->getType())));
  case scSMaxExpr:
    return Choose(CmpInst::ICMP_SGT);
  case scUMaxExpr:
    return Choose(CmpInst::ICMP_UGT);
  case scSMinExpr:
    return Choose(CmpInst::ICMP_SLT);
  case scUMinExpr:
  case scSequentialUMinExpr:
    return Choose(CmpInst::ICMP_ULT);
  default:
    return nullptr;
  }
}

Value *Probe::reaches(BasicBlock *Block) {
  if (!Facts.Outer->contains(Block))
    return Builder.getTrue();
  return remember<Value>(&Point::Values, Block, Block, [&] { return computeReach(Block); });
}

Value *Probe::computeReach(BasicBlock *Block) {
  const Loop &L = *Ctx.LI.getLoopFor(Block);
  if (Block == L.getHeader()) {
    Value *Enters = L.getLoopPreheader() ? reaches(L.getLoopPreheader()) : nullptr;
    Value *Iteration = Enters ? iteration(L) : nullptr;
    if (!Iteration || !canPick(L))
      return Iteration ? Enters : nullptr;
    return Builder.CreateLogicalAnd(Enters, Builder.CreateICmpULT(Iteration, trips(L)));
  }
  BasicBlock *Above = Ctx.DT.getNode(Block)->getIDom()->getBlock();
  while (Ctx.LI.getLoopFor(Above) != &L)
    Above = Ctx.LI.getLoopFor(Above)->getLoopPreheader();
  if (L.getExitingBlock() == L.getLoopLatch() && Ctx.PDT.dominates(Block, Above))
    return reaches(Above);
  Value *Any = nullptr;
  for (BasicBlock *From : predecessors(Block)) {
    Value *Taken = takes(From, Block);
    if (!Taken)
      return nullptr;
    Any = Any ? Builder.CreateOr(Any, Taken) : Taken;
  }
  return Any;
}

Value *Probe::takes(BasicBlock *From, BasicBlock *To) {
  const Loop *Around = Ctx.LI.getLoopFor(From);
  if (Around != Ctx.LI.getLoopFor(To))
    return Around && Around->getUniqueExitBlock() == To ? reaches(Around->getLoopPreheader())
                                                        : nullptr;
  Value *Arrives = reaches(From);
  if (!Arrives || From->getUniqueSuccessor())
    return Arrives;
  const auto *Branch = dyn_cast<BranchInst>(From->getTerminator());
  Value *Test = Branch ? value(Branch->getCondition(), From) : nullptr;
  if (!Test)
    return nullptr;
  return Builder.CreateLogicalAnd(Arrives,
                                  Branch->getSuccessor(0) == To ? Test : Builder.CreateNot(Test));
}

/// Differs from \p Divisor only where the program cannot divide by it.
Value *Probe::protectDivisor(Value *Dividend, Value *Divisor, bool IsSigned) {
  if (const auto *Known = dyn_cast<ConstantInt>(Divisor);
      Known && !Known->isZero() && !Known->isMinusOne())
    return Divisor;
  Type *Int = Divisor->getType();
  Divisor = Builder.CreateFreeze(Divisor);
  Value *Traps = Builder.CreateIsNull(Divisor);
  if (IsSigned) {
    Value *Least = Builder.getInt(APInt::getSignedMinValue(Int->getIntegerBitWidth()));
    Value *IsLeast = Builder.CreateICmpEQ(Dividend, Least);
    Value *Negates = Builder.CreateICmpEQ(Divisor, Constant::getAllOnesValue(Int));
    Traps = Builder.CreateOr(Traps, Builder.CreateAnd(IsLeast, Negates));
  }
  return Builder.CreateSelect(Traps, ConstantInt::get(Int, 1), Divisor);
}

Value *Probe::copy(Instruction &I) {
  const Loop &L = *Ctx.LI.getLoopFor(I.getParent());
  if (auto *Phi = dyn_cast<PHINode>(&I))
    return I.getParent() == L.getHeader() ? copyCarried(*Phi, L) : copyMerge(*Phi);
  if (auto *Load = dyn_cast<LoadInst>(&I))
    return copyLoad(*Load);
  bool IsPureCall = isa<IntrinsicInst>(I) && !I.mayReadOrWriteMemory() &&
                    cast<CallBase>(I).hasFnAttr(Attribute::Speculatable);
  if (I.getOpcode() == Instruction::FRem ||
      !(IsPureCall || isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst,
                          GetElementPtrInst, FreezeInst>(I)))
    return nullptr;
  // These may become calls to libm.
  if (IsPureCall && I.getType()->isFloatingPointTy() &&
      !is_contained({Intrinsic::fmuladd, Intrinsic::fabs, Intrinsic::sqrt, Intrinsic::minnum,
                     Intrinsic::maxnum, Intrinsic::copysign, Intrinsic::floor},
                    cast<CallBase>(I).getIntrinsicID()))
    return nullptr;
  SmallVector<Value *> Operands;
  for (Value *Operand : I.operand_values())
    if (!Operands.emplace_back(value(Operand, I.getParent())))
      return nullptr;
  if (I.isIntDivRem()) {
    Operands[0] = Builder.CreateFreeze(Operands[0]);
    Operands[1] =
        protectDivisor(Operands[0], Operands[1],
                       is_contained({Instruction::SDiv, Instruction::SRem}, I.getOpcode()));
  }
  Instruction *Copy = I.clone();
  for (auto [Index, Operand] : enumerate(Operands))
    Copy->setOperand(Index, Operand);
  Copy->dropPoisonGeneratingAnnotations();
  Copy->dropUBImplyingAttrsAndMetadata();
  Copy->dropUnknownNonDebugMetadata();
  Builder.Insert(Copy);
  if (I.getType()->isFloatingPointTy() && (IsPureCall || isa<BinaryOperator>(I)))
    Unsure.insert(Copy);
  return Copy;
}

/// No sanitizer may report a race or a value that the program itself never meets.
Value *Probe::emitLoad(Type *Loaded, Value *Address) {
  LoadInst *Load = Builder.CreateAlignedLoad(Loaded, Address, Align(1));
  Load->setNoSanitizeMetadata();
  return Builder.CreateFreeze(Load);
}

static bool typesTellApart(const LoadInst &Load, const Instruction &Writer) {
  return (isa<StoreInst>(Writer) && getLoadStoreType(&Writer)->getScalarType() != Load.getType()) ||
         !(isOfInlinedArgument(Load) || isOfInlinedArgument(Writer));
}

/// A scope without aliases may hold for one iteration only, so only the types count.
bool Probe::mayChange(const LoadInst &Load) {
  if (!Writers) {
    Writers.emplace();
    for (const BasicBlock *Block : Facts.Root->blocks())
      for (const Instruction &I : *Block)
        if (const auto *Call = dyn_cast<CallBase>(&I);
            I.mayWriteToMemory() &&
            !(Call && isMathCall(*Call, Ctx.TLI) && Call->onlyWritesMemory()))
          Writers->push_back(&I);
  }
  BatchAAResults Aliases(Ctx.AA);
  Aliases.enableCrossIterationMode();
  return Writers->size() > MaxWriters || any_of(*Writers, [&](const Instruction *Writer) {
           AAMDNodes Types;
           Types.TBAA = typesTellApart(Load, *Writer) ? Load.getAAMetadata().TBAA : nullptr;
           return isModSet(Aliases.getModRefInfo(
               Writer, MemoryLocation::getBeforeOrAfter(Load.getPointerOperand(), Types)));
         });
}

Value *Probe::copyLoad(LoadInst &Load) {
  Value *Address = Load.isSimple() ? value(Load.getPointerOperand(), Load.getParent()) : nullptr;
  Value *Runs = Address ? reaches(Load.getParent()) : nullptr;
  if (!Runs || Unsure.contains(Address) || Unsure.contains(Runs))
    return nullptr;
  Value *Array = getUnderlyingObject(Load.getPointerOperand());
  bool Changes = mayChange(Load);
  // A local array that the nest writes is its scratch space, and holds nothing yet.
  if (Changes && isa<AllocaInst>(Array))
    return nullptr;
  if (Facts.Outer->isLoopInvariant(Array) && !isa<Constant>(Array))
    Inputs.insert(Array);
  Value *Copy = emitLoad(Load.getType(), Builder.CreateSelect(Runs, Address, Harmless));
  if (Changes)
    Unsure.insert(Copy);
  return Copy;
}

/// Which way an inner loop is left is known only once it has run.
Value *Probe::copyMerge(PHINode &Phi) {
  auto IsInner = [&](const BasicBlock *From) { return !Ctx.LI.getLoopFor(From)->contains(&Phi); };
  if (count_if(Phi.blocks(), IsInner) > 1)
    return nullptr;
  Value *Merged = nullptr;
  for (auto [From, Incoming] : zip(Phi.blocks(), Phi.incoming_values())) {
    Value *Choice = value(Incoming, Phi.getParent());
    Value *Taken = Choice && Merged ? takes(From, Phi.getParent()) : Choice;
    if (!Taken)
      return nullptr;
    Merged = Merged ? Builder.CreateSelect(Taken, Choice, Merged) : Choice;
  }
  return Merged;
}

/// A counter, a value that doubles or halves, or one that the iteration before has computed afresh,
/// as where LLVM keeps the end of one row for the start of the next.
Value *Probe::copyCarried(PHINode &Phi, const Loop &L) {
  using namespace PatternMatch;
  Value *Iteration = iteration(L);
  Value *First = value(Phi.getIncomingValueForBlock(L.getLoopPreheader()), L.getLoopPreheader());
  if (!Iteration || match(Iteration, m_Zero()))
    return Iteration ? First : nullptr;
  if (Ctx.SE.isSCEVable(Phi.getType()))
    if (const auto *Counter = dyn_cast<SCEVAddRecExpr>(Ctx.SE.getSCEV(&Phi)))
      return expand(Counter, L.getHeader());
  if (!First || At->Back)
    return nullptr;
  Value *Next = Phi.getIncomingValueForBlock(L.getLoopLatch());
  const APInt *By;
  bool Halves = match(Next, m_SDiv(m_Specific(&Phi), m_Power2(By)));
  if (Halves || match(Next, m_Shift(m_Specific(&Phi), m_APInt(By)))) {
    Value *Bits = Builder.CreateMul(Iteration,
                                    Builder.getInt64(Halves ? By->logBase2() : By->getZExtValue()));
    auto Shift = Halves ? Instruction::AShr : cast<BinaryOperator>(Next)->getOpcode();
    return markUnsure(Builder.CreateBinOp(Shift, First, Builder.CreateTrunc(Bits, Phi.getType())));
  }
  Points[&L].Back = &L;
  SaveAndRestore Earlier(At, &Points[&L]);
  Value *Kept = value(Next, L.getLoopLatch());
  return Kept ? Builder.CreateSelect(Builder.CreateIsNull(Iteration), First, Kept) : nullptr;
}
