// The sizes and pointers that a nest loads again and again, though it hardly means to change them.
#ifndef POLLYUFC_PLUGIN_POLLY_INVARIANTS_H
#define POLLYUFC_PLUGIN_POLLY_INVARIANTS_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/SmallVector.h"

#include <optional>

namespace llvm {
class BasicBlock;
class Instruction;
class LoadInst;
class Loop;
class PHINode;
class Value;
} // namespace llvm

namespace pollyufc {

/// The two pointers of a row such as a std::vector. The end is stored Offset bytes after the start.
struct RowEnds {
  llvm::LoadInst *Begin, *End;
  int64_t Offset;
};

/// If \p I subtracts or compares the two.
std::optional<RowEnds> matchRowEnds(llvm::Instruction &I);

/// What \p Phi chooses from, directly or through other phis of \p Root, if \p DeadEdge is never
/// taken.
llvm::SmallVector<llvm::Value *, 4>
findChoices(llvm::PHINode &Phi, const llvm::Loop &Root,
            std::pair<llvm::BasicBlock *, llvm::BasicBlock *> DeadEdge = {});

/// If \p V is a stride in a descriptor that Fortran has passed: its dimension, from 0.
std::optional<unsigned> findStrideDimension(const llvm::Value &V);

inline bool isFirstStride(const llvm::Value &V) { return findStrideDimension(V) == 0U; }

class Invariants {
public:
  explicit Invariants(const llvm::Loop &Root);

  /// Whether \p V keeps its first value, provided that the nest overwrites no size or pointer, that
  /// two loads of one give the same, and that its rows are equally long.
  bool contains(llvm::Value *V, unsigned Depth = 0);

private:
  bool compute(llvm::Instruction &I, unsigned Depth);

  const llvm::Loop &Root;
  /// The addresses that the nest stores to, and the values that it stores.
  llvm::SmallPtrSet<const llvm::Value *, 16> Stored;
  llvm::DenseMap<const llvm::Value *, bool> Known;
};

} // namespace pollyufc

#endif
