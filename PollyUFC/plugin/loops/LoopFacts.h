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
class AAResults;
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
  llvm::AAResults &AA;
  WorksharingConstructs Constructs;
  Algebra Math;
  Reloads Reloaded;
  /// The first pointer seen to be loaded from each base and offset.
  llvm::DenseMap<std::pair<const llvm::SCEV *, const llvm::SCEV *>, const llvm::SCEV *>
      LoadedPointers;
  /// False once the module has all the probes that it may.
  bool MaySample = true;

  /// Whether \p S can be computed before \p At, whatever path led there.
  bool isKnownAt(const llvm::SCEV *S, const llvm::Instruction *At) const;
};

struct AccessFacts {
  llvm::Value *Pointer;
  llvm::BasicBlock *Block;
  unsigned Bytes;
  bool IsWrite;
  /// Equal for all accesses to one array.
  const llvm::SCEV *Array = nullptr;
  const llvm::SCEV *Base = nullptr;
  Polynomial OffsetBytes = {};
  /// Of an indirect access: the part of the offset that data decide, and the loops that change it,
  /// from the outermost in.
  Polynomial Index = {};
  llvm::SmallVector<const llvm::Loop *, 2> IndexLoops = {};
  /// Of a transfer whose length is a mean.
  Polynomial MeanBytes = {};
};

/// Of a loop whose runs differ in a way that is not affine.
struct MeanLength {
  Atom Mean;
  /// The block whose runs it is a mean over.
  const llvm::BasicBlock *Among;
  bool IsSampled;
};

/// For the test that lets short runs skip the runtime, until a sample says better.
constexpr int64_t LongestUnknownLength = 1024;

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
  llvm::MapVector<const llvm::Loop *, MeanLength> Lengths;
  /// In words.
  llvm::MapVector<llvm::Instruction *, MeanLength> TransferLengths;
  /// The counter and the last iteration of each loop that OpenMP collapsed into the root.
  llvm::SmallMapVector<Atom, Polynomial, 2> Collapsed;
  llvm::MapVector<const llvm::Instruction *, llvm::SmallVector<AccessFacts, 1>> Accesses;
  llvm::DenseMap<const llvm::Instruction *, Polynomial> TransferBytes;
  /// The sizes in trip counts and strides, and those that only move an array's start.
  std::set<Atom> Sizes, Shifts;
  llvm::ValueToSCEVMapTy StandIns;
  /// A loop may leave early, or a subscript has edges.
  bool IsUpperBound = false;
  /// An address is not affine.
  bool IsEstimate = false;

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
  /// \p Product without its sizes.
  Monomial varyingPart(const Monomial &Product, const LoopContext &Ctx) const;

  /// The number of the nest's loops around \p L.
  unsigned levelOf(const llvm::Loop &L) const;
};

/// A transfer is modelled as a loop over words of this many bytes.
constexpr unsigned TransferWordBytes = 8;

} // namespace pollyufc

#endif
