// Polynomials and branch conditions as isl functions and sets, over the counters of a nest's loops.
#ifndef POLLYUFC_PLUGIN_LOOPS_AFFINEBUILDER_H
#define POLLYUFC_PLUGIN_LOOPS_AFFINEBUILDER_H

#include "plugin/loops/LoopFacts.h"
#include "plugin/region/Nest.h"

namespace llvm {
class ICmpInst;
}

namespace pollyufc {

/// A test that decides whether a block is reached, and the outcome that leads there.
struct BranchOutcome {
  llvm::Value *Condition;
  bool Outcome;
  const llvm::BasicBlock *Where;
};

/// The tests that every path to \p Block passes, but for the exits of earlier loops.
llvm::SmallVector<BranchOutcome> findDominatingTests(const llvm::BasicBlock &Block,
                                                     const LoopContext &Ctx);

class AffineBuilder {
public:
  /// Sizes are added to \p Out. Each must be known on entry to all nests of the \p Chain.
  AffineBuilder(Nest &Out, isl::ctx Isl, llvm::ArrayRef<const LoopFacts *> Chain, LoopContext &Ctx);

  /// The nest whose loops the dimensions count.
  void select(const LoopFacts &Facts) { Current = &Facts; }

  isl::set universe(unsigned Depth) const;
  isl::pw_aff counter(unsigned Dimension, unsigned Depth) const;
  isl::pw_aff constant(int64_t Value, unsigned Depth) const;
  isl::pw_aff build(const Polynomial &Affine, unsigned Depth);

  /// \p Domain in few convex pieces, or else a convex set around it.
  isl::set simplify(const isl::set &Domain);

  /// The iterations in which \p Test may have its outcome. A test on data may always have it, and
  /// sets \p IsOnData.
  isl::set buildCondition(const BranchOutcome &Test, unsigned Depth, bool &IsOnData);

  /// The sizes at which the selected nest runs at all, as far as its own sizes tell.
  isl::set buildEntryCondition();

  unsigned findSize(const Monomial &Product);
  bool isKnownOnEntry(const llvm::SCEV *S) const;

  /// Whether \p A stands in a trip count or a stride.
  bool isEssential(Atom A) const { return Essential.count(A); }

private:
  isl::pw_aff buildSize(unsigned Size, unsigned Depth) const;
  std::optional<int> findDimension(Atom A) const;
  isl::pw_aff buildCompound(Atom A, unsigned Depth);
  bool mayAddForTest(const llvm::SCEV *Size) const;
  isl::set buildComparison(const llvm::ICmpInst &Test, bool Outcome, const llvm::BasicBlock *Where,
                           unsigned Depth);
  isl::set buildLogic(const BranchOutcome &Test, unsigned Depth, unsigned &Budget);
  isl::set buildSimpleCondition(const BranchOutcome &Test, unsigned Depth);

  Nest &Out;
  isl::ctx Isl;
  llvm::ArrayRef<const LoopFacts *> Chain;
  LoopContext &Ctx;
  const LoopFacts *Current = nullptr;
  std::set<Atom> Essential;
  bool AtEntry = false;
  bool SawData = false;
};

} // namespace pollyufc

#endif
