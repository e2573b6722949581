// A nest may run on a small stack, in a signal handler or inside malloc, and in a program without
// the runtime. So a pool is zero-filled static data, of which only the slots in use are ever paged
// in. The linker keeps one pool for each size of slot. A slot's first line holds its lock.
#include "plugin/polly/Buffers.h"

#include "plugin/polly/NewCode.h"
#include "plugin/polly/Scaling.h"
#include "plugin/region/Session.h"
#include "support/assert.h"

#include "polly/ScopInfo.h"
#include "llvm/Analysis/DomTreeUpdater.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace pollyufc;

namespace {

constexpr uint64_t LineBytes = 64, MinSlotBytes = 32 << 10, PoolBytes = 128 << 20;
constexpr uint64_t MinSlots = 2, MaxSlots = 512;

void share(GlobalObject &Object) {
  Object.setVisibility(GlobalValue::HiddenVisibility);
  if (Object.getParent()->getTargetTriple().supportsCOMDAT())
    Object.setComdat(Object.getParent()->getOrInsertComdat(Object.getName()));
}

/// Inlined, the functions would no longer tell LLVM that a slot overlaps with nothing else.
Function *createShared(Module &M, const Twine &Name, Type *Result, Type *Argument) {
  Function *F = Function::createWithDefaultAttr(FunctionType::get(Result, Argument, false),
                                                GlobalValue::LinkOnceODRLinkage, 0, Name, &M);
  share(*F);
  for (Attribute::AttrKind Kind : {Attribute::NoInline, Attribute::NoUnwind, Attribute::WillReturn})
    F->addFnAttr(Kind);
  F->addFnAttr(DoneAttribute);
  return F;
}

GlobalVariable *createPool(Module &M, uint64_t SlotBytes, uint64_t Count) {
  Type *Slots =
      ArrayType::get(ArrayType::get(Type::getInt8Ty(M.getContext()), LineBytes + SlotBytes), Count);
  auto *Pool =
      new GlobalVariable(M, Slots, false, GlobalValue::LinkOnceODRLinkage,
                         Constant::getNullValue(Slots), "pollyufc.pool." + Twine(SlotBytes));
  Pool->setAlignment(Align(LineBytes));
  // It must not push a program's own static data beyond the small code model's reach.
  if (M.getTargetTriple().getArch() == Triple::x86_64)
    Pool->setCodeModel(CodeModel::Large);
  share(*Pool);
  return Pool;
}

/// void *take(uint32_t first): tries each slot once, and returns null if all are in use.
Function *getTake(Module &M, uint64_t SlotBytes) {
  std::string Name = "pollyufc.take." + std::to_string(SlotBytes);
  if (Function *Known = M.getFunction(Name))
    return Known;
  uint64_t Count = std::clamp(PoolBytes / SlotBytes, MinSlots, MaxSlots);
  GlobalVariable *Pool = createPool(M, SlotBytes, Count);
  IRBuilder<> B(M.getContext());
  Function *Take = createShared(M, Name, B.getPtrTy(), B.getInt32Ty());
  Take->addRetAttr(Attribute::NoAlias);
  Take->addRetAttr(Attribute::getWithAlignment(M.getContext(), Align(LineBytes)));
  auto NewBlock = [&] { return BasicBlock::Create(M.getContext(), "", Take); };
  BasicBlock *Entry = NewBlock(), *Try = NewBlock(), *Taken = NewBlock(), *Next = NewBlock(),
             *Full = NewBlock();
  B.SetInsertPoint(Entry);
  B.CreateBr(Try);
  B.SetInsertPoint(Try);
  PHINode *Tried = B.CreatePHI(B.getInt32Ty(), 2);
  Value *Index = B.CreateAnd(B.CreateAdd(Take->getArg(0), Tried), Count - 1);
  Value *Lock = B.CreateInBoundsGEP(Pool->getValueType(), Pool, {B.getInt32(0), Index});
  Value *Was = B.CreateAtomicRMW(AtomicRMWInst::Xchg, Lock, B.getInt32(1), Align(4),
                                 AtomicOrdering::Acquire);
  B.CreateCondBr(B.CreateIsNull(Was), Taken, Next);
  B.SetInsertPoint(Taken);
  B.CreateRet(B.CreateInBoundsPtrAdd(Lock, B.getInt32(LineBytes)));
  B.SetInsertPoint(Next);
  Value *More = B.CreateAdd(Tried, B.getInt32(1));
  Tried->addIncoming(B.getInt32(0), Entry);
  Tried->addIncoming(More, Next);
  B.CreateCondBr(B.CreateICmpULT(More, B.getInt32(Count)), Try, Full);
  B.SetInsertPoint(Full);
  B.CreateRet(Constant::getNullValue(B.getPtrTy()));
  return Take;
}

/// void give(void *slot)
Function *getGive(Module &M) {
  if (Function *Known = M.getFunction("pollyufc.give"))
    return Known;
  IRBuilder<> B(M.getContext());
  Function *Give = createShared(M, "pollyufc.give", B.getVoidTy(), B.getPtrTy());
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Give));
  Value *Lock = B.CreatePtrAdd(Give->getArg(0), B.getInt64(-LineBytes));
  B.CreateAlignedStore(B.getInt32(0), Lock, Align(4))->setAtomic(AtomicOrdering::Release);
  B.CreateRetVoid();
  return Give;
}

