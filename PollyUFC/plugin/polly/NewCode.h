// What Polly has generated for one SCoP, and our checks on it.
#ifndef POLLYUFC_PLUGIN_POLLY_NEWCODE_H
#define POLLYUFC_PLUGIN_POLLY_NEWCODE_H

#include "polly/CodeGen/IslExprBuilder.h"
#include "llvm/ADT/ArrayRef.h"

namespace pollyufc {

struct ExactSizes;

/// Computes one of the sizes or addresses of \p S before \p At. Polly copies arithmetic from inside
/// the SCoP if it must.
llvm::Value *expandBefore(polly::Scop &S, const llvm::SCEV *E, llvm::Instruction *At);

/// The branch to the new code, its first successor, or else to the source's version of \p S.
llvm::BranchInst &findVersionBranch(polly::Scop &S);

/// The block in which the two versions meet again.
llvm::BasicBlock &findVersionMerge(polly::Scop &S);

/// Emits functions of a SCoP's sizes before an instruction.
class SizeExpressions {
public:
  SizeExpressions(polly::Scop &S, llvm::Instruction *At);

  /// Each is simplified with what is \p Known of the sizes.
  llvm::Value *test(const isl::set &Sizes, const isl::set &Known);
  llvm::Value *compute(const isl::pw_aff &Function, const isl::set &Known);

  llvm::Value *hasOverflowed() const { return Builder.getOverflowState(); }
  /// Whether 64 bits have held every constant.
  bool haveFitted() const { return Fitted; }

private:
  isl_ast_expr *check(isl::ast_expr Expression);

  polly::PollyIRBuilder Code;
  polly::IslExprBuilder::IDToValueTy Values;
  polly::ValueMapT Unused;
  polly::IslExprBuilder Builder;
  bool Fitted = true;
};

/// Adds a condition for the new code, which is computed only where all earlier ones hold.
void addLaterTest(polly::Scop &S,
                  llvm::function_ref<llvm::Value *(llvm::IRBuilderBase &, SizeExpressions &)> Emit);

/// Lets the new code run only at \p Exact sizes. Returns false if no such test can be built.
bool guardBySizes(polly::Scop &S, const ExactSizes &Exact);

/// Leaves each new access only the claims that hold wherever it was redirected to. \p Outlined are
/// the functions that Polly made for \p S.
void dropStaleClaims(polly::Scop &S, llvm::ArrayRef<llvm::Function *> Outlined);

} // namespace pollyufc

#endif
