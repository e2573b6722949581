// Tests the premises of an affine copy before the new code of its SCoP.
#ifndef POLLYUFC_PLUGIN_POLLY_PREMISETESTS_H
#define POLLYUFC_PLUGIN_POLLY_PREMISETESTS_H

#include "plugin/polly/Premises.h"

#include "isl/isl-noexceptions.h"

namespace polly {
class Scop;
class ScopArrayInfo;
} // namespace polly

namespace pollyufc {

class SizeExpressions;

class PremiseTests {
public:
  /// For a SCoP as Polly built it.
  PremiseTests(polly::Scop &S, const Premises &Assumed, const isl::set &Sizes);

  /// Whether the premises can be tested at all.
  bool isPossible() const { return IsPossible; }

  /// Adds the tests to the branch between the versions, after those that it has.
  bool emit();

private:
  /// The box around the elements that are accessed.
  struct Extent {
    const polly::ScopArrayInfo *Array;
    const RowTable *Table;
    bool IsWritten;
    llvm::SmallVector<std::pair<isl::pw_aff, isl::pw_aff>, 3> Bounds;
  };

  void findExtent(const polly::ScopArrayInfo &Array);
  isl::pw_aff restrict(isl_pw_aff *Bound);
  llvm::Value *emitRanges(llvm::IRBuilderBase &B, SizeExpressions &Sizes);
  llvm::SmallVector<llvm::Value *, 6> emitRows(const Extent &Own, llvm::IRBuilderBase &B,
                                               SizeExpressions &Sizes);

  polly::Scop &S;
  const Premises &Assumed;
  /// The sizes within the box, and those of them at which every bound exists.
  isl::set Box, Defined;
  llvm::DenseMap<const llvm::BasicBlock *, isl::pw_aff> LastIterations;
  std::vector<Extent> Extents;
  bool IsPossible = true;
};

} // namespace pollyufc

#endif
