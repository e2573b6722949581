#include "plugin/loops/InlinedCalls.h"

#include "plugin/loops/VisibleCallees.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/MemorySSA.h"
#include "llvm/Analysis/MemorySSAUpdater.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace pollyufc;

namespace {

/// A copy keeps no claim that holds only within one call, and has its call's place in the source.
void detach(Instruction &Copy, const CallInst &Call) {
  Copy.dropDbgRecords();
  Copy.setDebugLoc(Call.getDebugLoc());
  Copy.eraseMetadataIf([](unsigned Kind, MDNode *) {
    return is_contained({LLVMContext::MD_alias_scope, LLVMContext::MD_noalias,
                         LLVMContext::MD_access_group, LLVMContext::MD_DIAssignID},
                        Kind);
  });
}

/// Simplifies the integers and pointers of the copies in one nest.
class Simplifier {
public:
  Simplifier(Loop &Nest, LoopInfo &LI, DominatorTree &DT, AAResults &AA, MemorySSA &Memory)
      : Nest(Nest), LI(LI), DT(DT), AA(AA), Memory(Memory) {}

  /// Returns whether \p I has moved out of the nest.
  bool visit(Instruction &I) {
    auto *Load = dyn_cast<LoadInst>(&I);
    if (!I.getType()->isIntOrPtrTy() || isa<PHINode>(I) || (Load && !Load->isSimple()))
      return false;
    if (Value *Known = Load ? findStoredValue(*Load) : simplifyInstruction(&I, I.getDataLayout())) {
      I.replaceAllUsesWith(Known);
      return false;
    }
    if (!Nest.hasLoopInvariantOperands(&I) || !(Load ? mayHoist(*Load) : isPure(I)))
      return false;
    I.moveBefore(Nest.getLoopPreheader()->getTerminator()->getIterator());
    I.dropUBImplyingAttrsAndMetadata();
    if (Load) {
      I.setNoSanitizeMetadata();
      MemorySSAUpdater(&Memory).moveToPlace(Memory.getMemoryAccess(&I), I.getParent(),
                                            MemorySSA::BeforeTerminator);
    }
    return true;
  }

private:
  static bool isPure(const Instruction &I) {
    return !I.mayReadOrWriteMemory() && isSafeToSpeculativelyExecute(&I);
  }

  MemoryAccess *findLastWrite(LoadInst &Load) {
    return Memory.getWalker()->getClobberingMemoryAccess(&Load);
  }

  /// Fortran passes every subscript and bound through memory.
  Value *findStoredValue(LoadInst &Load) {
    if (!Memory.getMemoryAccess(&Load))
      return nullptr;
    const auto *Write = dyn_cast<MemoryDef>(findLastWrite(Load));
    auto *Store = Write ? dyn_cast_or_null<StoreInst>(Write->getMemoryInst()) : nullptr;
    const Loop *Around = Store ? LI.getLoopFor(Store->getParent()) : nullptr;
    bool IsSame = Store && Store->isSimple() && (!Around || Around->contains(&Load)) &&
                  Store->getValueOperand()->getType() == Load.getType() &&
                  AA.isMustAlias(Store->getPointerOperand(), Load.getPointerOperand());
    return IsSame ? Store->getValueOperand() : nullptr;
  }

  /// Whether the nest's first iteration is sure to load just what lies there on entry.
  bool mayHoist(LoadInst &Load) {
    if (!Memory.getMemoryAccess(&Load) || Nest.contains(findLastWrite(Load)->getBlock()))
      return false;
    if (isSafeToSpeculativelyExecute(&Load))
      return true;
    SmallVector<BasicBlock *> Ends{Nest.getLoopLatch()};
    Nest.getExitingBlocks(Ends);
    return all_of(Ends, [&](BasicBlock *End) { return DT.dominates(Load.getParent(), End); }) &&
           all_of(Nest.getLoopsInPreorder(), isMustProgress);
  }

