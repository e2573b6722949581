#include "plugin/polly/NewCode.h"

#include "plugin/polly/ExactSizes.h"

#include "polly/ScopInfo.h"
#include "llvm/Analysis/DomTreeUpdater.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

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

/// A size that the program would not have used may be poison.
SizeExpressions::SizeExpressions(Scop &S, Instruction *At)
    : Code(At->getContext(), ConstantFolder(), polly::IRInserter()),
      Builder(S, Code, Values, Unused, At->getDataLayout(), *S.getSE(), *S.getDT(), *S.getLI(),
              findVersionBranch(S).getSuccessor(0)) {
  Code.SetInsertPoint(At);
  for (const SCEV *Size : S.parameters())
    Values[S.getIdForParam(Size).get()] = Code.CreateFreeze(expandBefore(S, Size, At));
  Builder.setTrackOverflow(true);
}

isl_ast_expr *SizeExpressions::check(isl::ast_expr Expression) {
  Fitted &= !Builder.hasLargeInts(Expression);
  return Expression.release();
}

Value *SizeExpressions::test(const isl::set &Sizes, const isl::set &Known) {
  return Builder.createBool(check(isl::ast_build::from_context(Known).expr_from(Sizes)));
}

Value *SizeExpressions::compute(const isl::pw_aff &Function, const isl::set &Known) {
  Value *Computed = Builder.create(check(isl::ast_build::from_context(Known).expr_from(Function)));
  return Code.CreateSExtOrTrunc(Computed, Code.getInt64Ty());
}

void pollyufc::addLaterTest(Scop &S,
                            function_ref<Value *(IRBuilderBase &, SizeExpressions &)> Emit) {
  BranchInst &Branch = findVersionBranch(S);
  BasicBlock *Refused = Branch.getParent();
  DomTreeUpdater Updater(S.getDT(), DomTreeUpdater::UpdateStrategy::Eager);
  Instruction *End = SplitBlockAndInsertIfThen(Branch.getCondition(), &Branch, false, nullptr,
                                               &Updater, S.getLI());
  IRBuilder<> Builder(End);
  SizeExpressions Sizes(S, End);
  Value *Passes = Emit(Builder, Sizes);
  Builder.SetInsertPoint(&Branch);
  PHINode *Result = Builder.CreatePHI(Passes->getType(), 2);
  Result->addIncoming(Passes, End->getParent());
  Result->addIncoming(Builder.getFalse(), Refused);
  Branch.setCondition(Result);
}

/// The test is simplified with the sizes' types alone. Polly's check may be poison outside the box.
/// Short runs notice every test, so the least sizes come first, and LLVM sinks the rest behind
/// them.
bool pollyufc::guardBySizes(Scop &S, const ExactSizes &Exact) {
  BranchInst &Branch = findVersionBranch(S);
  IRBuilder<> Builder(&Branch);
  SizeExpressions Sizes(S, &Branch);
  Value *Passes = Sizes.test(Exact.Box, Exact.Types);
  Passes =
      Builder.CreateLogicalAnd(Passes, Builder.CreateNot(Sizes.test(Exact.Misread, Exact.Box)));
  Passes = Builder.CreateLogicalAnd(Passes, Builder.CreateNot(Sizes.hasOverflowed()));
  Passes = Builder.CreateLogicalAnd(Passes, Branch.getCondition());
  bool Fits = Sizes.haveFitted();
  Branch.setCondition(Builder.CreateFreeze(Sizes.test(S.getAssumedContext(), Exact.Box)));
  addLaterTest(S, [&](IRBuilderBase &B, SizeExpressions &) { return B.CreateFreeze(Passes); });
  return Fits;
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
