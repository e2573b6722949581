// What scalar evolution knows of one loop nest: its trip counts and addresses. They feed only the
// model, so none of Polly's conditions for changing code apply.
#ifndef POLLYUFC_PLUGIN_LOOPS_LOOPFACTS_H
#define POLLYUFC_PLUGIN_LOOPS_LOOPFACTS_H

#include "plugin/loops/InlinedCalls.h"
#include "plugin/loops/OpenMP.h"
#include "plugin/loops/Polynomial.h"
#include "plugin/loops/Reloads.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/DebugLoc.h"
#include "llvm/IR/PassManager.h"

#include <set>

namespace llvm {
class BasicBlock;
class LoopInfo;
class MemIntrinsic;
class TargetLibraryInfo;
} // namespace llvm

namespace pollyufc {

/// The analyses of the function at hand.
struct LoopContext {
  LoopContext(llvm::Function &F, llvm::FunctionAnalysisManager &FAM, const InlinedCalls &Inlined);

  const InlinedCalls &Inlined;
  llvm::LoopInfo &LI;
  llvm::DominatorTree &DT;
  llvm::PostDominatorTree &PDT;
  llvm::ScalarEvolution &SE;
  const llvm::TargetLibraryInfo &TLI;
  WorksharingConstructs Constructs;
  Algebra Math;
  Reloads Reloaded;
  /// The first pointer seen to be loaded from each base and offset.
  llvm::DenseMap<std::pair<const llvm::SCEV *, const llvm::SCEV *>, const llvm::SCEV *>
      LoadedPointers;

  /// Whether \p S can be computed before \p At, whatever path led there.
  bool isKnownAt(const llvm::SCEV *S, const llvm::Instruction *At) const;
};

struct AccessFacts {
  /// Equal for all accesses to one array.
  const llvm::SCEV *Array;
  const llvm::SCEV *Base;
  Polynomial OffsetBytes;
  unsigned Bytes;
  bool IsWrite;
};

/// A loop nest or, outside any, one memcpy, memmove or memset.
struct LoopFacts {
  /// The loop that the calls go around, and the one that is modelled. Only OpenMP parts them.
  llvm::Loop *Outer = nullptr;
  llvm::Loop *Root = nullptr;
  llvm::MemIntrinsic *Transfer = nullptr;
  std::optional<Worksharing> Team;
  /// The enter call goes before this.
  llvm::Instruction *Entry = nullptr;

  /// For each loop, the iteration from 0 in which each of its counted exits is taken.
  llvm::DenseMap<const llvm::Loop *, llvm::SmallMapVector<llvm::BasicBlock *, Polynomial, 1>> Exits;
  /// The counter and the last iteration of each loop that OpenMP collapsed into the root.
  llvm::SmallMapVector<Atom, Polynomial, 2> Collapsed;
  llvm::MapVector<const llvm::Instruction *, llvm::SmallVector<AccessFacts, 1>> Accesses;
  llvm::DenseMap<const llvm::Instruction *, Polynomial> TransferBytes;
  /// The sizes in trip counts and strides, and those that only move an array's start.
  std::set<Atom> Sizes, Shifts;
  llvm::ValueToSCEVMapTy StandIns;
  /// A loop may leave early, or a subscript has edges.
  bool IsUpperBound = false;

  llvm::DebugLoc location() const;

  /// \p S in the block \p Where, with the stand-ins, and for the whole team if there is one.
  const llvm::SCEV *settle(const llvm::SCEV *S, const llvm::BasicBlock *Where,
                           LoopContext &Ctx) const;
  Polynomial convert(const llvm::SCEV *S, const llvm::BasicBlock *Where, LoopContext &Ctx) const;

  /// Whether \p P is affine in the counters of this nest's loops around \p Where, with
  /// coefficients that are constants. Adds the sizes that it uses to \p Used.
  bool isAffine(const Polynomial &P, const llvm::BasicBlock *Where, LoopContext &Ctx,
                std::set<Atom> &Used) const;

  bool isSize(Atom A, const LoopContext &Ctx) const;
};

/// A transfer is modelled as a loop over words of this many bytes.
constexpr unsigned TransferWordBytes = 8;

} // namespace pollyufc

#endif
