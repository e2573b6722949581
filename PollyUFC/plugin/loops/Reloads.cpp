#include "plugin/loops/Reloads.h"

#include "plugin/support/Callees.h"
#include "plugin/support/Expressions.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace pollyufc;

namespace {

constexpr size_t MaxWebSize = 32;

/// The loads of each place that \p Root reads as an integer or a pointer, and never names in a
/// store.
auto findReloads(const Loop &Root) {
  MapVector<std::pair<Value *, Type *>, SmallVector<LoadInst *, 2>> Places;
  SmallPtrSet<const Value *, 16> Written, Temporaries;
  for (BasicBlock *Block : Root.blocks())
    for (Instruction &I : *Block)
      if (auto *Store = dyn_cast<StoreInst>(&I))
        Written.insert(Store->getPointerOperand());
      else if (I.isLifetimeStartOrEnd())
        Temporaries.insert(I.getOperand(0));
      else if (auto *Load = dyn_cast<LoadInst>(&I); Load && Load->isSimple() &&
                                                    Load->getType()->isIntOrPtrTy() &&
                                                    Root.hasLoopInvariantOperands(Load))
        Places[{Load->getPointerOperand(), Load->getType()}].push_back(Load);
  Places.remove_if([&](const auto &Place) {
    const Value *Address = Place.first.first;
    return Written.contains(Address) || Temporaries.contains(getUnderlyingObject(Address));
  });
  return Places;
}

/// Such a call may not return, or may be what makes an address valid.
bool hasUnknownCall(const Loop &L, const TargetLibraryInfo &TLI) {
  return any_of(L.blocks(), [&](const BasicBlock *Block) {
    return any_of(*Block,
                  [&](const Instruction &I) { return isOpaqueCall(I, TLI) && !isOpenMPCall(I); });
  });
}

/// Whether the first iteration of \p Root is sure to reach \p Load, so that its address is valid.
bool isSureToRun(const LoadInst &Load, const Loop &Root, const DominatorTree &DT) {
  SmallVector<BasicBlock *> Ends{Root.getLoopLatch()};
  Root.getExitingBlocks(Ends);
  auto Ahead = [&](const BasicBlock *End) { return DT.dominates(Load.getParent(), End); };
  return all_of(Ends, Ahead) && all_of(Root.getLoopsInPreorder(), isMustProgress);
}

/// Computes before \p Outer whether its first iteration reaches \p Goal. Null unless all tests on
/// the way there are on values from before the loop.
Value *emitReaches(const BasicBlock &Goal, const Loop &Outer, const DominatorTree &DT,
                   IRBuilder<> &Builder) {
  DenseMap<Value *, Value *> First;
  auto AtEntry = [&](Value *V) { return Outer.isLoopInvariant(V) ? V : First.lookup(V); };
  SmallVector<std::tuple<CmpInst::Predicate, Value *, Value *>> Tests;
  for (BasicBlock *From = Outer.getLoopPreheader(), *Block = Outer.getHeader(); Block != &Goal;) {
    for (PHINode &Phi : Block->phis())
      First[&Phi] = AtEntry(Phi.getIncomingValueForBlock(From));
    auto *Branch = dyn_cast<BranchInst>(Block->getTerminator());
    auto Next = find_if(successors(Block), [&](const BasicBlock *Successor) {
      return DT.properlyDominates(Block, Successor) && DT.dominates(Successor, &Goal);
    });
    if (!Branch || Next == succ_end(Block))
      return nullptr;
    bool Outcome = *Next == Branch->getSuccessor(0);
    From = std::exchange(Block, *Next);
    if (Branch->isUnconditional())
      continue;
    if (Value *Known = AtEntry(Branch->getCondition()))
      Tests.emplace_back(CmpInst::ICMP_EQ, Known, Builder.getInt1(Outcome));
    else if (auto *Test = dyn_cast<ICmpInst>(Branch->getCondition());
             Test && all_of(Test->operands(), AtEntry))
      Tests.emplace_back(Outcome ? Test->getPredicate() : Test->getInversePredicate(),
                         AtEntry(Test->getOperand(0)), AtEntry(Test->getOperand(1)));
    else
      return nullptr;
  }
  Value *Reaches = Builder.getTrue();
  for (auto [Predicate, Left, Right] : Tests)
    Reaches = Builder.CreateLogicalAnd(Reaches, Builder.CreateICmp(Predicate, Left, Right));
  return Reaches;
}

/// What \p Phi chooses among, through the other phis of \p Root.
SmallVector<Value *> findChoices(PHINode &Phi, const Loop &Root) {
  SmallSetVector<Value *, 8> Web;
  Web.insert(&Phi);
  SmallVector<Value *> Choices;
  for (size_t Next = 0; Next < Web.size(); ++Next) {
    if (Web.size() > MaxWebSize)
      return {};
    if (auto *Inner = dyn_cast<PHINode>(Web[Next]); Inner && Root.contains(Inner))
      Web.insert_range(Inner->incoming_values());
    else
      Choices.push_back(Web[Next]);
  }
  return Choices;
}

/// The value from before \p Root that LLVM merges with \p Loads and with nothing else, or null.
Value *findFirstValue(ArrayRef<LoadInst *> Loads, const Loop &Root) {
  for (PHINode &Phi : Root.getHeader()->phis()) {
    SmallVector<Value *> Choices = findChoices(Phi, Root);
    Value *First = Phi.getIncomingValueForBlock(Root.getLoopPreheader());
    if (isa<LoadInst>(First) && Choices.size() > 1 &&
        all_of(Choices, [&](Value *V) { return V == First || is_contained(Loads, V); }))
      return First;
  }
  return nullptr;
}

/// A vector's size is the distance of its ends over a constant, which scalar evolution cannot see
/// through.
void addQuotients(const Loop &Root, ScalarEvolution &SE, ValueToSCEVMapTy &StandIns) {
  using namespace PatternMatch;
  for (BasicBlock *Block : Root.blocks())
    for (Instruction &I : *Block) {
      Value *Bytes;
      const APInt *By;
      bool IsShift = match(&I, m_Exact(m_AShr(m_Value(Bytes), m_APInt(By))));
      if ((!IsShift && !match(&I, m_Exact(m_SDiv(m_Value(Bytes), m_StrictlyPositive(By))))) ||
          !I.getType()->isIntegerTy() || isTooLarge(SE.getSCEV(Bytes)))
        continue;
      const SCEV *Settled = SCEVParameterRewriter::rewrite(SE.getSCEV(Bytes), SE, StandIns);
      APInt Divisor = IsShift ? APInt(By->getBitWidth(), 1) << *By : *By;
      if (SE.isLoopInvariant(Settled, &Root) && !Divisor.isZero())
        StandIns.try_emplace(&I, SE.getUDivExpr(Settled, SE.getConstant(Divisor)));
    }
}

} // namespace