  Loop &Nest;
  LoopInfo &LI;
  DominatorTree &DT;
  AAResults &AA;
  MemorySSA &Memory;
};

} // namespace

void InlinedCalls::add(ArrayRef<CallInst *> Calls) {
  if (!Aside) {
    Aside = BasicBlock::Create(F.getContext(), "", &F);
    IRBuilder<>(Aside).CreateUnreachable();
  }
  for (CallInst *Call : Calls)
    inlineCall(*Call, /*IsNested=*/false);
  FAM.invalidate(F, PreservedAnalyses::none());
}

Value *InlinedCalls::passArgument(CallInst &Call, unsigned Index, BasicBlock &Entry) {
  Value *Given = Call.getArgOperand(Index);
  if (!Call.isByValArgument(Index) || Call.getCalledFunction()->getArg(Index)->onlyReadsMemory())
    return Given;
  Type *Passed = Call.getParamByValType(Index);
  AllocaInst *Slot = IRBuilder<>(&F.getEntryBlock().front()).CreateAlloca(Passed);
  Slots.push_back(Slot);
  IRBuilder<>(&Entry).CreateMemCpy(Slot, {}, Given, {}, F.getDataLayout().getTypeStoreSize(Passed));
  return Slot;
}

/// A block on the way to a failure is copied as a dead end.
void InlinedCalls::inlineCall(CallInst &Call, bool IsNested) {
  Function &Callee = *Call.getCalledFunction();
  BasicBlock *Before = Call.getParent(), *After = Before->splitBasicBlock(Call.getNextNode());
  if (const Origin *Same = findOrigin(Before))
    Origins.try_emplace(After, Origin(*Same));
  PHINode *Result =
      Call.getType()->isVoidTy() ? nullptr : PHINode::Create(Call.getType(), 1, "", After->begin());
  if (Result)
    Call.replaceAllUsesWith(Result);
  Call.moveBefore(Aside->begin());
  Done.push_back({&Call, Before->getTerminator(), After, Result, IsNested});
  unsigned Number = Done.size();

  ValueToValueMapTy Map;
  SmallPtrSet<const BasicBlock *, 16> Returning = findReturningBlocks(Callee);
  for (BasicBlock &Block : Callee) {
    BasicBlock *Copy = BasicBlock::Create(F.getContext(), "", &F, After);
    Map[&Block] = Copy;
    Origins[Copy] = {&Block, Number};
  }
  auto *Entry = cast<BasicBlock>(Map[&Callee.getEntryBlock()]);
  Before->getTerminator()->setSuccessor(0, Entry);
  for (Argument &Formal : Callee.args())
    Map[&Formal] = passArgument(Call, Formal.getArgNo(), *Entry);

  SmallVector<Instruction *> Copies;
  for (BasicBlock &Block : Callee) {
    auto *Target = cast<BasicBlock>(Map[&Block]);
    if (!Returning.contains(&Block)) {
      IRBuilder<>(Target).CreateUnreachable();
      continue;
    }
    for (Instruction &I : Block) {
      Instruction *Copy = Copies.emplace_back(I.clone());
      Copy->insertInto(Target, Target->end());
      detach(*Copy, Call);
      Map[&I] = Copy;
    }
  }
  SmallVector<CallInst *> Nested;
  for (Instruction *Copy : Copies) {
    for (Use &Operand : Copy->operands())
      if (Value *Mapped = Map.lookup(Operand))
        Operand = Mapped;
    if (auto *Phi = dyn_cast<PHINode>(Copy)) {
      for (auto [Index, From] : enumerate(Phi->blocks()))
        Phi->setIncomingBlock(Index, cast<BasicBlock>(Map[From]));
    } else if (isa<AllocaInst>(Copy)) {
      Slots.emplace_back(Copy)->moveBefore(F.getEntryBlock().begin());
    } else if (isa<ReturnInst>(Copy)) {
      if (Result)
        Result->addIncoming(Copy->getOperand(0), Copy->getParent());
      ReplaceInstWithInst(Copy, BranchInst::Create(After));
    } else if (findDefinedCallee(*Copy)) {
      Nested.push_back(cast<CallInst>(Copy));
    }
  }
  for (CallInst *Inner : Nested)
    inlineCall(*Inner, /*IsNested=*/true);
}

