#include "plugin/polly/Swaps.h"

#include "plugin/polly/Cloning.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;
using namespace pollyufc;

/// The pointer, or the bound or stride of a descriptor, that \p Phi changes places with, or null.
static PHINode *findPartner(const PHINode &Phi, const Loop &L) {
  auto *Other = dyn_cast<PHINode>(Phi.getIncomingValueForBlock(L.getLoopLatch()));
  return Phi.getType()->isIntOrPtrTy() && Other && Other != &Phi &&
                 Other->getParent() == L.getHeader() &&
                 Other->getIncomingValueForBlock(L.getLoopLatch()) == &Phi
             ? Other
             : nullptr;
}

bool pollyufc::swapsPointers(const Loop &L) {
  auto IsSwapped = [&](const PHINode &Phi) {
    return Phi.getType()->isPointerTy() && findPartner(Phi, L);
  };
  return L.getLoopLatch() && any_of(L.getHeader()->phis(), IsSwapped) &&
         all_of(L.getHeader()->phis(),
                [&](const PHINode &Phi) { return Phi.getType()->isIntegerTy() || IsSwapped(Phi); });
}

namespace {

class Pairing {
public:
  Pairing(Loop &L, ScalarEvolution &SE) : L(L), SE(SE), Preheader(L.getLoopPreheader()) {}

  BasicBlock *run() {
    Value *Last = findStrides() ? emitLastStep() : nullptr;
    if (!Last)
      return nullptr;
    IRBuilder<> B(Preheader->getTerminator());
    Value *Pairs = B.CreateLShr(B.CreateZExt(Last, B.getInt64Ty()), 1);
    // To Polly this is a size of its own, with no division in it.
    if (!isa<Constant>(Pairs))
      Pairs = B.CreateFreeze(Pairs);
    BasicBlock *Header = emitPairs(Pairs);
    for (PHINode *Counter : Strides.keys())
      Counter->setIncomingValueForBlock(Preheader, emitCounter(*Counter, Pairs, 0, *Preheader));
    return Header;
  }

private:
  bool findStrides() {
    for (PHINode &Phi : L.getHeader()->phis()) {
      if (findPartner(Phi, L))
        continue;
      const auto *Counter = dyn_cast<SCEVAddRecExpr>(SE.getSCEV(&Phi));
      const auto *Stride = Counter && Counter->getLoop() == &L
                               ? dyn_cast<SCEVConstant>(Counter->getStepRecurrence(SE))
                               : nullptr;
      if (!Stride)
        return false;
      Strides[&Phi] = Stride->getValue();
    }
    return true;
  }

  Value *emitLastStep() {
    const SCEV *Last = SE.getBackedgeTakenCount(&L);
    SCEVExpander Expander(SE, "pollyufc", false);
    Instruction *At = Preheader->getTerminator();
    if (isa<SCEVCouldNotCompute>(Last) || SE.getTypeSizeInBits(Last->getType()) > 64 ||
        !Expander.isSafeToExpandAt(Last, At))
      return nullptr;
    return Expander.expandCodeFor(Last, Last->getType(), At);
  }

  /// Its value in step 2 * Pair + Half, at the end of \p Block.
  Value *emitCounter(PHINode &Counter, Value *Pair, unsigned Half, BasicBlock &Block) {
    IRBuilder<> B(Block.getTerminator());
    Value *Step = B.CreateAdd(B.CreateShl(Pair, 1), B.getInt64(Half));
    return B.CreateAdd(
        Counter.getIncomingValueForBlock(Preheader),
        B.CreateMul(B.CreateZExtOrTrunc(Step, Counter.getType()), Strides.lookup(&Counter)));
  }

  /// Puts a copy of the body between \p Before and its successor. Returns the copy's last block.
  BasicBlock *emitStep(Value *Pair, unsigned Half, BasicBlock &Before) {
    ValueToValueMapTy Map;
    SmallVector<BasicBlock *> Copies = cloneBlocks(L.getBlocks(), Map);
    // An inlined sweep's restrict pointers are apart only within one step.
    SmallVector<MDNode *> Scopes;
    identifyNoAliasScopesToClone(L.getBlocks(), Scopes);
    cloneAndAdaptNoAliasScopes(Scopes, Copies, Before.getContext(), "step");
    for (PHINode &Phi : L.getHeader()->phis()) {
      PHINode *Partner = findPartner(Phi, L), *Copy = cast<PHINode>(Map[&Phi]);
      Copy->replaceAllUsesWith(Partner
                                   ? (Half ? Partner : &Phi)->getIncomingValueForBlock(Preheader)
                                   : emitCounter(Phi, Pair, Half, Before));
      Copy->eraseFromParent();
    }
    auto *End = cast<BasicBlock>(Map[L.getLoopLatch()]);
    ReplaceInstWithInst(End->getTerminator(), BranchInst::Create(Before.getSingleSuccessor()));
    Before.getTerminator()->setSuccessor(0, cast<BasicBlock>(Map[L.getHeader()]));
    return End;
  }

  BasicBlock *emitPairs(Value *Pairs) {
    auto SplitAtEnd = [](BasicBlock *Block) { return SplitBlock(Block, Block->getTerminator()); };
    BasicBlock *Guard = Preheader, *Start = SplitAtEnd(Guard), *Header = SplitAtEnd(Start);
    BasicBlock *Latch = SplitAtEnd(Header);
    Preheader = SplitAtEnd(Latch);
    IRBuilder<> B(Guard->getTerminator());
    ReplaceInstWithInst(
        Guard->getTerminator(),
        BranchInst::Create(Start, Preheader, B.CreateICmpSGT(Pairs, B.getInt64(0))));
    B.SetInsertPoint(Header->getTerminator());
    PHINode *Pair = B.CreatePHI(B.getInt64Ty(), 2);
    emitStep(Pair, 1, *emitStep(Pair, 0, *Header));
    B.SetInsertPoint(Latch->getTerminator());
    Value *Next = B.CreateNSWAdd(Pair, B.getInt64(1));
    Pair->addIncoming(B.getInt64(0), Start);
    Pair->addIncoming(Next, Latch);
    ReplaceInstWithInst(Latch->getTerminator(),
                        BranchInst::Create(Header, Preheader, B.CreateICmpSLT(Next, Pairs)));
    Latch->getTerminator()->setMetadata(LLVMContext::MD_loop, L.getLoopID());
    return Header;
  }

  Loop &L;
  ScalarEvolution &SE;
  BasicBlock *Preheader;
  MapVector<PHINode *, ConstantInt *> Strides;
};

} // namespace

BasicBlock *pollyufc::pairSteps(Loop &L, ScalarEvolution &SE) {
  return swapsPointers(L) && L.getExitingBlock() == L.getLoopLatch() && L.isSafeToClone()
             ? Pairing(L, SE).run()
             : nullptr;
}
