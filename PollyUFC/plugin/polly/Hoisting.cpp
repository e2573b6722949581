// An early load must not fault. So unless LLVM knows its address to be valid, the way to it is
// followed through the first iteration of each loop, and it reads a zero where that way ends early.
#include "plugin/polly/Hoisting.h"

#include "plugin/polly/Invariants.h"
#include "plugin/support/Callees.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/Loads.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace pollyufc;

namespace {

constexpr unsigned MaxEarlierBlocks = 12;

/// The values of a nest's first iteration. Each loop has one exit, which no iteration bypasses.
class FirstIteration {
public:
  FirstIteration(Loop &Root, ArrayRef<BasicBlock *> Order, Instruction *At,
                 FunctionAnalysisManager &FAM)
      : Root(Root), Order(Order), F(*At->getFunction()), LI(FAM.getResult<LoopAnalysis>(F)),
        DT(FAM.getResult<DominatorTreeAnalysis>(F)),
        PDT(FAM.getResult<PostDominatorTreeAnalysis>(F)),
        SE(FAM.getResult<ScalarEvolutionAnalysis>(F)), AA(FAM.getResult<AAManager>(F)), B(At),
        IsValid(B.getTrue()) {
    findEarlierLoads(At->getParent());
  }

  /// Null if it cannot be had. Loads give what memory holds before the nest.
  Value *valueOf(Value *V) {
    auto *I = dyn_cast<Instruction>(V);
    if (!I || !Root.contains(I))
      return V;
    if (auto [Known, IsNew] = Values.try_emplace(I); !IsNew)
      return Known->second;
    Value *Computed = compute(*I);
    return Values[I] = Computed;
  }

  bool mayOverwrite(Instruction &Writer, LoadInst &Load) {
    MemoryLocation Anywhere =
        MemoryLocation::getBeforeOrAfter(Load.getPointerOperand(), Load.getAAMetadata());
    return Writer.mayWriteToMemory() && !isAssumeLikeIntrinsic(&Writer) &&
           isModSet(AA.getModRefInfo(&Writer, Anywhere));
  }

  Value *isValid() const { return IsValid; }

private:
  /// The nest may use a variable both as it was loaded before and as it loads it itself. Polly has
  /// to see one array, or one length.
  void findEarlierLoads(BasicBlock *From) {
    const DomTreeNode *Node = DT.getNode(From);
    for (unsigned Steps = 0; Node && Steps < MaxEarlierBlocks; ++Steps, Node = Node->getIDom())
      for (Instruction &I : reverse(*Node->getBlock())) {
        if (isa<CallBase>(I) && !isa<IntrinsicInst>(I) && !isOpenMPCall(I))
          return;
        if (isa<LoadInst, StoreInst>(I) && getLoadStoreType(&I)->isIntOrPtrTy())
          Earlier.try_emplace({SE.getSCEV(getLoadStorePointerOperand(&I)), getLoadStoreType(&I)},
                              isa<LoadInst>(I) ? &I : I.getOperand(0));
      }
  }

  Value *compute(Instruction &I) {
    if (auto *Phi = dyn_cast<PHINode>(&I)) {
      const Loop &Own = *LI.getLoopFor(I.getParent());
      return Own.getHeader() == I.getParent()
                 ? valueOf(Phi->getIncomingValueForBlock(Own.getLoopPreheader()))
                 : nullptr;
    }
    if (auto *Load = dyn_cast<LoadInst>(&I))
      return load(*Load);
    if (I.mayReadFromMemory() || !isSafeToSpeculativelyExecuteWithVariableReplaced(&I) ||
        !all_of(I.operand_values(), [&](Value *Operand) { return valueOf(Operand); }))
      return nullptr;
    Instruction *Copy = I.clone();
    for (Use &Operand : Copy->operands())
      Operand = valueOf(Operand);
    Copy->dropUBImplyingAttrsAndMetadata();
    return B.Insert(Copy);
  }

  Value *load(LoadInst &Load) {
    Value *Address = valueOf(Load.getPointerOperand());
    Type *Loaded = Load.getType();
    if (!Address || !Load.isSimple() || Load.getPointerAddressSpace() != 0 ||
        F.getDataLayout().getTypeSizeInBits(Loaded) > 64)
      return nullptr;
    std::pair Key(SE.getSCEV(Address), Loaded);
    if (Value *Known = Loads.lookup(Key))
      return Known;
    if (!isDereferenceablePointer(Address, Loaded, F.getDataLayout(), &*B.GetInsertPoint())) {
      if (!reach(Load.getParent()) || !secure(Load.getPointerOperand(), Load))
        return nullptr;
      if (!match(IsValid, m_One()))
        Address = B.CreateSelect(IsValid, Address, getZero());
    }
    Value *Own = B.CreateAlignedLoad(Loaded, Address, Align(1)), *Same = Earlier.lookup(Key);
    if (Same)
      require(B.CreateICmpEQ(Own, Same));
    return Loads[Key] = Same ? Same : Own;
  }

