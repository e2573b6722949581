#include "plugin/loops/VisibleCallees.h"

#include "plugin/emit/Calls.h"
#include "plugin/support/Annotations.h"
#include "plugin/support/Callees.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"

using namespace llvm;
using namespace pollyufc;

namespace {

/// Of calls within calls.
constexpr unsigned MaxDepth = 8;

/// A nest of no more iterations is far too short for a region of its own.
constexpr uint64_t ShortIterations = 512;

/// An annotated function keeps what its annotation asks for.
bool mayJoinCaller(const Function &F) {
  return !F.isVarArg() && !F.hasOptNone() && !F.hasFnAttribute(Attribute::Naked) &&
         !F.isPresplitCoroutine() && !isLeftAlone(F) && !getFixedCapKHz(F) &&
         none_of(F, [](const BasicBlock &Block) { return Block.hasAddressTaken(); }) &&
         none_of(F.args(), [](const Argument &A) {
           return A.hasSwiftErrorAttr() || A.hasInAllocaAttr() || A.hasPreallocatedAttr();
         });
}

/// In a shared library the dynamic linker may yet choose another definition. Assembly may define
/// symbols.
bool mayHaveTwin(const Function &F) {
  const Module &M = *F.getParent();
  bool IsInProgram = M.getPICLevel() == PICLevel::NotPIC || M.getPIELevel() != PIELevel::Default;
  return (IsInProgram || F.isDSOLocal() || F.hasLinkOnceODRLinkage() || F.hasWeakODRLinkage()) &&
         none_of(instructions(F), [](const Instruction &I) {
           const auto *Call = dyn_cast<CallBase>(&I);
           return Call && (Call->isInlineAsm() || Call->cannotDuplicate());
         });
}

bool isPlain(const Instruction &I, const TargetLibraryInfo &TLI) {
  const auto *Slot = dyn_cast<AllocaInst>(&I);
  return !isOpaqueCall(I, TLI) && !I.isEHPad() && (!Slot || Slot->isStaticAlloca()) &&
         (!I.isTerminator() || isa<BranchInst, SwitchInst, ReturnInst>(I));
}

bool isLongTransfer(const Instruction &I) {
  const auto *Transfer = dyn_cast<MemIntrinsic>(&I);
  const auto *Bytes = Transfer ? dyn_cast<ConstantInt>(Transfer->getLength()) : nullptr;
  return Transfer && (!Bytes || Bytes->getValue().ugt(ShortIterations * sizeof(double)));
}

/// Whether \p L and the loops around it may run for long.
bool isLong(const Loop *L, ScalarEvolution &SE) {
  for (uint64_t Iterations = 1; L; L = L->getParentLoop()) {
    Iterations *= SE.getSmallConstantMaxTripCount(L);
    if (Iterations == 0 || Iterations > ShortIterations)
      return true;
  }
  return false;
}

/// Each function comes after its callers, except in a circle.
SmallVector<Function *> orderCallersFirst(ArrayRef<Function *> Functions) {
  SmallPtrSet<const Function *, 32> Waiting(from_range, Functions);
  SmallVector<Function *> Order;
  SmallVector<std::pair<Function *, Value::user_iterator>> Path;
  auto Enter = [&](Function *F) {
    if (Waiting.erase(F))
      Path.emplace_back(F, F->user_begin());
  };
  for (Function *Start : Functions)
    for (Enter(Start); !Path.empty();) {
      auto &[F, Next] = Path.back();
      if (Next == F->user_end())
        Order.push_back(Path.pop_back_val().first);
      else if (auto *Call = dyn_cast<CallInst>(*Next++); Call && findDefinedCallee(*Call) == F)
        Enter(Call->getFunction());
    }
  return Order;
}

} // namespace

Function *pollyufc::findDefinedCallee(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee && !Callee->isDeclarationForLinker() && !Callee->isInterposable() ? Callee
                                                                                  : nullptr;
}

SmallPtrSet<const BasicBlock *, 16> pollyufc::findReturningBlocks(const Function &F) {
  df_iterator_default_set<const BasicBlock *, 16> Reached, Leading;
  SmallPtrSet<const BasicBlock *, 16> Returning;
  for (const BasicBlock *Block : depth_first_ext(&F, Reached))
    if (isa<ReturnInst>(Block->getTerminator()))
      Returning.insert_range(inverse_depth_first_ext(Block, Leading));
  Returning.remove_if([&](const BasicBlock *Block) { return !Reached.contains(Block); });
  return Returning;
}

