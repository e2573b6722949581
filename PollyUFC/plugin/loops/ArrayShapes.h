// Recovers the dimensions of arrays from the strides at which a chain of nests walks them.
#ifndef POLLYUFC_PLUGIN_LOOPS_ARRAYSHAPES_H
#define POLLYUFC_PLUGIN_LOOPS_ARRAYSHAPES_H

#include "plugin/loops/AffineBuilder.h"

namespace pollyufc {

/// An offset such as 8 * lda * i + 8 * j has a dimension for each product of sizes by which a
/// counter is multiplied: here lda and 1.
class ArrayShapes {
public:
  /// Adds the arrays to \p Out.
  ArrayShapes(Nest &Out, llvm::ArrayRef<const LoopFacts *> Chain, AffineBuilder &Builder,
              LoopContext &Ctx);

  /// Whether every stride is one that a summary can hold.
  bool fit() const { return Fit; }

  /// For a transfer, \p Depth includes a last dimension that counts its words.
  Nest::Access describe(const AccessFacts &Access, unsigned Depth, bool IsTransfer);

private:
  struct Use {
    const AccessFacts *Access;
    const LoopFacts *Owner;
  };

  /// Rows behind pointers and then longer products, which are the outer dimensions, come first.
  struct OuterFirst {
    bool operator()(const Monomial &A, const Monomial &B) const {
      auto Rank = [](const Monomial &M) {
        return std::pair(llvm::count(M, Algebra::RowPitch), M.size());
      };
      return Rank(A) != Rank(B) ? Rank(A) > Rank(B) : A < B;
    }
  };
  template <typename T> using ByStride = std::map<Monomial, T, OuterFirst>;

  struct Placement {
    unsigned Array;
    /// In bytes, so not yet divided by the constant of each stride.
    ByStride<Polynomial> Subscripts;
  };

  void addArray(llvm::ArrayRef<Use> Uses);
  Polynomial findShift(llvm::ArrayRef<Use> Uses) const;
  Monomial sizesOf(const Monomial &Product, const LoopFacts &Owner) const;
  void place(const Use &Used, const Polynomial &Shift, ByStride<int64_t> &Strides);
  const llvm::SCEV *findAddress(llvm::ArrayRef<Use> Uses, const Polynomial &Shift) const;

  Nest &Out;
  AffineBuilder &Builder;
  LoopContext &Ctx;
  llvm::DenseMap<const AccessFacts *, Placement> Placements;
  std::vector<ByStride<int64_t>> StrideBytes;
  bool Fit = true;
};

} // namespace pollyufc

#endif
