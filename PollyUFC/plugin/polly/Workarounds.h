// Where Polly 22 does not do what we need, and what is done about it.
#ifndef POLLYUFC_PLUGIN_POLLY_WORKAROUNDS_H
#define POLLYUFC_PLUGIN_POLLY_WORKAROUNDS_H

#include "llvm/ADT/ArrayRef.h"
#include "isl/isl-noexceptions.h"

namespace llvm {
class AssumptionCache;
class BasicBlock;
class Function;
class Instruction;
class Loop;
} // namespace llvm

namespace polly {
class Scop;
}

namespace pollyufc {

/// Sets the options that keep Polly's phases short, except those that the user has set.
void setPollysDefaults();

/// This early, nothing has yet put in the arguments that every caller gives the same constant.
void propagateConstantArguments(llvm::Function &F);

/// Polly makes each SCoP as large as it can. None will hold the start of \p L or, with \p Before,
/// both \p L and the code before it. Returns the instruction that sees to that, or null.
llvm::Instruction *fenceOff(llvm::Loop &L, bool Before);
/// None will hold \p Block.
llvm::Instruction *fenceOff(llvm::BasicBlock &Block);

/// Polly reads the unsigned comparisons of llvm.assume as signed, and believes them.
void forgetAssumptions(llvm::AssumptionCache &Assumptions);

/// Polly's new code starts no lifetimes, so a variable whose life starts in \p S must have no
/// marker elsewhere either, as in the source's version beside an affine copy.
void dropLifetimes(polly::Scop &S);

/// Null, or in words for the user what Polly would get wrong in \p S.
const char *findUnsupportedCode(polly::Scop &S);

/// Lets the phases rely on \p Sizes, less the limits of wide types. Those simplify no loop, but put
/// isl's arithmetic on numbers of many words, whose time no quota counts.
void assumeSmallLimits(polly::Scop &S, const isl::set &Sizes);

/// A quota counts isl's operations, but each of them costs more the more pieces a set has.
bool hasManyCases(polly::Scop &S);

/// ForwardOpTree and DeLICM first work out what every element holds at every time, even with no
/// scalar to move. With remainders or flat subscripts, their quotas let that take minutes.
bool canMoveScalars(polly::Scop &S);

/// Whether some element stays the same while a scalar changes. If not, DeLICM could only put the
/// scalar into a row, one element ahead, and a test for the row's end into its loop.
bool hasRoomForSums(polly::Scop &S);

/// DeLICM limits its writes to the sizes at which the program is defined, which would put a test
/// into the innermost loop and cut every dependence in two.
void dropNeedlessGuards(polly::Scop &S);

} // namespace pollyufc

#endif