  GlobalVariable *getZero() {
    if (!Zero)
      Zero = new GlobalVariable(*F.getParent(), B.getInt64Ty(), /*isConstant=*/true,
                                GlobalValue::PrivateLinkage, B.getInt64(0), "pollyufc.zero");
    return Zero;
  }

  void require(Value *Test) {
    Test = B.CreateFreeze(Test);
    IsValid = match(IsValid, m_One()) ? Test : B.CreateAnd(IsValid, Test);
  }

  /// Requires that the first iteration runs \p Block.
  bool reach(BasicBlock *Block) {
    if (Block == Root.getHeader() || Reached.contains(Block))
      return true;
    BasicBlock *Before = DT.getNode(Block)->getIDom()->getBlock();
    if (!reach(Before))
      return false;
    if (!PDT.dominates(Block, Before)) {
      auto *Branch = dyn_cast<BranchInst>(Before->getTerminator());
      if (!Branch || !Branch->isConditional() || !LI.getLoopFor(Before)->contains(Block))
        return false;
      bool IfTrue = PDT.dominates(Block, Branch->getSuccessor(0));
      Value *Test = valueOf(Branch->getCondition());
      if (!Test || !PDT.dominates(Block, Branch->getSuccessor(!IfTrue)) ||
          !secure(Branch->getCondition(), *Branch))
        return false;
      require(IfTrue ? Test : B.CreateNot(Test));
    }
    Reached.insert(Block);
    return true;
  }

  /// Requires that \p User first sees \p V as valueOf() gave it: no store comes in between, and no
  /// later iteration of an inner loop.
  bool secure(Value *V, const Instruction &User) {
    auto *I = dyn_cast<Instruction>(V);
    if (!I || !Root.contains(I))
      return true;
    const Loop &Own = *LI.getLoopFor(I->getParent());
    if (!Own.contains(&User))
      return false;
    if (!Secured.insert(I).second)
      return true;
    if (auto *Phi = dyn_cast<PHINode>(I))
      return secure(Phi->getIncomingValueForBlock(Own.getLoopPreheader()),
                    *Own.getLoopPreheader()->getTerminator());
    if (!all_of(I->operand_values(), [&](Value *Operand) { return secure(Operand, *I); }))
      return false;
    auto *Load = dyn_cast<LoadInst>(I);
    auto Spares = [&](Instruction &Other) {
      return !mayOverwrite(Other, *Load) || keepApart(Other, *Load);
    };
    return !Load || allBefore(*Load, Spares);
  }

  /// Of all that may run before \p Load first does. An earlier loop runs whole, though the blocks
  /// behind its exit may come late in the order.
  bool allBefore(LoadInst &Load, function_ref<bool(Instruction &)> Holds) {
    auto HoldsIn = [&](BasicBlock *Block) { return all_of(*Block, Holds); };
    for (BasicBlock *Block : make_range(Order.begin(), find(Order, Load.getParent()))) {
      const Loop &Own = *LI.getLoopFor(Block);
      bool StartsEarlierLoop = Own.getHeader() == Block && !Own.contains(&Load);
      if (!(StartsEarlierLoop ? all_of(Own.blocks(), HoldsIn) : HoldsIn(Block)))
        return false;
    }
    return std::all_of(Load.getParent()->begin(), Load.getIterator(), Holds);
  }

  bool keepApart(Instruction &Writer, LoadInst &Load) {
    auto *Store = dyn_cast<StoreInst>(&Writer);
    if (!Store || !LI.getLoopFor(Store->getParent())->contains(&Load))
      return false;
    Value *Written = valueOf(Store->getPointerOperand());
    if (!Written || !secure(Store->getPointerOperand(), *Store) ||
        Store->getPointerAddressSpace() != 0)
      return false;
    auto Bytes = [&](Type *T) { return F.getDataLayout().getTypeStoreSize(T).getKnownMinValue(); };
    uint64_t Before = Bytes(Load.getType()) - 1, After = Bytes(getLoadStoreType(Store));
    Value *Distance =
        B.CreateSub(B.CreatePtrToInt(valueOf(Load.getPointerOperand()), B.getInt64Ty()),
                    B.CreatePtrToInt(Written, B.getInt64Ty()));
    require(B.CreateICmpUGE(B.CreateAdd(Distance, B.getInt64(Before)), B.getInt64(Before + After)));
    return true;
  }

