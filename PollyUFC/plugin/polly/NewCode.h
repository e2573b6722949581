// What Polly has generated for one SCoP, and our checks on it.
#ifndef POLLYUFC_PLUGIN_POLLY_NEWCODE_H
#define POLLYUFC_PLUGIN_POLLY_NEWCODE_H

#include "llvm/ADT/ArrayRef.h"

namespace llvm {
class BasicBlock;
class BranchInst;
class Function;
class Instruction;
class SCEV;
class Value;
} // namespace llvm

namespace polly {
class Scop;
}

namespace pollyufc {

struct ExactSizes;

/// Computes one of the sizes or addresses of \p S before \p At. Polly copies arithmetic from inside
/// the SCoP if it must.
llvm::Value *expandBefore(polly::Scop &S, const llvm::SCEV *E, llvm::Instruction *At);

/// The branch to the new code, its first successor, or else to the source's version of \p S.
llvm::BranchInst &findVersionBranch(polly::Scop &S);

/// The block in which the two versions meet again.
llvm::BasicBlock &findVersionMerge(polly::Scop &S);

/// Lets the new code run only at \p Exact sizes. Returns false if no such test can be built.
bool guardBySizes(polly::Scop &S, const ExactSizes &Exact);

/// Leaves each new access only the claims that hold wherever it was redirected to. \p Outlined are
/// the functions that Polly made for \p S.
void dropStaleClaims(polly::Scop &S, llvm::ArrayRef<llvm::Function *> Outlined);

} // namespace pollyufc

#endif