/// Threads have their stacks far apart, so each mostly finds its own slot first.
Value *hashStack(IRBuilder<> &B) {
  Value *Stack = B.CreatePtrToInt(B.CreateStackSave(), B.getInt64Ty());
  Value *Megabyte = B.CreateTrunc(B.CreateLShr(Stack, 20), B.getInt32Ty());
  return B.CreateLShr(B.CreateMul(Megabyte, B.getInt32(0x9E3779B9)), 16);
}

} // namespace

void pollyufc::moveToPool(polly::Scop &S, ArrayRef<polly::ScopArrayInfo *> Buffers) {
  for (polly::ScopArrayInfo *Buffer : Buffers)
    scaleWhileCopying(S, *Buffer);
  Module &M = *S.getFunction().getParent();
  BranchInst &Branch = findVersionBranch(S);
  DomTreeUpdater Updater(S.getDT(), DomTreeUpdater::UpdateStrategy::Eager);
  auto If = [&](Value *Condition, Instruction *At) {
    return SplitBlockAndInsertIfThen(Condition, At, false, nullptr, &Updater, S.getLI());
  };
  SmallVector<Value *> Slots;
  auto GiveBack = [&](Instruction *At) {
    for (Value *Slot : Slots)
      IRBuilder<>(At).CreateCall(getGive(M), Slot);
  };
  for (polly::ScopArrayInfo *Buffer : Buffers) {
    auto *Stack = cast<AllocaInst>(Buffer->getBasePtr());
    uint64_t Bytes = std::max(
        PowerOf2Ceil(M.getDataLayout().getTypeAllocSize(Stack->getAllocatedType())), MinSlotBytes);
    POLLYUFC_ASSERT(!Stack->isArrayAllocation());
    BasicBlock *Refused = Branch.getParent();
    Instruction *Tried = If(Branch.getCondition(), &Branch);
    IRBuilder<> B(Tried);
    CallInst *Taken = B.CreateCall(getTake(M, Bytes), hashStack(B));
    if (!Slots.empty())
      GiveBack(If(B.CreateIsNull(Taken), Tried));
    B.SetInsertPoint(&Branch);
    PHINode *Slot = B.CreatePHI(Taken->getType(), 2);
    Slot->addIncoming(Taken, Tried->getParent());
    Slot->addIncoming(Constant::getNullValue(Taken->getType()), Refused);
    Branch.setCondition(B.CreateIsNotNull(Slot));
    Stack->replaceAllUsesWith(Slot);
    Buffer->setBasePtr(Slot);
    Stack->eraseFromParent();
    Slots.push_back(Slot);
  }
  for (BasicBlock *Last : predecessors(&findVersionMerge(S)))
    if (S.getDT()->dominates(Branch.getSuccessor(0), Last))
      GiveBack(Last->getTerminator());
}