  Loop &Root;
  ArrayRef<BasicBlock *> Order;
  Function &F;
  LoopInfo &LI;
  DominatorTree &DT;
  PostDominatorTree &PDT;
  ScalarEvolution &SE;
  AAResults &AA;
  IRBuilder<> B;
  Value *IsValid;
  GlobalVariable *Zero = nullptr;
  DenseMap<Instruction *, Value *> Values;
  DenseMap<std::pair<const SCEV *, Type *>, Value *> Loads, Earlier;
  SmallPtrSet<BasicBlock *, 16> Reached;
  SmallPtrSet<Instruction *, 16> Secured;
};

/// As flang's test for a version with strides of one.
bool testsForConstants(Value *Condition) {
  Value *Left, *Right;
  if (match(Condition, m_LogicalAnd(m_Value(Left), m_Value(Right))))
    return testsForConstants(Left) && testsForConstants(Right);
  return match(Condition, m_SpecificICmp(ICmpInst::ICMP_EQ, m_Value(), m_ConstantInt()));
}

class Hoister {
public:
  Hoister(Loop &Root, ArrayRef<BasicBlock *> Order, Instruction *At, FunctionAnalysisManager &FAM,
          Premises &Assumed)
      : Root(Root), Order(Order), DT(FAM.getResult<DominatorTreeAnalysis>(*At->getFunction())),
        LI(FAM.getResult<LoopAnalysis>(*At->getFunction())),
        SE(FAM.getResult<ScalarEvolutionAnalysis>(*At->getFunction())), Fixed(Root),
        First(Root, Order, At, FAM), B(At), Assumed(Assumed) {}

  std::optional<Hoisted> run() {
    SmallPtrSet<BasicBlock *, 16> Live = {Root.getHeader()};
    for (BasicBlock *Block : Order) {
      if (!Live.contains(Block))
        continue;
      for (Instruction &I : *Block)
        for (Value *Operand : I.operand_values())
          if (decidesPlace(I, Operand) && !visit(Operand))
            return std::nullopt;
      if (BasicBlock *Only = decide(*Block))
        Live.insert(Only);
      else
        Live.insert_range(successors(Block));
    }
    bool HasChanged = !Early.empty() || DecidesStrides;
    apply();
    return Hoisted{First.isValid(), HasChanged};
  }

private:
  static bool decidesPlace(Instruction &I, Value *Operand) {
    return isa<BranchInst, SwitchInst, MemIntrinsic>(I) ||
           Operand == getLoadStorePointerOperand(&I);
  }

  /// Finds the invariants that \p V is computed from.
  bool visit(Value *V) {
    auto *I = dyn_cast<Instruction>(V);
    if (!I || !Root.contains(I) || !Visited.insert(I).second)
      return true;
    auto Visit = [&](Value *Operand) { return visit(Operand); };
    if (!Fixed.contains(I))
      return I->getType()->isFPOrFPVectorTy() || all_of(I->operand_values(), Visit);
    if (auto *Phi = dyn_cast<PHINode>(I))
      return unify(*Phi);
    std::optional<RowEnds> Row = matchRowEnds(*I);
    if (Row && !Fixed.contains(Row->Begin))
      return Visit(Row->Begin) && measure(*I, *Row);
    if (!all_of(I->operand_values(), Visit))
      return false;
    Value *Computed = First.valueOf(I);
    Early[I] = Computed;
    return Computed;
  }

  Value *earlyValueOf(Value *V) const {
    return Root.isLoopInvariant(V) ? V : Early.lookup(cast<Instruction>(V));
  }

  /// LLVM has merged the loads of one variable.
  bool unify(PHINode &Phi) {
    SmallVector<Value *, 4> Choices = findChoices(Phi, Root);
    if (!all_of(Choices, [&](Value *Choice) { return visit(Choice) && earlyValueOf(Choice); }))
      return false;
    Value *Chosen = earlyValueOf(*find_if(Choices, [&](Value *Choice) {
      return Root.isLoopInvariant(Choice) || Choice == Choices.back();
    }));
    for (Value *Choice : Choices)
      if (earlyValueOf(Choice) != Chosen)
        assume(B.CreateICmpEQ(earlyValueOf(Choice), Chosen));
    Early[&Phi] = Chosen;
    return true;
  }

  bool measure(Instruction &I, const RowEnds &Row) {
    Value *Computed = First.valueOf(&I);
    if (!Computed || !visit(Row.Begin->getPointerOperand()))
      return false;
    Early[&I] = Computed;
    Value *Bytes = B.CreatePtrDiff(B.getInt8Ty(), First.valueOf(Row.End), First.valueOf(Row.Begin));
    auto IsSame = [&](const RowLength &Known) { return Known.Begin == Row.Begin; };
    if (none_of(Assumed.Lengths, IsSame))
      Assumed.Lengths.push_back({Row.Begin, Row.Offset, Bytes});
    return true;
  }