std::optional<CalleeFacts> VisibleCallees::find(const Instruction &I) {
  Function *Callee = findDefinedCallee(I);
  if (!Callee || Depth == MaxDepth || cast<CallInst>(I).hasOperandBundles() ||
      cast<CallInst>(I).isMustTailCall())
    return std::nullopt;
  // A function that is still being examined has no facts, which ends a recursion.
  if (Known.try_emplace(Callee).second) {
    ++Depth;
    std::optional<CalleeFacts> Facts = examine(*Callee);
    --Depth;
    Known[Callee] = Facts;
  }
  return Known.at(Callee);
}

std::optional<CalleeFacts> VisibleCallees::examine(Function &F) {
  if (!mayJoinCaller(F) || F.getInstructionCount() > MaxInstructions)
    return std::nullopt;
  CalleeFacts Facts;
  SmallPtrSet<const BasicBlock *, 16> Returning = findReturningBlocks(F);
  for (const Instruction &I : instructions(F)) {
    ++Facts.Instructions;
    if (!Returning.contains(I.getParent()))
      continue;
    if (std::optional<CalleeFacts> Inner = find(I)) {
      Facts.Instructions += Inner->Instructions;
      Facts.HasLoops |= Inner->HasLoops;
      Facts.Streams |= Inner->Streams;
    } else if (findDefinedCallee(I) || !isPlain(I, FAM.getResult<TargetLibraryAnalysis>(F))) {
      return std::nullopt;
    }
    Facts.Streams |= isLongTransfer(I);
  }
  Facts.HasLoops |= Facts.Streams || !FAM.getResult<LoopAnalysis>(F).empty();
  if (Returning.empty() || Facts.Instructions > MaxInstructions ||
      (Facts.HasLoops && (!Waiting.contains(&F) || !mayHaveTwin(F))))
    return std::nullopt;
  if (FAM.getResult<LoopAnalysis>(F).empty())
    return Facts;
  FAM.invalidate(F, LoopSimplifyPass().run(F, FAM));
  for (const Loop *L : FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder())
    Facts.Streams |= isLong(L, FAM.getResult<ScalarEvolutionAnalysis>(F)) &&
                     any_of(L->blocks(), [](const BasicBlock *Block) {
                       return any_of(*Block, std::mem_fn(&Instruction::mayReadOrWriteMemory));
                     });
  return Facts;
}

void VisibleCallees::countCallsOf(const Function &F) {
  SmallPtrSet<const BasicBlock *, 16> Returning = findReturningBlocks(F);
  for (const Instruction &I : instructions(F))
    if (findDefinedCallee(I) && Returning.contains(I.getParent()))
      Counted.insert(&I);
}

/// Returns whether other calls may reach \p F.
bool VisibleCallees::separateCountedCalls(Function &F) {
  auto IsCounted = [&](const Use &U) {
    return Counted.contains(U.getUser()) && cast<CallInst>(U.getUser())->isCallee(&U);
  };
  std::optional<CalleeFacts> Facts = Known.lookup(&F);
  if (!Facts || !Facts->HasLoops || none_of(F.uses(), IsCounted))
    return true;
  if (F.hasLocalLinkage() && all_of(F.uses(), IsCounted)) {
    countCallsOf(F);
    return false;
  }
  ValueToValueMapTy Map;
  Function *Twin = CloneFunction(&F, Map);
  Twin->setName(F.getName() + ".counted");
  Twin->setLinkage(GlobalValue::InternalLinkage);
  Twin->setComdat(nullptr);
  F.replaceUsesWithIf(Twin, IsCounted);
  countCallsOf(*Twin);
  Twins.emplace_back(&F, Twin);
  return true;
}

/// A function whose loops never call the runtime is as good as its twin.
void VisibleCallees::removeNeedlessTwins() {
  SmallPtrSet<const Function *, 8> Different;
  for (auto [F, Twin] : reverse(Twins)) {
    if (any_of(instructions(*F), [&](const Instruction &I) {
          return isRuntimeCall(I) || Different.contains(findDefinedCallee(I));
        })) {
      Different.insert(F);
      continue;
    }
    Twin->replaceAllUsesWith(F);
    FAM.clear(*Twin, Twin->getName());
    Twin->eraseFromParent();
  }
}

void VisibleCallees::visit(ArrayRef<Function *> Functions,
                           function_ref<void(Function &)> Instrument) {
  Waiting.insert_range(Functions);
  for (Function *F : orderCallersFirst(Functions)) {
    Waiting.erase(F);
    if (!separateCountedCalls(*F))
      continue;
    Instrument(*F);
    Known.erase(F);
  }
  removeNeedlessTwins();
}
