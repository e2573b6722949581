// Scalar evolutions as polynomials over loop counters, sizes and other indivisible values.
//
// They take every integer to be signed and not to wrap. A model needs no check of that; for a
// transformation, polly/NestAlgebra.cpp tests each cast and shift that is ignored here.
#ifndef POLLYUFC_PLUGIN_LOOPS_POLYNOMIAL_H
#define POLLYUFC_PLUGIN_LOOPS_POLYNOMIAL_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"

#include <map>
#include <optional>
#include <vector>

namespace llvm {
class Loop;
class SCEV;
class ScalarEvolution;
} // namespace llvm

namespace pollyufc {

/// Numbered in the order of their discovery, so that no result depends on an address.
using Atom = unsigned;
/// A sorted product of atoms.
using Monomial = llvm::SmallVector<Atom, 2>;
/// Holds no zero coefficient.
using Polynomial = std::map<Monomial, int64_t>;

Polynomial makeConstant(int64_t Value);
bool isConstant(const Polynomial &P);
int64_t coefficientOf(const Polynomial &P, const Monomial &Product);

/// The product of the most atoms. \p P is not 0.
Monomial leadOf(const Polynomial &P);

/// By the highest term in which they differ.
bool isSmaller(const Polynomial &A, const Polynomial &B);

/// Adds \p Left times \p Right. Fails when the result is too large to be of use.
bool addProduct(Polynomial &Sum, const Polynomial &Left, const Polynomial &Right);

/// Takes the multiples of \p Divisor out of \p Rest, and returns how many.
std::optional<Polynomial> divide(Polynomial &Rest, const Polynomial &Divisor);

/// \p P with \p Value in place of \p A, or nothing if that is too large to be of use.
std::optional<Polynomial> substitute(const Polynomial &P, Atom A, const Polynomial &Value);

/// An atom that isl can express in terms of its operands.
struct Compound {
  enum { Max, Min, Quotient, Remainder } Kind;
  std::vector<Polynomial> Operands;
  int64_t Divisor = 1;
};

class Algebra {
public:
  explicit Algebra(llvm::ScalarEvolution &SE) : SE(SE) { createSymbol(); }

  /// The first symbol: the unknown distance from one row to the next, in pointers.
  static constexpr Atom RowPitch = 0;

  /// A size that is no value of the program. It counts as known everywhere.
  Atom createSymbol();
  Atom counterOf(const llvm::Loop &L);

  Polynomial convert(const llvm::SCEV *S);
  /// Nothing also where the operands, taken apart in turn, would be too many.
  std::optional<Compound> decompose(Atom A);

  Atom intern(const llvm::SCEV *S);
  const llvm::SCEV *valueOf(Atom A) const { return Atoms[A]; }
  /// The loop whose iterations \p A counts from 0, or null.
  const llvm::Loop *findCountedLoop(Atom A) const { return CountedLoops.lookup(A); }

  /// \p Stride, shifted right with its sign.
  Atom shiftStride(const Monomial &Stride, unsigned Bits);

  /// \p Coefficient times \p Product, in 64 bits.
  const llvm::SCEV *rebuild(const Monomial &Product, int64_t Coefficient) const;

private:
  std::optional<Polynomial> expand(const llvm::SCEV *S);
  std::optional<Polynomial> expandShift(const llvm::SCEV *S);
  std::optional<Compound> findOperands(Atom A);
  bool spendOnParts(Atom A, unsigned &Budget);

  llvm::ScalarEvolution &SE;
  std::vector<const llvm::SCEV *> Atoms;
  llvm::DenseMap<const llvm::SCEV *, Atom> Numbers;
  llvm::DenseMap<Atom, const llvm::Loop *> CountedLoops;
  llvm::DenseMap<const llvm::SCEV *, Polynomial> Converted;
  llvm::DenseMap<Atom, std::optional<Compound>> Decomposed;
  unsigned ShiftDepth = 0;
};

} // namespace pollyufc

#endif