  void assume(Value *Test) { Assumed.Tests.push_back(B.CreateFreeze(Test)); }

  /// Assumes that \p Branch always goes one way. Where LLVM has unswitched a loop in part, it tests
  /// a phi, which has another value only after the branch went the other way.
  bool assumeSide(BranchInst &Branch, bool IfTrue) {
    auto Assume = [&](Value *Test) { assume(IfTrue ? Test : B.CreateNot(Test)); };
    if (Fixed.contains(Branch.getCondition()) && earlyValueOf(Branch.getCondition())) {
      Assume(earlyValueOf(Branch.getCondition()));
      return true;
    }
    CmpPredicate Predicate;
    Instruction *Tested;
    Constant *Limit;
    if (!match(Branch.getCondition(),
               m_ICmp(Predicate, m_Instruction(Tested), m_Constant(Limit))) ||
        !isa<PHINode>(Tested) || !Root.contains(Tested))
      return false;
    SmallVector<Value *, 4> Choices = findChoices(
        cast<PHINode>(*Tested), Root, {Branch.getParent(), Branch.getSuccessor(IfTrue)});
    if (!all_of(Choices,
                [&](Value *V) { return Fixed.contains(V) && visit(V) && earlyValueOf(V); }))
      return false;
    for (Value *Choice : Choices)
      Assume(B.CreateICmp(Predicate, earlyValueOf(Choice), Limit));
    return true;
  }

  /// The one successor that is left, if any.
  BasicBlock *decide(BasicBlock &Block) {
    auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
    if (!Branch || !Branch->isConditional() || LI.getLoopFor(&Block)->isLoopExiting(&Block))
      return nullptr;
    auto HasLoops = [&](unsigned Side) {
      return any_of(Order, [&](BasicBlock *Other) {
        return (LI.isLoopHeader(Other) || any_of(*Other, IsaPred<MemIntrinsic>)) &&
               DT.dominates(BasicBlockEdge(&Block, Branch->getSuccessor(Side)), Other);
      });
    };
    bool IfTrue = HasLoops(0);
    if ((IfTrue == HasLoops(1) && !(IfTrue && testsForConstants(Branch->getCondition()))) ||
        !assumeSide(*Branch, IfTrue))
      return nullptr;
    DecidesStrides |= IfTrue && HasLoops(1);
    Decided.emplace_back(Branch, IfTrue);
    return Branch->getSuccessor(!IfTrue);
  }

  bool isAtRisk(LoadInst &Load) {
    return any_of(Order, [&](BasicBlock *Block) {
      return any_of(*Block, [&](Instruction &I) { return First.mayOverwrite(I, Load); });
    });
  }

  /// The test of overlaps needs an address that lies a constant from its base.
  void watch(LoadInst &Load) {
    Value *Address = earlyValueOf(Load.getPointerOperand());
    if (!isa<SCEVConstant>(SE.removePointerBase(SE.getSCEV(Address))))
      Address = B.CreateFreeze(Address);
    Load.setOperand(LoadInst::getPointerOperandIndex(), Address);
    Assumed.Watched.emplace_back(Address, Load.getDataLayout().getTypeStoreSize(Load.getType()));
  }

  void apply() {
    SmallVector<Instruction *> Unneeded;
    for (Instruction *I : Early.keys())
      if (auto *Load = dyn_cast<LoadInst>(I); !Load || !isAtRisk(*Load))
        Unneeded.push_back(I);
      else
        watch(*Load);
    for (auto [I, Computed] : Early)
      I->replaceAllUsesWith(Computed);
    for (Instruction *I : Unneeded)
      I->eraseFromParent();
    for (auto [Branch, IfTrue] : Decided) {
      Branch->setCondition(B.getInt1(IfTrue));
      ConstantFoldTerminator(Branch->getParent());
    }
  }

  Loop &Root;
  ArrayRef<BasicBlock *> Order;
  DominatorTree &DT;
  LoopInfo &LI;
  ScalarEvolution &SE;
  Invariants Fixed;
  FirstIteration First;
  IRBuilder<> B;
  Premises &Assumed;
  SmallPtrSet<Instruction *, 32> Visited;
  MapVector<Instruction *, Value *> Early;
  SmallVector<std::pair<BranchInst *, bool>> Decided;
  bool DecidesStrides = false;
};

} // namespace

std::optional<Hoisted> pollyufc::hoistInvariants(Loop &Root, Instruction *At,
                                                 FunctionAnalysisManager &FAM, Premises &Assumed) {
  LoopBlocksRPO Blocks(&Root);
  Blocks.perform(&FAM.getResult<LoopAnalysis>(*At->getFunction()));
  SmallVector<BasicBlock *> Order(Blocks.begin(), Blocks.end());
  return Hoister(Root, Order, At, FAM, Assumed).run();
}
