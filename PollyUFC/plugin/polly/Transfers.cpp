#include "plugin/polly/Transfers.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace pollyufc;

bool pollyufc::isSimpleTransfer(const Instruction &I) {
  if (const auto *Fill = dyn_cast<MemSetInst>(&I))
    return !Fill->isVolatile() && PatternMatch::match(Fill->getValue(), PatternMatch::m_Zero());
  return isa<MemCpyInst>(I) && !cast<MemCpyInst>(I).isVolatile();
}

static void expand(MemIntrinsic &Transfer, Type *Element, Instruction *At, Premises &Assumed) {
  IRBuilder<> B(At);
  uint64_t Bytes = At->getDataLayout().getTypeAllocSize(Element);
  Value *Length = B.CreateZExtOrTrunc(Transfer.getLength(), B.getInt64Ty());
  Value *Count = B.CreateUDiv(Length, B.getInt64(Bytes));
  if (!isa<Constant>(Count)) {
    Value *Meaning = std::exchange(Count, B.CreateFreeze(Count));
    Assumed.Meanings[Count] = Meaning;
  }
  Assumed.Tests.push_back(B.CreateFreeze(B.CreateAnd(
      B.CreateIsNotNull(Count), B.CreateICmpEQ(B.CreateMul(Count, B.getInt64(Bytes)), Length))));
  auto [Body, Index] = SplitBlockAndInsertSimpleForLoop(Count, Transfer.getIterator());
  B.SetInsertPoint(Body);
  B.SetCurrentDebugLocation(Transfer.getDebugLoc());
  Value *Stored = Constant::getNullValue(Element);
  if (auto *Copy = dyn_cast<MemCpyInst>(&Transfer))
    Stored = B.CreateAlignedLoad(Element, B.CreateGEP(Element, Copy->getRawSource(), Index),
                                 commonAlignment(Copy->getSourceAlign().valueOrOne(), Bytes));
  B.CreateAlignedStore(Stored, B.CreateGEP(Element, Transfer.getRawDest(), Index),
                       commonAlignment(Transfer.getDestAlign().valueOrOne(), Bytes));
  Transfer.eraseFromParent();
}

bool pollyufc::expandTransfers(Loop &Root, Instruction *At, Premises &Assumed) {
  SmallVector<MemIntrinsic *> Transfers;
  Type *Element = nullptr;
  for (BasicBlock *Block : Root.blocks())
    for (Instruction &I : *Block)
      if (isSimpleTransfer(I) && Root.isLoopInvariant(cast<MemIntrinsic>(I).getLength()))
        Transfers.push_back(cast<MemIntrinsic>(&I));
      else if (isa<StoreInst>(I))
        Element = getLoadStoreType(&I);
  // These move every bit as it is.
  if (!Element || !(Element->isDoubleTy() || Element->isFloatTy() || Element->isIntegerTy(32) ||
                    Element->isIntegerTy(64)))
    return false;
  for (MemIntrinsic *Transfer : Transfers)
    expand(*Transfer, Element, At, Assumed);
  return !Transfers.empty();
}