void InlinedCalls::simplify(ArrayRef<BasicBlock *> Headers) {
  auto &LI = FAM.getResult<LoopAnalysis>(F);
  for (BasicBlock *Header : Headers) {
    Loop &Nest = *LI.getLoopFor(Header);
    Simplifier Work(Nest, LI, FAM.getResult<DominatorTreeAnalysis>(F), FAM.getResult<AAManager>(F),
                    FAM.getResult<MemorySSAAnalysis>(F).getMSSA());
    LoopBlocksRPO Order(&Nest);
    Order.perform(&LI);
    for (BasicBlock *Block : Order)
      if (findOrigin(Block))
        for (Instruction &I : make_early_inc_range(*Block))
          if (Work.visit(I))
            Hoisted.emplace_back(&I);
  }
  FAM.invalidate(F, PreservedAnalyses::allInSet<CFGAnalyses>());
  PreservedAnalyses Stale = PreservedAnalyses::all();
  Stale.abandon<ScalarEvolutionAnalysis>();
  FAM.invalidate(F, Stale);
}

/// Calls to the runtime may have split the blocks of a copy, so it is found anew.
void InlinedCalls::restoreCall(const Inlined &Each) {
  if (Each.Result) {
    Each.Result->replaceAllUsesWith(Each.Call);
    Each.Result->eraseFromParent();
  }
  Each.Call->moveBefore(Each.Jump->getIterator());
  SmallSetVector<BasicBlock *, 16> Copy;
  Copy.insert(Each.Jump->getSuccessor(0));
  for (size_t Next = 0; Next < Copy.size(); ++Next)
    for (BasicBlock *Successor : successors(Copy[Next]))
      if (Successor != Each.After)
        Copy.insert(Successor);
  Each.Jump->setSuccessor(0, Each.After);
  for (BasicBlock *Block : Copy)
    Block->dropAllReferences();
  for (BasicBlock *Block : Copy) {
    Origins.erase(Block);
    for (Instruction &I : *Block)
      I.replaceAllUsesWith(PoisonValue::get(I.getType()));
    Block->eraseFromParent();
  }
  Origins.erase(Each.After);
  MergeBlockIntoPredecessor(Each.After);
}

void InlinedCalls::restore() {
  if (!Aside)
    return;
  FAM.invalidate(F, PreservedAnalyses::none());
  for (const Inlined &Each : reverse(Done))
    restoreCall(Each);
  // What is left are the copies of blocks that nothing reaches.
  for (const auto &Left : Origins)
    const_cast<BasicBlock *>(Left.first)->eraseFromParent();
  for (Value *V : reverse(Hoisted))
    if (V && V->use_empty())
      cast<Instruction>(V)->eraseFromParent();
  for (Instruction *Slot : Slots)
    if (Slot->use_empty())
      Slot->eraseFromParent();
  std::exchange(Aside, nullptr)->eraseFromParent();
  Done.clear();
  Origins.clear();
  Hoisted.clear();
  Slots.clear();
}

const InlinedCalls::Origin *InlinedCalls::findOrigin(const BasicBlock *Block) const {
  auto Found = Origins.find(Block);
  return Found == Origins.end() ? nullptr : &Found->second;
}

bool InlinedCalls::isTemporary(const Value *V) const {
  const auto *I = dyn_cast<Instruction>(V);
  return I && findOrigin(I->getParent());
}

SmallVector<CallInst *> InlinedCalls::findCallsIn(const Loop &L) const {
  SmallVector<CallInst *> Calls;
  for (const Inlined &Each : Done)
    if (!Each.IsNested && L.contains(Each.Jump))
      Calls.push_back(Each.Call);
  return Calls;
}
