#include "plugin/polly/NewCode.h"

#include "plugin/polly/ExactSizes.h"

#include "polly/CodeGen/IslExprBuilder.h"
#include "polly/ScopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace pollyufc;
using polly::Scop;

Value *pollyufc::expandBefore(Scop &S, const SCEV *E, Instruction *At) {
  Function *F = At->getFunction();
  return polly::expandCodeFor(S, *S.getSE(), F, *S.getSE(), F->getDataLayout(), "pollyufc", E,
                              E->getType(), At->getIterator(), nullptr, nullptr, At->getParent());
}

BranchInst &pollyufc::findVersionBranch(Scop &S) {
  BasicBlock *Block = S.getEnteringBlock();
  while (Block->getSingleSuccessor())
    Block = Block->getSinglePredecessor();
  return *cast<BranchInst>(Block->getTerminator());
}

BasicBlock &pollyufc::findVersionMerge(Scop &S) { return *S.getExit(); }

/// The test is simplified with the sizes' types alone. A size that the program would not have used
/// may be poison, and so may Polly's check outside the box.
bool pollyufc::guardBySizes(Scop &S, const ExactSizes &Exact) {
  BranchInst &Branch = findVersionBranch(S);
  polly::PollyIRBuilder Builder(Branch.getContext(), ConstantFolder(), polly::IRInserter());
  Builder.SetInsertPoint(&Branch);
  polly::IslExprBuilder::IDToValueTy Sizes;
  for (const SCEV *Size : S.parameters())
    Sizes[S.getIdForParam(Size).get()] = Builder.CreateFreeze(expandBefore(S, Size, &Branch));
  polly::ValueMapT Unused;
  polly::IslExprBuilder Tests(S, Builder, Sizes, Unused, S.getFunction().getDataLayout(),
                              *S.getSE(), *S.getDT(), *S.getLI(), Branch.getSuccessor(0));
  isl::ast_expr Inside = isl::ast_build::from_context(Exact.Types).expr_from(Exact.Box);
  isl::ast_expr Misread = isl::ast_build::from_context(Exact.Box).expr_from(Exact.Misread);
  if (Tests.hasLargeInts(Misread))
    return false;
  Tests.setTrackOverflow(true);
  Value *Passes = Tests.createBool(Inside.release());
  Passes = Builder.CreateLogicalAnd(Passes, Builder.CreateNot(Tests.createBool(Misread.release())));
  Passes = Builder.CreateLogicalAnd(Passes, Builder.CreateNot(Tests.getOverflowState()));
  Branch.setCondition(Builder.CreateLogicalAnd(Passes, Branch.getCondition()));
  return true;
}

static uint64_t bytesOf(Instruction &Access) {
  return Access.getDataLayout().getTypeAllocSize(getLoadStoreType(&Access)).getKnownMinValue();
}

static SmallVector<Instruction *> findAccesses(ArrayRef<BasicBlock *> Blocks) {
  SmallVector<Instruction *> Accesses;
  for (BasicBlock *Block : Blocks)
    for (Instruction &I : *Block)
      if (isa<LoadInst, StoreInst>(I))
        Accesses.push_back(&I);
  return Accesses;
}

/// A new access goes to an element of a dense buffer, or to all or a part of an element that some
/// access of the source goes to. Which of them is not known, so it has the least of their
/// alignments.
static void lowerAlignment(Instruction &New, ArrayRef<Instruction *> Sources) {
  Align Known = commonAlignment(getLoadStoreAlignment(&New), bytesOf(New));
  for (Instruction *Source : Sources)
    if (bytesOf(*Source) >= bytesOf(New))
      Known = std::min(Known, getLoadStoreAlignment(Source));
  setLoadStoreAlignment(&New, Known);
}

/// Polly builds loads and stores anew, so their only other claims are its own alias scopes. Those
/// hold for one run of the SCoP: a loop around it may swap the arrays, and then be unrolled.
void pollyufc::dropStaleClaims(Scop &S, ArrayRef<Function *> Outlined) {
  BasicBlock *Start = findVersionBranch(S).getSuccessor(0);
  SmallVector<BasicBlock *> Blocks;
  S.getDT()->getDescendants(Start, Blocks);
  SmallSetVector<Metadata *, 8> Scopes;
  for (Instruction *New : findAccesses(Blocks))
    if (MDNode *Own = New->getMetadata(LLVMContext::MD_alias_scope))
      Scopes.insert_range(Own->operands());
  IRBuilder<> Builder(Start, Start->getFirstInsertionPt());
  for (Metadata *Scope : Scopes)
    Builder.CreateNoAliasScopeDeclaration(MDNode::get(Start->getContext(), Scope));

  for (Function *F : Outlined)
    append_range(Blocks, make_pointer_range(*F));
  SmallVector<Instruction *> Sources = findAccesses(to_vector(S.blocks()));
  for (Instruction *New : findAccesses(Blocks))
    lowerAlignment(*New, Sources);
}
