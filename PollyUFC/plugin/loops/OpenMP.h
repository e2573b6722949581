// What clang and flang leave of OpenMP's parallel loops.
#ifndef POLLYUFC_PLUGIN_LOOPS_OPENMP_H
#define POLLYUFC_PLUGIN_LOOPS_OPENMP_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"

#include <optional>

namespace llvm {
class Argument;
class DominatorTree;
class Function;
class Instruction;
class Loop;
class PostDominatorTree;
class SCEV;
class ScalarEvolution;
class Value;
} // namespace llvm

namespace pollyufc {

/// A loop whose iterations a team divides. Each thread's code runs between bounds that OpenMP's
/// runtime hands it, but the region is the whole team's.
class Worksharing {
public:
  /// \p Outer is the user's loop, or the loop around it that fetches one chunk after another.
  static std::optional<Worksharing> find(llvm::Loop &Outer, llvm::DominatorTree &DT);

  llvm::Loop &usersLoop() const { return *Users; }

  /// \p S, as if one thread had been handed every iteration.
  const llvm::SCEV *widen(const llvm::SCEV *S, llvm::ScalarEvolution &SE) const;

  /// The places at which the whole team is known to have finished, if there are any.
  llvm::SmallVector<llvm::Instruction *> findJoins(const llvm::PostDominatorTree &PDT) const;

private:
  class Widener;

  llvm::Loop *Users = nullptr;
  llvm::Loop *Chunks = nullptr;
  llvm::DenseMap<const llvm::Value *, llvm::Value *> WholeBounds;
};

bool startsWorksharing(const llvm::Instruction &I);
bool isOpenMPCall(const llvm::Instruction &I);

/// The bodies of the parallel constructs in \p F.
llvm::SmallVector<llvm::Function *> findOutlinedBodies(llvm::Function &F);

/// The value that the forking function shares through \p A, or null.
llvm::Value *findSharedValue(llvm::Argument &A);

} // namespace pollyufc

#endif
