// A function's integers and addresses as they might be in the middle of its loops.
#ifndef POLLYUFC_PLUGIN_POLLY_SAMPLERUN_H
#define POLLYUFC_PLUGIN_POLLY_SAMPLERUN_H

#include "llvm/ADT/DenseMap.h"

#include <map>

namespace llvm {
class Instruction;
class Loop;
class LoopInfo;
class PHINode;
class Value;
} // namespace llvm

namespace pollyufc {

/// Each unknown size is given a large value, each array a distant address, and casts are ignored.
/// That proves nothing, but needs no canonical loops, and takes a time that is linear in the code.
/// Scalar evolution would look at all the loops before a nest, to see that its counters do not
/// wrap.
class SampleRun {
public:
  static constexpr int UsualSize = 1009, MaxTrips = INT32_MAX;

  explicit SampleRun(const llvm::LoopInfo &LI, uint64_t FirstSize = UsualSize)
      : LI(LI), FirstSize(FirstSize) {}

  /// Takes \p V to be \p Same. Must come before any question about \p V.
  void equate(const llvm::Value *V, llvm::Value *Same) { Equals[V] = Same; }

  /// Makes the unknowns small that only shorten loops, such as `low` in one from `low` to `high`,
  /// and those that widen one at both ends, as a halo does. Must come before any question.
  void findSmallUnknowns();

  int64_t valueOf(llvm::Value *V) { return evaluate(V, {}, 0); }
  /// How far \p V moves in one iteration of \p L.
  int64_t strideOf(llvm::Value *V, const llvm::Loop &L);
  /// To within one.
  int64_t tripsOf(const llvm::Loop &L);

private:
  /// A loop that is in the given iteration and not in its middle one.
  using Moved = std::pair<const llvm::Loop *, int64_t>;

  uint64_t evaluate(llvm::Value *V, Moved At, unsigned Depth);
  std::optional<uint64_t> compute(llvm::Instruction &I, Moved At, unsigned Depth);
  std::optional<uint64_t> computeCounter(llvm::PHINode &Phi, Moved At, unsigned Depth);
  uint64_t computeLoad(llvm::Instruction &Load, Moved At, unsigned Depth);
  uint64_t standIn(llvm::Value *V);
  llvm::Value *firstLoadLike(llvm::Instruction &Load, uint64_t Address);

  /// How often each unknown enters a sum, and with which sign. The key of the loop's counter is
  /// null.
  using Signs = llvm::SmallDenseMap<llvm::Value *, int, 8>;
  void addSigns(llvm::Value *V, int Sign, const llvm::Loop &L, Signs &Sum, unsigned Depth);

  const llvm::LoopInfo &LI;
  /// Sizes differ, and none is a small multiple of another.
  uint64_t FirstSize;
  llvm::DenseMap<std::pair<llvm::Value *, Moved>, uint64_t> Values;
  llvm::DenseMap<llvm::Value *, uint64_t> StandIns;
  llvm::DenseMap<const llvm::Value *, llvm::Value *> Equals;
  /// The first load from each address.
  std::map<uint64_t, llvm::Instruction *> Loads;
  llvm::DenseMap<const llvm::Loop *, int64_t> Trips;
};

} // namespace pollyufc

#endif
