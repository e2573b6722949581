// Reads a nest's addresses as polynomials, and emits polynomials before the nest or in it.
//
// The algebra guesses an address, and ignores casts. That is right modulo 2^64 if each value that
// is extended lies in the range of its type, which becomes a premise.
#ifndef POLLYUFC_PLUGIN_POLLY_NESTALGEBRA_H
#define POLLYUFC_PLUGIN_POLLY_NESTALGEBRA_H

#include "plugin/loops/Polynomial.h"
#include "plugin/polly/Premises.h"

#include "llvm/IR/PassManager.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

#include <set>

namespace pollyufc {

class NestAlgebra {
public:
  /// What is the same for the whole nest is computed before \p At.
  NestAlgebra(llvm::Loop &Root, llvm::Instruction *At, llvm::FunctionAnalysisManager &FAM,
              Premises &Assumed);

protected:
  /// A polynomial whose terms each have at most one of the nest's counters.
  struct Affine {
    Polynomial Start;
    std::map<Atom, Polynomial> Steps;
  };

  bool isAvailable(const llvm::SCEV *S);
  const llvm::Loop *findCountedLoop(Atom A) const;
  Affine split(const Polynomial &P) const;

  /// Nothing unless \p S is affine in the loops around \p User.
  std::optional<Polynomial> convert(const llvm::SCEV *S, llvm::Instruction &User);
  /// The same for the bytes from a pointer's base, with the premises that make it exact.
  std::optional<Polynomial> readOffset(const llvm::SCEV *Address, llvm::Instruction &User);

  llvm::Value *expand(const llvm::SCEV *S);
  llvm::Value *emit(const Polynomial &P, llvm::IRBuilder<> &B);
  void assume(llvm::Value *Test);

  llvm::Loop &Root;
  llvm::Function &F;
  llvm::LoopInfo &LI;
  llvm::ScalarEvolution &SE;
  Algebra Math;
  llvm::SCEVExpander Expander;
  llvm::IRBuilder<> Before;
  Premises &Assumed;
  /// Strides in bytes, by the same in elements.
  std::map<Atom, Polynomial> InBytes;
  /// Whether Polly could not have read the nest as it was.
  bool IsUseful = false;

private:
  bool isCounter(Atom A) const;
  bool isAtom(const llvm::SCEV *S);
  bool justify(const llvm::SCEV *S, llvm::Instruction &User);
  bool justifyShift(llvm::Instruction &Shift, llvm::Instruction &User);
  bool assumeRange(const llvm::SCEV *S, int64_t Least, int64_t Most, llvm::Instruction &User);

  llvm::Value *emitAtom(Atom A);
  llvm::Value *
  emit(const Polynomial &P,
       llvm::function_ref<llvm::Value *(bool IsSum, llvm::Value *, llvm::Value *)> Combine);
  llvm::Value *emitExactly(const Polynomial &P);

  llvm::SmallPtrSet<const llvm::SCEV *, 32> Justified;
  std::set<std::pair<Monomial, uint64_t>> Aligned;
  std::map<Atom, llvm::Value *> Atoms;
};

} // namespace pollyufc

#endif
