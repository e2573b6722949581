// What the affine copy of a nest takes for granted, and so has to be tested before its new code.
#ifndef POLLYUFC_PLUGIN_POLLY_PREMISES_H
#define POLLYUFC_PLUGIN_POLLY_PREMISES_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/IRBuilder.h"

#include <vector>

namespace pollyufc {

/// Start plus each loop's step times its iteration lies in [Least, Most], and does not overflow.
struct IndexRange {
  llvm::Value *Start;
  /// By the loop's header.
  llvm::SmallVector<std::pair<llvm::BasicBlock *, llvm::Value *>, 3> Steps;
  int64_t Least, Most;
};

/// A pointer lies EndOffset bytes after the one that Begin loads, and is Bytes further.
struct RowLength {
  llvm::LoadInst *Begin;
  int64_t EndOffset;
  llvm::Value *Bytes;
};

/// A table of pointers to rows. The copy has Array[row][column] in its place, which is no memory:
/// that element lies Origin + column * ElementBytes after the pointer at Entries + row * Step.
struct RowTable {
  llvm::AllocaInst *Array;
  llvm::Value *Entries;
  int64_t Step;
  llvm::Value *Origin;
  int64_t ElementBytes;
  /// Set if the array only tells which rows must have this length.
  std::optional<RowLength> Length;
  /// Then this multiplies the row by the pitch, where the length is asked for.
  llvm::Instruction *Row = nullptr;
};

struct Premises {
  /// All must be true. None is poison.
  llvm::SmallVector<llvm::Value *> Tests;
  std::vector<IndexRange> Ranges;
  /// The address and the bytes of each early load that a store might reach.
  llvm::SmallVector<std::pair<llvm::Value *, uint64_t>> Watched;
  std::vector<RowLength> Lengths;
  std::vector<RowTable> Tables;
  /// The distance between the rows of the tables' arrays, in elements. It has no value while Polly
  /// works, so that the tuner takes it for an ordinary length.
  llvm::Instruction *Pitch = nullptr;
  /// For a loop that a team divides: the size that is the length of this thread's chunk.
  llvm::Value *ChunkLength = nullptr;
  /// The nest's iterations, roughly. Unless it is rectangular, there may be many more.
  llvm::Value *Iterations = nullptr;
  bool IsRectangular = false;
  /// Polly reads each key as a size of its own. The model and the report read the value.
  llvm::DenseMap<const llvm::Value *, llvm::Value *> Meanings;
};

/// A signed sum or product. Adds to \p Tests that it does not overflow.
inline llvm::Value *emitChecked(llvm::IRBuilderBase &B, bool IsSum, llvm::Value *Left,
                                llvm::Value *Right, llvm::SmallVectorImpl<llvm::Value *> &Tests) {
  llvm::Value *Pair = B.CreateBinaryIntrinsic(IsSum ? llvm::Intrinsic::sadd_with_overflow
                                                    : llvm::Intrinsic::smul_with_overflow,
                                              Left, Right);
  Tests.push_back(B.CreateFreeze(B.CreateNot(B.CreateExtractValue(Pair, 1))));
  return B.CreateExtractValue(Pair, 0);
}

} // namespace pollyufc

#endif