Reloads::~Reloads() {
  for (Instruction *I : reverse(Added))
    if (I->use_empty())
      I->eraseFromParent();
  if (Zero && Zero->use_empty())
    Zero->eraseFromParent();
}

/// The address that \p Load reads if the first iteration of \p Outer gets there, and else that of a
/// zero. Null where that cannot be told before the loop.
Value *Reloads::emitSafeAddress(LoadInst &Load, const Loop &Outer) {
  Instruction *Entry = Outer.getLoopPreheader()->getTerminator();
  Value *Address = Load.getPointerOperand();
  if (!DT.dominates(Address, Entry))
    return nullptr;
  if (isSafeToSpeculativelyExecute(&Load, Entry, nullptr, &DT) || isSureToRun(Load, Outer, DT))
    return Address;
  IRBuilder<> Builder(Entry);
  if (!is_contained({Builder.getInt32Ty(), Builder.getInt64Ty()}, Load.getType()) ||
      Load.getPointerAddressSpace() != 0)
    return nullptr;
  Instruction *Before = Entry->getPrevNode();
  Value *Reaches = emitReaches(*Load.getParent(), Outer, DT, Builder);
  if (!Reaches)
    return nullptr;
  if (!Zero)
    Zero = new GlobalVariable(*Entry->getModule(), Builder.getInt64Ty(), /*isConstant=*/true,
                              GlobalValue::PrivateLinkage, Builder.getInt64(0), "pollyufc.zero");
  Address = Builder.CreateSelect(Reaches, Address, Zero);
  for (Instruction *I = Before ? Before->getNextNode() : &Entry->getParent()->front(); I != Entry;
       I = I->getNextNode())
    Added.push_back(I);
  return Address;
}

