// What clang and flang leave of OpenMP's parallel loops.
#ifndef POLLYUFC_PLUGIN_LOOPS_OPENMP_H
#define POLLYUFC_PLUGIN_LOOPS_OPENMP_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"

#include <optional>

namespace llvm {
class BasicBlock;
class CallBase;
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

/// The worksharing constructs of a function.
struct WorksharingConstructs {
  explicit WorksharingConstructs(const llvm::DominatorTree &DT);

  /// For each block that starts inside a construct, the call that began it.
  llvm::DenseMap<const llvm::BasicBlock *, llvm::CallBase *> Around;
  unsigned Count = 0;
};

/// A loop whose iterations a team divides. Each thread's code runs between bounds that OpenMP's
/// runtime hands it, but the region is the whole team's.
class Worksharing {
public:
  /// \p Outer is the user's loop, or the loop around it that fetches one chunk after another.
  static std::optional<Worksharing> find(llvm::Loop &Outer, llvm::DominatorTree &DT,
                                         const WorksharingConstructs &Constructs);

  /// One of the loops that a collapse clause made into one.
  struct Collapsed {
    /// The value that stands for its counter in widened expressions.
    const llvm::SCEV *Counter;
    /// Iterations of the single loop for each step of this one.
    const llvm::SCEV *Weight;
  };

  /// Finds the collapsed loops again, from the divisions that recover their counters.
  void uncollapse(llvm::ScalarEvolution &SE);

  /// From the outermost in; empty for an ordinary loop.
  llvm::ArrayRef<Collapsed> collapsedLoops() const { return Digits; }

  llvm::Loop &usersLoop() const { return *Users; }

  /// Whether any thread may be handed any iteration.
  bool isDynamic() const { return IsDynamic; }

  /// \p S, as if one thread had been handed every iteration.
  const llvm::SCEV *widen(const llvm::SCEV *S, llvm::ScalarEvolution &SE) const;

  /// For each load of a thread's own bound, the team's.
  const llvm::DenseMap<const llvm::Value *, llvm::Value *> &wholeBounds() const {
    return WholeBounds;
  }

  /// The places at which the whole team is known to have finished, if there are any.
  llvm::SmallVector<llvm::Instruction *> findJoins(const llvm::PostDominatorTree &PDT,
                                                   const WorksharingConstructs &Constructs) const;

private:
  class Widener;

  llvm::Loop *Users = nullptr;
  llvm::Loop *Chunks = nullptr;
  bool IsDynamic = false;
  llvm::DenseMap<const llvm::Value *, llvm::Value *> WholeBounds;
  llvm::SmallVector<Collapsed> Digits;
  /// Each quotient and remainder, in terms of the collapsed loops' counters.
  llvm::DenseMap<const llvm::SCEV *, const llvm::SCEV *> Divisions;
};

} // namespace pollyufc

#endif