/// A load before \p Outer of the place that \p Loads read, or null if that might fault.
Value *Reloads::preload(ArrayRef<LoadInst *> Loads, const Loop &Outer) {
  for (LoadInst *Load : Loads)
    if (Value *Address = emitSafeAddress(*Load, Outer)) {
      IRBuilder<> Builder(Outer.getLoopPreheader()->getTerminator());
      LoadInst *Early = Builder.CreateAlignedLoad(Load->getType(), Address, Align(1));
      // A sanitizer must not report a race or a value that the program itself never meets.
      Early->setNoSanitizeMetadata();
      return Added.emplace_back(Early);
    }
  return nullptr;
}

void Reloads::addStandIns(const Loop &Root, const Loop &Outer, ValueToSCEVMapTy &StandIns) {
  SmallPtrSet<const Value *, 16> Reloaded;
  bool MayPreload = !hasUnknownCall(Outer, TLI);
  // The chunks' loop stores to some places, such as a thread's bounds, that the user's only reads.
  auto Places = findReloads(Outer);
  if (&Root != &Outer)
    for (auto &Place : findReloads(Root))
      Places.insert(std::move(Place));
  for (const auto &[Place, Loads] : Places) {
    Reloaded.insert_range(Loads);
    if (StandIns.contains(Loads.front()))
      continue;
    Value *Early = findFirstValue(Loads, Root);
    if (!Early || !Outer.isLoopInvariant(Early))
      Early = MayPreload ? preload(Loads, Outer) : nullptr;
    if (Early)
      for (const LoadInst *Load : Loads)
        StandIns.try_emplace(Load, SE.getSCEV(Early));
  }
  if (Reloaded.empty())
    return;

  // Where only some paths store, LLVM reloads on those, and merges that with the earlier value.
  auto Varies = [&](Value *V) {
    return SCEVExprContains(SE.getSCEV(V), [&](const SCEV *Part) {
      if (const auto *Counter = dyn_cast<SCEVAddRecExpr>(Part))
        return Root.contains(Counter->getLoop());
      const auto *Leaf = dyn_cast<SCEVUnknown>(Part);
      return Leaf && !Root.isLoopInvariant(Leaf->getValue()) &&
             !Reloaded.contains(Leaf->getValue());
    });
  };
  auto IsOutside = [&](const Value *V) { return Root.isLoopInvariant(V); };
  for (BasicBlock *Block : Root.blocks())
    for (PHINode &Phi : Block->phis()) {
      if (!SE.isSCEVable(Phi.getType()) || !isa<SCEVUnknown>(SE.getSCEV(&Phi)))
        continue;
      SmallVector<Value *> Choices = findChoices(Phi, Root);
      if (all_of(Choices, IsOutside) || any_of(Choices, Varies) || count_if(Choices, IsOutside) > 1)
        continue;
      // A reload comes first, so that all uses of one place are one size.
      partition(Choices, std::not_fn(IsOutside));
      for (Value *Choice : Choices) {
        if (isTooLarge(SE.getSCEV(Choice)))
          continue;
        const SCEV *Settled = SCEVParameterRewriter::rewrite(SE.getSCEV(Choice), SE, StandIns);
        if (SE.isLoopInvariant(Settled, &Root))
          StandIns.try_emplace(&Phi, Settled);
      }
    }
  addQuotients(Root, SE, StandIns);
}
